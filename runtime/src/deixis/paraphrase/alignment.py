"""Tokenized texts, word alignments between a text and its paraphrases, and projection of frames across them."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from deixis.core.frame import Frame, Slot, Span
from deixis.core.tokenization import split_words
from deixis.decoding.vocabulary import find_overlapping_words, merge_word_spans


def normalize_word(word: str) -> str:
    """Return `word` in lowercase NFC, the form that the generators' vocabularies store."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.lower())


def find_value_indices(frame: Frame | None, word_spans: Sequence[Span]) -> set[int]:
    """Return the indices of the words in the top-level slots of `frame`. All other words are context words."""
    if frame is None:
        return set()
    return set(find_overlapping_words([span for slot in frame.slots for span in slot.spans], word_spans))


def find_movable_slots(frame: Frame, word_spans: Sequence[Span]) -> list[tuple[Slot, range]]:
    """Return the top-level slots with their word indices, in text order.

    A slot is omitted if it is empty, is discontinuous or overlaps an earlier one.
    """
    slot_indices = [find_overlapping_words(slot.spans, word_spans) for slot in frame.slots]
    movable_slots, previous_end = [], 0
    for indices, _, slot in sorted(zip(slot_indices, count(), frame.slots)):  # the counter breaks ties
        if indices and indices[0] >= previous_end and indices[-1] - indices[0] == len(indices) - 1:
            previous_end = indices[-1] + 1
            movable_slots.append((slot, range(indices[0], previous_end)))
    return movable_slots


class Respelling(NamedTuple):
    """A replacement for a source word that stays aligned to it."""

    source_index: int
    word: str


ParaphrasePart = int | str | Respelling  # the index of a copied source word, an inserted word, or a respelling


class TokenizedText(NamedTuple):
    """A text, with the span and the normalized form of each word."""

    text: str
    word_spans: list[Span]
    normalized_words: list[str]

    @classmethod
    def from_text(cls, text: str, word_spans: list[Span] | None = None) -> TokenizedText:
        """Tokenize `text` with `split_words`, unless `word_spans` supplies the word boundaries."""
        word_spans = split_words(text) if word_spans is None else word_spans
        return cls(text, word_spans, [normalize_word(text[start:end]) for start, end in word_spans])

    @property
    def word_count(self) -> int:
        """The number of words, including punctuation."""
        return len(self.word_spans)

    def build_paraphrase(self, parts: Sequence[ParaphrasePart]) -> Paraphrase:
        """Join `parts` with spaces. Adjacent source words keep their original separator, so "5:30" is unchanged."""
        text, word_spans, normalized_words = "", [], []
        source_indices: list[int | None] = []
        source_index: int | None
        for part in parts:
            if isinstance(part, int):
                start, end = self.word_spans[part]
                source_index, word, normalized_word = part, self.text[start:end], self.normalized_words[part]
            elif isinstance(part, str):
                source_index, word, normalized_word = None, part, part
            else:
                source_index, word, normalized_word = part.source_index, part.word, part.word
            if source_index and source_indices and source_indices[-1] == source_index - 1:
                (_, gap_start), (gap_end, _) = self.word_spans[source_index - 1], self.word_spans[source_index]
                text += self.text[gap_start:gap_end]
            elif text:
                text += " "
            word_spans.append((len(text), len(text) + len(word)))
            text += word
            normalized_words.append(normalized_word)
            source_indices.append(source_index)
        return Paraphrase(TokenizedText(text, word_spans, normalized_words), source_indices)

    def replace_words(self, replacements: Mapping[int, str | Respelling]) -> Paraphrase:
        """Return the paraphrase that has `replacements` at their word indices, and copies all other words."""
        return self.build_paraphrase([replacements.get(index, index) for index in range(self.word_count)])


class Paraphrase(NamedTuple):
    """A generated text and its word alignment to the source text."""

    tokenized: TokenizedText
    source_indices: list[int | None]  # for each word, the index of its source word; None for an inserted word
    intent_only: bool = False  # if set, the slots of its parse are ignored

    def find_respelled_indices(self, source: TokenizedText) -> set[int]:
        """Return the indices of the words of `source` that are aligned to a different word."""
        pairs = zip(self.source_indices, self.tokenized.normalized_words, strict=True)
        return {index for index, word in pairs if index is not None and word != source.normalized_words[index]}


def project_frame(
    frame: Frame, source: TokenizedText, target_indices: Sequence[int | None], target: TokenizedText
) -> Frame | None:
    """Project a frame over `source` onto `target`, where source word `k` is target word `target_indices[k]`.

    Returns None if the words of a span are not all aligned, or are not consecutive in `target`.
    """

    def project_spans(spans: Sequence[Span]) -> tuple[Span, ...]:
        target_spans: list[Span] = []
        for span in spans:
            indices = [target_indices[index] for index in find_overlapping_words([span], source.word_spans)]
            if not indices or indices[0] is None:
                raise LookupError
            consecutive_indices = range(indices[0], indices[0] + len(indices))
            if indices != list(consecutive_indices):
                raise LookupError
            target_spans += merge_word_spans(consecutive_indices, target.word_spans)
        return tuple(sorted(target_spans))

    def project_slot(slot: Slot) -> Slot:
        spans = project_spans(slot.spans)
        target_slot = Slot.from_spans(target.text, slot.name, spans, role=slot.role, group=slot.group)
        value = slot.value if target_slot.text == slot.text else target_slot.text
        return replace(
            target_slot, value=value, list_name=slot.list_name, intents=tuple(map(project_subtree, slot.intents))
        )

    def project_subtree(subtree: Frame) -> Frame:
        end_of_text = ((len(target.text), 0),)  # sorts slots without words last
        slots = sorted(map(project_slot, subtree.slots), key=lambda slot: slot.spans[:1] or end_of_text)
        return Frame(subtree.intent, tuple(slots), subtree.spans and project_spans(subtree.spans))

    try:
        return project_subtree(frame)
    except LookupError:
        return None
