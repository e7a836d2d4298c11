"""Latency comparison with other inference engines."""
