"""`deixis.parsing.span_repair.repair_slot_spans` inside a graph, for the exact matches of known values."""

from collections.abc import Sequence

import numpy as np

from deixis.parsing.span_repair import SEPARATOR_PATTERN, UNIT_PATTERN
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.decoder.frame import FlatFrame
from deixis_export.single_file.lexicon.fingerprints import CASELESS_HASH, compute_fingerprint, hash_text
from deixis_export.single_file.lexicon.matching import Matches, Words
from deixis_export.single_file.ranges import find_any, get_column, sum_ranges

_UNIT_STEMS = "% ° degree percent second minute hour day week am pm a.m p.m oclock o'clock o’clock o-clock"
_MAX_UNIT_WORDS = 3


def repair_slot_spans(op: Builder, frame: FlatFrame, slot_ids: Value, matches: Matches, words: Words) -> FlatFrame:
    """Return `frame` with one slot for each known value that the network split or cut short.

    `slot_ids` has the value of `Schema.slot_ids` for each node, or -1 for an intent.
    """
    word_indices = words.starts.get_indices()
    masks = ((word_indices >= matches.starts.to_column()) & (word_indices < matches.ends.to_column())).cast(np.float32)
    inner_counts = op.MatMul(masks, op.Transpose(frame.coverage))  # [matches, nodes]
    is_part = (inner_counts > 0.0) & (inner_counts < op.ReduceSum(masks, [1]))
    has_part = find_any(op, is_part & matches.slot_ids.to_column().equals(slot_ids), axis=1)
    candidates = (has_part & (matches.is_selected * matches.has_value).cast(np.bool_)).find_nonzero()

    def merge_all_slots() -> FlatFrame:
        _, order = op.add_node("TopK", [matches.starts[candidates], candidates.get_length()], 2, largest=0)
        merger = _SlotMerger(op, frame, slot_ids, matches, words)

        def merge_slots(iteration: Value, coverage: Value, is_kept: Value) -> Sequence[Value | bool]:
            match = candidates[order[iteration]]
            return True, *merger.merge_slots(match, masks[match], coverage, is_kept)

        coverage, is_kept = op.add_loop(op.Size(candidates), [frame.coverage, frame.labels > -1], merge_slots)
        return frame._replace(coverage=coverage).select_nodes(op, is_kept)

    return FlatFrame._make(op.add_if(op.Size(candidates) > 0, merge_all_slots, lambda: frame))


class _SlotMerger:
    def __init__(self, op: Builder, frame: FlatFrame, slot_ids: Value, matches: Matches, words: Words) -> None:
        self.op, self.parents, self.slot_ids, self.matches = op, frame.parents, slot_ids, matches
        self.nodes = frame.labels.get_indices()
        self.has_children = find_any(op, frame.parents.to_column().equals(self.nodes))
        self.precedes_unit = _find_units(op, words)[matches.ends]
        separators = [code_point for code_point in range(0x80) if SEPARATOR_PATTERN.match(chr(code_point))]
        is_separator = find_any(op, words.code_points.to_column().equals(separators), axis=1).cast(np.int64)
        separator_counts = sum_ranges(op, is_separator, words.starts[matches.starts], words.ends[matches.ends - 1])
        self.is_separated = (separator_counts > 0) & matches.is_verbatim.equals(0)

    def merge_slots(self, match: Value, mask: Value, coverage: Value, is_kept: Value) -> tuple[Value, Value]:
        """Mirror `_SpanRepairer._merge_slots` for the match with the word `mask`. Return `coverage` and `is_kept`."""
        op, matches = self.op, self.matches
        start, last, slot_id = matches.starts[match], matches.ends[match] - 1, matches.slot_ids[match]
        first_words, last_words = (op.ArgMax(coverage, axis=1, keepdims=0, select_last_index=k) for k in (0, 1))
        inner_counts = op.MatMul(coverage, mask)
        protrudes, has_name = op.ReduceSum(coverage, [1], keepdims=0) > inner_counts, self.slot_ids.equals(slot_id)
        is_inner_part = (inner_counts > 0.0) & has_name & ~protrudes
        target = op.ArgMax(is_inner_part.cast(np.int32), keepdims=0)
        parent = self.parents[target]
        overlaps = (inner_counts > 0.0) & self.parents.equals(parent)
        is_inner_part = is_inner_part & overlaps

        encloses = (first_words <= start) & (last_words >= last)
        is_whole_value = has_name & inner_counts.equals(op.ReduceSum(mask, keepdims=0))
        is_known = find_any(
            op,
            (matches.slot_ids.equals(slot_id) & (matches.has_value > 0)).to_column()
            & matches.starts.to_column().equals(first_words)
            & matches.ends.to_column().equals(last_words + 1),
        )
        is_blocked = (
            find_any(op, overlaps & (self.has_children | is_whole_value | (protrudes & encloses)))
            | (find_any(op, overlaps & protrudes & ~has_name) & find_any(op, is_inner_part & is_known))
            | (self.precedes_unit[match] & ~find_any(op, is_inner_part & last_words.equals(last)))
            | self.is_separated[match]
            | ((parent > 0) & ~encloses[parent])
        )
        overlaps = overlaps & find_any(op, is_inner_part) & ~is_blocked
        is_target = overlaps & self.nodes.equals(target)
        remainders = op.Where(overlaps.to_column(), coverage * op.Sub(1.0, mask), coverage)
        return op.Where(is_target.to_column(), mask, remainders), is_kept & (~overlaps | protrudes | is_target)


def _find_units(op: Builder, words: Words) -> Value:
    """Return whether a unit starts at each word, and then False for the end of the text."""
    units = [unit for stem in _UNIT_STEMS.split() for unit in (stem, f"{stem}s") if UNIT_PATTERN.fullmatch(unit)]
    unit_hashes = [compute_fingerprint(unit)[CASELESS_HASH] for unit in units]
    last_words = op.Min(words.starts.get_indices().to_column() + np.arange(_MAX_UNIT_WORDS), op.Size(words.starts) - 1)
    starts = op.Expand(words.starts.to_column(), [1, _MAX_UNIT_WORDS]).flatten()
    fingerprints = hash_text(op, words.code_points).get_fingerprints(op, starts, words.ends[last_words].flatten())
    is_unit = get_column(op, fingerprints, CASELESS_HASH).to_column().equals(unit_hashes)
    return op.concatenate(find_any(op, op.Reshape(is_unit, [-1, _MAX_UNIT_WORDS * len(units)]), axis=1), [False])
