"""Bundles, and their execution on onnxruntime."""
