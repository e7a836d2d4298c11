"""`deixis.decoding.draft.build_draft` without a loop.

The draft is not checked against the grammar: verification selects only legal symbols, so it rejects illegal ones.
"""

from typing import NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value


class DraftPlan(NamedTuple):
    """A draft in tabular form: one row for each remaining word, and one for the end. -1 means no symbol."""

    target_depths: Value  # [rows]: the number of nodes that stay open before the row's openings
    openings: Value  # [rows, max chain length]
    pointers: Value  # [rows]

    @classmethod
    def from_prediction(cls, op: Builder, openings: Value, depths: Value, label_count: int) -> DraftPlan:
        """Build the plan from the fields of a `DraftPrediction`, with the rows of `openings` padded with -1."""
        return cls(
            target_depths=op.concatenate([1], op.Max(depths[:-1], 1), [0]),
            openings=op.Pad(openings, [0, 0, 1, 0], -1),
            pointers=op.concatenate(depths.get_indices() + 2 * label_count, [-1]),
        )

    def resume_at_word(self, op: Builder, word_index: Value, depth: Value, is_after_opening: Value) -> DraftPlan:
        """Return the rows from `word_index` on. Newly opened nodes stay open, and replace its first openings."""
        target_depths, openings, pointers = (field[word_index:] for field in self)
        extra_depth = op.Where(is_after_opening & (pointers[0] >= 0), op.Max(depth - target_depths[0], 0), 0)
        first_openings = op.Where(openings[0].get_indices() < extra_depth, -1, openings[:1])
        return DraftPlan(
            target_depths=op.concatenate(target_depths[:1] + extra_depth, target_depths[1:]),
            openings=op.concatenate(first_openings, openings[1:]),
            pointers=pointers,
        )

    def to_symbols(self, op: Builder, depth: Value, label_count: int) -> Value:
        """Return the draft that starts with `depth` (shape [1]) open nodes and ends with none.

        Every closing is the placeholder `label_count`, which `DecoderStates` resolves.
        """
        prior_openings = op.CumSum(op.ReduceSum((self.openings > -1).cast(np.int64), [1], keepdims=0), 0, exclusive=1)
        # The depth minus the number of openings so far falls by one at each closing and never rises, so it is the
        # running minimum of its upper bounds.
        upper_bounds = op.concatenate(depth, self.target_depths - prior_openings)
        rows = upper_bounds.get_indices()
        running_minima = op.ReduceMin(op.Where(rows > rows.to_column(), depth, upper_bounds), [1])
        closing_counts = running_minima[:-1] - running_minima[1:]
        closings = op.Where(op.Range(0, op.ReduceMax(closing_counts, keepdims=0), 1) < closing_counts, label_count, -1)
        symbols = op.concatenate(closings, self.openings, self.pointers.to_column(), axis=1).flatten()
        return symbols.apply_mask(symbols > -1)
