"""The respell generator, which replaces misspelled and misheard words with words that the language models know."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from deixis.decoding.vocabulary import find_overlapping_words
from deixis.lexicon.first_names import is_contact_slot
from deixis.lexicon.pronunciation import get_pronunciations
from deixis.paraphrase.alignment import Paraphrase, Respelling, TokenizedText
from deixis.paraphrase.assessment import Assessment
from deixis.paraphrase.lm_generator import PARAPHRASE_BEAM, TemplateFiller
from deixis.paraphrase.polarity import ENGLISH_NEGATION_WORDS, POLARITY_WORDS
from deixis.paraphrase.vocabulary import UNKNOWN_ID, Bias
from deixis.paraphrase.word_similarity import SimilarityIndex

# Penalties in nats for keeping an unknown word, because UNKNOWN_ID has the total probability of all unknown words.
DICTIONARY_WORD_PENALTY = 3.0
NON_WORD_PENALTY = 4.0
NON_WORD_LETTER_PENALTY = 1.5  # for each letter: the longer a non-word, the less likely it resembles a word by chance
MAX_CODE_LENGTH = 3  # a non-word this short may be a code or an abbreviation, so it counts as a dictionary word

_CACHE_SIZE = 4096  # words


def find_frozen_indices(source: TokenizedText, original: Assessment) -> set[int]:
    """Return the indices of the disfluent words and the names in `source`, which must not be respelled.

    A name is a word in a slot for a person, or a dictionary word that is capitalized after the first word.
    """
    assert original.parse.frame
    spans = [span for slot in original.parse.frame.all_slots() if is_contact_slot(slot.name) for span in slot.spans]
    indices = original.disfluent_indices.union(find_overlapping_words(spans, source.word_spans))
    words = [source.text[start:end] for start, end in source.word_spans]
    return indices.union(
        index for index, word in enumerate(words) if index and word.istitle() and get_pronunciations(word)
    )


class Respeller:
    """Chooses among the known words that are spelled or pronounced like a word, with the models of `filler`."""

    def __init__(self, filler: TemplateFiller) -> None:
        self.filler, self.vocabulary = filler, filler.vocabulary
        # The words that the language models cannot be trusted to choose, because their training data rarely has them.
        # The "t" of "don't" is no misspelling's source, and other languages' words resemble many English ones.
        self._guarded_words = ENGLISH_NEGATION_WORDS - {"t"} if "the" in self.vocabulary.ids else POLARITY_WORDS
        self._index = SimilarityIndex(self._guarded_words.union(filter(str.isalpha, self.vocabulary.words)))
        self._get_penalties = lru_cache(_CACHE_SIZE)(self._compute_penalties)

    def generate_paraphrases(self, source: TokenizedText, frozen_indices: Collection[int] = ()) -> Iterator[Paraphrase]:
        """Yield the respellings that score higher than `source`, best first. No word at `frozen_indices` changes.

        Nor does a word whose best replacement is a polarity word.
        """
        biases = {
            index: self._build_bias(word, penalties)
            for index, word in enumerate(source.normalized_words)
            if index not in frozen_indices and (penalties := self._get_penalties(word))
        }
        if not biases:
            return
        polarity_indices: set[int] = set()
        seen_respellings: list[dict[int, Respelling]] = [{}]
        for replacements, _ in self.filler.search_replacements(source, biases, PARAPHRASE_BEAM):
            if not replacements:  # `source` itself: the remaining results score lower
                return
            polarity_indices.update(index for index, word in replacements.items() if word in POLARITY_WORDS)
            respellings = {
                index: Respelling(index, word) for index, word in replacements.items() if index not in polarity_indices
            }
            if respellings not in seen_respellings:
                seen_respellings.append(respellings)
                yield source.replace_words(respellings)

    def _build_bias(self, word: str, penalties: dict[str, float]) -> Bias:
        """Return the bias that allows only `word` itself and the keys of `penalties`."""
        bias = np.full(len(self.vocabulary.words), -np.inf, np.float32)
        bias[self.vocabulary.encode_words(penalties)] = [-penalty for penalty in penalties.values()]
        if word in self.vocabulary.ids:
            bias[self.vocabulary.ids[word]] = 0
        elif len(word) <= MAX_CODE_LENGTH or get_pronunciations(word):
            bias[UNKNOWN_ID] = -DICTIONARY_WORD_PENALTY
        else:
            bias[UNKNOWN_ID] = -(NON_WORD_PENALTY + NON_WORD_LETTER_PENALTY * len(word))
        return bias

    def _compute_penalties(self, word: str) -> dict[str, float]:
        """Return the penalty of each word that may replace `word`. It must be closer than every guarded word."""
        if not word.isalpha() or len(word) < 2 or word in POLARITY_WORDS:
            return {}
        penalties = self._index.find_neighbors(word, homophones_only=word in self.vocabulary.ids)
        limit = min((penalties[neighbor] for neighbor in self._guarded_words.intersection(penalties)), default=np.inf)
        return {neighbor: penalty for neighbor, penalty in penalties.items() if penalty < limit}
