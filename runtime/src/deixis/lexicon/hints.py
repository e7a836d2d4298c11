"""The encoder's `hints` input, which marks the tokens that match a known slot value."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

MAX_HINTS = 4  # for each token


def build_hint_ids(
    matches: Sequence[Sequence[tuple[int, int, str]]],
    word_starts: Sequence[Sequence[int]],
    token_count: int,
    slot_ids: Mapping[str, int],
) -> NDArray[np.int64]:
    """Convert each utterance's (start word, end word, slot name) matches to an array [utterance, token, hint].

    For a value of slot `s`, the ID is `1 + 2s` on the tokens of its first word and `2 + 2s` on the others. 0 pads.
    """
    if not any(matches):
        return np.zeros((len(matches), token_count, 1), np.int64)
    hints_by_token: dict[tuple[int, int], list[int]] = {}
    for row, (row_matches, starts) in enumerate(zip(matches, word_starts, strict=True)):
        for start, end, slot in sorted(set(row_matches)):
            for token in range(starts[start], starts[end]):
                hint_id = 1 + 2 * slot_ids[slot] + (token >= starts[start + 1])
                hints_by_token.setdefault((row, token), []).append(hint_id)
    hint_count = min(max(map(len, hints_by_token.values()), default=1), MAX_HINTS)
    ids = np.zeros((len(matches), token_count, hint_count), np.int64)
    for (row, token), hints in hints_by_token.items():
        ids[row, token, : len(hints)] = hints[:hint_count]
    return ids


def append_context_ids(hint_ids: NDArray[np.int64], context_ids: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Give every token of each utterance in `hint_ids` that utterance's context IDs as additional hints."""
    context_size = max(map(len, context_ids))
    padded_ids = np.array([[*ids, *[0] * (context_size - len(ids))] for ids in context_ids], np.int64)
    return np.concatenate([hint_ids, padded_ids[:, None].repeat(hint_ids.shape[1], 1)], 2)
