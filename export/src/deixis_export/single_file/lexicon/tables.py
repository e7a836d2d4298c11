"""Tabulates a model's lexicon, by reading its phrases and by asking it how it treats a caller's values.

A *source* is where a phrase comes from: a list or a range of the bundle, or a key of the caller's values. A *target* is
a slot name with a list name, and determines the sources in which a slot's text is looked up.
"""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deixis.core.dataset import get_list_key
from deixis.core.frame import Slot
from deixis.core.number_range import NumberRange
from deixis.decoding.variants import Variant
from deixis.inference.bundle import Bundle
from deixis.lexicon import Lexicon, build_model_lexicon
from deixis.lexicon.list_lexicon import ValueList, collect_value_lists
from deixis.parsing.slot_values import collect_slot_types
from deixis_export.single_file.characters import serialize_json
from deixis_export.single_file.lexicon.number_phrases import tabulate_range
from deixis_export.single_file.lexicon.stems import list_affix_pairs
from deixis_export.single_file.lexicon.stored_phrases import StoredPhrase

# A phrase's score for a target is its source's base score plus these bonuses, in the order of
# `deixis.lexicon.lexicon._select_best_entries`. Only a positive score is a match.
CASELESS_BONUS, SYNONYM_BONUS, _SLOT_BONUS, EXACT_BONUS = 8, 4, 2, 1
LOOKUP_SCORE = 1  # the highest score of a phrase without a value
_CALLER_SCORE, _BUNDLE_SCORE, _UNRELATED_SCORE = 32 + _SLOT_BONUS, 16, -16
_RANGE_SCORE = LOOKUP_SCORE + 1 - CASELESS_BONUS  # folding would drop the sign of "- 5"

OPEN, CLOSED_BY_CALLER, CLOSED = range(3)  # whether a target declines an unknown value

_PROBE = "zq0probe0qz"  # in no list, and too unlike any word to match inexactly


class Target(NamedTuple):
    """The slot name and the list name of a slot."""

    slot_name: str
    list_name: str | None = None

    def create_slot(self, text: str) -> Slot:
        """Return a slot of this target with `text`."""
        return Slot.from_spans(text, self.slot_name, [(0, len(text))], list_name=self.list_name)


class Source(NamedTuple):
    """What the phrases of one source do."""

    slot_id: int = -1  # a value of `Schema.slot_ids` for the hint of a match, or -1 for no hint
    key_hint_id: int = -1  # the same for its second hint, which names a domain or a list
    closes_lists: bool = False  # whether passing the key closes the lists that are filled on the device


class LexiconTables:
    """The sources, targets and phrases of `bundle`. Target 0 is that of the intents, and has no source."""

    def __init__(self, bundle: Bundle) -> None:
        self.schema, entities = bundle.schema, bundle.entities
        self._lexicon, self._lists = build_model_lexicon(entities), collect_value_lists(entities)
        self.slot_types = collect_slot_types(entities)
        self.variants = [Variant.from_json(label.variant) for label in self.schema.labels]
        slot_names = self.schema.vocabulary.slot_names
        named_targets = [Target(*pair) for variant in self.variants for pair in variant.lists if pair[0] in slot_names]
        self.targets = list(dict.fromkeys([Target(""), *map(Target, slot_names), *named_targets]))
        self.target_ids = {target: index for index, target in enumerate(self.targets)}
        self.closures = [OPEN] * len(self.targets)
        self.affix_pairs = [list_affix_pairs(self._get_list(target)) for target in self.targets]

        self.sources: list[Source] = []
        self._scores: list[dict[Target, int]] = []  # for each source
        self.phrases: list[StoredPhrase] = []
        self.caller_source_ids: dict[str, int] = {}  # a key that ends with "." stands for the slot's unknown domains
        self._add_caller_sources()
        self._add_bundle_sources()
        self._add_range_sources()
        for index, target in enumerate(self.targets):
            if self._is_closed(self._lexicon, target):
                self.closures[index] = CLOSED
        if CLOSED in self.closures and not self.phrases:  # a graph without phrases skips the check for closed lists
            self.phrases.append(StoredPhrase(_PROBE, self._add_source(Source(), {}), b""))

    @property
    def base_scores(self) -> np.ndarray:
        """The base score of each source for each target, as [targets, sources]."""
        rows = [[scores.get(target, _UNRELATED_SCORE) for scores in self._scores] for target in self.targets]
        return np.array(rows, np.int8)

    @property
    def checksum(self) -> int:
        """A positive int32 that differs between models whose value indexes are not interchangeable."""
        return zlib.crc32(serialize_json(list(self.caller_source_ids))) >> 1

    def _add_source(self, source: Source, scores: dict[Target, int]) -> int:
        self.sources.append(source)
        self._scores.append(scores)
        return len(self.sources) - 1

    def _list_targets(self, slot_name: str) -> list[Target]:
        return [target for target in self.targets[1:] if target.slot_name == slot_name]

    def _is_closed(self, lexicon: Lexicon, target: Target) -> bool:
        return target.slot_name in self._lists and lexicon.resolve_slot(target.create_slot("0" + _PROBE)) is None

    def _list_caller_keys(self) -> Iterable[str]:
        yield from self.schema.vocabulary.public_slot_names
        for slot_name, lists in self._lists.items():
            qualifiers = [name for each in lists.values() for name in (each.list_name, *each.domains) if name]
            keys = [get_list_key(slot_name, qualifier) for qualifier in (*qualifiers, "")]
            if slot_name in self.schema.vocabulary.public_slot_names:
                yield from (key for key in keys if self._lexicon.get_slot_name(key) == slot_name)

    def _add_caller_sources(self) -> None:
        closed_targets = None
        for key in dict.fromkeys(self._list_caller_keys()):
            lexicon, slot_name = self._lexicon + Lexicon.of({key: [_PROBE]}), self._lexicon.get_slot_name(key)
            hint_keys = {match.slot for match in lexicon.find_matches(_PROBE, [(0, len(_PROBE))])}
            key_hint_ids = [
                self.schema.slot_ids.get(name, -1) for name in hint_keys if name.startswith(f"{slot_name}.")
            ]
            scores = {}
            for target in self._list_targets(slot_name):
                slot = lexicon.resolve_slot(target.create_slot(_PROBE.upper()))
                if slot and slot.value == _PROBE:
                    scores[target] = _CALLER_SCORE
            device_targets = [t for t in self.targets if (v := self._get_list(t)) and v.is_device_filled]
            closes_lists = any(self._is_closed(lexicon, target) for target in device_targets[:1])
            if closes_lists and closed_targets is None:
                closed_targets = [target for target in device_targets if self._is_closed(lexicon, target)]
            source = Source(self.schema.slot_ids.get(slot_name, -1), max(key_hint_ids, default=-1), closes_lists)
            self.caller_source_ids[key] = self._add_source(source, scores)
        for target in closed_targets or ():
            self.closures[self.target_ids[target]] = CLOSED_BY_CALLER

    def _get_list(self, target: Target) -> ValueList | None:
        return self._lists.get(target.slot_name, {}).get(target.list_name)

    def _add_bundle_sources(self) -> None:
        targets_by_key: dict[str | None, list[Target]] = {
            None: [target for target in self.targets[1:] if target.slot_name not in self._lists]
        }
        for target in self.targets[1:]:
            value_list = self._get_list(target)
            targets_by_key.setdefault(value_list.key if value_list else target.slot_name, []).append(target)
        source_ids: dict[str | None, int] = {}
        for index in self._lexicon.indexes:
            for phrase in dict.fromkeys(phrase for phrases in index.phrases_by_key.values() for phrase in phrases):
                key = phrase.slot_name
                if key not in source_ids:
                    slot_id = -1 if key is None else self.schema.slot_ids.get(key.partition("\0")[0], -1)
                    score = _BUNDLE_SCORE + _SLOT_BONUS * (key is not None)
                    source_ids[key] = self._add_source(
                        Source(slot_id), dict.fromkeys(targets_by_key.get(key, ()), score)
                    )
                value_json = b""
                if phrase.value is not None:
                    value_json = serialize_json(self._lexicon.get_unique_outputs([(key, phrase.value)])[0])
                self.phrases.append(StoredPhrase(phrase.text, source_ids[key], value_json, phrase.text != phrase.value))

    def _add_range_sources(self) -> None:
        targets_by_range: dict[NumberRange, list[Target]] = {}
        for target in self.targets:
            for number_range in value_list.ranges if (value_list := self._get_list(target)) else ():
                targets_by_range.setdefault(number_range, []).append(target)
        for number_range, targets in targets_by_range.items():
            source_id = self._add_source(Source(), dict.fromkeys(targets, _RANGE_SCORE))
            for text, value in tabulate_range(number_range).items():
                self.phrases.append(StoredPhrase(text, source_id, serialize_json(value)))
