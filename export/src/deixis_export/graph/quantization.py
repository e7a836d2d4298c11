"""Static int8 quantization for the CPU, and a dequantized variant that computes in float from the same int8 weights.

Activation scales are fixed at export, so no result depends on the other inputs in a batch. Weights have 7 bits, so
x86 processors without VNNI, which sum pairs of products in 16 bits, cannot saturate.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, override

import numpy as np
from torch import nn

from deixis_export.graph.activation_ranges import ChannelRange
from deixis_export.graph.builder import Value
from deixis_export.graph.layers import Affine, Array, FloatLayers

WEIGHT_QMAX = 63
EMBEDDING_QMAX = 127  # embeddings enter no integer product, so they use all 8 bits
MIN_QUANTIZED_ELEMENTS = 4096  # smaller tensors stay in float
SMOOTHING_EXPONENT = 0.75
# Smoothing costs one operator, so it is omitted unless a channel's range exceeds this multiple of the median.
MIN_OUTLIER_RATIO = 3.0
RANGE_HEADROOM = 1.1  # multiplies the activation range that calibration observed


def _quantize_symmetric(weights: Array, axis: int, qmax: int) -> tuple[Array, Array]:
    """Return int8 values from -`qmax` to `qmax`, and float32 scales that are shared along `axis`."""
    scales = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / qmax
    return np.rint(weights / scales).astype(np.int8), scales.astype(np.float32)


def _apply_factors(value: Value, factors: Array) -> Value:
    return value if (factors == 1).all() else value * factors


class DequantizedLayers(FloatLayers):
    """Stores int8 weights and casts them to float, for providers without fast int8 kernels.

    Every operation on the weights is constant, so onnxruntime computes it once, on load.

    `ranges` has the range of each linear layer's inputs.
    """

    def __init__(self, ranges: Mapping[nn.Linear, ChannelRange]) -> None:
        super().__init__()
        self._ranges = ranges

    @override
    def add_table(self, table: Array) -> Value:
        if table.size < MIN_QUANTIZED_ELEMENTS:
            return super().add_table(table)
        return self._dequantize_weights(*_quantize_symmetric(table, 1, EMBEDDING_QMAX))

    @override
    def add_lookup(self, table: Array, indices: Value) -> Value:
        int8_table, row_scales = _quantize_symmetric(table, 1, EMBEDDING_QMAX)
        return self.op.Gather(int8_table, indices).cast(np.float32) * self.op.Gather(row_scales, indices)

    @override
    def get_smoothing_factors(self, layer: nn.Linear) -> Array:
        # SmoothQuant: most of an outlier channel's range moves into the weights, which have a scale for each column.
        channel_absmax = np.maximum(-self._ranges[layer].minimum, self._ranges[layer].maximum)
        median = max(np.median(channel_absmax), 1e-6)
        if channel_absmax.max() < MIN_OUTLIER_RATIO * median:
            return super().get_smoothing_factors(layer)
        # Clamp `channel_absmax` to its median: calibration can underestimate low-magnitude channels.
        return np.asarray(np.maximum(channel_absmax, median) ** -SMOOTHING_EXPONENT, np.float32)

    @override
    def add_affine(self, affine: Affine, inputs: Value, is_smoothed: bool = False) -> Value:
        if affine.weights.size < MIN_QUANTIZED_ELEMENTS:
            return super().add_affine(affine, inputs, is_smoothed)
        return self._add_product(affine, inputs, is_smoothed)

    def _add_product(self, affine: Affine, inputs: Value, is_smoothed: bool) -> Value:
        weights = self._dequantize_weights(*self._quantize_weights(affine))
        if not is_smoothed:
            weights = _apply_factors(weights, self.get_smoothing_factors(affine.layer)[:, None])
        return self.op.MatMul(inputs, weights) + affine.bias

    def _quantize_weights(self, affine: Affine) -> tuple[Array, Array]:
        """Return the int8 weights for smoothed inputs, and the scale of each column."""
        weights = affine.weights / self.get_smoothing_factors(affine.layer)[:, None]
        int8_weights, [column_scales] = _quantize_symmetric(weights, 0, WEIGHT_QMAX)
        return int8_weights, column_scales

    def _dequantize_weights(self, int8_weights: Array, scales: Array) -> Value:
        return self.op.add_constant(int8_weights).cast(np.float32) * scales


class _QuantizedActivation(NamedTuple):
    values: Value
    scale: np.float32
    zero_point: np.uint8


class Int8Layers(DequantizedLayers):
    """Also quantizes the activations, and multiplies integers."""

    supports_padding = False  # on a CPU, padding costs more than a larger batch saves

    @override
    def add_self_attention(
        self, affine: Affine, states: Value, head_count: int, past: Sequence[Value], mask: Value | None = None
    ) -> list[Value]:
        assert mask is None
        # QAttention stores keys and values in one tensor, which is not the cache layout of `step.onnx`.
        if past or affine.weights.size < MIN_QUANTIZED_ELEMENTS:
            return super().add_self_attention(affine, states, head_count, past)
        activation = self._quantize_activation(affine.layer, states, is_smoothed=False)
        weights, column_scales = self._quantize_weights(affine)
        inputs = [activation.values, weights, affine.bias, activation.scale, column_scales, None, activation.zero_point]
        return self.op.add_contrib_node("QAttention", inputs, 1, num_heads=head_count)

    @override
    def _add_product(self, affine: Affine, inputs: Value, is_smoothed: bool) -> Value:
        activation = self._quantize_activation(affine.layer, inputs, is_smoothed)
        weights, column_scales = self._quantize_weights(affine)
        # None omits the zero point of the weights, which are symmetric.
        operands = [activation.values, weights, activation.scale, column_scales, activation.zero_point, None]
        return self.op.add_contrib_node("MatMulIntegerToFloat", [*operands, affine.bias], 1)[0]

    @override
    def _add_terms(self, first_term: Value, second_term: Value) -> Value:
        # Sum prevents onnxruntime from fusing SkipLayerNormalization, which is five times slower on a CPU.
        return self.op.Sum(first_term, second_term)

    def _quantize_activation(self, layer: nn.Linear, inputs: Value, is_smoothed: bool) -> _QuantizedActivation:
        # The factors cannot be per-channel scales of QuantizeLinear, whose per-axis kernel is 100 times slower.
        factors, channel_range = self.get_smoothing_factors(layer), self._ranges[layer]
        smoothed_inputs = inputs if is_smoothed else _apply_factors(inputs, factors)
        minimum = RANGE_HEADROOM * (channel_range.minimum * factors).min()
        maximum = RANGE_HEADROOM * (channel_range.maximum * factors).max()
        scale = np.float32(max(maximum - minimum, 1e-6) / 255)
        zero_point = np.uint8(round(-minimum / scale))
        return _QuantizedActivation(self.op.QuantizeLinear(smoothed_inputs, scale, zero_point), scale, zero_point)
