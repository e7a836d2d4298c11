"""A bundle's lexicon and the caller's values together, inside a graph."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.decoder.frame import FlatFrame
from deixis_export.single_file.lexicon import tables as constants
from deixis_export.single_file.lexicon.caller_values import CallerValues
from deixis_export.single_file.lexicon.fingerprints import CASELESS_HASH, EXACT_HASH, HashedText, get_keys, hash_text
from deixis_export.single_file.lexicon.matching import NO_MATCHES, Matches, Words, find_matches
from deixis_export.single_file.lexicon.number_phrases import NUMERIC_TYPES
from deixis_export.single_file.lexicon.phrase_table import COLUMN_COUNT, Column
from deixis_export.single_file.lexicon.slot_texts import SlotTexts, join_spans
from deixis_export.single_file.lexicon.span_repair import repair_slot_spans
from deixis_export.single_file.lexicon.stems import find_stems
from deixis_export.single_file.lexicon.stored_phrases import add_phrase_table
from deixis_export.single_file.lexicon.tables import LexiconTables, Target
from deixis_export.single_file.lexicon.typed_numbers import get_next_characters, resolve_numbers
from deixis_export.single_file.ranges import find_any, get_column


class GraphLexicon:
    """The steps of a parse that use known values. Without any, each step skips its nodes at run time."""

    def __init__(self, op: Builder, tables: LexiconTables, caller_values: CallerValues, words: Words) -> None:
        self._op, self._tables, self._caller_values, self._words = op, tables, caller_values, words
        self._stored_table = add_phrase_table(op, tables.phrases) if tables.phrases else None
        schema = tables.schema
        self._slot_ids = [schema.slot_ids[label.name] if label.kind == "slot" else -1 for label in schema.labels]

    def find_matches(self, should_match: Value) -> Value:
        """Return the matrix of `matching.find_matches`, which is empty unless `should_match`."""
        op = self._op

        def match_words() -> Sequence[Value]:
            return [find_matches(op, self._words, self._find_phrases, self._tables.sources or [constants.Source()])]

        condition = should_match if self._stored_table else should_match & self._caller_values.is_present
        return op.add_if(condition, match_words, lambda: [NO_MATCHES])[0]

    def repair_frame(self, frame: FlatFrame, matches: Value) -> FlatFrame:
        """Return `frame` with one slot for each of `matches` that the network split or cut short."""
        op = self._op

        def repair_spans() -> FlatFrame:
            slot_ids = op.Gather(self._slot_ids, frame.labels)
            return repair_slot_spans(op, frame, slot_ids, Matches.from_matrix(matches), self._words)

        return FlatFrame._make(op.add_if(op.Size(matches) > 0, repair_spans, lambda: frame))

    def find_targets(self, frame: FlatFrame) -> Value:
        """Return the index in `LexiconTables.targets` of each node, which its parent's variant determines."""
        op, tables = self._op, self._tables
        names = [label.name if label.kind == "slot" else "" for label in tables.schema.labels]
        default_targets = op.Gather([tables.target_ids[Target(name)] for name in names], frame.labels)
        listed_names = sorted({target.slot_name for target in tables.targets if target.list_name is not None})
        if not listed_names:
            return default_targets
        max_count = max(count for variant in tables.variants for count in Counter(n for n, _ in variant.lists).values())
        # By the parent's label, the slot's column and its occurrence. Column 0 is for the other nodes.
        table = [
            tables.target_ids[Target(name, variant.get_list_name(name, occurrence))] if name else 0
            for variant in tables.variants
            for name in ("", *listed_names)
            for occurrence in range(max_count)
        ]
        columns = op.Gather(
            [listed_names.index(name) + 1 if name in listed_names else 0 for name in names], frame.labels
        )
        indices = frame.labels[frame.parents] * (len(listed_names) + 1) + columns
        if max_count > 1:
            is_sibling = frame.parents.to_column().equals(frame.parents) & columns.to_column().equals(columns)
            occurrences = op.ReduceSum(op.Trilu(is_sibling.cast(np.int64), -1, upper=0), [1], keepdims=0)
            indices = indices * max_count + op.Min(occurrences, max_count - 1)
        return op.Where(columns > 0, op.Gather(np.array(table, np.int32), indices).cast(np.int64), default_targets)

    def resolve_slots(
        self, targets: Value, span_nodes: Value, spans: Value, should_resolve_types: Value
    ) -> tuple[Value, Value]:
        """Return `SlotValues.values`, and whether a closed list lacks a slot's value. `spans` count characters."""
        op, tables, code_points = self._op, self._tables, self._words.code_points

        def join_texts() -> SlotTexts:
            return join_spans(op, code_points, span_nodes, spans, op.Size(targets))

        def skip_lookup() -> Sequence[Any]:
            return (targets * 0).to_column().cast(np.uint8), False

        if self._stored_table:
            values, is_declined = self._look_up_values(targets, join_texts())
        else:
            values, is_declined = op.add_if(
                self._caller_values.is_present, lambda: self._look_up_values(targets, join_texts()), skip_lookup
            )
        types = [tables.slot_types.get(target.slot_name) for target in tables.targets]
        kinds = [NUMERIC_TYPES.index(name) if name in NUMERIC_TYPES else -1 for name in types]
        if not (used_kinds := sorted(set(kinds) - {-1})):
            return values, is_declined

        def resolve_types() -> Sequence[Value]:
            ends = op.ScatterElements(targets * 0, span_nodes, get_column(op, spans, 1), reduction="max")
            next_characters = get_next_characters(op, code_points, ends)
            return [resolve_numbers(op, values, join_texts(), op.Gather(kinds, targets), used_kinds, next_characters)]

        return op.add_if(should_resolve_types, resolve_types, lambda: [values])[0], is_declined

    def _run_if_present(self, build: Callable[[], Sequence[Any]], defaults: Sequence[Any]) -> Sequence[Value]:
        """Return the outputs of `build`, or `defaults` if the caller passed no values."""
        if not self._stored_table:  # an enclosing `If` has checked
            return build()
        return self._op.add_if(self._caller_values.is_present, build, lambda: defaults)

    def _find_phrases(self, keys: Value) -> Sequence[Value]:
        op, no_phrases = self._op, [np.zeros(0, np.int64), np.zeros((0, COLUMN_COUNT), np.int64)]
        hits = self._run_if_present(lambda: self._caller_values.get_table().find_phrases(op, keys), no_phrases)
        if not self._stored_table:
            return hits
        return [op.concatenate(*pair) for pair in zip(hits, self._stored_table.find_phrases(op, keys), strict=True)]

    def _look_up_values(self, targets: Value, texts: SlotTexts) -> Sequence[Value]:
        """Mirror `Lexicon.resolve_slot` for exact matches."""
        op, tables = self._op, self._tables
        hashed = hash_text(op, texts.code_points)
        if any(tables.affix_pairs):
            best_rows, is_found = self._find_best_rows_with_stems(targets, texts, hashed)
        else:
            best_rows, is_found = self._find_best_rows(targets, hashed.get_fingerprints(op, texts.starts, texts.ends))
        values = self._get_values(best_rows, is_found)

        if not any(tables.closures):
            return values, op.add_constant(False)
        (closes_lists,) = self._run_if_present(lambda: [self._caller_values.closes_lists()], [0])
        is_closed = op.Gather(tables.closures, targets) + closes_lists >= constants.CLOSED
        return values, find_any(op, is_closed & ~is_found.flatten() & (texts.starts < texts.ends))

    def _find_best_rows_with_stems(self, targets: Value, texts: SlotTexts, hashed: HashedText) -> tuple[Value, Value]:
        """Do `_find_best_rows` for each node's text or, if that has no value, for its longest stem that has one."""
        op, node_indices = self._op, targets.get_indices()
        stems = find_stems(op, self._tables.affix_pairs, targets, texts, hashed)
        nodes, starts, ends = map(op.concatenate, (node_indices, texts.starts, texts.ends), stems, strict=True)
        rows, is_found = self._find_best_rows(targets[nodes], hashed.get_fingerprints(op, starts, ends))
        has_value = is_found.flatten() & (get_column(op, rows, Column.VALUE_LENGTH) > 0)
        ranks = op.Where(node_indices.to_column().equals(nodes), has_value.cast(np.int64), -1)
        best_indices = op.ArgMax(ranks, axis=1, keepdims=0)  # the first of equal ranks
        return rows[best_indices], is_found[best_indices]

    def _find_best_rows(self, targets: Value, fingerprints: Value) -> tuple[Value, Value]:
        """Return the row of the best phrase for each of `fingerprints`, and a column of whether it is a match."""
        op, tables = self._op, self._tables
        nodes, rows = self._find_phrases(get_keys(op, fingerprints))
        base_scores = tables.base_scores
        score_indices = targets[nodes] * base_scores.shape[1] + get_column(op, rows, Column.SOURCE)
        hash_columns = [CASELESS_HASH, EXACT_HASH]
        is_equal = op.Gather(fingerprints[nodes], hash_columns, axis=1).equals(op.Gather(rows, hash_columns, axis=1))
        scores = (
            op.Gather(np.append(base_scores, np.int8(0)), score_indices).cast(np.int64)
            + op.ReduceSum(op.Where(is_equal, [constants.CASELESS_BONUS, constants.EXACT_BONUS], 0), [1], keepdims=0)
            + get_column(op, rows, Column.IS_SYNONYM) * constants.SYNONYM_BONUS
        )
        has_value = get_column(op, rows, Column.VALUE_LENGTH) > 0
        scores = op.Where(has_value, scores, op.Min(scores, constants.LOOKUP_SCORE))

        # Column 0 stands for no phrase: its score is 0, and its row has no value.
        rows = op.Pad(rows, [1, 0, 0, 0])
        node_scores = op.Pad(op.Where(targets.get_indices().to_column().equals(nodes), scores, 0), [0, 1, 0, 0])
        best_rows, best_scores = rows[op.ArgMax(node_scores, axis=1, keepdims=0)], op.ReduceMax(node_scores, [1])
        is_rival = ~get_column(op, rows, Column.VALUE_ID).equals(op.Gather(best_rows, [Column.VALUE_ID], axis=1))
        is_found = (best_scores > 0) & ~find_any(op, is_rival & node_scores.equals(best_scores), axis=1).to_column()
        return best_rows, is_found

    def _get_values(self, rows: Value, is_found: Value) -> Value:
        op = self._op
        starts = op.Gather(rows, [Column.VALUE_START], axis=1)
        lengths = op.Where(is_found, op.Gather(rows, [Column.VALUE_LENGTH], axis=1), 0)
        width = op.ReduceMax(lengths, keepdims=0) + 1
        if not self._stored_table:
            return self._caller_values.get_table().get_values(op, starts, lengths, width).cast(np.uint8)
        is_from_caller = op.Gather(rows, [Column.SOURCE], axis=1) < len(self._tables.caller_source_ids)
        caller_lengths = op.Where(is_from_caller, lengths, 0)
        values = self._stored_table.get_values(op, starts, lengths - caller_lengths, width)

        def add_caller_values() -> Sequence[Value]:
            return [values + self._caller_values.get_table().get_values(op, starts, caller_lengths, width)]

        (values,) = self._run_if_present(add_caller_values, [values])
        return values.cast(np.uint8)
