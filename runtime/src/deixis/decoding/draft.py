"""Converts the draft head's prediction into a legal symbol sequence, which the decoder verifies in one call."""

import math
from typing import NamedTuple

from deixis.decoding.grammar import INITIAL_STATE, SYMBOLS_PER_WORD, DecoderState, Grammar, StepFields, get_step_fields


class DraftPrediction(NamedTuple):
    """The draft head's non-autoregressive prediction for one utterance."""

    root: int
    openings: list[list[int]]  # for each word, the labels that open immediately before it
    depths: list[int]  # for each word, the number of nodes that stay open after it, including the root


def split_draft_ids(draft_ids: list[int], word_count: int) -> tuple[int, list[int], list[int]]:
    """Return the root, each word's chain and each word's depth in a row of the encoder's output, without padding."""
    first_depth = len(draft_ids) // 2 + 1
    return draft_ids[0], draft_ids[1 : 1 + word_count], draft_ids[first_depth : first_depth + word_count]


class DraftLinearizer:
    """Converts the predictions that `build_draft` would not alter, without a decoder state for each symbol."""

    def __init__(self, grammar: Grammar, chains: list[list[int]]) -> None:
        self._grammar, self._chains, self._label_count = grammar, chains, grammar.label_count
        child_sets = list(map(frozenset, grammar.child_sets))
        self._child_labels = [child_sets[index] for index in grammar.children]  # for each label, then for the root

    def linearize(self, draft_ids: list[int], draft_scores: list[float]) -> tuple[tuple[int, ...], list[float]] | None:
        """Return the symbols of a prediction and their scores, or None if any symbol is illegal.

        `draft_scores` has the log-probability of the root and then of each word, which goes to the word's pointer.
        """
        grammar, chains, child_labels, label_count = self._grammar, self._chains, self._child_labels, self._label_count
        word_count = len(draft_scores) - 1
        root, chain_ids, depths = split_draft_ids(draft_ids, word_count)
        depths[-1] = 1  # the last word closes every node, whatever its prediction
        if root not in child_labels[-1] or 0 in depths:
            return None
        max_position = SYMBOLS_PER_WORD * word_count + 2 * grammar.max_depth
        symbols, open_labels, scores = [root], [root], draft_scores.copy()
        pointer, depth = 2 * label_count, 1
        for chain_id, target_depth in zip(chain_ids, depths):  # noqa: B905
            for label in chains[chain_id]:
                position = len(symbols)
                if label not in child_labels[open_labels[-1]] or depth >= grammar.max_depth or position >= max_position:
                    return None
                scores.insert(position, 0.0)
                symbols.append(label)
                open_labels.append(label)
                depth += 1
            if depth == 1 and not grammar.every_word:
                return None
            symbols.append(pointer)
            pointer += 1
            while depth > target_depth:
                scores.insert(len(symbols), 0.0)
                symbols.append(label_count + open_labels.pop())
                depth -= 1
        scores.append(0.0)
        return (*symbols, label_count + root), scores


class Draft(NamedTuple):
    """A legal continuation of a decoder state."""

    symbols: list[int]
    states: list[DecoderState]  # the state before each symbol, then the state after the last

    def to_steps(self) -> list[StepFields]:
        """Return the decoder inputs that score each symbol and, if the draft is incomplete, the symbol after it."""
        states = self.states[:-1] if self.states[-1].is_complete else self.states
        return list(map(get_step_fields, states))


def build_draft(
    state: DecoderState,
    prediction: DraftPrediction | None,
    grammar: Grammar,
    word_count: int,
    max_length: float = math.inf,
) -> Draft:
    """Continue `state` by following `prediction` from the cursor on. Without a prediction, the draft is empty.

    Illegal openings are skipped. The draft ends before an illegal pointer or closing, or after the first pointer or
    closing that brings it to `max_length` symbols.
    """
    symbols: list[int] = []
    states = [state]
    if prediction is None:
        return Draft(symbols, states)
    advance, label_count = grammar.advance, grammar.label_count
    root, openings, depths = prediction
    if state is INITIAL_STATE and (next_state := advance(state, root, word_count)):
        symbols.append(root)
        states.append(state := next_state)
    while (node := state.node) and len(symbols) < max_length:
        cursor = state.cursor
        excess_depth = node.depth - (depths[cursor - 1] if cursor else 1)
        # Before the end of the utterance, a node that the previous symbol opened stays open until it has a word.
        if cursor == word_count or (excess_depth > 0 and state.previous_symbol >= label_count):
            symbol = label_count + node.label
        else:
            symbol = 2 * label_count + cursor
            for label in openings[cursor][excess_depth:] if excess_depth > 0 else openings[cursor]:
                if next_state := advance(state, label, word_count):
                    symbols.append(label)
                    states.append(state := next_state)
        if not (next_state := advance(state, symbol, word_count)):
            break
        symbols.append(symbol)
        states.append(state := next_state)
    return Draft(symbols, states)


def predict_symbol(state: DecoderState, prediction: DraftPrediction, label_count: int) -> int:
    """Return the symbol that `prediction` implies after the incomplete `state`, even if it is illegal.

    Any other symbol is a *correction*. Unlike the number of decoder calls, the number of corrections in a sequence does
    not depend on how a search splits it into drafts, so the single file can apply the same limit.
    """
    node, cursor = state.node, state.cursor
    if node is None:
        return prediction.root
    if cursor == len(prediction.depths):
        return label_count + node.label
    target_depth = max(prediction.depths[cursor - 1], 1) if cursor else 1
    excess_depth = max(node.depth - target_depth, 0)
    if excess_depth and state.previous_symbol >= label_count:
        return label_count + node.label
    openings = prediction.openings[cursor]
    return openings[excess_depth] if excess_depth < len(openings) else 2 * label_count + cursor
