"""Alexa's interaction model: the JSON that the developer console and the ASK CLI export for one locale."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from deixis.core.errors import DataError
from deixis.core.template import (
    Alternative,
    Concatenation,
    DeviceList,
    Expression,
    ListReference,
    SlotList,
    Template,
    ValueList,
)
from deixis.formats.built_in_types import build_built_in_list, has_own_samples
from deixis.formats.source import Record, Source, get_field, get_strings, validate_label
from deixis.formats.template_support import NO_RULES, build_synonym_values, is_english, warn_about_names

_LOCALE = re.compile(r"(?<![A-Za-z])([a-z]{2})[-_]([A-Z]{2})(?![A-Za-z])")
_SLOT = re.compile(r"\{(?:(?P<literal>[^{}|]*)\|)?(?P<name>[^{}|]*)\}")
_BUILT_IN_PREFIX = "AMAZON."
_FALLBACK_INTENT = "AMAZON.FallbackIntent"
_CLOSED_SUFFIX = " (validated)"
_BUILT_IN_SAMPLES = {
    "AMAZON.CancelIntent": "cancel, never mind, forget it, cancel that",
    "AMAZON.HelpIntent": "help, help me, can you help me, I need help, what can I say",
    "AMAZON.LoopOffIntent": "loop off, turn off looping, stop looping",
    "AMAZON.LoopOnIntent": "loop, loop on, turn on looping, keep playing this",
    "AMAZON.MoreIntent": "more, show more, tell me more",
    "AMAZON.NavigateHomeIntent": "go home, go to the home screen, show the home screen",
    "AMAZON.NavigateSettingsIntent": "settings, open the settings, go to settings",
    "AMAZON.NextIntent": "next, skip, skip this one, the next one",
    "AMAZON.NoIntent": "no, no thanks, nope, no thank you",
    "AMAZON.PageDownIntent": "page down, next page",
    "AMAZON.PageUpIntent": "page up, previous page",
    "AMAZON.PauseIntent": "pause, pause that, pause it",
    "AMAZON.PreviousIntent": "previous, go back, skip back, the previous one",
    "AMAZON.RepeatIntent": "repeat, repeat that, say that again",
    "AMAZON.ResumeIntent": "resume, continue, keep going",
    "AMAZON.ScrollDownIntent": "scroll down, move down",
    "AMAZON.ScrollLeftIntent": "scroll left, move left",
    "AMAZON.ScrollRightIntent": "scroll right, move right",
    "AMAZON.ScrollUpIntent": "scroll up, move up",
    "AMAZON.ShuffleOffIntent": "shuffle off, turn off shuffle, stop shuffling",
    "AMAZON.ShuffleOnIntent": "shuffle, shuffle on, turn on shuffle",
    "AMAZON.StartOverIntent": "start over, restart, start again",
    "AMAZON.StopIntent": "stop, stop it, quit, exit, be quiet",
    "AMAZON.YesIntent": "yes, yes please, sure, yeah, okay",
}

_NO_SAMPLES = "these intents have no samples, and are not trained"
_IGNORED_IDS = "a slot's value is the name of its entry, so the ids in these types are not returned"
_CATALOG = "the values of these types are in a catalog, so pass them through `entities`"
_GENERIC_SAMPLES = 'these types train on generic or English values, unless you extend them under "types"'
_IGNORED_VALIDATIONS = "only hasEntityResolutionMatch on a custom type is enforced, so these validations are ignored"
_IGNORED_DIALOG = "the prompts, confirmations and required slots of these intents are left to the application"
_IGNORED_KEYS = "these settings are ignored"


def is_alexa_document(document: dict[str, Any]) -> bool:
    """Return whether `document` has a `languageModel`, with or without the `interactionModel` around it."""
    model = document.get("interactionModel", document)
    return isinstance(model, dict) and "languageModel" in model


def read_document(source: Source, document: dict[str, Any]) -> Iterator[Record]:
    """Yield a template for each sample, and an out-of-scope example for each sample of AMAZON.FallbackIntent."""
    return _ModelReader(source, document.get("interactionModel", document)).read_records()


class _ModelReader:
    def __init__(self, source: Source, model: dict[str, Any]) -> None:
        self._source, self._model = source, model
        self._language_model = get_field(model, "languageModel", dict)
        locale = _LOCALE.search(source.path.stem)  # only the file's name records it
        self._language = f"{locale[1]}-{locale[2]}" if locale else None
        self._lists: dict[str, SlotList] = {}
        self._validated_slots: set[tuple[str, str]] = set()
        self._names_by_warning: dict[str, list[str]] = defaultdict(list)

    def read_records(self) -> Iterator[Record]:
        """Yield the records, and then log one warning for each kind of declaration that they omit."""
        for slot_type in self._source.iter_mappings(self._language_model, "types"):
            self._read_type(slot_type)
        for intent in self._source.iter_mappings(get_field(self._model, "dialog", dict, {}), "intents"):
            self._read_dialog(intent)
        for intent in self._source.iter_mappings(self._language_model, "intents"):
            yield from self._read_intent(intent)
        self._names_by_warning[_IGNORED_KEYS] = sorted(
            self._language_model.keys() - {"invocationName", "intents", "types"}
        )
        self._source.line_number = 0
        for message, names in self._names_by_warning.items():
            warn_about_names(self._source, message, names)

    def _read_type(self, slot_type: dict[str, Any]) -> None:
        type_name = get_field(slot_type, "name", str)
        if type_name in self._lists:
            raise DataError(f"the type {type_name!r} is defined twice")
        if slot_type.get("valueSupplier"):
            self._names_by_warning[_CATALOG].append(type_name)
            self._lists[type_name] = DeviceList()
            return
        entries = []
        for entry in self._source.iter_mappings(slot_type, "values"):
            name = get_field(entry, "name", dict)
            value = get_field(name, "value", str)
            entries.append((value, [value, *get_strings(name, "synonyms")]))
            if entry.get("id") not in (None, "", value):
                self._names_by_warning[_IGNORED_IDS].append(type_name)
        self._source.track_line(slot_type)
        values = build_synonym_values(self._source, type_name, entries)
        if type_name.startswith(_BUILT_IN_PREFIX):
            if not values:
                return
            if has_own_samples(type_name, self._language):
                phrases = {phrase.casefold() for _, phrases in entries for phrase in phrases}
                samples = build_built_in_list(type_name, self._language).samples
                values += [sample for sample in samples if str(sample).casefold() not in phrases]
        self._lists[type_name] = ValueList(tuple(values), closed=False)  # Alexa also returns values outside a type

    def _read_dialog(self, intent: dict[str, Any]) -> None:
        intent_name = get_field(intent, "name", str)
        slots = list(self._source.iter_mappings(intent, "slots"))
        if any(fields.get("confirmationRequired") or fields.get("elicitationRequired") for fields in (intent, *slots)):
            self._names_by_warning[_IGNORED_DIALOG].append(intent_name)
        for slot in slots:
            slot_name, type_name = get_field(slot, "name", str), get_field(slot, "type", str, "")
            for validation in self._source.iter_mappings(slot, "validations"):
                rule = get_field(validation, "type", str)
                if rule == "hasEntityResolutionMatch" and not type_name.startswith(_BUILT_IN_PREFIX):
                    self._validated_slots.add((intent_name, slot_name))
                else:
                    self._names_by_warning[_IGNORED_VALIDATIONS].append(f"{intent_name}.{slot_name}: {rule}")

    def _read_intent(self, intent: dict[str, Any]) -> Iterator[Record]:
        source = self._source
        name = validate_label(get_field(intent, "name", str), "intent")
        samples = [sample for sample in get_strings(intent, "samples") if sample.strip()]
        if name == _FALLBACK_INTENT:
            yield from (source.build_example(sample, None) for sample in samples)
            return
        if name in _BUILT_IN_SAMPLES and is_english(self._language):
            samples += _BUILT_IN_SAMPLES[name].split(", ")
        if not samples:
            self._names_by_warning[_NO_SAMPLES].append(name)
            return

        slots = {get_field(slot, "name", str): slot for slot in source.iter_mappings(intent, "slots")}
        slot_expressions = {key: self._build_slot(name, source.track_line(slot)) for key, slot in slots.items()}
        answers = [sample for slot in slots.values() for sample in get_strings(slot, "samples") if sample.strip()]
        # A value on its own is not a command, and training already derives such answers for each slot that it sees.
        samples += [answer for answer in answers if not _SLOT.fullmatch(answer.strip())]
        seen_slots = {match["name"].strip() for sample in samples for match in _SLOT.finditer(sample)}
        samples += [f"{{{key}}}" for key in slots if key not in seen_slots and slots[key].get("samples")]
        source.track_line(intent.get("samples", intent))
        for sample in dict.fromkeys(samples):
            expression = _parse_sample(sample, slot_expressions)
            yield Template(name, expression, {}, NO_RULES, self._lists, self._language, origin=source.origin)
        if unused_slots := [key for key in slots if key not in seen_slots and not slots[key].get("samples")]:
            warn_about_names(source, f"these slots of {name!r} are in no sample, and are not trained", unused_slots)

    def _build_slot(self, intent_name: str, slot: dict[str, Any]) -> Expression:
        list_name = get_field(slot, "type", str)
        if list_name not in self._lists:
            if not list_name.startswith(_BUILT_IN_PREFIX):
                raise DataError(f'the type {list_name!r} of the slot {slot["name"]!r} is not defined under "types"')
            self._lists[list_name] = build_built_in_list(list_name, self._language)
            if not has_own_samples(list_name, self._language):
                self._names_by_warning[_GENERIC_SAMPLES].append(list_name)
        slot_list = self._lists[list_name]
        if (intent_name, slot["name"]) in self._validated_slots and isinstance(slot_list, ValueList):
            list_name += _CLOSED_SUFFIX
            self._lists.setdefault(list_name, ValueList(slot_list.values))
        reference = ListReference(list_name, validate_label(slot["name"], "slot"))
        if not get_field(slot, "multipleValues", dict, {}).get("enabled"):
            return reference
        conjunction = " and " if is_english(self._language) else ", "
        pair = Concatenation((reference, conjunction, reference))
        return Alternative((reference, pair, Concatenation((reference, Alternative((", ", " ")), pair))))


def _parse_sample(sample: str, slot_expressions: dict[str, Expression]) -> Expression:
    items: list[Expression] = []
    position = 0
    for match in _SLOT.finditer(sample):
        if (name := match["name"].strip()) not in slot_expressions:
            raise DataError(f'the sample {sample[:60]!r} uses the slot {name!r}, which is not in its intent\'s "slots"')
        items += [sample[position : match.start()], slot_expressions[name]]
        position = match.end()
    items.append(sample[position:])
    if any(isinstance(item, str) and ("{" in item or "}" in item) for item in items):
        raise DataError(f"the sample {sample[:60]!r} has an unmatched brace")
    return Concatenation(tuple(items))
