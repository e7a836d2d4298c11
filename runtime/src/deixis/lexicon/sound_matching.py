"""Lookup of words that sound the same, and the distinction between a misspelling and a different word."""

import re
from collections import defaultdict
from collections.abc import Iterable

from deixis.lexicon.pronunciation import get_pronunciations, get_reduced_pronunciations

# Equivalent spellings of one sound, applied in order to one word per line. No rule drops a pronounced vowel.
_RESPELLINGS = (
    (r"ph", "f"),
    (r"(?<=[aeiou])x", "ks"),
    (r"ck|ch(?=[lr])|c(?![ehiy])", "k"),
    (r"eigh$|ey$|ie$|ee|y", "i"),
    (r"oo", "u"),
    (r"(?<=[aeiou])h$", ""),
    (r"([^aeou\n])\1", r"\1"),
    (r"a([^aeiou\n])e(?=[^aeiou\n][aeiou])", r"ai\1"),  # a silent e: Katelyn, Caitlin
)
_MIN_RESPELLING_LENGTH = 4
_DOUBLED_LETTER = re.compile(r"(.)\1")
_INNER_VOWEL_PREFIX = re.compile(r".*[aeiouy][^aeiouy]+[aeiouy]")  # ends with a vowel after the first syllable


class SoundIndex:
    """Finds the words of `vocabulary` that sound the same as a query. Building it loads the dictionary."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        words = [word for word in vocabulary if word.isascii() and word.isalpha()]
        words_by_key = defaultdict(list)  # Pronunciations are upper-case and respellings lower-case.
        for word, respelling in zip(words, _respell_words(words), strict=True):
            for key in (*get_pronunciations(word), respelling):
                words_by_key[key].append(word)
        self._words_by_key = {key: " ".join(bucket) for key, bucket in words_by_key.items()}

    def find_homophones(self, query: str) -> set[str]:
        """Return the other words that share a pronunciation with `query`.

        If either word is not in the dictionary, equivalent spellings count as the same pronunciation.
        """
        if not (query.isascii() and query.isalpha()):
            return set()
        pronunciations = get_pronunciations(query)
        homophones = {word for key in pronunciations for word in self._words_by_key.get(key, "").split()}
        [respelling] = _respell_words([query])
        if len(respelling) >= _MIN_RESPELLING_LENGTH:
            candidates = self._words_by_key.get(respelling, "").split()
            homophones.update(word for word in candidates if not (pronunciations and get_pronunciations(word)))
        return homophones - {query}


def is_misspelling(query: str, known_word: str, has_context: bool, is_person: bool) -> bool:
    """Return whether `query`, which is one edit from `known_word`, is not a different word or name.

    `has_context` is whether the value has other words. They make a doubled letter safe to correct: "boot rom".
    `is_person` is whether the value is a person's name.
    """
    is_doubling = _DOUBLED_LETTER.sub(r"\1", query) == _DOUBLED_LETTER.sub(r"\1", known_word)
    if pronunciations := get_reduced_pronunciations(query):
        return (has_context and is_doubling) or not pronunciations.isdisjoint(get_reduced_pronunciations(known_word))
    # The dictionary lacks many names, and most edits of one can give another: Rajesh, Ramesh; Hiroko, Hiroki.
    if is_person:
        return is_doubling or sorted(query) == sorted(known_word) or _differs_by_inner_vowel(query, known_word)
    # A final a or o distinguishes the forms of a name: Bogdan, Bogdana; Fiorello, Fiorella.
    return not (query[-1] in "ao" and query[:-1] in (known_word, known_word.rstrip("ao")))


def _differs_by_inner_vowel(query: str, known_word: str) -> bool:
    return len(query) == len(known_word) and any(
        all(_INNER_VOWEL_PREFIX.fullmatch(word, 0, index + 1) for word in (query, known_word))
        for index in range(len(query) - 1)
        if query[index] != known_word[index]
    )


def _respell_words(words: list[str]) -> list[str]:
    text = "".join([f"{word}\n" for word in words])  # one pass per rule is several times faster than one per word
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text.splitlines()
