"""Unusual commands that stay in scope: the first words of a command, replaced by a synonym."""

import random
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from deixis.core.limits import MAX_WORDS
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.editing import apply_edits, insert_pieces
from deixis_models.data.samples import Sample, split_pieces
from deixis_models.data.scope.bank import expand_alternations, read_groups
from deixis_models.data.scope.intent_profiles import PREPOSITIONS, IntentProfile, parse_command

MIN_TOPIC_RATE = 0.1  # the fraction of an intent's samples that must have a word for its rules to apply

_SLOT = "{}"
_PARTICLES = PREPOSITIONS | {"up", "down", "off", "out", "back", "again", "me"}


class _Rule(NamedTuple):
    start_words: list[str]
    requires_slot: bool
    replacement: str


class SynonymReplacer:
    """Applies the rules of `synonyms.txt` to the intents of `profiles`, which are keyed by label ID."""

    def __init__(self, profiles: Mapping[int, IntentProfile], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._rules: dict[int, list[_Rule]] = defaultdict(list)
        for header, lines in read_groups("synonyms.txt").items():
            rules = [
                _Rule(_split_words(start.removesuffix(_SLOT)), start.endswith(_SLOT), replacement)
                for starts, replacement in (line.split(" > ") for line in lines)
                for start in starts.split(", ")
            ]
            for intent_id, profile in profiles.items():
                if profile.has_any_word(header.split(), MIN_TOPIC_RATE):
                    self._rules[intent_id] += rules
        self._intents_by_start: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for intent_id, profile in profiles.items():
            for command in profile.commands:
                for length in range(1, 5):
                    self._intents_by_start[tuple(command.words[:length])].add(intent_id)

    def replace_start(self, sample: Sample, rng: random.Random) -> Sample:
        """Return `sample`, which has sequential pointers, with a synonym that starts no other intent's commands."""
        intent_id = sample.symbols[0]
        command = parse_command(sample, self._vocabulary)
        first_slot = command.slots[0] if command.slots else None
        carrier_length = first_slot.start if first_slot else len(command.words)
        rules = [
            rule
            for rule in self._rules.get(intent_id, ())
            if command.words[: (length := len(rule.start_words))] == rule.start_words
            and (first_slot and length == carrier_length if rule.requires_slot else length <= carrier_length)
            and length < len(command.words)
            # A particle belongs to the verb ("play back"), unless the start is a complete question.
            and (length > 2 or length == carrier_length or command.words[length] not in _PARTICLES)
        ]
        if not rules:
            return sample
        rule = rng.choice(rules)
        new_start, _, slot_suffix = expand_alternations(rule.replacement, rng).partition(_SLOT)
        if self._intents_by_start.get(tuple(_split_words(new_start)), set()) - {intent_id}:
            return sample
        edits = dict.fromkeys(range(len(rule.start_words)), ()) | {0: split_pieces(f"{new_start.strip()} ")}
        edited_sample = sample
        if first_slot and slot_suffix:
            if len(command.slots) > 1 and command.slots[1].label_id == first_slot.label_id:
                return sample  # the suffix would split a list of values
            suffix_pieces = split_pieces(f"{slot_suffix.strip()} ")
            edited_sample = insert_pieces(sample, first_slot.end, suffix_pieces, self._vocabulary)
            edits[first_slot.end - 1] = (sample.pieces[first_slot.end - 1].rstrip(" ") + " ",)
        edited_sample = apply_edits(edited_sample, edits, self._vocabulary)
        return edited_sample if len(edited_sample.pieces) <= MAX_WORDS else sample


def _split_words(text: str) -> list[str]:
    return [piece.rstrip(" ") for piece in split_pieces(text)]
