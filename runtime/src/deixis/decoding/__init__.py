"""Symbol vocabulary, grammar and search, independent of onnxruntime."""
