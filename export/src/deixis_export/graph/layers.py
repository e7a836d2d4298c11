"""Conversion of the transformer's torch layers to ONNX nodes in floating point."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from deixis_export.graph.builder import Builder, Value

Array = NDArray[Any]


def to_array(tensor: Tensor) -> Array:
    """Return the values of `tensor`, without copying them."""
    return tensor.detach().numpy()


class Affine(NamedTuple):
    """The map `inputs @ weights + bias`, whose columns may be derived from several torch layers."""

    weights: Array  # [inputs, outputs]
    bias: Array
    layer: nn.Linear  # a layer that reads the same inputs; it identifies their calibrated range

    @classmethod
    def from_layer(cls, layer: nn.Linear) -> Affine:
        """Return the map that `layer` computes."""
        return cls(to_array(layer.weight).T, to_array(layer.bias), layer)

    def scale_outputs(self, factors: Array) -> Affine:
        """Return a map whose outputs are multiplied by `factors`."""
        return Affine(self.weights * factors, self.bias * factors, self.layer)

    def append_outputs(self, weights: Array, bias: Array) -> Affine:
        """Return a map that has the columns of `weights` and `bias` after its own."""
        return Affine(np.hstack([self.weights, weights]), np.hstack([self.bias, bias]), self.layer)


class FloatLayers:
    """Adds layers to the graph in `op`, with weights and activations of `dtype`. Subclasses quantize them."""

    supports_padding = True  # whether the pointer network's graphs mask the padding of a batch

    def __init__(self, dtype: type = np.float32) -> None:
        self.op, self.dtype = Builder(), dtype

    def add_floats(self, values: Array) -> Value:
        """Store `values` as a constant of the graph's floating-point type."""
        return self.op.add_constant(values.astype(self.dtype))

    def to_float32(self, value: Value) -> Value:
        """Cast `value` from the graph's floating-point type to float32."""
        return value if self.dtype == np.float32 else value.cast(np.float32)

    def add_table(self, table: Array) -> Value:
        """Store a small embedding table. The result is constant, so onnxruntime computes it on load."""
        return self.add_floats(table)

    def add_lookup(self, table: Array, indices: Value) -> Value:
        """Return the rows at `indices` of an embedding table that is too large to keep in float if it is quantized."""
        return self.add_floats(table)[indices]

    def get_smoothing_factors(self, layer: nn.Linear) -> Array:
        """Return the factor for each input channel of `layer` that `add_affine` expects if `is_smoothed` is true."""
        return np.ones(layer.in_features, np.float32)

    def add_affine(self, affine: Affine, inputs: Value, is_smoothed: bool = False) -> Value:
        """Apply `affine` to the last axis of `inputs`. If `is_smoothed`, they already include the smoothing factors."""
        weights = affine.weights / self.get_smoothing_factors(affine.layer)[:, None] if is_smoothed else affine.weights
        return self.op.MatMul(inputs, self.add_floats(weights)) + self.add_floats(affine.bias)

    def add_attention(
        self, query_key_value: Sequence[Value], head_count: int, past: Sequence[Value] = (), mask: Value | None = None
    ) -> list[Value]:
        """Mirror `compute_attention`. `mask` is int32 [batch, keys], and 0 at the keys that are padding."""
        inputs = [*query_key_value, *([None, mask, None, *past] if past else [None, mask] if mask else [])]
        return self.op.add_contrib_node(
            "MultiHeadAttention", inputs, 1 + len(past), num_heads=head_count, unidirectional=int(bool(past))
        )

    def add_self_attention(
        self, affine: Affine, states: Value, head_count: int, past: Sequence[Value], mask: Value | None = None
    ) -> list[Value]:
        """Project `states` to queries, keys and values with `affine`, and apply `add_attention` to them."""
        query_key_value = self.add_affine(affine, states).split([len(affine.bias) // 3] * 3)
        return self.add_attention(query_key_value, head_count, past, mask)

    def add_norm(self, norm: nn.LayerNorm, first_term: Value, second_term: Value) -> Value:
        """Apply `norm` to the sum of the two terms."""
        scale, bias = self.add_floats(to_array(norm.weight)), self.add_floats(to_array(norm.bias))
        return self.op.LayerNormalization(self._add_terms(first_term, second_term), scale, bias, epsilon=norm.eps)

    def _add_terms(self, first_term: Value, second_term: Value) -> Value:
        return first_term + second_term
