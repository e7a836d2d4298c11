"""Accuracy benchmark."""
