"""Compressed lookup tables that have an entry for every Unicode code point."""

import sys
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from deixis_export.graph.builder import Builder, Value

CODE_POINT_COUNT = sys.maxunicode + 1
ASCII_COUNT = 0x80
SPACE = ord(" ")
_BLOCK_SIZE = 256
_ENTRY_TYPES = np.uint8, np.int16, np.int32  # narrowest first


@cache
def get_all_characters() -> str:
    """Return the string whose character at index `k` is code point `k`, including the surrogates."""
    return np.arange(CODE_POINT_COUNT, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


def look_up_values(op: Builder, table: NDArray[np.int32], code_points: Value) -> Value:
    """Return `table[code_points]` from a two-stage table. Most blocks are duplicates, and each is stored only once."""
    block_ids: dict[bytes, int] = {}
    blocks = table.reshape(-1, _BLOCK_SIZE)
    block_table = np.array([block_ids.setdefault(block.tobytes(), len(block_ids)) for block in blocks], np.int32)
    entries: NDArray[np.integer] = np.frombuffer(b"".join(block_ids), np.int32)
    entries = next(entries.astype(dtype) for dtype in _ENTRY_TYPES if np.array_equal(entries, entries.astype(dtype)))
    indices = (
        op.Gather(block_table * _BLOCK_SIZE, code_points // _BLOCK_SIZE).cast(np.int64) + code_points % _BLOCK_SIZE
    )
    return op.Gather(entries, indices).cast(np.int64)


def look_up_rows(op: Builder, rows: Mapping[int, Sequence[int]], default: Sequence[int], code_points: Value) -> Value:
    """Return the row of each code point, or `default`, padded with zeros to a matrix [code points, max row length]."""
    row_ids = {tuple(default): 0}
    row_id_table = np.zeros(CODE_POINT_COUNT, np.int32)
    row_id_table[list(rows)] = [row_ids.setdefault(tuple(row), len(row_ids)) for row in rows.values()]
    width = max(map(len, row_ids))
    distinct_rows = np.array([row + (0,) * (width - len(row)) for row in row_ids], np.int32)
    return op.Gather(distinct_rows, look_up_values(op, row_id_table, code_points)).cast(np.int64)


def remove_padding(matrix: Value) -> Value:
    """Flatten `matrix` in row-major order and drop its zeros."""
    elements = matrix.flatten()
    return elements.apply_mask(elements.cast(np.bool_))
