"""The outputs that every branch of the single file returns, and their values for a text without a parse."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.json_output import serialize_reason
from deixis_export.single_file.ranges import pad_rows

PARSED, DECLINED, TOO_LONG, INVALID_UTF8, INVALID_VALUES = range(5)  # the values of the `status` output

# The dtype and shape of each output, in order. In a file with JSON, the part of it after the text follows them.
OUTPUT_TYPES: dict[str, tuple[type, list[int | str]]] = {
    "status": (np.int32, [1]),
    "reason": (np.uint8, ["reason_bytes"]),
    "confidence": (np.float32, [1]),
    "labels": (np.int32, ["nodes"]),
    "parents": (np.int32, ["nodes"]),
    "span_nodes": (np.int32, ["spans"]),
    "spans": (np.int32, ["spans", 2]),
}


class RejectionRule(NamedTuple):
    """If `condition` is true at run time, the graph returns `status` and `reason` instead of a parse."""

    condition: Value
    status: int
    reason: str


def encode_status(status: int, reason: str) -> list[Any]:
    """Return the constants for the outputs `status` and `reason`."""
    return [np.array([status], np.int32), np.frombuffer(reason.encode(), np.uint8)]


def build_rejection_outputs(op: Builder, rules: Sequence[RejectionRule], has_json: bool) -> Sequence[Any]:
    """Return the outputs for the first of `rules` whose condition is true. At least one condition must be true."""
    conditions = op.concatenate(*(op.Reshape(rule.condition, [1]) for rule in rules))
    index = op.ArgMax(conditions.cast(np.int32), keepdims=0)

    def select_string(strings: list[bytes]) -> Value:
        row = op.Gather(pad_rows(strings), index)
        return row.apply_mask(row.cast(np.bool_))

    status = op.Gather(np.array([[rule.status] for rule in rules], np.int32), index)
    reason = select_string([rule.reason.encode() for rule in rules])
    json_outputs = [select_string([serialize_reason(rule.reason) for rule in rules])] if has_json else []
    confidence, no_nodes, no_spans = [0.0], np.zeros(0, np.int32), np.zeros((0, 2), np.int32)
    return [status, reason, confidence, no_nodes, no_nodes, no_nodes, no_spans, *json_outputs]
