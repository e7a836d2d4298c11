"""Serialization of graphs that share one weight file, in which each distinct tensor is stored once."""

from collections.abc import Mapping

import onnx
from onnx.external_data_helper import ExternalDataInfo, set_external_data, uses_external_data

WEIGHTS_FILE = "weights.bin"
ALIGNMENT_BYTES = 64
MIN_EXTERNAL_BYTES = 512  # shape inference reads small constants, so they must stay inside the graph


def serialize_graphs(graphs: Mapping[str, onnx.ModelProto]) -> dict[str, bytes]:
    """Return the contents of `WEIGHTS_FILE` and of each graph's file. `graphs` is keyed by file name and unmodified."""
    files = {}
    weights = bytearray()
    offsets: dict[bytes, int] = {}
    for filename, original in graphs.items():
        model = onnx.ModelProto()
        model.CopyFrom(original)
        for tensor in model.graph.initializer:
            if len(content := tensor.raw_data) >= MIN_EXTERNAL_BYTES:
                if content not in offsets:
                    weights += bytes(-len(weights) % ALIGNMENT_BYTES)
                    offsets[content] = len(weights)
                    weights += content
                set_external_data(tensor, WEIGHTS_FILE, offsets[content], len(content))
                tensor.ClearField("raw_data")
        files[filename] = model.SerializeToString()
    return files | {WEIGHTS_FILE: bytes(weights)}


def load_graph(files: Mapping[str, bytes], filename: str) -> onnx.ModelProto:
    """Deserialize the graph in `filename`, and copy its external weights into it."""
    model = onnx.load_from_string(files[filename])
    for tensor in filter(uses_external_data, model.graph.initializer):
        external_data = ExternalDataInfo(tensor)
        start = external_data.offset or 0
        tensor.raw_data = files[external_data.location][start : start + (external_data.length or 0)]
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]
    return model
