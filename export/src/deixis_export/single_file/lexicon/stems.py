"""`ValueList.list_stems` for every node of a frame, inside a graph."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from deixis.lexicon.list_lexicon import ValueList
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.characters import SPACE
from deixis_export.single_file.lexicon.fingerprints import CASELESS_HASH, HashedText, compute_fingerprint
from deixis_export.single_file.lexicon.slot_texts import SlotTexts
from deixis_export.single_file.ranges import expand_ranges, get_column


class Stems(NamedTuple):
    """Ranges of `SlotTexts.code_points`. The stems of one node are in order of decreasing length."""

    nodes: Value
    starts: Value
    ends: Value


def list_affix_pairs(value_list: ValueList | None) -> list[tuple[str, str]]:
    """Return each (prefix, suffix) of `value_list`, shortest first. One of the two may be empty."""
    pairs = product(["", *value_list.prefixes], ["", *value_list.suffixes]) if value_list else ()
    return sorted(filter(any, dict.fromkeys(pairs)), key=lambda pair: len("".join(pair)))


def find_stems(
    op: Builder, affix_pairs: Sequence[Sequence[tuple[str, str]]], targets: Value, texts: SlotTexts, hashed: HashedText
) -> Stems:
    """Return the stems of each node's text. `affix_pairs` has the result of `list_affix_pairs` for each target."""
    pair_counts = np.array(list(map(len, affix_pairs)))
    node_pair_counts = op.Gather(pair_counts, targets)

    def remove_affixes() -> Stems:
        nodes, indices = expand_ranges(op, op.Gather(pair_counts.cumsum() - pair_counts, targets), node_pair_counts)
        table = [[*map(len, pair), *map(_hash_affix, pair)] for pairs in affix_pairs for pair in pairs]
        rows = op.Gather(table, indices)
        prefix_lengths, suffix_lengths, prefix_hashes, suffix_hashes = (get_column(op, rows, k) for k in range(4))
        text_starts, text_ends = texts.starts[nodes], texts.ends[nodes]
        starts, ends = op.Min(text_starts + prefix_lengths, text_ends), op.Max(text_ends - suffix_lengths, text_starts)
        has_prefix = get_column(op, hashed.get_fingerprints(op, text_starts, starts), CASELESS_HASH).equals(
            prefix_hashes
        )
        has_suffix = get_column(op, hashed.get_fingerprints(op, ends, text_ends), CASELESS_HASH).equals(suffix_hashes)
        starts += texts.code_points[starts].equals(SPACE).cast(np.int64)
        ends -= texts.code_points[ends - 1].equals(SPACE).cast(np.int64)
        is_stem = has_prefix & has_suffix & (starts < ends)
        return Stems._make(field.apply_mask(is_stem) for field in (nodes, starts, ends))

    has_affixes = op.ReduceMax(node_pair_counts, keepdims=0) > 0
    return Stems._make(op.add_if(has_affixes, remove_affixes, lambda: [np.zeros(0, np.int64)] * len(Stems._fields)))


def _hash_affix(affix: str) -> int:
    return compute_fingerprint(affix)[CASELESS_HASH] if affix else 0
