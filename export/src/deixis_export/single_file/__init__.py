"""One ONNX file that takes text and returns a parse, for programs that have onnxruntime and no Python."""

from deixis_export.single_file.writer import write_single_file

__all__ = ["write_single_file"]
