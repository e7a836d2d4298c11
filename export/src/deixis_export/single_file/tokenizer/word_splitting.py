"""`deixis.core.tokenization.split_words` inside a graph, from a table of the character classes of its patterns."""

from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from deixis.core import tokenization
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import CODE_POINT_COUNT, SPACE, get_all_characters, remove_padding

_CLASS_COUNT = 4
SEPARATOR, LETTER, STANDALONE, MARK = range(_CLASS_COUNT)  # a STANDALONE character is a word by itself

# Indexed by base class * _CLASS_COUNT + current class. The base is the last preceding character that is not a mark.
_BASE_CLASS, _CURRENT_CLASS = np.divmod(np.arange(MARK * _CLASS_COUNT), _CLASS_COUNT)
_IS_CONTINUATION = (_CURRENT_CLASS == MARK) | ((_BASE_CLASS == LETTER) & (_CURRENT_CLASS == LETTER))
_IS_WORD_START = (_CURRENT_CLASS != SEPARATOR) & ~_IS_CONTINUATION
_IS_WORD_END = (_BASE_CLASS != SEPARATOR) & ~_IS_CONTINUATION


class WordBoundaries(NamedTuple):
    """The words of a text, as character spans and as boolean masks."""

    starts: Value  # [words]
    ends: Value  # [words]: exclusive
    is_start: Value  # [characters]
    is_in_word: Value  # [characters]


@cache
def build_character_classes() -> NDArray[np.int32]:
    """Return the class of every code point. The array is cached, so callers must not modify it."""
    classes = np.full(CODE_POINT_COUNT, STANDALONE, np.int32)
    patterns = {LETTER: tokenization.LETTER, MARK: tokenization.MARK, SEPARATOR: tokenization.GAP}
    for character_class, pattern in patterns.items():
        for match in regex.finditer(f"{pattern}+", get_all_characters(), regex.VERSION1):
            classes[match.start() : match.end()] = character_class
    return classes


def split_words(op: Builder, classes: Value, has_marks: bool) -> WordBoundaries:
    """Find the words in `classes`, which must start and end with a separator. The result omits the first separator."""
    base_classes = classes
    if has_marks:
        is_base = classes < MARK
        base_classes = classes.apply_mask(is_base)[op.CumSum(is_base.cast(np.int64), 0) - 1]
    transitions = base_classes[:-1] * _CLASS_COUNT + classes[1:]
    is_start = op.GatherElements(_IS_WORD_START, transitions)
    return WordBoundaries(
        starts=is_start.find_nonzero(),
        ends=op.GatherElements(_IS_WORD_END, transitions).find_nonzero(),
        is_start=is_start,
        is_in_word=base_classes[1:] > SEPARATOR,
    )


def join_words(op: Builder, code_points: Value, words: WordBoundaries) -> Value:
    """Return the characters of `words`, with one space before each word and one at the end, and no other separator."""
    spaces = op.Where(words.is_start, SPACE, 0).to_column()
    word_characters = op.Where(words.is_in_word, code_points, 0).to_column()
    return op.concatenate(remove_padding(op.concatenate(spaces, word_characters, axis=1)), [SPACE])
