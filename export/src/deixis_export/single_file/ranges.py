"""Operations on half-open index ranges and on padded matrices, inside a graph."""

import numpy as np

from deixis_export.graph.builder import Builder, Value


def expand_ranges(op: Builder, starts: Value, lengths: Value) -> tuple[Value, Value]:
    """Concatenate the indices of all ranges. Return the range that each index belongs to, and the indices."""
    offsets = op.CumSum(op.concatenate([0], lengths), 0)
    ends = offsets[1:]
    zeros = op.Expand([0], offsets[-1:] + 1)
    owners = op.CumSum(op.ScatterElements(zeros, ends, op.Expand([1], op.Shape(ends)), reduction="add"), 0)[:-1]
    return owners, owners.get_indices() + op.GatherElements(starts - offsets[:-1], owners)


def sum_ranges(op: Builder, counts: Value, starts: Value, ends: Value) -> Value:
    """Return the sum of the vector `counts` over each range. Every end must be less than its length."""
    sums = op.CumSum(counts, 0, exclusive=1)
    return sums[ends] - sums[starts]


def get_column(op: Builder, matrix: Value, index: int) -> Value:
    """Return one column of `matrix` as a vector."""
    return op.Gather(matrix, index, axis=1)


def find_any(op: Builder, mask: Value, axis: int = 0) -> Value:
    """Reduce the boolean `mask` along `axis`, which may be empty, with a logical OR."""
    return op.ReduceSum(mask.cast(np.int32), [axis], keepdims=0).cast(np.bool_)


def pad_rows(rows: list[bytes]) -> np.ndarray:
    """Return `rows` as a uint8 matrix, padded with zeros."""
    width = max([1, *map(len, rows)])
    return np.frombuffer(b"".join(row.ljust(width, b"\0") for row in rows), np.uint8).reshape(len(rows), width)
