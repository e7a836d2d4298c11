"""Resolves the slots of the types number and ordinal inside a graph, as `Parser.parse` does with `resolve=True`."""

from collections.abc import Sequence

import numpy as np

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.characters import SPACE, serialize_json
from deixis_export.single_file.lexicon.fingerprints import CASELESS_HASH, get_keys, hash_text
from deixis_export.single_file.lexicon.number_phrases import NUMERIC_TYPES, tabulate_type
from deixis_export.single_file.lexicon.phrase_table import Column
from deixis_export.single_file.lexicon.slot_texts import SlotTexts
from deixis_export.single_file.lexicon.stored_phrases import StoredPhrase, add_phrase_table
from deixis_export.single_file.ranges import find_any, get_column

_WIDTH = 48  # more characters than any phrase has
_QUOTE = ord('"')
_MAX_LITERAL_LENGTH = 15  # a float has at least this many significant digits
# In "two and a half minutes", the runtime can join the next slot to the number.
_FRACTION_PREFIXES = [" and a half", " and a quar", " and one ha", " and one qu"]

# An automaton for the JSON literals that mean the same in every language, and that Python prints unchanged:
# -?(0|[1-9][0-9]*)(\.[0-9]?[1-9])? without "-0". For each state, the next state after each of `_SYMBOLS`.
_SYMBOLS = ["-", "0", "123456789", ".", "\0"]
_TRANSITIONS = {
    "start": ["sign", "zero", "integer", "", ""],
    "sign": ["", "negative zero", "integer", "", ""],
    "negative zero": ["", "", "", "point", ""],
    "zero": ["", "", "", "point", "end"],
    "integer": ["", "integer", "integer", "point", "end"],
    "point": ["", "zero tenths", "tenths", "", ""],
    "zero tenths": ["", "", "hundredths", "", ""],
    "tenths": ["", "", "hundredths", "", "end"],
    "hundredths": ["", "", "", "", "end"],
    "end": ["", "", "", "", "end"],
    "": ["", "", "", "", ""],
}


def resolve_numbers(
    op: Builder, values: Value, texts: SlotTexts, kinds: Value, used_kinds: Sequence[int], next_characters: Value
) -> Value:
    """Return the matrix `values` of `SlotValues`, with the number of each typed slot that has a listed form.

    `kinds` has each node's index in `NUMERIC_TYPES` or -1, and `used_kinds` those that can occur. `next_characters` is
    the result of `get_next_characters`. As in the runtime, a slot with a known value is read from that value.
    """
    offsets = np.arange(_WIDTH)
    text_lengths = (texts.ends - texts.starts).to_column()
    text_rows = texts.code_points[op.Min(texts.starts.to_column() + offsets, op.Size(texts.code_points) - 1)]
    values = op.Pad(values.cast(np.int64), [0, 0, 0, _WIDTH])
    value_rows = op.Gather(values, offsets + 1, axis=1)
    has_value = op.Gather(values, [0], axis=1) > 0
    lengths = op.Where(has_value, op.ReduceSum(op.Sign(values), [1]) - 2, text_lengths)  # without the quotes
    is_readable = op.Gather(values, [0], axis=1).equals(_QUOTE) | ~has_value
    lengths = op.Where(is_readable & (lengths < _WIDTH), lengths, 0)
    rows = op.Where(lengths > offsets, op.Where(has_value, value_rows, text_rows), 0)

    prefixes = np.array([list(map(ord, prefix)) for prefix in _FRACTION_PREFIXES])
    is_mismatch = ~op.Unsqueeze(op.BitwiseOr(next_characters, SPACE), [1]).equals(prefixes)  # in lower case
    kinds = op.Where(find_any(op, ~find_any(op, is_mismatch, axis=2), axis=1), -1, kinds)

    is_literal = _is_literal(op, rows, lengths) & kinds.equals(NUMERIC_TYPES.index("number"))
    numbers = op.Where(is_literal.to_column(), rows, _look_up_numbers(op, rows, lengths.flatten(), kinds, used_kinds))
    padding = op.Expand([[0]], op.Shape(values) - np.array([0, _WIDTH]))
    is_number = op.Gather(numbers, [0], axis=1) > 0
    return op.Where(is_number, op.concatenate(numbers, padding, axis=1), values).cast(np.uint8)


def get_next_characters(op: Builder, code_points: Value, ends: Value) -> Value:
    """Return the characters of the utterance that `resolve_numbers` needs after each of the offsets `ends`."""
    return code_points[op.Min(ends.to_column() + np.arange(len(_FRACTION_PREFIXES[0])), op.Size(code_points) - 1)]


def _is_literal(op: Builder, rows: Value, lengths: Value) -> Value:
    states = list(_TRANSITIONS)
    table = np.full((len(states), 0x80), states.index(""))
    for state, next_states in enumerate(_TRANSITIONS.values()):
        for symbols, next_state in zip(_SYMBOLS, next_states, strict=True):
            table[state, list(symbols.encode())] = states.index(next_state)
    # A NUL in the text must not pass for padding.
    symbols_by_position = op.Transpose(op.Where(lengths > np.arange(_WIDTH), op.Clip(rows, 1, 0x7F), 0))

    def advance_states(position: Value, current_states: Value) -> Sequence[Value | bool]:
        return True, op.Gather(table.flatten(), current_states * 0x80 + symbols_by_position[position])

    (final_states,) = op.add_loop(_MAX_LITERAL_LENGTH + 1, [lengths.flatten() * 0], advance_states)
    return final_states.equals(states.index("end"))


def _look_up_numbers(op: Builder, rows: Value, lengths: Value, kinds: Value, used_kinds: Sequence[int]) -> Value:
    phrases = [
        StoredPhrase(text, kind, serialize_json(value))
        for kind in used_kinds
        for text, value in tabulate_type(NUMERIC_TYPES[kind]).items()
    ]
    table, starts = add_phrase_table(op, phrases), lengths.get_indices() * _WIDTH
    fingerprints = hash_text(op, rows.flatten()).get_fingerprints(op, starts, starts + lengths)
    nodes, hits = table.find_phrases(op, get_keys(op, fingerprints))
    is_match = get_column(op, hits, Column.SOURCE).equals(kinds[nodes]) & get_column(op, hits, CASELESS_HASH).equals(
        get_column(op, fingerprints, CASELESS_HASH)[nodes]
    )
    matches = is_match.find_nonzero()
    value_starts, value_lengths = (
        op.ScatterElements(starts * 0, nodes[matches], get_column(op, hits, column)[matches], reduction="max")
        for column in (Column.VALUE_START, Column.VALUE_LENGTH)
    )
    return table.get_values(op, value_starts.to_column(), value_lengths.to_column(), op.add_constant(_WIDTH))
