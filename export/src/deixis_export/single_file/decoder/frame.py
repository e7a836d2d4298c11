"""`Vocabulary.to_frame` inside a graph, with the frame represented as flat tensors."""

from typing import NamedTuple

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.decoder.search import GraphHypothesis


class WordSpans(NamedTuple):
    """One span for each run of consecutive words under a node."""

    nodes: Value  # [spans]: ascending
    first_words: Value  # [spans]
    last_words: Value  # [spans]: inclusive

    def get_bounds(self, op: Builder, start_offsets: Value, end_offsets: Value) -> Value:
        """Return [spans, 2], from the two offsets of each word."""
        starts, ends = start_offsets[self.first_words], end_offsets[self.last_words]
        return op.concatenate(starts.to_column(), ends.to_column(), axis=1)


class FlatFrame(NamedTuple):
    """A frame's intents and slots in preorder, so the root is first."""

    labels: Value  # [nodes]
    parents: Value  # [nodes]: -1 for the root
    opening_positions: Value  # [nodes]: in the symbol sequence
    closing_positions: Value  # [nodes]
    coverage: Value  # [nodes, words]: 1.0 where the word is under the node, else 0.0

    def find_spans(self, op: Builder) -> WordSpans:
        """Return the spans of all nodes."""
        edges = op.Pad(self.coverage, [0, 0, 0, 1]) - op.Pad(self.coverage, [0, 1, 0, 0])
        # Each is [2, spans]: row 0 holds node indices, and row 1 word indices.
        rising_edges, falling_edges = op.NonZero(edges > 0.0), op.NonZero(edges < 0.0)
        return WordSpans(rising_edges[0], rising_edges[1], falling_edges[1] - 1)

    def select_nodes(self, op: Builder, is_kept: Value) -> FlatFrame:
        """Return the frame with only the nodes in `is_kept`, which must include the parent of each."""
        kept_nodes = is_kept.find_nonzero()
        new_indices = op.concatenate(op.CumSum(is_kept.cast(np.int64), 0, exclusive=1), [-1])  # maps -1 to itself
        frame = FlatFrame._make(field[kept_nodes] for field in self)
        return frame._replace(parents=new_indices[frame.parents])


def build_flat_frame(
    op: Builder, hypothesis: GraphHypothesis, label_count: int, word_count: Value, disfluency_mask: Value | None = None
) -> FlatFrame:
    """Convert the symbols of `hypothesis` to a frame, without the constant slots of its intents.

    `disfluency_mask`, of shape [words], is that of `Vocabulary.to_frame`.
    """
    symbols = hypothesis.symbols
    positions, is_opening = symbols.get_indices(), symbols < label_count
    opening_positions = is_opening.find_nonzero()
    # For each position, the index of the innermost open node. A node closes at the last position that has its index.
    node_indices = op.CumSum(is_opening.cast(np.int64), 0, exclusive=1)[hypothesis.node_starts] - 1
    closing_positions = op.ScatterElements(opening_positions, node_indices[1:], positions[1:], reduction="max")
    is_in_node = (opening_positions.to_column() < positions) & (closing_positions.to_column() > positions)
    is_pointer_to_word = symbols.to_column().equals(op.Range(0, word_count, 1) + 2 * label_count)
    coverage = op.Sign(op.MatMul(is_in_node.cast(np.float32), is_pointer_to_word.cast(np.float32)))
    labels, parents = symbols[opening_positions], node_indices[opening_positions]
    frame = FlatFrame(labels, parents, opening_positions, closing_positions, coverage)
    if disfluency_mask is None:
        return frame

    def remove_words() -> FlatFrame:
        return _remove_words(op, frame, op.Gather(is_in_node, opening_positions, axis=1), disfluency_mask)

    return FlatFrame._make(op.add_if(op.Size(disfluency_mask.find_nonzero()) > 0, remove_words, lambda: frame))


def _remove_words(op: Builder, frame: FlatFrame, is_ancestor: Value, mask: Value) -> FlatFrame:
    """Return `frame` without the words in `mask`, and without the nodes that this empties.

    `is_ancestor[a, b]` is true if node `a` contains node `b`. The root is always kept.
    """
    kept_coverage = op.Where(mask, 0.0, frame.coverage)
    is_emptied = op.ReduceMax(frame.coverage, [1]) > op.ReduceMax(kept_coverage, [1])  # [nodes, 1]
    indices = frame.labels.get_indices()
    is_in_subtree = is_ancestor | indices.to_column().equals(indices)
    is_kept = op.ReduceSum((is_emptied & (indices.to_column() > 0) & is_in_subtree).cast(np.int64), [0], keepdims=0) < 1
    return frame._replace(coverage=kept_coverage).select_nodes(op, is_kept)
