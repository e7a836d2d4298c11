"""Folding of case, accents and punctuation, and lookup of words by edit distance.

An edit is an insertion, a deletion, a substitution, or a transposition of adjacent characters.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from deixis.core.frame import Span
from deixis.core.tokenization import split_words

if TYPE_CHECKING:
    import regex

_MIN_CORRECTABLE_LENGTH = 3  # "bedroom a" must not match "bedroom b"
_WORD_CACHE_SIZE = 16384

# Accents, and the optional vowels of Hebrew and Arabic. The marks of Indic scripts, Thai and kana distinguish words.
_ACCENT_PATTERN = r"[\u0300-\u036f\u05b0-\u05bc\u064b-\u0652\ufe0e\ufe0f\p{Cf}]"
# Number words and Roman numerals that are one edit from a different number.
_CONFUSABLE_NUMERAL = re.compile(r"[ivx]+|eight|(?:fif|six|seven|eigh)t[hy]|[mb]illion")
# Apostrophe substitutes that Unicode classifies as letters or symbols, not as punctuation.
_APOSTROPHE_VARIANTS = str.maketrans("", "", "`´ʹʻʼʽˈˊˋ｀")
_NON_DECOMPOSABLE_LETTERS = str.maketrans("đĐøØłŁħĦı", "dDoOlLhHi")


def strip_accents(text: str) -> str:
    """Return `text` in NFD form without accents, strokes or format characters. Case is preserved."""
    if text.isascii():
        return text
    return _compile_accent_pattern().sub("", unicodedata.normalize("NFD", text)).translate(_NON_DECOMPOSABLE_LETTERS)


@cache
def _compile_accent_pattern() -> regex.Pattern[str]:
    import regex  # slow to import, and not needed for ASCII text

    return regex.compile(_ACCENT_PATTERN)


@lru_cache(maxsize=_WORD_CACHE_SIZE)
def _fold_word(word: str) -> str:
    """Remove case and accents. Return "" for punctuation, which speech recognizers insert or omit inconsistently."""
    word = word.translate(_APOSTROPHE_VARIANTS)
    word = word.lower() if word.isascii() else strip_accents(unicodedata.normalize("NFKC", word).casefold())
    return "" if word and unicodedata.category(word[0]).startswith("P") and word not in "#%&@" else word


def fold_words(text: str, word_spans: list[Span]) -> list[str]:
    """Return each word without case or accents. Punctuation becomes "", except in a number: -18, 1.5, 2:30."""
    folded_words = [_fold_word(text[start:end]) for start, end in word_spans]
    if "" in folded_words:
        for index, (start, end) in enumerate(word_spans):
            if not folded_words[index] and text[end : end + 1].isdigit():
                previous_character = text[start - 1 : start]
                if previous_character.isdigit() or (text[start] in "-." and not previous_character.isalnum()):
                    folded_words[index] = text[start]
    return folded_words


def fold_phrase(phrase: str) -> list[str]:
    """Split `phrase` into words, apply `fold_words`, and drop the empty results."""
    if phrase.isascii() and phrase.replace(" ", "").isalpha():  # five times faster, and covers most of a long list
        return phrase.lower().split()
    return [word for word in fold_words(phrase, split_words(phrase)) if word]


def get_max_edit_distance(query: str, candidate: str) -> int:
    """Return the number of edits, from 0 to 2, within which `query` can match `candidate`.

    Common words are often one edit from a short name, or from a longer name by its first letter: weather, Heather.
    """
    length = min(len(query), len(candidate))
    if length < (6 if query[0] == candidate[0] else 8):
        return 0
    return 1 if length < 12 else 2


class FuzzyIndex:
    """Finds the words of `vocabulary` at edit distance 1 from a query, without scanning the vocabulary."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        # One edit leaves at least one half of a word intact, unless it transposes the two middle characters.
        words_by_half = defaultdict(list)
        for word in filter(_is_correctable, vocabulary):
            for key in _build_half_keys(word, len(word)):
                words_by_half[key].append(word)
        # Each bucket is one space-delimited string, which has better memory locality than a list of strings.
        self._words_by_half = {key: f" {' '.join(words)} " for key, words in words_by_half.items()}
        self._neighbor_cache: dict[str, tuple[str, ...]] = {}

    def find_neighbors(self, query: str) -> tuple[str, ...]:
        """Return the words exactly one edit from `query`, in any order. Numbers and very short words have none."""
        neighbors = self._neighbor_cache.get(query)
        if neighbors is None:
            if len(self._neighbor_cache) >= _WORD_CACHE_SIZE:
                self._neighbor_cache.clear()
            neighbors = self._neighbor_cache[query] = self._search_buckets(query) if _is_correctable(query) else ()
        return neighbors

    def _search_buckets(self, query: str) -> tuple[str, ...]:
        length, middle, words_by_half = len(query), len(query) // 2, self._words_by_half
        keys = [
            *_build_half_keys(query, length - 1),
            *_build_half_keys(query, length),
            *_build_half_keys(query, length + 1),
        ]
        candidates = "".join([words_by_half.get(key, "") for key in keys]).split()
        transposition = query[: middle - 1] + query[middle] + query[middle - 1] + query[middle + 1 :]
        prefix_key, _ = _build_half_keys(transposition, length)
        if f" {transposition} " in words_by_half.get(prefix_key, ""):
            candidates.append(transposition)
        if not candidates:
            return ()
        import rapidfuzz

        compute_edit_distance = rapidfuzz.distance.OSA.distance
        return tuple({candidate for candidate in candidates if compute_edit_distance(query, candidate) == 1})


def _is_correctable(word: str) -> bool:
    if len(word) < _MIN_CORRECTABLE_LENGTH or _CONFUSABLE_NUMERAL.fullmatch(word):
        return False
    return word.isalpha() or (word[0].isalpha() and " " not in word and not any(map(str.isnumeric, word)))


def _build_half_keys(word: str, length: int) -> tuple[str, str]:
    """Return the bucket keys of the words with `length` characters whose first or second half matches `word`."""
    return f"{word[: length // 2]}{length}", f"{length}{word[length // 2 - length :]}"
