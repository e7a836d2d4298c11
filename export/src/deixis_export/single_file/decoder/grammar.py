"""`Grammar.advance`, vectorized over a whole sequence, with the same tables.

A `Loop` over symbols would take longer than the decoder does, so the stack is recovered from cumulative sums.
"""

import numpy as np

from deixis.core.limits import MAX_WORDS
from deixis.decoding.grammar import SYMBOLS_PER_WORD, Grammar, Step
from deixis_export.graph.builder import Builder, Value


def build_depth_change_table(label_count: int) -> list[int]:
    """Return the change in depth for each symbol. The last entry is for index -1, which precedes the first symbol."""
    return [1] * label_count + [-1] * label_count + [0] * (MAX_WORDS + 1)


class DecoderStates:
    """The automaton's state before each symbol of `draft`, as vectors with one element for each position.

    In `draft`, the symbol that closes label 0 is a placeholder for closing the innermost open node; `symbols` has the
    actual closings. After an illegal symbol the states are unspecified, but every index stays in range.
    """

    def __init__(self, op: Builder, grammar: Grammar, draft: Value, word_count: Value) -> None:
        self.op, self.grammar, self.word_count = op, grammar, word_count
        label_count = grammar.label_count
        previous_symbols = op.concatenate([-1], draft[:-1])
        depth_changes = op.Gather(build_depth_change_table(label_count), previous_symbols)
        self.positions = draft.get_indices()
        self.depths = op.CumSum(depth_changes, 0)
        # The innermost open node is identified by the position after its opening: the last one that rose to this depth.
        rises_to_depth = (self.depths * depth_changes).equals(self.depths.to_column())
        self.node_starts = self._compute_running_max(rises_to_depth, self.positions)
        self.open_labels = previous_symbols[self.node_starts]
        self.symbols = op.Where(draft.equals(label_count), self.open_labels + label_count, draft)

        is_after_pointer = previous_symbols > 2 * label_count - 1
        self.pointer_counts = op.CumSum(is_after_pointer.cast(np.int64), 0)
        self.word_indices = op.Range(0, word_count, 1)
        if grammar.free_pointers:
            self.previous_words = previous_symbols - 2 * label_count  # negative after an opening or a closing
            is_pointer_to_word = self.previous_words.to_column().equals(op.concatenate(self.word_indices, [MAX_WORDS]))
            consumption_counts = op.CumSum(is_pointer_to_word.cast(np.int32), 0)
            self.cursors = op.ArgMin(consumption_counts, axis=1, keepdims=0)
            last_words = op.concatenate([-1], self.previous_words.apply_mask(is_after_pointer))[self.pointer_counts]
        else:
            self.cursors, last_words = self.pointer_counts, self.pointer_counts - 1
        # The fields of `Step`, in order. The first two operands together are `previous_symbol`.
        fields = op.concatenate([-1], self.symbols[:-1], self.open_labels, self.positions, last_words, self.cursors)
        self.steps = op.Transpose(op.Reshape(fields, [len(Step._fields), -1]))  # [positions, fields]

    def build_legal_mask(self) -> Value:
        """Return a boolean matrix [positions, symbols] that is true where the symbol is legal at the position."""
        is_exhausted = self.cursors.equals(self.word_count)  # all words are consumed
        masks = self._build_opening_mask(is_exhausted), self._build_closing_mask(is_exhausted), self._build_word_mask()
        return self.op.concatenate(*masks, axis=1)

    def _build_opening_mask(self, is_exhausted: Value) -> Value:
        op, grammar = self.op, self.grammar
        label_ids = np.arange(grammar.label_count)
        child_masks = np.array([np.isin(label_ids, labels) for labels in grammar.child_sets])
        # Row 0 allows no label. Then come the child sets, and then the same sets for when all words are consumed.
        exhausted_masks = child_masks & np.isin(label_ids, grammar.may_be_empty)
        table = np.vstack([np.zeros_like(child_masks[0]), child_masks, exhausted_masks])
        rows = op.Gather(np.array(grammar.children) + 1, self.open_labels)
        if not grammar.free_pointers:
            rows = rows + op.Where(is_exhausted, len(child_masks), 0)
        position_limit = self.word_count * SYMBOLS_PER_WORD + 2 * grammar.max_depth
        is_within_limits = (self.depths < grammar.max_depth) & (self.positions < position_limit)
        return op.Gather(table, op.Where(is_within_limits, rows, 0))

    def _build_closing_mask(self, is_exhausted: Value) -> Value:
        op, grammar, open_labels = self.op, self.grammar, self.open_labels
        label_ids = np.arange(grammar.label_count)
        min_pointer_counts = np.isin(label_ids, grammar.may_be_empty, invert=True).astype(np.int64)
        node_pointer_counts = self.pointer_counts - self.pointer_counts[self.node_starts]
        may_close = node_pointer_counts >= op.Gather(min_pointer_counts, open_labels)
        closable_roots = op.Where(is_exhausted, open_labels, -1) if grammar.every_word else open_labels
        closable_labels = op.Where(self.depths > 1, op.Where(may_close, open_labels, -1), closable_roots)
        return closable_labels.to_column().equals(label_ids)

    def _build_word_mask(self) -> Value:
        op, grammar = self.op, self.grammar
        legal_cursors = op.Where(self.depths > (0 if grammar.every_word else 1), self.cursors, -1)
        if not grammar.free_pointers:
            return legal_cursors.to_column().equals(self.word_indices)
        # A nested node may point at any word after its own last pointer.
        is_same_node = self.node_starts.equals(self.node_starts.to_column())
        next_words = self._compute_running_max(is_same_node, self.previous_words + 1)
        is_nested = self.depths > 1
        min_words = op.Where(is_nested, next_words, legal_cursors)
        max_words = op.Where(is_nested, self.word_count, legal_cursors)
        return (min_words.to_column() <= self.word_indices) & (max_words.to_column() >= self.word_indices)

    def _compute_running_max(self, mask: Value, values: Value) -> Value:
        """For each position `i`, return the maximum `values[j]` with `j <= i` and `mask[i, j]`, or 0."""
        return self.op.ReduceMax(self.op.Trilu(mask.cast(np.int64) * values, upper=0), [1], keepdims=0)
