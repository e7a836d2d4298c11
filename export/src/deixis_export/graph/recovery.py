"""Recovery of a pointer network's torch weights from a bundle's floating-point or dequantized graphs."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor

from deixis.decoding.schema import Schema
from deixis_models.networks.encoder import EncoderShape
from deixis_models.networks.pointer import DecoderShape

type Array = NDArray[Any]

_TRACED_PREFIX = "network."  # of the parameter names in the graphs that releases up to 0.4 traced
_CONSTANT_OPERATIONS: dict[str, Callable[..., Array]] = {"Cast": np.asarray, "Mul": np.multiply, "Add": np.add}


class _Product(NamedTuple):
    """A product with a constant matrix, including any smoothing factors on its input."""

    weight: Array  # [outputs, inputs]
    bias: Array | None
    bias_name: str


class _GraphConstants:
    """The constants of a graph, by their role and in node order. Dequantization is already applied."""

    def __init__(self, model: onnx.ModelProto) -> None:
        arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        self.traced_parameters = {
            name.removeprefix(_TRACED_PREFIX): array
            for name, array in arrays.items()
            if name.startswith(_TRACED_PREFIX)
        }
        self.products: deque[_Product] = deque()
        self.norms: deque[tuple[Array, Array]] = deque()
        self.tables: deque[Array] = deque()
        self.attributes: dict[str, Any] = {}  # the first value of each
        producers = {output: node for node in model.graph.node for output in node.output}
        consumers = {name: node for node in model.graph.node for name in node.input}
        for node in model.graph.node:
            operands: list[Any] = [arrays.get(name) for name in node.input]
            self.attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute} | self.attributes
            if node.op_type in _CONSTANT_OPERATIONS and all(operand is not None for operand in operands):
                arrays[node.output[0]] = _CONSTANT_OPERATIONS[node.op_type](*(x.astype(np.float32) for x in operands))
            elif node.op_type == "MatMul" and operands[1] is not None:
                weight, producer = operands[1].T.astype(np.float32), producers.get(node.input[0])
                if producer and producer.op_type == "Mul" and producer.input[1] in arrays:
                    weight = weight * arrays[producer.input[1]]
                consumer = consumers[node.output[0]]
                bias_name = consumer.input[1] if consumer.op_type == "Add" else ""
                self.products.append(_Product(weight, arrays.get(bias_name), bias_name))
            elif node.op_type == "LayerNormalization":
                self.norms.append((operands[1], operands[2]))
            elif node.op_type in ("Gather", "GatherElements", "Slice") and np.ndim(operands[0]) == 2:
                self.tables.append(operands[0])

    def pop_table(self) -> Array:
        """Remove the next embedding table, and its row scales if it is looked up in int8."""
        table = self.tables.popleft()
        return table * self.tables.popleft() if table.dtype == np.int8 else table


def recover_weights(
    encoder_model: onnx.ModelProto, step_model: onnx.ModelProto, schema: Schema, decoder: DecoderShape
) -> tuple[EncoderShape, dict[str, Tensor]]:
    """Return the encoder's shape and the state dict of a network that computes the same function as the graphs.

    For an int8 bundle, pass the dequantized graphs.
    """
    encoder, step = _GraphConstants(encoder_model), _GraphConstants(step_model)
    if encoder.traced_parameters:
        arrays = _read_traced_graph(encoder, ["hint_table", "encoder.words", "encoder.positions"])
        arrays |= _read_traced_graph(step, ["step_table"])
    else:
        arrays = _read_encoder_graph(encoder, schema, decoder) | _read_step_graph(step, decoder)
    weights = {
        name: torch.from_numpy(np.array(array, np.float32 if array.dtype.kind == "f" else None, order="C"))
        for name, array in arrays.items()
    }
    return _infer_encoder_shape(arrays, encoder.attributes), weights


def _read_traced_graph(graph: _GraphConstants, table_names: list[str]) -> dict[str, Array]:
    """The tracer kept the name of every parameter except a matrix, which is found through its bias."""
    arrays = dict(graph.traced_parameters)
    for product in graph.products:
        if product.bias_name:
            arrays[product.bias_name.removeprefix(_TRACED_PREFIX).removesuffix("bias") + "weight"] = product.weight
        else:
            arrays["centroids"] = product.weight.T
    # Quantization renamed the tables that it converted to int8.
    quantized_names = [name for name in table_names if not {f"{name}.weight", f"{name}.codes"} & set(arrays)]
    while graph.tables:
        is_quantized, table = graph.tables[0].dtype == np.int8, graph.pop_table()
        if is_quantized:
            arrays[f"{quantized_names.pop(0)}.weight"] = table
    return arrays


def _read_encoder_graph(graph: _GraphConstants, schema: Schema, decoder: DecoderShape) -> dict[str, Array]:
    """Invert `build_encoder_graph`. Smoothing factors that it moved between two layers stay where they are."""
    arrays = {"hint_table.weight": graph.pop_table()}
    if graph.tables[0].dtype == np.uint8:
        codes, codebook, lengths = (graph.pop_table() for _ in range(3))
        mean = np.zeros(graph.tables[0].shape[1])  # the position table includes the mean row
        packed_table = {"codes": codes, "codebook": codebook.T, "lengths": lengths, "mean": mean}
        arrays |= {f"encoder.words.{name}": array for name, array in packed_table.items()}
    else:
        arrays["encoder.words.weight"] = graph.pop_table()
    arrays["encoder.positions.weight"] = graph.pop_table()
    arrays |= _name_parameters("encoder.norm", *graph.norms.popleft())
    for index in range(len(graph.norms) // 2):
        arrays |= _read_layer(graph, f"encoder.layers.{index}", has_cross_attention=False)

    root_head, draft_head, projections = (np.column_stack(product[:2]) for product in graph.products)  # with the bias
    intent_count = len(schema.vocabulary.intents)
    root_rows, log_odds_rows, centroids = np.split(root_head, [intent_count + 1, -intent_count])
    if schema.has_speech_heads:  # the graph has a command's log-odds against each other speech act
        root_rows = np.vstack([root_rows, np.zeros_like(root_rows[:1]), -log_odds_rows])
    to_cross, to_memory = np.split(projections, [-decoder.width])
    modules = {"root_head": root_rows, "draft_head": draft_head, "to_cross": to_cross, "to_memory": to_memory}
    for name, rows in modules.items():
        arrays |= _name_parameters(name, rows[:, :-1], rows[:, -1])
    return arrays | {"centroids": centroids[:, :-1].T}


def _read_step_graph(graph: _GraphConstants, decoder: DecoderShape) -> dict[str, Array]:
    """Invert `build_step_graph` for a decoder with a cursor."""
    arrays = {"step_table.weight": graph.pop_table(), **_name_parameters("word_feed", *graph.products.popleft()[:2])}
    for index in range(decoder.layers):
        arrays |= _read_layer(graph, f"layers.{index}", has_cross_attention=True)
    [(weight, bias, _)] = graph.products
    factors = np.repeat([1, decoder.width**-0.5, 4], [len(weight) - decoder.width - 3, decoder.width, 3])
    return arrays | _name_parameters("output", weight / factors[:, None], bias / factors)


def _read_layer(graph: _GraphConstants, prefix: str, has_cross_attention: bool) -> dict[str, Array]:
    """Invert `add_transformer_layer`."""
    cross_attention = [("cross_query", "cross_attended")] * has_cross_attention
    arrays: dict[str, Array] = {}
    for input_name, output_name in [("query_key_value", "attended"), *cross_attention, ("expand", "contract")]:
        arrays |= _name_parameters(f"{prefix}.{input_name}", *graph.products.popleft()[:2])
        arrays |= _name_parameters(f"{prefix}.{output_name}.linear", *graph.products.popleft()[:2])
        arrays |= _name_parameters(f"{prefix}.{output_name}.norm", *graph.norms.popleft())
    return arrays


def _name_parameters(module_name: str, weight: Array, bias: Array | None) -> dict[str, Array]:
    assert bias is not None
    return {f"{module_name}.weight": weight, f"{module_name}.bias": bias}


def _infer_encoder_shape(arrays: Mapping[str, Array], attributes: Mapping[str, Any]) -> EncoderShape:
    position_count, width = arrays["encoder.positions.weight"].shape
    is_packed = "encoder.words.codes" in arrays
    attention_width = arrays["encoder.layers.0.attended.linear.weight"].shape[1]
    return EncoderShape(
        vocabulary=len(arrays["encoder.words.codes" if is_packed else "encoder.words.weight"]),
        positions=position_count,
        width=width,
        layers=sum(name.startswith("encoder.") and name.endswith("expand.bias") for name in arrays),
        heads=attributes["num_heads"],
        feed_forward=len(arrays["encoder.layers.0.expand.bias"]),
        epsilon=attributes["epsilon"],
        weights_per_byte=arrays["encoder.words.codebook"].shape[1] if is_packed else 0,
        attention_width=None if attention_width == width else attention_width,
    )
