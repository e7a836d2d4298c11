"""Conversion of torch layers to ONNX nodes, and the parity check of a graph against its torch method."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from deixis.core.errors import ExportError
from deixis.inference.session import OnnxSession, get_graph_filename
from deixis_export.graph.builder import Builder, Value
from deixis_models.networks.recurrent import EagerGraph

TOLERANCE = 1e-3  # both relative and absolute
# torch orders an LSTM's gates as input, forget, cell, output; ONNX orders them as input, output, forget, cell.
_ONNX_GATE_ORDER = [0, 3, 1, 2]


def add_tensor(op: Builder, tensor: Tensor) -> Value:
    """Store the values of `tensor` as an initializer of the graph."""
    return op.add_constant(tensor.detach().contiguous().numpy())


def add_linear(op: Builder, layer: nn.Linear, inputs: Value) -> Value:
    """Add the nodes that apply `layer`, which must have a bias, to the last axis of `inputs`."""
    return op.MatMul(inputs, add_tensor(op, layer.weight.T)) + add_tensor(op, layer.bias)


def add_lstm(op: Builder, layer: nn.LSTM, inputs: Value, initial_state: Sequence[Value] = ()) -> list[Value]:
    """Add a single-layer LSTM over `inputs` [steps, rows, width], starting from zeros or from (hidden, cell).

    Returns the states [steps, rows, directions * hidden_size], the final hidden state and the final cell state.
    """
    direction_suffixes = ["", "_reverse"] if layer.bidirectional else [""]

    def reorder_gates(parameter_name: str) -> Tensor:
        by_direction = [getattr(layer, f"{parameter_name}_l0{suffix}") for suffix in direction_suffixes]
        by_gate: Tensor = torch.stack(by_direction).unflatten(1, (4, -1))
        return by_gate[:, _ONNX_GATE_ORDER].flatten(1, 2)

    biases = torch.cat([reorder_gates("bias_ih"), reorder_gates("bias_hh")], 1)
    parameters = reorder_gates("weight_ih"), reorder_gates("weight_hh"), biases
    # None omits the optional sequence lengths.
    arguments = [inputs, *(add_tensor(op, tensor) for tensor in parameters), None, *initial_state]
    direction = "bidirectional" if layer.bidirectional else "forward"
    states, hidden, cell = op.add_node("LSTM", arguments, 3, hidden_size=layer.hidden_size, direction=direction)
    if not layer.bidirectional:
        return [op.Squeeze(states, [1]), hidden, cell]
    return [op.Reshape(op.Transpose(states, perm=[0, 2, 1, 3]), [0, 0, -1]), hidden, cell]


def serialize_verified_graph(
    name: str, op: Builder, reference_method: Callable[..., dict[str, Tensor]], test_feeds: Iterable[dict[str, Any]]
) -> dict[str, bytes]:
    """Return the file of the graph in `op`, which contains its own weights.

    Raises `ExportError` unless its float outputs match those of `reference_method` on each of `test_feeds`.
    """
    files = {get_graph_filename(name): op.to_model().SerializeToString()}
    session, reference = OnnxSession(files, name, "cpu"), EagerGraph(reference_method)
    for feeds in test_feeds:
        expected = reference.run(feeds)
        for output_name, actual in session.run(feeds).items():
            # Indices can differ where scores tie. The scores are also outputs, and are compared instead.
            if actual.dtype == np.float32 and not np.allclose(actual, expected[output_name], TOLERANCE, TOLERANCE):
                raise ExportError(
                    f"output {output_name!r} of the {name} graph differs from torch's by more than {TOLERANCE:g}"
                )
    return files
