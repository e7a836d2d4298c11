"""Paraphrase fallback experiments."""
