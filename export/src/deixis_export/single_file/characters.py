"""A byte vector as code points and as the content of a JSON string, inside a graph."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from deixis.core.escaping import escape_control_characters
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import get_all_characters, look_up_rows, remove_padding
from deixis_export.single_file.tokenizer.utf8 import decode_utf8

SPACE = ord(" ")
_SURROGATE_ESCAPE = 0xDC00  # plus an invalid byte, as under Python's "surrogateescape"
_ESCAPABLE_COUNT = 0xDD00  # no later code point is escaped

# Indexed by the length of a UTF-8 sequence, and then by the index of a byte in it.
_IS_IN_SEQUENCE = np.arange(5)[:, None] > np.arange(4)
_DIVISORS = 64 ** np.maximum(np.arange(5)[:, None] - 1 - np.arange(4), 0)
_MARKERS = np.array([[lead, 0x80, 0x80, 0x80] for lead in (0, 0, 0xC0, 0xE0, 0xF0)])


class Characters(NamedTuple):
    """A text and one more space, so that every offset up to the text's end is a valid index."""

    code_points: Value  # [characters + 1]
    indices_by_byte: Value  # [bytes + 1]: the number of characters that start before each byte
    escaped: Value  # uint8: the content of the text's JSON string, and the space
    escaped_offsets: Value  # [characters + 1]: where each character starts in `escaped`
    is_valid_utf8: Value


def serialize_json(data: Any) -> bytes:
    """Return `data` as `deixis parse` prints it."""
    return escape_control_characters(json.dumps(data, ensure_ascii=False)).encode()


@cache
def _build_escape_table() -> dict[int, bytes]:
    characters = [c for c in get_all_characters()[:_ESCAPABLE_COUNT] if not c.isprintable() or c.isascii()]
    # Of the surrogates, only those that stand for an invalid byte can occur.
    characters = [c for c in characters if not 0xD800 <= ord(c) < _SURROGATE_ESCAPE + 0x80]
    return {ord(c): escape for c in characters if (escape := serialize_json(c)[1:-1]).decode() != c}


def read_characters(op: Builder, text: Value) -> Characters:
    """Decode and escape the uint8 vector `text`. Each invalid byte is one character."""
    padded_text = op.concatenate(text, np.array([SPACE], np.uint8))
    byte_values = padded_text.cast(np.int64)
    is_special = np.array([byte > 0x7F or byte in _build_escape_table() for byte in range(256)], np.int32)

    def read_plain_text() -> Sequence[Any]:
        indices = byte_values.get_indices()
        return byte_values, indices, padded_text, indices, True

    has_special = op.ReduceMax(op.GatherElements(is_special, byte_values), keepdims=0).cast(np.bool_)
    return Characters._make(op.add_if(has_special, lambda: _read_any_text(op, byte_values), read_plain_text))


def _read_any_text(op: Builder, byte_values: Value) -> Characters:
    decoded = decode_utf8(op, byte_values)
    code_points, offsets = op.add_if(
        decoded.is_valid,
        lambda: [decoded.code_points, decoded.byte_offsets],
        lambda: _escape_invalid_bytes(op, byte_values, decoded.code_points, decoded.byte_offsets),
    )
    is_first_byte = op.ScatterElements(byte_values * 0, offsets, offsets * 0 + 1)
    indices_by_byte = op.CumSum(is_first_byte, 0, exclusive=1)
    escapes = look_up_rows(op, _build_escape_table(), [], code_points)[indices_by_byte + is_first_byte - 1]
    # A row for each byte: the byte itself or, at the first byte of an escaped character, its escape sequence.
    plain_bytes = op.Where(op.Gather(escapes, [0], axis=1) > 0, 0, byte_values.to_column())
    rows = op.concatenate(plain_bytes, escapes * is_first_byte.to_column(), axis=1)
    escaped_offsets = op.CumSum(op.ReduceSum(op.Sign(rows), [1], keepdims=0), 0, exclusive=1)[offsets]
    escaped = remove_padding(rows).cast(np.uint8)
    return Characters(code_points, indices_by_byte, escaped, escaped_offsets, decoded.is_valid)


def _escape_invalid_bytes(op: Builder, byte_values: Value, code_points: Value, offsets: Value) -> Sequence[Value]:
    """Return the code points and their offsets. A sequence is valid if its code point encodes to the same bytes."""
    columns = code_points.to_column()
    lengths = op.ReduceSum((columns >= [0, 0x80, 0x800, 0x10000]).cast(np.int64), [1], keepdims=0)
    encoded = columns // op.Gather(_DIVISORS, lengths) % [128, 64, 64, 64] + op.Gather(_MARKERS, lengths)
    windows, is_in_sequence = offsets.to_column() + np.arange(4), op.Gather(_IS_IN_SEQUENCE, lengths)
    is_wrong = is_in_sequence & ~op.concatenate(byte_values, [0, 0, 0])[windows].equals(encoded)
    is_valid = op.ReduceSum(is_wrong.cast(np.int64), [1]).equals(0) & ((columns < 0xD800) | (columns > 0xDFFF))
    mask = (is_valid & is_in_sequence).flatten()
    updates = op.Where(np.arange(4) > 0, -1, columns).apply_mask(mask)  # -1 marks a continuation byte
    by_byte = op.ScatterElements(byte_values + _SURROGATE_ESCAPE, windows.apply_mask(mask), updates)
    offsets = (by_byte > -1).find_nonzero()
    return by_byte[offsets], offsets
