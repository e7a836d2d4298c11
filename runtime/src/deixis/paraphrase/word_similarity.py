"""The cost of reading a word as an error for another, from the similarity of their spellings and sounds."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import distance, process

from deixis.lexicon.pronunciation import get_reduced_pronunciations

# Penalties in nats, which are subtracted from the language models' log-probabilities.
HOMOPHONE_PENALTY = 2.0
EDIT_PENALTY = 2.5  # for each edit of a letter or a phoneme
FIRST_LETTER_PENALTY = 1.5  # in addition, because few errors change the first letter

# The word lengths from which one more edit is allowed, after the first.
_DICTIONARY_WORD_LENGTHS = (5,)
_NON_WORD_LENGTHS = (4, 7, 9)
_MAX_ABBREVIATION_LENGTH = 2  # such a word is often spoken as letters, so its dictionary pronunciation is unreliable


class SimilarityIndex:
    """Finds the `words` that a typist or a transcriber may have meant."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = sorted(words)
        pairs = [(word, phonemes) for word in self._words for phonemes in _get_phoneme_sequences(word)]
        self._pronounced_words, self._pronunciations = [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def find_neighbors(self, word: str, homophones_only: bool = False) -> dict[str, float]:
        """Return the penalty of each other word within one phoneme of `word`, or one to four letters by its length."""
        penalties: dict[str, float] = {}
        for neighbor, penalty in self._iter_neighbors(word, homophones_only):
            if neighbor != word:
                penalties[neighbor] = min(penalty, penalties.get(neighbor, penalty))
        return penalties

    def _iter_neighbors(self, word: str, homophones_only: bool) -> Iterator[tuple[str, float]]:
        phoneme_sequences = _get_phoneme_sequences(word)
        max_edits = 0 if homophones_only else _get_max_edits(word, is_dictionary_word=bool(phoneme_sequences))
        phoneme_edits = min(max_edits, 1) if len(word) > _MAX_ABBREVIATION_LENGTH else 0
        queries: list[tuple[Sequence[str], Sequence[Sequence[str]], Sequence[str], int]] = [
            *(
                (phonemes, self._pronunciations, self._pronounced_words, phoneme_edits)
                for phonemes in phoneme_sequences
            ),
            (word, self._words, self._words, max_edits),
        ]
        for query, choices, words, cutoff in queries:
            matches = process.extract(query, choices, scorer=distance.OSA.distance, score_cutoff=cutoff, limit=None)
            for _, edit_count, index in matches:
                yield words[index], _compute_edit_penalty(word, words[index], edit_count)


def _get_max_edits(word: str, is_dictionary_word: bool) -> int:
    return 1 + bisect_right(_DICTIONARY_WORD_LENGTHS if is_dictionary_word else _NON_WORD_LENGTHS, len(word))


def _compute_edit_penalty(word: str, neighbor: str, edit_count: int) -> float:
    if not edit_count:
        return HOMOPHONE_PENALTY
    keeps_first_letter = word[0] == neighbor[0] or word[:2] == neighbor[1::-1]  # a transposition only moves it
    return EDIT_PENALTY * edit_count + (0 if keeps_first_letter else FIRST_LETTER_PENALTY)


def _get_phoneme_sequences(word: str) -> list[list[str]]:
    return [pronunciation.split() for pronunciation in get_reduced_pronunciations(word)]
