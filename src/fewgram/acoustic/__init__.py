"""Acoustic models: samples in, scores per frame out."""
