"""A Unigram tokenizer inside a graph: maps words to the character IDs of their normalized forms, and those to tokens.

The space before a word becomes the ID of WORD_MARKER plus `_BOUNDARY_FLAG`. It is part of the word if the next ID has a
flag too, and is otherwise unused.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deixis.core.limits import MAX_CHARACTERS, MAX_TOKENS, MAX_WORDS
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import (
    ASCII_COUNT,
    CODE_POINT_COUNT,
    SPACE,
    look_up_rows,
    look_up_values,
    remove_padding,
)
from deixis_export.single_file.tokenizer.token_table import (
    BOS_CHAR,
    CHAR_ID_LIMIT,
    EOS_CHAR,
    UNKNOWN_CHAR,
    assign_char_ids,
)
from deixis_export.single_file.tokenizer.unigram_normalization import WORD_MARKER, parse_unigram_normalizer
from deixis_export.single_file.tokenizer.viterbi import Viterbi, WordLayout
from deixis_export.single_file.tokenizer.word_splitting import WordBoundaries, join_words

_MARKED_FLAG = CHAR_ID_LIMIT  # a word that starts with this character gets WORD_MARKER
_BOUNDARY_FLAG = 2 * CHAR_ID_LIMIT
# Normalization can expand a character to 18. MAX_TOKENS of SentencePiece's tokens, of up to 16 characters, fit in this.
_MAX_NORMALIZED_LENGTH = 2 * MAX_CHARACTERS


class Unigram:
    """Lookup tables for the parsed tokenizer.json `config`, with the special tokens `first_id` and `last_id`."""

    def __init__(self, config: Mapping[str, Any], first_id: int, last_id: int) -> None:
        normalizer = parse_unigram_normalizer(config["normalizer"])
        assert normalizer is not None, "`get_unsupported_reason` must return None for `config`"
        char_ids = assign_char_ids([WORD_MARKER, *(token for token, _ in config["model"]["vocab"])])
        self.viterbi = Viterbi(config["model"], char_ids, first_id, last_id)
        self.character_map = normalizer.character_map

        flags = np.zeros(CODE_POINT_COUNT, np.int32)
        flags[list(normalizer.find_marked_characters())] = _MARKED_FLAG
        forms = {ord(character): character for character in char_ids} | normalizer.compute_forms()
        # `char_id_table` has a 0 for each code point of `complex_rows`: those that expand, or that join a cluster.
        self.char_id_table = flags + UNKNOWN_CHAR
        self.complex_rows: dict[int, list[int]] = {}
        joining_characters = set().union(*self.character_map.find_joining_characters()) if self.character_map else set()
        for code_point in forms.keys() | joining_characters:
            row = [char_ids.get(character, UNKNOWN_CHAR) for character in forms.get(code_point, chr(code_point))]
            row[0] += int(flags[code_point])
            if len(row) > 1 or code_point in joining_characters:
                self.char_id_table[code_point], self.complex_rows[code_point] = 0, row
            else:
                self.char_id_table[code_point] = row[0]
        self.char_id_table[SPACE] = char_ids[WORD_MARKER] + _BOUNDARY_FLAG

    @staticmethod
    def get_unsupported_reason(config: Mapping[str, Any]) -> str | None:
        """Return why this class cannot reproduce the normalizer, pre-tokenizer or model of `config`, or None."""
        if config["model"]["byte_fallback"] or config["model"]["unk_id"] is None:
            return "its Unigram tokenizer does not map unknown characters to an unknown token"
        if config["pre_tokenizer"]:
            return "its Unigram tokenizer has a pre-tokenizer"
        if not parse_unigram_normalizer(config["normalizer"]):
            return "its Unigram tokenizer does not normalize as SentencePiece's NFKC does"
        return None

    def encode_ascii(self, op: Builder, code_points: Value, words: WordBoundaries) -> Sequence[Value]:
        """Return the input of `find_tokens`. Each character has one ID."""
        joined_words = join_words(op, code_points, words)[:-1][:_MAX_NORMALIZED_LENGTH]
        return [op.Gather(self.char_id_table[:ASCII_COUNT].astype(np.int64), joined_words)]

    def encode_unicode(self, op: Builder, joined_words: Value) -> Sequence[Value]:
        """Normalize by table, and return the input of `find_tokens`."""

        def encode_complex_text() -> Sequence[Value]:
            code_points = joined_words
            if self.character_map:
                code_points = self.character_map.remove_dropped_marks(op, code_points)
            simple_ids = look_up_values(op, self.char_id_table, code_points).to_column()
            rows = op.concatenate(simple_ids, look_up_rows(op, self.complex_rows, [0], code_points), axis=1)
            return _limit_length(op, remove_padding(rows))

        char_ids = look_up_values(op, self.char_id_table, joined_words)
        (char_ids,) = op.add_if(op.ReduceMin(char_ids, keepdims=0) > 0, lambda: [char_ids], encode_complex_text)
        return [char_ids[:-1]]

    def find_tokens(self, op: Builder, encoding: Sequence[Value]) -> tuple[Value, Value]:
        """Return the token IDs and the word starts, as in `Tokens`. `encoding` holds the flagged character IDs."""
        flagged_ids = op.concatenate(
            [BOS_CHAR + _BOUNDARY_FLAG], *encoding, [EOS_CHAR + _BOUNDARY_FLAG, _BOUNDARY_FLAG]
        )
        is_boundary = flagged_ids >= _BOUNDARY_FLAG
        boundaries = is_boundary.find_nonzero()[: MAX_WORDS + 3]  # the search costs words * max length
        word_boundaries, length = boundaries[:-1], boundaries[-1:]
        words = WordLayout(
            starts=word_boundaries + (flagged_ids[word_boundaries + 1] < _MARKED_FLAG).cast(np.int64),
            ends=boundaries[1:],
            word_indices=op.CumSum(is_boundary[:length].cast(np.int64), 0) - 1,
        )
        token_ids, first_tokens = self.viterbi.encode_words(op, flagged_ids[:length] % CHAR_ID_LIMIT, words)
        return token_ids, first_tokens[1:]


def _limit_length(op: Builder, char_ids: Value) -> Sequence[Value]:
    """If `char_ids` exceeds `_MAX_NORMALIZED_LENGTH`, shorten each run of unknown characters to one.

    Such a run is one token anyway. If the result is still too long, return a word of too many tokens.
    """

    def shorten_unknown_runs() -> Sequence[Value]:
        is_unknown = (char_ids % CHAR_ID_LIMIT).equals(UNKNOWN_CHAR)
        shortened_ids = char_ids.apply_mask(op.concatenate([True], ~(is_unknown[1:] & is_unknown[:-1])))
        overlong_word = [_BOUNDARY_FLAG, *[BOS_CHAR] * MAX_TOKENS, _BOUNDARY_FLAG]
        return op.add_if(
            op.Size(shortened_ids) > _MAX_NORMALIZED_LENGTH, lambda: [overlong_word], lambda: [shortened_ids]
        )

    return op.add_if(op.Size(char_ids) > _MAX_NORMALIZED_LENGTH, shorten_unknown_runs, lambda: [char_ids])
