"""Finds the grammatical form of each command, which decides the constructions that can embed it."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from deixis.core.limits import MAX_WORDS
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.samples import LeafSlot, Sample, find_leaf_slots, split_pieces
from deixis_models.data.speech.english import (
    FUNCTION_WORDS,
    VERBS,
    find_text_end,
    get_word,
    is_latin_script,
    is_word_boundary,
)
from deixis_models.data.speech.slots import SlotIndex, SlotKind, get_name_class
from deixis_models.data.speech.templates import read_words

_LEAD_IN = re.compile(
    r"(?:(?:please|hey|hi|hello|ok|okay|yes|yeah|now|just|kindly|also|so)\b[ ,]+)*"
    r"(?:(?P<request>(?:can|could|would|will) (?:you|u) |(?:can|could|may) (?:i|we) |let'?s |go ahead and )"
    r"|(?:i|we)(?: want| need| would like| wish|'?d like|'?d love| would love) "
    r"(?:(?P<infinitive>(?:you )?to )|(?P<desire>))"
    r"|i wanna )?"
    r"(?:(?:please|just|kindly) )*"
)
_NEGATIVE_WORD = re.compile(r"\b(?:not|never|no|dont|except|without|forget|but)\b|n't\b")


class Form(Enum):
    """The grammatical form of a command after its lead-in, such as "can you" or "I need"."""

    ACTION = auto()  # "delete my alarms"
    LOOKUP = auto()  # "tell me the weather": a past question about it is still a request
    ACTIVITY = auto()  # "fly to Boston", after "I want to": the speaker is the subject
    OBJECT = auto()  # "a large tea"
    QUESTION = auto()  # "what is the weather"
    OTHER = auto()


class Command(NamedTuple):
    """An English command. `start` is the index of the first word after its lead-in."""

    sample: Sample
    form: Form
    start: int


class CommandIndex:
    """The English commands of `augmenter` that have no negative word outside free text, by form."""

    def __init__(self, augmenter: Augmenter, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.slots = SlotIndex(augmenter.observed_values)
        self.commands: list[Command] = []
        self.free_text_commands: dict[SlotKind, list[Command]] = defaultdict(list)
        self.name_commands: dict[str, list[Command]] = defaultdict(list)  # by `get_name_class`, of open slots only
        self._augmenter = augmenter
        for sample in augmenter.commands:
            text = "".join(sample.pieces).lower().replace("\u2019", "'")
            if not is_latin_script(text) or not 0 < find_text_end(sample.pieces) <= MAX_WORDS // 2:
                continue
            leaves = find_leaf_slots(sample, vocabulary)
            if _NEGATIVE_WORD.search(text) and _NEGATIVE_WORD.search(self.mask_free_text(sample, leaves).lower()):
                continue
            self.commands.append(command := _analyze_command(sample, text, leaves))
            for kind in dict.fromkeys(map(self.slots.get_kind, leaves)):
                if kind != SlotKind.ENTITY:
                    self.free_text_commands[kind].append(command)
            for name_class in dict.fromkeys(
                get_name_class(leaf) for leaf in leaves if not augmenter.has_fixed_values(leaf)
            ):
                if name_class:
                    self.name_commands[name_class].append(command)

    def sample_free_text_command(self, rng: random.Random) -> tuple[SlotKind, Command]:
        """Draw a kind of `free_text_commands`, which must not be empty, and a command with a slot of that kind."""
        kind = rng.choice(list(self.free_text_commands))
        return kind, self.sample_command(rng, self.free_text_commands[kind])

    def mask_free_text(self, sample: Sample, leaves: Sequence[LeafSlot]) -> str:
        """Return the text of `sample`, with the word "something" for each free-text value."""
        pieces = list(sample.pieces)
        for leaf in reversed(leaves):
            if self.slots.get_kind(leaf) != SlotKind.ENTITY:
                pieces[leaf.start : leaf.end] = ["something "]
        return "".join(pieces)

    def sample_command(self, rng: random.Random, candidates: Sequence[Command] = ()) -> Command:
        """Draw one of `candidates`, by default of all commands, and often swap its values."""
        command = rng.choice(candidates or self.commands)
        if rng.random() < 0.5:
            sample = self._augmenter.swap_values(command.sample, rng)
            keeps_form = list(sample.pieces[: command.start + 1]) == list(command.sample.pieces[: command.start + 1])
            if keeps_form and find_text_end(sample.pieces) > command.start and is_latin_script("".join(sample.pieces)):
                return command._replace(sample=sample)
        return command


def _analyze_command(sample: Sample, text: str, leaves: Sequence[LeafSlot]) -> Command:
    lead_in = _LEAD_IN.match(text)
    assert lead_in  # every part of the pattern is optional
    pieces, start = sample.pieces, len(split_pieces(lead_in[0]))
    if start >= find_text_end(pieces) or (leaves and leaves[0].start < start):
        return Command(sample, Form.OTHER, 0)
    word, next_word = get_word(pieces, start), get_word(pieces, start + 1)
    starts_slot = bool(leaves) and leaves[0].start == start
    expects_verb = bool(lead_in["request"] or lead_in["infinitive"])
    is_whole_word = (not next_word.isalnum() and next_word not in ("'", "-")) or is_word_boundary(pieces, start + 1)
    if lead_in["desire"] is not None:
        form = Form.OTHER if word in ("you", "it", "to") else Form.OBJECT
    elif word in read_words("activity_verbs"):
        form = Form.ACTIVITY if expects_verb else Form.OTHER
    elif word in read_words("question_words"):
        form = Form.QUESTION
    elif word in ("a", "an", "some", "another"):
        form = Form.OBJECT
    elif not is_whole_word or next_word in ("of", "is", "are") or (starts_slot and not expects_verb):
        form = Form.OBJECT if word not in VERBS and _is_noun_phrase(text, word) else Form.OTHER
    elif word in read_words("lookup_verbs"):
        form = Form.LOOKUP
    elif word in VERBS or (_may_be_verb(word) and (expects_verb or next_word in ("the", "my", "me", "a", "an"))):
        form = Form.ACTION
    else:
        form = Form.OBJECT if _is_noun_phrase(text, word) else Form.OTHER
    return Command(sample, form, 0 if form == Form.OTHER else start)


def _is_noun_phrase(text: str, first_word: str) -> bool:
    """Return whether `text` is a verbless command, such as "weather in Paris"."""
    has_clause = not read_words("clause_words").isdisjoint(text.replace("'", "").split()) or " i " in text
    return first_word.isalnum() and (first_word == "the" or first_word not in FUNCTION_WORDS) and not has_clause


def _may_be_verb(word: str) -> bool:
    return word.isalpha() and word not in FUNCTION_WORDS and not word.endswith(("ing", "ly", "ed", "s"))
