"""Indexes the `values` input, whose lines have a key, a value and its synonyms, separated by tabs.

The index is one int32 matrix: the rows of a `PhraseTable`, then the values' JSON with a byte in each element, and
then a row of `_Footer` fields. A program can pass it back instead of `values`, to skip this step.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.characters import SPACE, Characters, read_characters
from deixis_export.single_file.lexicon.fingerprints import (
    CASELESS_HASH,
    EXACT_HASH,
    HashedText,
    compute_fingerprint,
    get_keys,
    hash_text,
)
from deixis_export.single_file.lexicon.phrase_table import COLUMN_COUNT, PhraseTable, build_rows, describe_phrases
from deixis_export.single_file.lexicon.tables import LexiconTables
from deixis_export.single_file.ranges import get_column, sum_ranges
from deixis_export.single_file.tokenizer.perfect_hash import PerfectHash

EMPTY_INDEX = np.zeros((0, COLUMN_COUNT), np.int32)

_TAB, _LINE_FEED, _CARRIAGE_RETURN, _QUOTE, _DOT = b'\t\n\r".'
_BYTE_ORDER_MARK = 0xFEFF
_SURROGATES = range(0xD800, 0xE000)
_HASH_RADIX = 1 << 31


class _Footer(IntEnum):
    BUCKET_COUNT = 0
    CHECKSUM = 1  # `LexiconTables.checksum`
    CLOSES_LISTS = 2


class CallerValues(NamedTuple):
    """The caller's values, as graph values."""

    index_rows: Value  # empty if the caller passed none
    new_index_rows: Value  # the same if they were built in this run, and otherwise empty
    invalid_line: Value  # [1]: the number of the first line with an unknown key or invalid UTF-8, or 0
    is_present: Value

    def get_table(self) -> PhraseTable:
        """Return the phrase table. Requires `is_present`, as the other methods do."""
        return PhraseTable(self.index_rows, self.get_footer_field(_Footer.BUCKET_COUNT), self.index_rows.flatten())

    def get_footer_field(self, field: _Footer) -> Value:
        """Return one field of the index's last row as an int64 scalar."""
        return self.index_rows[-1][int(field)].cast(np.int64)

    def closes_lists(self) -> Value:
        """Return 1 if a key belongs to a list that is filled on the device, and otherwise 0."""
        return self.get_footer_field(_Footer.CLOSES_LISTS)

    def is_from_model(self, tables: LexiconTables) -> Value:
        """Return whether the index was built by a model with the same keys as `tables`."""
        return self.get_footer_field(_Footer.CHECKSUM).equals(tables.checksum)


def read_caller_values(op: Builder, values: Value, value_index: Value, tables: LexiconTables) -> CallerValues:
    """Index `values` unless it is empty, in which case `value_index` is the index."""

    def pass_index() -> Sequence[Any]:
        return value_index, EMPTY_INDEX, np.zeros(1, np.int32)

    rows, new_rows, invalid_line = op.add_if(op.Size(values) > 0, lambda: _build_index(op, values, tables), pass_index)
    return CallerValues(rows, new_rows, invalid_line, op.Size(rows) > 0)


def _build_index(op: Builder, values: Value, tables: LexiconTables) -> Sequence[Value]:
    # Every field ends with a delimiter. A carriage return ends a line too, so CRLF adds an empty one.
    values = op.concatenate(values, np.array([_LINE_FEED], np.uint8))
    is_delimiter = op.Gather(np.isin(np.arange(256), [_TAB, _LINE_FEED, _CARRIAGE_RETURN]), values.cast(np.int64))
    delimiters = values.apply_mask(is_delimiter).cast(np.int64)
    characters = read_characters(op, op.Where(is_delimiter, np.uint8(SPACE), values))  # a space needs no escaping
    code_points, ends = characters.code_points, characters.indices_by_byte[is_delimiter.find_nonzero()]
    hashed = hash_text(op, code_points)
    starts = op.concatenate(code_points[:1].equals(_BYTE_ORDER_MARK).cast(np.int64), ends[:-1] + 1)
    is_key = ~op.concatenate([0], delimiters[:-1]).equals(_TAB)
    key_fields, lines = is_key.find_nonzero(), op.CumSum(is_key.cast(np.int64), 0) - 1
    line_sources = _find_sources(op, code_points, hashed, starts[key_fields], ends[key_fields], tables)

    is_surrogate = (code_points >= _SURROGATES.start) & (code_points < _SURROGATES.stop)
    has_invalid_byte = sum_ranges(op, is_surrogate.cast(np.int64), starts, ends) > 0
    is_invalid = has_invalid_byte | ((line_sources[lines] < 0) & (starts < ends))
    line_numbers = op.CumSum(delimiters.equals(_LINE_FEED).cast(np.int64), 0, exclusive=1) + 1
    invalid_line = op.concatenate(line_numbers.apply_mask(is_invalid), [0])[:1]

    descriptions = describe_phrases(op, code_points, hashed, starts, ends)
    fields = (~is_key & (get_keys(op, descriptions) > 0)).find_nonzero()  # a phrase that folds to nothing never matches
    value_fields = key_fields[lines[fields]] + 1
    text_hashes = get_column(op, descriptions, EXACT_HASH)
    value_starts = characters.escaped_offsets[starts[value_fields]] - 1
    columns = [
        op.Max(line_sources, 0)[lines[fields]],
        (~text_hashes[fields].equals(text_hashes[value_fields])).cast(np.int64),
        text_hashes[value_fields],
        value_starts + (op.Size(fields) + 1) * COLUMN_COUNT,  # after the result of `build_rows`
        characters.escaped_offsets[ends[value_fields]] + 1 - value_starts,
    ]
    rows = build_rows(op, op.concatenate(descriptions[fields], *(column.to_column() for column in columns), axis=1))

    closing_flags = op.Gather([*(int(source.closes_lists) for source in tables.sources), 0], line_sources)
    footer = op.concatenate(rows.get_length(), [tables.checksum], op.ReduceMax(closing_flags, [0]))
    index = op.concatenate(rows, _to_rows(op, _quote_fields(op, characters, ends)), _to_rows(op, footer))
    index = index[: index.get_length() * op.Sub(1, op.Sign(invalid_line))]
    return index, index, invalid_line.cast(np.int32)


def _find_sources(
    op: Builder, code_points: Value, hashed: HashedText, starts: Value, ends: Value, tables: LexiconTables
) -> Value:
    """Return the source of the key at each range, or -1. A key with an unknown domain matches up to its first dot."""
    key_hashes = {compute_fingerprint(key)[CASELESS_HASH:]: index for key, index in tables.caller_source_ids.items()}
    source_ids = PerfectHash({first * _HASH_RADIX + second: i for (first, second), i in key_hashes.items()} or {1: -1})

    def find_source_ids(key_ends: Value) -> Value:
        fingerprints = hashed.get_fingerprints(op, starts, key_ends)
        keys = get_column(op, fingerprints, CASELESS_HASH) * _HASH_RADIX + get_column(op, fingerprints, EXACT_HASH)
        slots, is_found = source_ids.find_slots(op, keys)
        return op.Where(is_found, source_ids.get_values(op, slots), -1)

    whole_key_ids = find_source_ids(ends)
    if not any(key.endswith(".") for key in tables.caller_source_ids):
        return whole_key_ids
    is_dot = code_points.equals(_DOT)
    dots = op.concatenate(is_dot.find_nonzero(), code_points.get_length())
    prefix_ends = op.Min(dots[op.CumSum(is_dot.cast(np.int64), 0, exclusive=1)[starts]] + 1, ends)
    return op.Where(whole_key_ids < 0, find_source_ids(prefix_ends), whole_key_ids)


def _quote_fields(op: Builder, characters: Characters, ends: Value) -> Value:
    """Replace each delimiter with a quote, which makes every field but the first a JSON string."""
    offsets = characters.escaped_offsets[ends]
    return op.ScatterElements(characters.escaped.cast(np.int64), offsets, offsets * 0 + _QUOTE)


def _to_rows(op: Builder, vector: Value) -> Value:
    padding = op.Expand([0], op.Neg(vector.get_length()) % COLUMN_COUNT)
    return op.Reshape(op.concatenate(vector, padding), [-1, COLUMN_COUNT]).cast(np.int32)
