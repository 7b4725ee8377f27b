"""Load any kind of model, and use it through the scoring interface."""
