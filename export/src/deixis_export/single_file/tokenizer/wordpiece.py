"""WordPiece inside a graph, which finds the longest token at every position in parallel.

PRETOKEN_START is added to the ID of a character that starts a pre-token (a substring that the pre-tokenizer passes to
WordPiece). So an initial token and a continuation token have different fingerprints, and no token matches across two
pre-tokens.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deixis.core.limits import MAX_CHARACTERS
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import ASCII_COUNT, SPACE, look_up_rows, remove_padding
from deixis_export.single_file.tokenizer.normalization import get_normalized_forms
from deixis_export.single_file.tokenizer.token_table import (
    BOS_CHAR,
    CHAR_ID_LIMIT,
    EOS_CHAR,
    UNKNOWN_CHAR,
    TokenTable,
    assign_char_ids,
)
from deixis_export.single_file.tokenizer.word_splitting import WordBoundaries

PRETOKEN_START = CHAR_ID_LIMIT
_WORD_BOUNDARY = -4  # a character ID. Any negative ID marks a character that is a pre-token by itself.


class WordPiece:
    """Lookup tables for the parsed tokenizer.json `config`, with the special tokens `first_id` and `last_id`."""

    def __init__(self, config: Mapping[str, Any], first_id: int, last_id: int) -> None:
        model = config["model"]
        self.unknown_id: int = model["vocab"][model["unk_token"]]
        self.max_pretoken_length: int = model["max_input_chars_per_word"]
        ids_by_character = assign_char_ids(model["vocab"])
        self.char_id_table = _build_char_id_table(config, ids_by_character)
        prefix = model["continuing_subword_prefix"]
        entries = [([BOS_CHAR + PRETOKEN_START], first_id), ([EOS_CHAR + PRETOKEN_START], last_id)]
        for token, token_id in model["vocab"].items():
            char_ids = [ids_by_character[character] for character in token]
            if 0 < len(token) <= self.max_pretoken_length and not token.startswith("##"):  # no word contains "##"
                entries.append(([char_ids[0] + PRETOKEN_START, *char_ids[1:]], token_id))
            if token.startswith(prefix) and 0 < len(token) - len(prefix) <= self.max_pretoken_length:
                entries.append((char_ids[len(prefix) :], token_id))
        self.token_table = TokenTable(entries)

    @staticmethod
    def get_unsupported_reason(config: Mapping[str, Any]) -> str | None:
        """Return why this class cannot reproduce the normalizer, pre-tokenizer or model of `config`, or None."""
        model, normalizer, pre_tokenizer = config["model"], config["normalizer"], config["pre_tokenizer"]
        if normalizer and normalizer["type"] != "BertNormalizer":
            return "its tokenizer does not normalize as BERT's does"
        inserts_spaces = normalizer and normalizer["handle_chinese_chars"]
        if pre_tokenizer != {"type": "BertPreTokenizer"} and (pre_tokenizer or inserts_spaces):
            return "its tokenizer does not split as BERT's does"
        forms = get_normalized_forms(config)
        marks = [c for token in model["vocab"] for c in token if unicodedata.combining(c) and ord(c) not in forms]
        strips_accents = forms.get(ord("é")) == "e"  # which applies NFD, and so depends on adjacent characters
        if marks and strips_accents:
            return f"its tokenizer reorders marks, and keeps U+{ord(marks[0]):04X}"
        return None

    def encode_ascii(self, op: Builder, code_points: Value, words: WordBoundaries) -> Sequence[Value]:
        """Return the input of `find_tokens`. Each character has one ID, and each word is one pre-token."""
        ascii_table = [
            abs((self.char_id_table.get(code_point) or [UNKNOWN_CHAR])[0]) for code_point in range(ASCII_COUNT)
        ]
        char_ids = op.GatherElements(ascii_table, code_points) + op.Where(words.is_start, PRETOKEN_START, 0)
        char_ids = char_ids.apply_mask(words.is_in_word)[:MAX_CHARACTERS]
        char_ids = op.concatenate([BOS_CHAR + PRETOKEN_START], char_ids, [EOS_CHAR + PRETOKEN_START])
        pretoken_starts = (char_ids > PRETOKEN_START).find_nonzero()
        return char_ids, pretoken_starts, op.Range(1, op.Size(pretoken_starts), 1)

    def encode_unicode(self, op: Builder, joined_words: Value) -> Sequence[Value]:
        """Normalize and pre-tokenize by table, and return the input of `find_tokens`."""
        char_ids = remove_padding(look_up_rows(op, self.char_id_table, [UNKNOWN_CHAR], joined_words))
        char_ids = op.concatenate([_WORD_BOUNDARY, BOS_CHAR], char_ids, [EOS_CHAR, _WORD_BOUNDARY])
        previous_ids, current_ids, next_ids = char_ids[:-2], char_ids[1:-1], char_ids[2:]
        # Boundaries are removed, except that of a word that normalizes to nothing, which acts as an unknown character.
        keep_mask = ~current_ids.equals(_WORD_BOUNDARY) | next_ids.equals(_WORD_BOUNDARY)
        is_word_start = (previous_ids.equals(_WORD_BOUNDARY) | current_ids.equals(_WORD_BOUNDARY)).apply_mask(keep_mask)
        is_pretoken_start = ((previous_ids < 0) | (current_ids < 0)).apply_mask(keep_mask)
        pretoken_starts = is_pretoken_start.find_nonzero()
        char_ids = op.Abs(current_ids).apply_mask(keep_mask) + op.Where(is_pretoken_start, PRETOKEN_START, 0)
        return char_ids, pretoken_starts, is_word_start[pretoken_starts].find_nonzero()[1:]

    def find_tokens(self, op: Builder, encoding: Sequence[Value]) -> tuple[Value, Value]:
        """Return the token IDs and the word starts, as in `Tokens`.

        `encoding` holds the character IDs from BOS_CHAR to EOS_CHAR, the start of each pre-token in them, and the
        index of each word's first pre-token followed by that of EOS_CHAR.
        """
        char_ids, pretoken_starts, first_pretokens = encoding
        padded_ids = op.concatenate(char_ids, [UNKNOWN_CHAR + PRETOKEN_START] * self.token_table.window_size)
        positions = char_ids.get_indices()
        longest_ids, longest_lengths = self._find_longest_tokens(op, padded_ids, positions)
        ends = positions + longest_lengths
        successors = op.Where(
            op.GatherElements(padded_ids, ends) < PRETOKEN_START, ends, 0
        )  # 0 marks the end of a pre-token

        def advance_positions(_iteration: Value, current_positions: Value) -> Sequence[Value]:
            next_positions = successors[current_positions]
            return op.ReduceMax(next_positions, keepdims=0) > 0, next_positions, current_positions

        _, position_history = op.add_loop(self.max_pretoken_length, [pretoken_starts], advance_positions)
        token_positions = op.Transpose(position_history)  # [pre-tokens, max tokens in one pre-token]
        token_ids = longest_ids[token_positions]
        pretoken_lengths = (op.concatenate(pretoken_starts[1:], char_ids.get_length()) - pretoken_starts).to_column()
        is_unknown = (op.ReduceMin(token_ids, [1]) < 0) | (pretoken_lengths > self.max_pretoken_length)
        token_counts = op.Max(op.Where(is_unknown, 1, op.ReduceSum(op.Sign(token_positions), [1])), 1)
        keep_mask = op.add_constant(np.arange(self.max_pretoken_length))[: op.Shape(token_ids, start=1)] < token_counts
        token_ids = op.Where(is_unknown, self.unknown_id, token_ids).apply_mask(keep_mask.flatten())
        return token_ids, op.CumSum(token_counts.flatten(), 0, exclusive=1)[first_pretokens]

    def _find_longest_tokens(self, op: Builder, padded_ids: Value, positions: Value) -> tuple[Value, Value]:
        """Return the ID and the length of the longest token at each position, or -1 and 1 where none matches."""
        window_size, table_size = self.token_table.window_size, self.token_table.size
        slots = op.Reshape(self.token_table.find_tokens(op, padded_ids, positions), [-1, window_size])
        # Pack each match as length * table_size + slot. A miss is length 1 in slot 0, which is empty.
        matches = op.Sign(slots) * (table_size * np.arange(1, window_size + 1)) + slots
        longest_matches = op.Max(op.ReduceMax(matches, [1], keepdims=0), table_size)
        return self.token_table.get_values(op, longest_matches % table_size), longest_matches // table_size


def _build_char_id_table(config: Mapping[str, Any], char_ids: Mapping[str, int]) -> dict[int, list[int]]:
    """Map code points to the character IDs of their normalized forms. The default for the rest is [UNKNOWN_CHAR]."""
    table = {ord(character): [char_id] for character, char_id in char_ids.items()}
    for code_point, form in get_normalized_forms(config).items():
        table[code_point] = [
            char_ids.get(character, UNKNOWN_CHAR) * (-1 if form[k - 1 : k + 2] == f" {character} " else 1)
            for k, character in enumerate(form)
            if character != " "
        ]
    return {**table, SPACE: [_WORD_BOUNDARY]}
