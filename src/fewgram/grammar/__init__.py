"""One weighted grammar type, with its readers and algorithms."""
