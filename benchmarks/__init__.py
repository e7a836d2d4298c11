"""Benchmarks, run from the checkout as `python -m benchmarks.NAME`. They are not installed."""
