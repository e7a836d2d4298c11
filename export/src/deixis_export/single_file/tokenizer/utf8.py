"""Decodes and validates UTF-8 inside a graph."""

import sys
from typing import NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value

# Indexed by byte: the length of the sequence that it starts (0 if it is not a lead byte), and its payload bits.
_SEQUENCE_LENGTHS = np.repeat([1, 0, 2, 3, 4, 0], [128, 64, 32, 16, 8, 8])
_PAYLOADS = np.arange(256) & np.repeat([127, 63, 31, 15, 7, 0], [128, 64, 32, 16, 8, 8])
# Indexed by sequence length: the multiplier of each of four payloads, and the minimum code point that is not overlong.
# Length 0 decodes to 0, which is below its minimum.
_MULTIPLIERS = np.array([[64 ** (length - 1 - k) if k < length else 0 for k in range(4)] for length in range(5)])
_MIN_CODE_POINTS = np.array([1, 0, 0x80, 0x800, 0x10000])


class DecodedText(NamedTuple):
    """The result of decoding a byte vector."""

    code_points: Value
    byte_offsets: Value  # the start of each code point
    character_count: Value  # each invalid byte counts as one character, as under Python's "surrogateescape"
    is_valid: Value


def decode_utf8(op: Builder, text: Value) -> DecodedText:
    """Decode the int64 byte vector `text`. If it is invalid, the code points are unspecified but in range."""
    offsets = ((text < 0x80) | (text > 0xBF)).find_nonzero()
    lengths = op.Gather(_SEQUENCE_LENGTHS, text[offsets])
    payloads = op.concatenate(op.Gather(_PAYLOADS, text), [0, 0, 0])[offsets.to_column() + np.arange(4)]
    code_points = op.ReduceSum(payloads * op.Gather(_MULTIPLIERS, lengths), [1], keepdims=0)
    is_well_formed = (
        (offsets + lengths <= op.concatenate(offsets[1:], text.get_length()))
        & (code_points >= op.Gather(_MIN_CODE_POINTS, lengths))
        & (code_points <= sys.maxunicode)
        & ((code_points < 0xD800) | (code_points > 0xDFFF))
    )
    valid_lengths = lengths.apply_mask(is_well_formed)
    invalid_byte_count = op.Size(text) - op.ReduceSum(valid_lengths, keepdims=0)
    character_count = op.Size(valid_lengths) + invalid_byte_count
    return DecodedText(op.Min(code_points, sys.maxunicode), offsets, character_count, invalid_byte_count.equals(0))
