"""Classifies slots by what their values may contain, and draws alternative values."""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum

from deixis_models.data.samples import LeafSlot, Sample
from deixis_models.data.speech.english import (
    FUNCTION_WORDS,
    NUMBER_WORDS,
    PREPOSITIONS,
    VERBS,
    is_latin_script,
    normalize_text,
)
from deixis_models.data.speech.templates import read_words

_MAX_INSPECTED_VALUES = 300
_CLAUSE_WORDS = read_words("clause_words")
_MESSAGE_NAME = re.compile(r"(message|msg|content|content_exact|body|text|note|comment)$")
_TASK_NAME = re.compile(r"todo|(task|reminder)$")
_TITLE_NAME = re.compile(r"(song|track|album|movie|film|book|object|entity)(_?name)?$|title$")
_NAME_CLASS = re.compile(
    r"(?:(?P<artist>artist|band)|(?P<city>city|^location|^destination)|(?P<person>recipient|contact)"
    r"|(?P<food>^item|food|dish|ingredient))(?:_?name)?$"
)


class SlotKind(StrEnum):
    """The kind of a slot's values. Each free-text kind has a section `<kind>_value` in the wording."""

    MESSAGE = "message"  # a clause
    TASK = "task"  # a verb phrase
    TITLE = "title"
    ENTITY = "entity"  # not free text


class SlotIndex:
    """The kind and the values of each slot. `observed_values` is keyed by root intent ID and slot name."""

    def __init__(self, observed_values: Mapping[tuple[int, str], Sequence[Sequence[str]]]) -> None:
        self._observed_values = observed_values
        texts: dict[str, list[str]] = defaultdict(list)
        for (_, name), values in observed_values.items():
            stride = len(values) // _MAX_INSPECTED_VALUES + 1
            texts[name] += (normalize_text("".join(value)) for value in values[::stride])
        self._kinds = {name: _classify_slot(name.lower(), values) for name, values in texts.items()}
        self.message_intent_ids = {
            intent_id for intent_id, name in observed_values if self._kinds[name] == SlotKind.MESSAGE
        }

    def get_kind(self, leaf: LeafSlot) -> SlotKind:
        """Return the kind of `leaf`."""
        return self._kinds.get(leaf.label.name, SlotKind.ENTITY)

    def is_dictated(self, leaf: LeafSlot) -> bool:
        """Return whether `leaf` is a message or a task, which any following words could continue."""
        return self.get_kind(leaf) in (SlotKind.MESSAGE, SlotKind.TASK)

    def ends_in_dictation(self, leaves: Sequence[LeafSlot], end: int) -> bool:
        """Return whether the last of `leaves` is dictated and extends to word `end`, or to a closing quote there."""
        return bool(leaves) and leaves[-1].end >= end - 1 and self.is_dictated(leaves[-1])

    def select_replaceable(self, sample: Sample, leaves: Sequence[LeafSlot]) -> list[LeafSlot]:
        """Return the leaves that name a thing: not dictated, and with at least one content word."""
        return [
            leaf
            for leaf in leaves
            if not self.is_dictated(leaf) and _has_content_word(sample.pieces[leaf.start : leaf.end])
        ]

    def sample_other_value(self, sample: Sample, leaf: LeafSlot, rng: random.Random) -> str:
        """Return a value of the slot that differs from that of `leaf`, or an empty string if none is drawn."""
        current_text = "".join(sample.pieces[leaf.start : leaf.end]).rstrip().lower()
        if values := self._observed_values.get((sample.symbols[0], leaf.label.name)):
            for _ in range(4):
                text = "".join(value := rng.choice(values)).rstrip()
                if text.lower() != current_text and _has_content_word(value) and is_latin_script(text):
                    return text
        return ""


def get_name_class(leaf: LeafSlot) -> str | None:
    """Return the class of the names that `leaf` holds, which has a section `doubled_<class>`, or None."""
    match = _NAME_CLASS.search(leaf.label.name.lower())
    return match.lastgroup if match else None


def _has_content_word(pieces: Sequence[str]) -> bool:
    return any(piece[0].isalnum() and piece.rstrip().lower() not in FUNCTION_WORDS for piece in pieces)


def _classify_slot(name: str, texts: Sequence[str]) -> SlotKind:
    values = [text.split() for text in set(texts) if text]
    if not values or len(values) < 0.3 * len(texts):
        return SlotKind.ENTITY
    if _TITLE_NAME.search(name):
        return SlotKind.TITLE
    mean_length = sum(map(len, values)) / len(values)
    if mean_length < 2:
        return SlotKind.ENTITY
    verb_rate = sum(words[0] in VERBS for words in values) / len(values)
    clause_rate = sum(words[0] == "i" or not _CLAUSE_WORDS.isdisjoint(words) for words in values) / len(values)
    quantity_rate = sum(
        words[0] in PREPOSITIONS or any(word in NUMBER_WORDS or word[0].isdigit() for word in words) for words in values
    ) / len(values)
    if _MESSAGE_NAME.search(name) or (clause_rate >= 0.4 and quantity_rate < 0.5):
        return SlotKind.MESSAGE
    if _TASK_NAME.search(name) or (verb_rate >= 0.5 and len(values) >= 5):
        return SlotKind.TASK
    return SlotKind.ENTITY
