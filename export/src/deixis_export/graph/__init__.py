"""Building, tracing and quantizing ONNX graphs."""
