"""Beam search: scores per frame in, words out."""
