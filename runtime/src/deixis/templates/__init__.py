"""Sentence templates as training data: their validation, their entities, and random examples."""
