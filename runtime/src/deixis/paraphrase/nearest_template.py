"""The nearest generator, which inserts an utterance's slot values into the most similar training templates."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.core.frame import Frame, Slot
from deixis.paraphrase.alignment import Paraphrase, TokenizedText, find_movable_slots, find_value_indices
from deixis.paraphrase.polarity import POLARITY_WORDS
from deixis.paraphrase.vocabulary import WordList

IndexedTemplate = Sequence[int | str]  # the ID of each context word, and the name of each slot

RETRIEVED_TEMPLATE_COUNT = 8  # more than are parsed, because those that change the polarity are filtered out
POSITION_DECAY = 0.15  # later words weigh less, because an utterance usually states its request before the details


class _RequiredPhrase(NamedTuple):
    """Source words that every paraphrase must contain: a slot value or a polarity word."""

    template_part: int | str | None  # the slot name or word ID that it replaces; None for an unknown word
    source_indices: range


class _PostingList(NamedTuple):
    """The templates that contain one word, and the word's weight in each."""

    template_indices: NDArray[np.int64]
    weights: NDArray[np.float64]


class TemplateIndex:
    """An inverted index of `templates`, ranked by the cosine similarity of information-weighted context words."""

    def __init__(self, vocabulary: WordList, templates: Sequence[IndexedTemplate]) -> None:
        self.vocabulary, self.templates = vocabulary, templates
        weights_by_word: dict[int, dict[int, float]] = defaultdict(dict)
        for template_index, template in enumerate(templates):
            context_ids = (part for part in template if isinstance(part, int))
            for word_id, weight in self._compute_unit_vector(context_ids).items():
                weights_by_word[word_id][template_index] = weight
        self._postings = {
            word_id: _PostingList(np.array([*weights]), np.array([*weights.values()]))
            for word_id, weights in weights_by_word.items()
        }

    @classmethod
    def from_json(cls, vocabulary: WordList, content: bytes) -> TemplateIndex:
        """Index the content of a bundle's `templates.json`, whose word IDs refer to `vocabulary`."""
        return cls(vocabulary, json.loads(content))

    def generate_paraphrases(self, source: TokenizedText, frame: Frame) -> Iterator[Paraphrase]:
        """Yield a paraphrase for each similar template, best first, or none unless all slot words are movable."""
        value_indices = find_value_indices(frame, source.word_spans)
        movable_slots = find_movable_slots(frame, source.word_spans)
        if sum(len(indices) for _, indices in movable_slots) < len(value_indices):
            return
        context_words = (word for index, word in enumerate(source.normalized_words) if index not in value_indices)
        similarities = self._compute_similarities(self.vocabulary.encode_words(context_words))
        phrases = self._find_required_phrases(source, movable_slots, value_indices)
        for template_index in (-similarities).argsort(kind="stable")[:RETRIEVED_TEMPLATE_COUNT].tolist():
            if similarities[template_index] > 0:
                parts = self._fill_template(self.templates[template_index], phrases)
                # Slots are parsed less accurately once their values are moved out of their original context.
                yield source.build_paraphrase(parts)._replace(intent_only=True)

    def _compute_similarities(self, context_ids: Iterable[int]) -> NDArray[np.float64]:
        similarities = np.zeros(len(self.templates))
        for word_id, weight in self._compute_unit_vector(context_ids).items():
            if postings := self._postings.get(word_id):
                similarities[postings.template_indices] += weight * postings.weights
        return similarities

    def _find_required_phrases(
        self, source: TokenizedText, movable_slots: list[tuple[Slot, range]], value_indices: set[int]
    ) -> list[_RequiredPhrase]:
        phrases = []
        for slot, indices in movable_slots:
            # Include the preceding context word, which often marks the value's role: "from", "to", "before".
            has_preceding_context = indices.start > 0 and indices.start - 1 not in value_indices
            phrases.append(_RequiredPhrase(slot.name, range(indices.start - has_preceding_context, indices.stop)))
        covered_indices = {index for phrase in phrases for index in phrase.source_indices}
        for index, word in enumerate(source.normalized_words):
            if word in POLARITY_WORDS and index not in covered_indices:
                phrases.append(_RequiredPhrase(self.vocabulary.ids.get(word), range(index, index + 1)))
        return sorted(phrases, key=lambda phrase: phrase.source_indices.start)

    def _fill_template(self, template: IndexedTemplate, phrases: list[_RequiredPhrase]) -> list[int | str]:
        """Substitute each phrase for its template part, and append the phrases that match no part.

        The template's word before a slot is dropped unless it is an intent keyword, because a phrase has its own.
        """
        parts: list[int | str] = []
        unused_phrases = list(phrases)
        for part, next_part in zip(template, [*template[1:], None], strict=True):
            if phrase := next((phrase for phrase in unused_phrases if phrase.template_part == part), None):
                unused_phrases.remove(phrase)
                parts += phrase.source_indices
            elif isinstance(part, int):
                word = self.vocabulary.words[part]
                if not isinstance(next_part, str) or word in self.vocabulary.intent_keywords:
                    parts.append(word)
        return [*parts, *(index for phrase in unused_phrases for index in phrase.source_indices)]

    def _compute_unit_vector(self, context_ids: Iterable[int]) -> dict[int, float]:
        weights: dict[int, float] = {}
        for position, word_id in enumerate(context_ids):
            weight = math.sqrt(self.vocabulary.information[word_id]) / (1 + POSITION_DECAY * position)
            weights.setdefault(word_id, weight)
        norm = math.hypot(*weights.values())
        return {word_id: weight / norm for word_id, weight in weights.items() if weight}
