"""Serializes a result inside a graph, to the bytes that `deixis parse` prints for `Parse.to_dict`.

The JSON is a sequence of pieces, each a range of one byte pool. Every node and every span has a fixed number of
pieces, of which the unused ones are empty, and a sort key puts them in order. Zeros in the pool are padding.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from deixis.core.limits import MAX_CHARACTERS
from deixis.core.result import Parse
from deixis.decoding.variants import Variant
from deixis.decoding.vocabulary import Label
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.characters import Characters, serialize_json
from deixis_export.single_file.decoder.frame import FlatFrame
from deixis_export.single_file.ranges import expand_ranges, pad_rows

CONFIDENCE_SCALE = 10_000  # a confidence has four decimals

_TEXT_PREFIX = b'{"text": "'
_SEPARATOR = b", "
# A piece's sort key is a position in the symbol sequence, then one of these sections, then a span's index.
_HEAD, _TEXT, _SPANS_KEY, _SPANS, _VALUE_KEY, _VALUE, _TAIL, _LIST, _END = _SECTIONS = range(9)
_SECTION_SIZE = 1 << 20
_POSITION_SIZE = len(_SECTIONS) * _SECTION_SIZE


class SlotValues(NamedTuple):
    """What the lexicon adds to each node, as uint8 matrices [nodes, bytes] that are padded with zeros."""

    values: Value  # the JSON of the value; all zeros if the value is the slot's text
    lists: Value | None = None  # the result of `serialize_list_member`; None if no slot has a named list


class _Pieces(NamedTuple):
    """Matrices of one shape."""

    starts: Value
    lengths: Value
    sort_keys: Value


def serialize_list_member(list_name: str | None) -> bytes:
    """Return the member of a slot's JSON object that names its list."""
    return b"" if list_name is None else b', "list": ' + serialize_json(list_name)


def serialize_reason(reason: str) -> bytes:
    """Return the part of a declined parse's JSON that follows its text."""
    return serialize_json(Parse("", None, reason=reason).to_dict()).removeprefix(_TEXT_PREFIX)


def prepend_text(op: Builder, characters: Characters, remainder: Value) -> Value:
    """Return the whole JSON, given the part that follows the text."""
    return op.concatenate(np.frombuffer(_TEXT_PREFIX, np.uint8), characters.escaped[:-1], remainder)


class FrameSerializer:
    """The tables for a model with `labels`."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._pool = bytearray(b" ")  # index 0 is the space that joins the spans of a slot
        self._starts = {b"": 0}
        # Indexed by label, and then by whether the node has its optional part, has children, and is a first child.
        rows = [_list_node_strings(label, *flags) for label in labels for flags in product((False, True), repeat=3)]
        self._node_starts = np.array([list(map(self._add_string, row)) for row in rows], np.int32)
        self._node_lengths = np.array([list(map(len, row)) for row in rows], np.int32)
        self._is_slot = np.array([label.kind == "slot" for label in labels])
        self._root_heads = pad_rows(
            [b'", "intent": %s, "confidence": ' % serialize_json(x.name) for x in labels if x.kind == "intent"]
        )

    def serialize_frame(
        self,
        op: Builder,
        characters: Characters,
        frame: FlatFrame,
        span_nodes: Value,
        spans: Value,
        slot_values: SlotValues,
        scaled_confidence: Value,
    ) -> Value:
        """Return the part of the JSON that follows the text.

        `spans` is [spans, 2], in characters. `scaled_confidence` is [1], an integer up to `CONFIDENCE_SCALE`.
        """
        is_slot = op.Gather(self._is_slot, frame.labels)
        # The optional part of a slot is a value other than its text. That of a nested intent is its spans.
        word_counts = op.ReduceSum(frame.coverage, [1], keepdims=0)
        has_spans = (word_counts < word_counts[frame.parents]) & (frame.parents > -1)
        has_value = op.Gather(slot_values.values, 0, axis=1).cast(np.bool_)
        has_option = (has_value | (has_spans & ~is_slot)).cast(np.int64)
        # A slot's members precede its children, and an intent's spans follow its children.
        positions = op.Where(is_slot, frame.opening_positions, frame.closing_positions) * _POSITION_SIZE

        span_rows = op.Gather(_build_bound_table(), spans + np.array([0, MAX_CHARACTERS + 1])).flatten()
        pool = [np.frombuffer(self._pool, np.uint8), characters.escaped, span_rows]
        span_rows_start = op.Size(characters.escaped) + len(self._pool)
        span_kinds = (is_slot.cast(np.int64) * 2 + has_option)[span_nodes]
        pieces = [
            self._build_node_pieces(op, frame, has_option, positions),
            self._build_span_pieces(op, characters, span_nodes, spans, span_kinds, positions, span_rows_start),
        ]
        pool_size = span_rows_start + op.Size(span_rows)
        for matrix, section in zip(slot_values, (_VALUE, _LIST), strict=True):
            if matrix is not None:
                width = op.Squeeze(op.Shape(matrix, start=1))
                starts = op.Range(pool_size, pool_size := pool_size + op.Size(matrix), width)
                pieces.append(_Pieces(starts, op.Expand(width, op.Shape(starts)), positions + section * _SECTION_SIZE))
                pool.append(matrix.flatten())
        starts, lengths, sort_keys = (op.concatenate(*field) for field in zip(*pieces, strict=True))
        _, order = op.add_node("TopK", [sort_keys, sort_keys.get_length()], 2, largest=0)  # a stable sort
        order = order[1:]  # without the head of the root, which was serialized as that of a nested intent
        _, indices = expand_ranges(op, op.GatherElements(starts, order), op.GatherElements(lengths, order))
        confidences = pad_rows([b"%a" % (count / CONFIDENCE_SCALE) for count in range(CONFIDENCE_SCALE + 1)])
        padded_json = op.concatenate(
            op.Gather(self._root_heads, frame.labels[0]),
            op.Gather(confidences, op.Squeeze(scaled_confidence)),
            np.frombuffer(b', "slots": [', np.uint8),
            op.GatherElements(op.concatenate(*pool), indices),
        )
        return padded_json.apply_mask(padded_json.cast(np.bool_))

    def _add_string(self, string: bytes) -> int:
        if string not in self._starts:
            self._starts[string] = len(self._pool)
            self._pool += string
        return self._starts[string]

    def _build_node_pieces(self, op: Builder, frame: FlatFrame, has_option: Value, positions: Value) -> _Pieces:
        is_first = (frame.labels.get_indices() - frame.parents).equals(1).cast(np.int64)
        # Not Pad: in onnxruntime 1.23, its output is uninitialized if a negative pad removes every element.
        has_children = op.concatenate(is_first[1:], [0])
        rows = ((frame.labels * 2 + has_option) * 2 + has_children) * 2 + is_first
        # The strings of `_list_node_strings`, each of which follows the opening, the members or the closing.
        columns = [frame.opening_positions * _POSITION_SIZE, positions, frame.closing_positions * _POSITION_SIZE]
        sort_keys = op.Gather(op.Reshape(op.concatenate(*columns), [3, -1]), [0, 1, 1, 1, 2])
        sort_keys = sort_keys + np.array([[_HEAD], [_SPANS_KEY], [_VALUE_KEY], [_TAIL], [_END]]) * _SECTION_SIZE
        starts, lengths = (
            op.Gather(table.T.copy(), rows, axis=1).cast(np.int64).flatten()
            for table in (self._node_starts, self._node_lengths)
        )
        return _Pieces(starts, lengths, sort_keys.flatten())

    def _build_span_pieces(
        self,
        op: Builder,
        characters: Characters,
        span_nodes: Value,
        spans: Value,
        span_kinds: Value,
        positions: Value,
        span_rows_start: Value,
    ) -> _Pieces:
        """Return five pieces for each span: a space and its text, its bounds, and a space and its text as the value."""
        is_first = op.Sign(span_nodes - op.concatenate([-1], span_nodes)[:-1]).to_column()
        text_starts, text_ends = characters.escaped_offsets[spans].split([1, 1])
        indices = span_nodes.get_indices().to_column()
        row_size, skipped_size = 2 * _build_bound_table().shape[1], is_first * len(_SEPARATOR)
        space_starts, space_lengths = indices * 0, op.Sub(1, is_first)
        text_lengths, text_starts = text_ends - text_starts, text_starts + len(self._pool)
        row_starts, row_lengths = indices * row_size + skipped_size + span_rows_start, op.Sub(row_size, skipped_size)
        starts = op.concatenate(space_starts, text_starts, row_starts, space_starts, text_starts, axis=1)
        lengths = op.concatenate(space_lengths, text_lengths, row_lengths, space_lengths, text_lengths, axis=1)
        # By kind: an intent without and with its spans, and a slot without and with a value.
        is_used = op.Gather([[0, 0, 0, 0, 0], [0, 0, 1, 0, 0], [1, 1, 1, 1, 1], [1, 1, 1, 0, 0]], span_kinds)
        sections = np.array([_TEXT, _TEXT, _SPANS, _VALUE, _VALUE]) * _SECTION_SIZE
        sort_keys = positions[span_nodes].to_column() + indices + sections
        return _Pieces(starts.flatten(), (lengths * is_used).flatten(), sort_keys.flatten())


def _build_bound_table() -> np.ndarray:
    """Return the JSON of each start of a span, after a separator, and then that of each end."""
    offsets = range(MAX_CHARACTERS + 1)
    return pad_rows([_SEPARATOR + b"[%d, " % offset for offset in offsets] + [b"%d]" % offset for offset in offsets])


def _list_node_strings(label: Label, has_option: bool, has_children: bool, is_first: bool) -> list[bytes]:
    """Return a node's strings for the sections `_HEAD`, `_SPANS_KEY`, `_VALUE_KEY`, `_TAIL` and `_END`."""
    name = serialize_json(label.name)
    if label.kind == "intent":
        head = (b', "intents": [' if is_first else _SEPARATOR) + b'{"intent": %s, "slots": [' % name
        variant = Variant.from_json(label.variant)
        constants = [serialize_json(slot.to_dict()) for slot in variant.complete_slots(())]
        fields = _SEPARATOR.join([b""] * has_children + constants) + b"]"
        if variant.context_slots:
            fields += b', "context_slots": ' + serialize_json(variant.context_slots)
        return [head, fields + b', "spans": [' * has_option, b"]" * has_option, b"", b"}"]
    quote = b"" if has_option else b'"'
    members = {b"role": label.role, b"group": label.group}
    tail = b"".join(b', "%s": %s' % (key, serialize_json(value)) for key, value in members.items() if value is not None)
    head = (b"" if is_first else _SEPARATOR) + b'{"name": %s, "text": "' % name
    return [head, b'", "spans": [', b'], "value": ' + quote, quote + tail, b"]" * has_children + b"}"]
