"""Samples, features and voice activity."""
