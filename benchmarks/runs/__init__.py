"""Trained bundles and their build cache."""
