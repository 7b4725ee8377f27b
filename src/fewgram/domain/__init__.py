"""A domain folder in, a language model out."""
