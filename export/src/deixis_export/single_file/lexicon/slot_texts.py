"""`Slot.text` for every node of a frame, inside a graph."""

from typing import NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.characters import SPACE
from deixis_export.single_file.ranges import expand_ranges, get_column


class SlotTexts(NamedTuple):
    """The text of each node, as a range of `code_points`. A space follows each, so none affects another's folding."""

    code_points: Value
    starts: Value  # [nodes]
    ends: Value  # [nodes]


def join_spans(op: Builder, code_points: Value, span_nodes: Value, spans: Value, node_count: Value) -> SlotTexts:
    """Join each node's `spans` of `code_points` with spaces. `code_points` is that of `Characters`."""
    span_starts = get_column(op, spans, 0)
    lengths = get_column(op, spans, 1) + 1 - span_starts  # with one more character, which becomes the space
    offsets = op.CumSum(op.concatenate([0], lengths), 0)
    _, indices = expand_ranges(op, span_starts, lengths)
    joined = op.ScatterElements(code_points[indices], offsets[1:] - 1, lengths * 0 + SPACE)
    is_earlier_span = span_nodes < op.Range(0, node_count + 1, 1).to_column()
    bounds = offsets[op.ReduceSum(is_earlier_span.cast(np.int64), [1], keepdims=0)]
    starts = bounds[:-1]
    return SlotTexts(op.concatenate(joined, [SPACE]), starts, op.Max(bounds[1:] - 1, starts))
