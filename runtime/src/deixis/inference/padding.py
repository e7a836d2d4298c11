"""Padded batches: their size, and their conversion to arrays."""

from collections.abc import Mapping, Sequence
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from deixis.decoding.grammar import Step, StepFields

type StepRows = Sequence[Sequence[StepFields]]

# Above this row length, a batch is limited by its attention scores, whose number is quadratic in the length.
_MAX_LINEAR_LENGTH = 32


def group_by_length(lengths: Mapping[int, int], max_elements: int) -> list[list[int]]:
    """Group the keys of `lengths`, shortest first, into batches that have at most `max_elements` after padding.

    A batch of long rows has fewer elements, and at least one row. So one long row never pads many short ones.
    """
    batches: list[list[int]] = []
    for length, group in groupby(sorted(lengths, key=lengths.__getitem__), lengths.__getitem__):
        keys = list(group)
        max_rows = max(max_elements * _MAX_LINEAR_LENGTH // (length * max(length, _MAX_LINEAR_LENGTH)), 1)
        if batches and len(batches[-1]) < max_rows:
            keys = batches.pop() + keys
        batches += [keys[start : start + max_rows] for start in range(0, len(keys), max_rows)]
    return batches


def stack_rows(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Return the array [row, element], in which each shorter row repeats its last element."""
    if len(rows) == 1:
        return np.array(rows, np.int64)
    return _pad_rows(np.fromiter(chain.from_iterable(rows), np.int64), rows)


def stack_steps(rows: StepRows) -> NDArray[np.int64]:
    """Return the array [row, step, field], in which each shorter row repeats its last step."""
    fields = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.int64)
    return _pad_rows(fields.reshape(-1, len(Step._fields)), rows)


def _pad_rows(elements: NDArray[np.int64], rows: Sequence[Sequence[object]]) -> NDArray[np.int64]:
    """Split `elements`, the concatenation of `rows`, along its first axis."""
    lengths = list(map(len, rows))
    max_length = max(lengths)
    if len(elements) == len(rows) * max_length:
        return elements.reshape(len(rows), max_length, *elements.shape[1:])
    ends = np.cumsum(lengths)
    padded: NDArray[np.int64] = elements[
        np.minimum((ends - lengths)[:, None] + np.arange(max_length), ends[:, None] - 1)
    ]
    return padded
