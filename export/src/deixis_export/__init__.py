"""Export of checkpoints to fused, quantized ONNX graphs."""
