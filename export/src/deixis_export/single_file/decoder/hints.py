"""`deixis.lexicon.hints.build_hint_ids` inside a graph, from known values and the dialogue context."""

from collections.abc import Sequence

import numpy as np

from deixis.core.limits import MAX_WORDS
from deixis.decoding.schema import Schema
from deixis.lexicon.hints import MAX_HINTS
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.pipeline import TokenizedText

# The rows of the matrix `matches`.
START_ROW, END_ROW, HINT_ROWS, SELECTION_ROW = 0, 1, (2, 3), -1


def build_hint_ids(
    op: Builder, entities: Value, tokens: TokenizedText, schema: Schema, matches: Value | None = None
) -> Value:
    """Convert known values to hint IDs [tokens, hints].

    `entities` has (start offset, end offset, label ID) rows, of which one is ignored if its label is not a slot or its
    span overlaps no word. `matches` is a result of `lexicon.matching.find_matches`.
    """
    # The runtime orders a token's hints by name, and keeps the first ones.
    names = sorted(schema.slot_ids)
    ranks = {name: rank for rank, name in enumerate(names)}
    rank_by_label = [ranks[label.name] if label.kind == "slot" else -1 for label in schema.labels]
    slot_radix, word_radix = len(names) + 1, MAX_WORDS + 1

    def pack_matches(start_words: Value, end_words: Value, slot_ranks: Value, is_valid: Value) -> Value:
        """Pack each match into one integer, so that `Unique` sorts and deduplicates them as the runtime does."""
        keys = (start_words * word_radix + end_words) * slot_radix + slot_ranks
        return keys.apply_mask((is_valid & (slot_ranks > -1)).flatten())

    def pack_entities() -> Sequence[Value]:
        starts, ends, labels = op.add_node("Split", [entities.cast(np.int64)], 3, axis=1, num_outputs=3)
        slot_ranks = op.Gather([*rank_by_label, -1], op.Clip(labels.flatten(), -1, len(rank_by_label)))
        start_words = op.ReduceSum((tokens.end_offsets <= starts).cast(np.int64), [1], keepdims=0)
        end_words = op.ReduceSum((tokens.start_offsets < ends).cast(np.int64), [1], keepdims=0)
        return [pack_matches(start_words, end_words, slot_ranks, (start_words < end_words) & (starts < ends).flatten())]

    def build_hints() -> Sequence[Value]:
        packed = op.add_if(has_entities, pack_entities, lambda: [np.zeros(0, np.int64)])
        if matches is not None:
            slot_ranks = op.Gather([*map(ranks.get, schema.slot_ids), -1], matches[list(HINT_ROWS)])
            packed.append(pack_matches(matches[START_ROW], matches[END_ROW], slot_ranks, matches[SELECTION_ROW] > 0))
        # Key 0 covers no word. The leading zeros become the padding of tokens with fewer than MAX_HINTS hints.
        keys = op.concatenate([0] * MAX_HINTS, op.Unique(op.concatenate([0], *packed)))
        start_words, end_words = keys // (slot_radix * word_radix), keys // slot_radix % word_radix
        token_indices, word_starts = tokens.token_ids.get_indices().to_column(), tokens.word_starts
        is_covered = (token_indices >= word_starts[start_words]) & (token_indices < word_starts[end_words])
        slot_ids = op.Gather([*(2 * schema.slot_ids[name] for name in names), 0], keys % slot_radix)
        hint_ids = op.Where(is_covered, slot_ids + op.Where(token_indices < word_starts[start_words + 1], 1, 2), 0)
        _, first_match_indices = op.add_node("TopK", [is_covered.cast(np.int64), [MAX_HINTS]], 2)
        return [op.GatherElements(hint_ids, first_match_indices, axis=1)]

    has_entities = op.Size(entities) > 0
    has_hints = has_entities if matches is None else has_entities | (op.Size(matches) > 0)
    return op.add_if(has_hints, build_hints, lambda: [tokens.token_ids.to_column() * 0])[0]


def build_context_ids(op: Builder, context: Value, schema: Schema) -> Value:
    """Convert the label IDs of an intent and a slot in `context` to their two hint IDs, with 0 for none.

    An ID that is missing or is not a label of that kind is ignored, and so is a slot without an intent.
    """
    label_count = len(schema.labels)
    hint_table = [
        [*(schema.context_ids[kind, label.name] if label.kind == kind else 0 for label in schema.labels), 0]
        for kind in ("intent", "slot")
    ]
    label_ids = op.Clip(op.concatenate(context.cast(np.int64), [-1, -1])[:2], -1, label_count)
    hint_ids = op.GatherElements(hint_table, label_ids.to_column(), axis=1).flatten()
    return hint_ids * op.Sign(hint_ids[:1])


def append_context_ids(op: Builder, hint_ids: Value, context_ids: Value) -> Value:
    """Give every token in `hint_ids` [tokens, hints] the `context_ids` as additional hints."""
    return op.concatenate(hint_ids, op.Expand(context_ids, op.concatenate(hint_ids.get_length(), [1])), axis=1)
