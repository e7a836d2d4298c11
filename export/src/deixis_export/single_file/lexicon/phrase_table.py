"""A hash table of phrases as one int32 matrix. A graph builds it, at export or at run time, and queries it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.lexicon import fingerprints
from deixis_export.single_file.lexicon.fingerprints import HashedText, get_keys
from deixis_export.single_file.ranges import expand_ranges, get_column, sum_ranges
from deixis_export.single_file.tokenizer.code_points import look_up_values
from deixis_export.single_file.tokenizer.word_splitting import SEPARATOR, build_character_classes, split_words


class Column(IntEnum):
    """The fields of a phrase's row, after the hashes of its fingerprint."""

    WORD_COUNT = fingerprints.HASH_COUNT  # of the folded phrase
    LEADING_MARK = 5  # the code point of the first character if it is punctuation, and otherwise -1
    TRAILING_MARK = 6  # the same for the last character
    SOURCE = 7  # the ID of the slot or list that the phrase belongs to
    IS_SYNONYM = 8  # whether the phrase differs from its value
    VALUE_ID = 9  # equal for equal values
    VALUE_START = 10  # of the value's JSON, in `PhraseTable.value_bytes`
    VALUE_LENGTH = 11  # 0 for a phrase that is only a hint
    BUCKET_START = 12  # these two describe the bucket that has the row's index, not the phrase
    BUCKET_LENGTH = 13


COLUMN_COUNT = max(Column) + 1


class PhraseTable(NamedTuple):
    """The first `bucket_count` of `rows` are the result of `build_rows`."""

    rows: Value
    bucket_count: Value | int
    value_bytes: Value

    def find_phrases(self, op: Builder, keys: Value) -> tuple[Value, Value]:
        """Return, for each phrase that has one of `keys`, the index of that key and the phrase's row as int64."""
        buckets = self.rows[keys % self.bucket_count].cast(np.int64)
        key_indices, row_indices = expand_ranges(
            op, get_column(op, buckets, Column.BUCKET_START), get_column(op, buckets, Column.BUCKET_LENGTH)
        )
        rows = self.rows[row_indices].cast(np.int64)
        matches = get_keys(op, rows).equals(keys[key_indices]).find_nonzero()
        return key_indices[matches], rows[matches]

    def get_values(self, op: Builder, starts: Value, lengths: Value, width: Value) -> Value:
        """Return the ranges of `value_bytes` with the columns `starts` and `lengths`, as rows of `width` bytes."""
        offsets = op.Range(0, width, 1)
        mask = (offsets < lengths).cast(np.int64)
        return self.value_bytes[(starts + offsets) * mask].cast(np.int64) * mask


def describe_phrases(op: Builder, code_points: Value, hashed: HashedText, starts: Value, ends: Value) -> Value:
    """Return the columns before `Column.SOURCE` for the phrases at the given ranges of `code_points`."""
    word_classes = op.concatenate([SEPARATOR], look_up_values(op, build_character_classes(), code_points))
    folded_positions = get_column(op, hashed.positions, 0)
    is_kept = op.concatenate(folded_positions[1:], [0]) > folded_positions
    is_word_start = split_words(op, word_classes, has_marks=True).is_start & is_kept
    marks = op.Where(hashed.classes >= fingerprints.SIGN, code_points, -1)
    columns = sum_ranges(op, is_word_start.cast(np.int64), starts, ends), marks[starts], marks[ends - 1]
    return op.concatenate(hashed.get_fingerprints(op, starts, ends), *(c.to_column() for c in columns), axis=1)


def build_rows(op: Builder, phrases: Value) -> Value:
    """Sort `phrases`, which has the columns before `Column.BUCKET_START`, into buckets, and add one more row."""
    # The extra row keeps the table from being empty. No key equals its key.
    phrases = op.concatenate(phrases, [[-1] * Column.BUCKET_START])
    row_count = phrases.get_length()
    buckets = get_keys(op, phrases) % row_count
    _, order = op.add_node("TopK", [buckets, row_count], 2, largest=0)
    zeros = buckets * 0
    lengths = op.ScatterElements(zeros, buckets, zeros + 1, reduction="add")
    starts = op.CumSum(lengths, 0, exclusive=1)
    return op.concatenate(phrases[order], starts.to_column(), lengths.to_column(), axis=1).cast(np.int32)
