"""Topic models, and n-gram models that follow a conversation."""
