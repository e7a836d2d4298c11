"""Finds a vocabulary's tokens at every position of a text in parallel, with one perfect-hash lookup.

Each character has a random ID. A token's fingerprint is a weighted sum of its character IDs, about 58 bits wide.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.perfect_hash import PerfectHash

CHAR_ID_LIMIT = 1 << 29  # callers may add multiples of it to a character ID, as flags
# Reserved character IDs. BOS_CHAR and EOS_CHAR map to an utterance's first and last tokens. Callers may use 0 and 4.
UNKNOWN_CHAR, BOS_CHAR, EOS_CHAR = 1, 2, 3
_RESERVED_ID_COUNT = 5


def assign_char_ids(tokens: Iterable[str]) -> dict[str, int]:
    """Return a distinct random ID for each character of `tokens`. The result is the same on every call."""
    alphabet = sorted({character for token in tokens for character in token})
    random_ids = np.random.default_rng(0).choice(CHAR_ID_LIMIT - _RESERVED_ID_COUNT, len(alphabet), replace=False)
    return dict(zip(alphabet, (random_ids + _RESERVED_ID_COUNT).tolist(), strict=True))


class TokenTable(PerfectHash):
    """Maps fingerprints to token IDs. Each of `entries` is a token's character IDs, below 2 ** 30, and its ID."""

    def __init__(self, entries: Sequence[tuple[Sequence[int], int]]) -> None:
        self.window_size = max(len(char_ids) for char_ids, _ in entries)
        weight_limit = (1 << 62) // (2 * CHAR_ID_LIMIT * self.window_size)  # so that no fingerprint overflows int64
        self.weights = np.random.default_rng(1).integers(1, weight_limit, self.window_size)
        super().__init__({int(self.weights[: len(ids)] @ ids): token_id for ids, token_id in entries})

    def find_tokens(self, op: Builder, padded_ids: Value, positions: Value, reverse: bool = False) -> Value:
        """Return the slot of each prefix of the window at each of `positions`, or 0 for one that is no token.

        The result is a flat [positions, window_size]. With `reverse`, the window is read from its end, and column `c`
        is for its suffix that starts at `c`.
        """
        indices = (positions.to_column() + np.arange(self.window_size)).flatten()
        windows = op.Reshape(op.GatherElements(padded_ids, indices), [-1, self.window_size])
        fingerprints = op.CumSum(windows * (self.weights[::-1] if reverse else self.weights), 1, reverse=int(reverse))
        slots, is_token = self.find_vector_slots(op, fingerprints.flatten())
        return slots * is_token.cast(np.int64)
