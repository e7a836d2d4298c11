"""Unicode Normalization Form C inside a graph, with tables from the `unicodedata` of the Python that exports."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import (
    CODE_POINT_COUNT,
    get_all_characters,
    look_up_rows,
    look_up_values,
    remove_padding,
)
from deixis_export.single_file.tokenizer.perfect_hash import PerfectHash

_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
# Added to the combining class of a character that NFC may replace, reorder, or compose with a preceding character.
_UNSTABLE_FLAG = 256


class _NfcTables(NamedTuple):
    properties: NDArray[np.int32]  # for each code point, its combining class, plus `_UNSTABLE_FLAG` where that applies
    decompositions: dict[int, list[int]]
    compositions: PerfectHash  # first * CODE_POINT_COUNT + second -> the composite code point


@cache
def _build_nfc_tables() -> _NfcTables:
    properties = np.fromiter(map(unicodedata.combining, get_all_characters()), np.int32, CODE_POINT_COUNT)
    is_unstable = properties > 0
    decompositions, compositions = {}, {}
    for character in filter(unicodedata.decomposition, get_all_characters()):
        code_point, nfd = ord(character), unicodedata.normalize("NFD", character)
        if nfd == character or code_point in _HANGUL_SYLLABLES:
            continue
        decompositions[code_point] = list(map(ord, nfd))
        if unicodedata.is_normalized("NFC", character):
            first, second = (int(digits, 16) for digits in unicodedata.decomposition(character).split())
            compositions[first * CODE_POINT_COUNT + second] = code_point
        else:
            is_unstable[code_point] = True
    # Hangul syllables need no decomposition, because reordering never moves a character between their jamo.
    for code_point in _HANGUL_SYLLABLES:
        nfd = unicodedata.normalize("NFD", chr(code_point))
        compositions[ord(unicodedata.normalize("NFC", nfd[:-1])) * CODE_POINT_COUNT + ord(nfd[-1])] = code_point
    is_unstable[[pair % CODE_POINT_COUNT for pair in compositions]] = True
    properties[is_unstable] += _UNSTABLE_FLAG
    return _NfcTables(properties, decompositions, PerfectHash(compositions))


def normalize_to_nfc(op: Builder, code_points: Value) -> Value:
    """Decompose, reorder and compose `code_points`, which must start with a space and must not contain U+0000."""
    tables = _build_nfc_tables()

    def normalize_unstable_text() -> Sequence[Value]:
        decompositions = look_up_rows(op, tables.decompositions, [], code_points)
        is_atomic = op.ReduceMax(decompositions, [1]).equals(0)
        nfd = remove_padding(op.concatenate(op.Where(is_atomic, code_points.to_column(), 0), decompositions, axis=1))
        properties = look_up_values(op, tables.properties, nfd)
        combining_classes = properties % _UNSTABLE_FLAG
        sort_keys = op.CumSum(combining_classes.equals(0).cast(np.int64), 0) * _UNSTABLE_FLAG + combining_classes
        _, order = op.add_node(
            "TopK", [sort_keys, sort_keys.get_length()], 2, largest=0
        )  # specified to be a stable sort
        # A composite has combining class 0, as its first character does, so `properties` needs no second lookup.
        nfc, _ = op.add_loop(None, [nfd[order], properties[order]], lambda _, *state: _compose_pairs(op, *state))
        return [nfc]

    is_stable = op.ReduceMax(look_up_values(op, tables.properties, code_points), keepdims=0).equals(0)
    (nfc,) = op.add_if(is_stable, lambda: [code_points], normalize_unstable_text)
    return nfc


def _compose_pairs(op: Builder, code_points: Value, properties: Value) -> Sequence[Value]:
    """Compose the first composable pair of each segment, which starts at a stable character.

    Return whether any pair was composed, and the new `code_points` and `properties`.
    """
    compositions = _build_nfc_tables().compositions
    combining_classes = properties % _UNSTABLE_FLAG
    is_starter = combining_classes.equals(0)
    previous_starters = is_starter.find_nonzero()[op.CumSum(is_starter.cast(np.int64), 0, exclusive=1) - 1]
    previous_classes = op.concatenate([0], combining_classes[:-1])
    slots, has_composite = compositions.find_vector_slots(
        op, code_points[previous_starters] * CODE_POINT_COUNT + code_points
    )
    candidates = (has_composite & (previous_classes < op.Max(combining_classes, 1))).find_nonzero()
    segment_ids = op.CumSum(properties.equals(0).cast(np.int64), 0)[candidates]
    second_indices = candidates.apply_mask(segment_ids > op.concatenate([0], segment_ids)[:-1])
    first_indices = previous_starters[second_indices]
    code_points = op.ScatterElements(code_points, first_indices, compositions.get_values(op, slots[second_indices]))
    keep_mask = op.ScatterElements(code_points, second_indices, second_indices * 0).cast(np.bool_)
    return op.Size(second_indices) > 0, code_points.apply_mask(keep_mask), properties.apply_mask(keep_mask)
