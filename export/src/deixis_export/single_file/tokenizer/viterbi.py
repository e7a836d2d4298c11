"""The Viterbi search of a Unigram model inside a graph, for all words in parallel.

Equal scores are common, as for "a" + "aa" and "aa" + "a", and rounding then decides. So the scores are added in float64
and in the order of `tokenizers`, and a tie goes to the longer last token, as it does there.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import numpy_helper

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.token_table import BOS_CHAR, EOS_CHAR, UNKNOWN_CHAR, TokenTable

_UNKNOWN_PENALTY = 10.0  # an unknown character scores this much less than the rarest token


class WordLayout(NamedTuple):
    """The words in a vector of character IDs. Each has one or more characters, and the first is BOS_CHAR at index 0."""

    starts: Value  # [words]
    ends: Value  # [words]: exclusive. The next word starts there, or after one unused position.
    word_indices: Value  # [characters]: an unused position has the index of the next word


class Viterbi:
    """Lookup tables for the `model` entry of a tokenizer.json, with the special tokens `first_id` and `last_id`."""

    def __init__(self, model: Mapping[str, Any], char_ids: Mapping[str, int], first_id: int, last_id: int) -> None:
        self.unknown_id: int = model["unk_id"]
        unknown_score = min(score for _, score in model["vocab"]) - _UNKNOWN_PENALTY
        # The search finds the tokens that end at each position, so a key is a token's character IDs in reverse.
        tokens: dict[tuple[int, ...], tuple[int, float]] = {
            **{(char_id,): (self.unknown_id, unknown_score) for char_id in (UNKNOWN_CHAR, *char_ids.values())},
            **{
                tuple(char_ids[character] for character in reversed(token)): (token_id, score)
                for token_id, (token, score) in enumerate(model["vocab"])
                if token
            },
            (BOS_CHAR,): (first_id, 0.0),
            (EOS_CHAR,): (last_id, 0.0),
        }
        self.table = TokenTable([(key, index) for index, key in enumerate(tokens)])
        token_ids, scores = zip(*tokens.values(), (-1, -np.inf), strict=True)  # an empty slot has index -1
        self.slot_token_ids = np.array(token_ids, np.int32)[self.table.values]
        self.slot_scores = np.array(scores, np.float64)[self.table.values]

    def encode_words(self, op: Builder, char_ids: Value, words: WordLayout) -> tuple[Value, Value]:
        """Return the token IDs of all `words`, and the index of each word's first token."""
        window_size, positions = self.table.window_size, char_ids.get_indices()
        # Column `c` is for the last `window_size - c` characters. No best token includes padding or an earlier word.
        padded_ids = op.concatenate([UNKNOWN_CHAR] * (window_size - 1), char_ids)
        slots = self.table.find_tokens(op, padded_ids, positions, reverse=True)
        column_history = self._find_best_columns(op, slots, words)

        offsets = positions - op.GatherElements(words.starts, words.word_indices)  # -1 at an unused position
        columns = op.GatherElements(column_history, offsets * op.Size(words.starts) + words.word_indices)
        token_ids = op.GatherElements(self.slot_token_ids, op.GatherElements(slots, positions * window_size + columns))
        lengths = op.Sub(window_size, columns)
        predecessors = (positions - lengths) * (lengths <= offsets).cast(np.int64)  # 0 for a word's first token
        is_unknown = token_ids.equals(np.int32(self.unknown_id))
        is_fused = is_unknown & op.GatherElements(is_unknown, predecessors)  # a run of unknown tokens becomes one
        keep_mask = _mark_paths(op, predecessors, words.word_indices) & ~is_fused
        first_tokens = op.CumSum(keep_mask.cast(np.int64), 0, exclusive=1)[words.starts]
        return token_ids.apply_mask(keep_mask).cast(np.int64), first_tokens

    def _find_best_columns(self, op: Builder, slots: Value, words: WordLayout) -> Value:
        """Return the column of the last token on the best path to each character, as a flat [max length, words]."""
        window_size = self.table.window_size
        slot_scores = op.Constant(value=numpy_helper.from_array(self.slot_scores))  # `add_constant` narrows to float32
        scores = op.Reshape(op.GatherElements(slot_scores, slots), [-1, window_size])
        # A word that is shorter than the longest runs on into later positions, which negative indices keep in range.
        negative_starts = words.starts - words.ends[-1]

        def extend_paths(offset: Value, path_scores: Value) -> Sequence[Any]:
            # `path_scores` is for the last `window_size` prefixes of each word. TopK prefers the first of equal values.
            best_scores, columns = op.add_node("TopK", [path_scores + scores[negative_starts + offset], [1]], 2)
            return True, op.concatenate(op.Slice(path_scores, [1], [window_size], [1]), best_scores, axis=1), columns

        empty_path_scores = op.add_constant([-np.inf] * (window_size - 1) + [0.0]).cast(np.float64)
        initial_scores = op.Expand(empty_path_scores, op.concatenate(words.starts.get_length(), [1]))
        max_length = op.ReduceMax(words.ends - words.starts, keepdims=0)
        _, column_history = op.add_loop(max_length, [initial_scores], extend_paths)
        return column_history.flatten()


def _mark_paths(op: Builder, predecessors: Value, word_indices: Value) -> Value:
    """Return a mask of the positions on the paths from each word's last position to 0, by pointer doubling."""

    def double_paths(_iteration: Value, is_visited: Value, jumps: Value) -> Sequence[Value]:
        longer_jumps = op.GatherElements(jumps, jumps)
        # An unvisited position writes a 0 to position 0, which the reduction ignores.
        is_visited = op.ScatterElements(is_visited, jumps * is_visited, is_visited, reduction="max")
        return op.ReduceMax(longer_jumps, keepdims=0) > 0, is_visited, longer_jumps

    is_last = op.concatenate(word_indices[1:] - word_indices[:-1], [1])
    is_visited, _ = op.add_loop(None, [is_last, predecessors], double_paths)
    return is_visited.cast(np.bool_)
