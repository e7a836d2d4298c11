"""The exact matches of `Lexicon.find_matches`, inside a graph."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from deixis.core.limits import MAX_WORDS
from deixis.lexicon.lexicon import MIN_CONCATENATION_LENGTH
from deixis.lexicon.spoken_forms import NUMBER_WORDS, list_spoken_forms
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.lexicon import fingerprints
from deixis_export.single_file.lexicon.fingerprints import (
    CASELESS_HASH,
    HashedText,
    compute_fingerprint,
    get_keys,
    hash_text,
)
from deixis_export.single_file.lexicon.phrase_table import Column
from deixis_export.single_file.lexicon.tables import Source
from deixis_export.single_file.ranges import find_any, get_column, sum_ranges

FindPhrases = Callable[[Value], Sequence[Value]]  # `PhraseTable.find_phrases`, over all tables


class Words(NamedTuple):
    """An utterance's characters, and the half-open character range of each word."""

    code_points: Value  # as in `Characters`
    starts: Value
    ends: Value


class Matches(NamedTuple):
    """The occurrences of known values, including those that a longer one overlaps. Each field is an int64 vector."""

    starts: Value  # in words
    ends: Value  # exclusive
    slot_ids: Value  # see `Source`
    key_hint_ids: Value
    has_value: Value  # 0 for a phrase of a lookup table
    is_verbatim: Value  # 1 if the text equals the phrase except for case
    is_selected: Value  # 1 if `Lexicon.find_matches` returns the match

    @classmethod
    def from_matrix(cls, matrix: Value) -> Matches:
        """Invert the stacking of `find_matches`."""
        return cls._make(matrix[index] for index in range(len(cls._fields)))


NO_MATCHES = np.zeros((len(Matches._fields), 0), np.int64)


def find_matches(op: Builder, words: Words, find_phrases: FindPhrases, sources: Sequence[Source]) -> Value:
    """Return the fields of `Matches` as the rows of one matrix, which is cheaper to pass between subgraphs."""
    hashed = hash_text(op, words.code_points)
    kept_words = hashed.get_folded_lengths(op, words.starts, words.ends).find_nonzero()
    word_ranges = kept_words[op.NonZero(kept_words.to_column() <= kept_words)]
    first_words, last_words = word_ranges[0], word_ranges[1]
    range_prints = hashed.get_fingerprints(op, words.starts[first_words], words.ends[last_words])
    first_words, last_words, range_prints = _add_numbered_ranges(
        op, words, hashed, first_words, last_words, range_prints
    )
    ranges, rows = find_phrases(get_keys(op, range_prints))

    def select_matches() -> Sequence[Value]:
        columns = op.Transpose(rows)
        first, last = first_words[ranges], last_words[ranges]
        start_offsets, end_offsets = words.starts[first], words.ends[last]
        hint_ids = op.Gather(np.array([source[:2] for source in sources]).T, columns[Column.SOURCE], axis=1)
        is_spurious = _is_spurious_concatenation(op, hashed, start_offsets, end_offsets, columns[Column.WORD_COUNT])
        # `_extend_over_punctuation`, for one mark on each side.
        starts = first - words.code_points[start_offsets - 1].equals(columns[Column.LEADING_MARK]).cast(np.int64)
        ends = last + op.Where(words.code_points[end_offsets].equals(columns[Column.TRAILING_MARK]), 2, 1)
        is_verbatim = get_column(op, range_prints, CASELESS_HASH)[ranges].equals(columns[CASELESS_HASH])
        flags = op.Sign(columns[Column.VALUE_LENGTH]), is_verbatim.cast(np.int64)
        matrix = op.Reshape(op.concatenate(starts, ends, hint_ids.flatten(), *flags), [len(Matches._fields) - 1, -1])
        matrix = op.Compress(matrix, (hint_ids[0] > -1) & ~is_spurious, axis=1)
        is_selected = _select_longest_matches(op, matrix[0], matrix[1], matrix[2]).cast(np.int64)
        return [op.concatenate(matrix, op.Unsqueeze(is_selected, [0]))]

    return op.add_if(op.Size(ranges) > 0, select_matches, lambda: [NO_MATCHES])[0]


def _add_numbered_ranges(
    op: Builder, words: Words, hashed: HashedText, first_words: Value, last_words: Value, fingerprints: Value
) -> Sequence[Value]:
    """Repeat each range that ends with a number word, with the fingerprint of its form in digits.

    Otherwise the value "bedroom" would match "bedroom two" although "bedroom 2" is known, and select the wrong room.
    """
    forms = {word: tokens[0][0].text for word in sorted(NUMBER_WORDS) if (tokens := list_spoken_forms([word]))}
    word_hashes = [compute_fingerprint(word)[CASELESS_HASH] for word in forms]
    single_words = first_words.equals(last_words).find_nonzero()
    hits = op.NonZero(op.Gather(fingerprints[single_words], [CASELESS_HASH], axis=1).equals(word_hashes))

    def add_ranges() -> Sequence[Value]:
        number_words = first_words[single_words[hits[0]]]
        # A number of several words has other digits than its last word.
        is_alone = ~find_any(op, op.Abs(number_words.to_column() - number_words).equals(1))
        pairs = op.NonZero(last_words.to_column().equals(number_words) & is_alone)
        first, last = first_words[pairs[0]], last_words[pairs[0]]
        digits = op.Gather(list(map(compute_fingerprint, forms.values())), hits[1][pairs[1]])
        new_fingerprints = hashed.append_fingerprints(op, words.starts[first], words.starts[last], digits)
        return (
            op.concatenate(first_words, first),
            op.concatenate(last_words, last),
            op.concatenate(fingerprints, new_fingerprints),
        )

    return op.add_if(op.Size(hits) > 0, add_ranges, lambda: [first_words, last_words, fingerprints])


def _is_spurious_concatenation(
    op: Builder, hashed: HashedText, starts: Value, ends: Value, word_counts: Value
) -> Value:
    """Mirror the function of `deixis.lexicon.lexicon`, for the character ranges of phrases with `word_counts`."""
    weights = np.full(fingerprints.CLASS_COUNT, MIN_CONCATENATION_LENGTH)  # one other character is enough
    weights[[fingerprints.SEPARATOR, fingerprints.LETTER]] = 0, 1
    character_weights = op.Gather(weights, hashed.classes)
    is_after_space = (character_weights > 0) & op.Pad(character_weights, [1, -1]).equals(0)
    letter_counts = sum_ranges(op, character_weights, starts, ends)
    part_counts = sum_ranges(op, is_after_space.cast(np.int64), starts + 1, ends) + 1
    return (letter_counts < MIN_CONCATENATION_LENGTH) & (part_counts > word_counts) & (letter_counts > part_counts)


def _select_longest_matches(op: Builder, starts: Value, ends: Value, slot_ids: Value) -> Value:
    """Mirror `select_longest_matches`. A match is selected if no selected match outranks and overlaps it."""
    ranks = (starts - ends) * MAX_WORDS + starts
    overlaps = (starts.to_column() < ends) & (ends.to_column() > starts) & slot_ids.to_column().equals(slot_ids)
    outranks = overlaps & (ranks.to_column() < ranks)

    def update_selection(_iteration: Value, is_selected: Value) -> Sequence[Value]:
        next_selection = ~find_any(op, outranks & is_selected.to_column())
        return find_any(op, op.Xor(next_selection, is_selected)), next_selection

    is_outranked = find_any(op, outranks)
    return op.add_loop(None, [~is_outranked], update_selection, find_any(op, is_outranked))[0]
