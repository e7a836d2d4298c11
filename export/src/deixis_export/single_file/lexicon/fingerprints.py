"""Hashes any range of a text, so that a graph can compare phrases as `deixis.lexicon` does, without strings.

A fingerprint has four polynomial hashes of 31 bits. The first two, its key, hash the text as `fold_phrase` folds it.
The third hashes the text without case, and the fourth the text itself; both ignore its Unicode normalization form.
"""

import unicodedata
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.lexicon.fuzzy_matching import fold_phrase, fold_words
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer import word_splitting
from deixis_export.single_file.tokenizer.code_points import CODE_POINT_COUNT, get_all_characters, look_up_values

HASH_COUNT = 4
CASELESS_HASH, EXACT_HASH = 2, 3  # column indices

# Each base has the multiplicative order `_PERIOD`, so one short table has its powers and inverses for any position.
_PERIOD = 1021
_MODULUS = 2147461133  # a prime below 2**31 that is 1 modulo `_PERIOD`
_BASES = [pow(root, (_MODULUS - 1) // _PERIOD, _MODULUS) for root in (2, 3, 5, 7)]
_POWERS = np.array([[pow(base, exponent, _MODULUS) for base in _BASES] for exponent in range(_PERIOD)])

# Whether a punctuation mark is part of a key depends on the classes of the characters next to it.
_CLASS_EXAMPLES = " $a1-,"
SEPARATOR, SYMBOL, LETTER, DIGIT, SIGN, PUNCTUATION = range(len(_CLASS_EXAMPLES))
CLASS_COUNT = len(_CLASS_EXAMPLES)


class HashedText(NamedTuple):
    """The prefix sums from which `get_fingerprints` derives the hashes of a range, with a row per character."""

    classes: Value
    positions: Value  # [characters, hashes]: the length of the hashed form of the preceding text
    sums: Value  # [characters, hashes]

    def get_fingerprints(self, op: Builder, starts: Value, ends: Value) -> Value:
        """Return the fingerprint of each range, as [ranges, hashes]. The key of a range that folds to nothing is 0."""
        inverses = op.GatherElements(_POWERS, op.Neg(self.positions[starts]) % _PERIOD)
        return (self.sums[ends] - self.sums[starts]) % _MODULUS * inverses % _MODULUS

    def append_fingerprints(self, op: Builder, starts: Value, ends: Value, suffixes: Value) -> Value:
        """Return the fingerprint of each range followed by the text that has the same row of `suffixes`."""
        powers = op.GatherElements(_POWERS, (self.positions[ends] - self.positions[starts]) % _PERIOD)
        return (self.get_fingerprints(op, starts, ends) + suffixes * powers) % _MODULUS

    def get_folded_lengths(self, op: Builder, starts: Value, ends: Value) -> Value:
        """Return the number of characters that each range folds to."""
        return op.Gather(self.positions[ends] - self.positions[starts], 0, axis=1)


def hash_text(op: Builder, code_points: Value) -> HashedText:
    """Hash `code_points`, which must end with a separator."""
    row_ids, rows = _build_character_table()
    properties = op.Gather(rows, look_up_values(op, row_ids, code_points)).cast(np.int64)
    offsets, lengths, class_column = properties.split([HASH_COUNT, HASH_COUNT, 1])
    classes = class_column.flatten()
    factors = op.Gather(_build_context_table(), _pack_classes(op.Pad(classes, [1, 1])))
    positions = op.CumSum(lengths * op.Abs(factors), 0, exclusive=1)
    terms = (offsets + code_points.to_column()) * factors * op.GatherElements(_POWERS, positions % _PERIOD) % _MODULUS
    return HashedText(classes, positions, op.CumSum(terms, 0, exclusive=1))


def get_keys(op: Builder, fingerprints: Value) -> Value:
    """Pack the first two columns of the int64 matrix `fingerprints` into one integer for each row."""
    return op.Gather(fingerprints, 0, axis=1) * _MODULUS + op.Gather(fingerprints, 1, axis=1)


@cache
def _build_context_table() -> NDArray[np.int64]:
    """Return the factors of a character's hashes, by the classes of the previous, the same and the next character.

    A digit after a digit is negated, so that "25" and "2 5" have different keys.
    """
    factors = []
    for previous, current, following in product(_CLASS_EXAMPLES, repeat=3):
        if current in _CLASS_EXAMPLES[SIGN:]:
            factors.append(len(fold_words(previous + current + following, [(1, 2)])[0]))
        else:
            factors.append(-1 if (previous + current).isdigit() else 1)
    return np.array([[factor, factor, 1, 1] for factor in factors])


@cache
def _build_character_table() -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return each code point's row ID, and the rows: the hashes minus the code point, their lengths, the class."""
    word_classes = word_splitting.build_character_classes()
    row_ids = {(*[1] * 2 * HASH_COUNT, SYMBOL): 0, (*[1] * 2 * HASH_COUNT, LETTER): 1}  # hashed as themselves
    table = np.zeros(CODE_POINT_COUNT, np.int32)
    for code_point, character in enumerate(get_all_characters()):
        category = unicodedata.category(character)
        if category in ("Cn", "Co", "Cs"):
            continue
        # Hangul syllables stay composed: each would need a row.
        if category == "Lo" and ("가" <= character <= "힣" or not unicodedata.decomposition(character)):
            table[code_point] = 1
            continue
        folded, character_class = _fold_character(character, word_classes[code_point])
        exact = unicodedata.normalize("NFD", character)
        forms = folded, folded, unicodedata.normalize("NFD", exact.casefold()), exact
        offsets = [_hash_string(form, base) - code_point for form, base in zip(forms, _BASES, strict=True)]
        table[code_point] = row_ids.setdefault((*offsets, *map(len, forms), character_class), len(row_ids))
    return table, np.array(list(row_ids), np.int32)


def _fold_character(character: str, word_class: int) -> tuple[str, int]:
    """Return the character's folded form and class. A punctuation mark has the form that it keeps inside a number."""
    if word_class == word_splitting.SEPARATOR:
        return "", SEPARATOR
    if word_class != word_splitting.STANDALONE:
        folded = "".join(fold_phrase("0" + character))[1:]  # as inside a word
    elif not (folded := "".join(fold_phrase(character))):
        return character, SIGN if fold_words(character + "0", [(0, 1)])[0] else PUNCTUATION
    return folded, DIGIT if character.isdigit() else LETTER if character.isalnum() else SYMBOL


def _hash_string(text: str, base: int) -> int:
    return sum((ord(character) + 1) * base**position for position, character in enumerate(text)) % _MODULUS


def compute_fingerprint(text: str) -> tuple[int, ...]:
    """Return the fingerprint that a graph computes for a `text` that is not empty."""
    row_ids, rows = _build_character_table()
    code_points = np.array(list(map(ord, text)))
    offsets, lengths, classes = np.split(rows[row_ids[code_points]].astype(np.int64), [HASH_COUNT, 2 * HASH_COUNT], 1)
    factors = _build_context_table()[_pack_classes(np.pad(classes.flatten(), 1))]
    positions = np.cumsum(lengths * abs(factors), 0) - lengths * abs(factors)
    terms = (offsets + code_points[:, None]) * factors * _POWERS[positions % _PERIOD, range(HASH_COUNT)] % _MODULUS
    return tuple((terms.sum(0) % _MODULUS).tolist())


def _pack_classes(padded_classes: Any) -> Any:
    """Return each character's row in the context table. `padded_classes` is an array or a `Value`."""
    return (padded_classes[:-2] * CLASS_COUNT + padded_classes[1:-1]) * CLASS_COUNT + padded_classes[2:]
