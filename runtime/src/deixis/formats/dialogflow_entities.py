"""The entity types of a Dialogflow ES agent, as the slot lists of its templates."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from deixis.core.errors import DataError
from deixis.core.template import (
    Concatenation,
    DeviceList,
    Expression,
    ListReference,
    SlotList,
    Substitution,
    ValueList,
    WildcardList,
)
from deixis.formats.built_in_types import build_built_in_list, has_own_samples
from deixis.formats.source import Source, get_field, get_strings, require_type
from deixis.formats.template_support import build_synonym_values, warn_about_names

ORIGINAL_SUFFIX = ".original"  # of a parameter value that is the text as spoken

_REFERENCE = re.compile(r"(?<![\w.])@(?P<type>\w(?:[\w.-]*\w)?)(?::(?P<alias>[\w-]+))?")
_SYSTEM_PREFIX = "sys."


def parse_references(text: str, build_reference: Callable[[str, str | None], Expression]) -> Expression:
    """Convert a text with `@type` or `@type:alias` references. `build_reference` receives the type and the alias."""
    parts = _REFERENCE.split(text)
    items: list[Expression] = [parts[0]]
    for type_name, alias, literal in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        items += [build_reference(type_name, alias), literal]
    return Concatenation(tuple(items))


class EntityTypes:
    """Collects the definitions of the types, then their uses, and then builds `lists`."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._definitions: dict[str, tuple[dict[str, Any], list[tuple[str, list[str]]]]] = {}
        self._labelled_texts: dict[str, list[str]] = {}  # has a key for each type in use
        self._original_names: set[str] = set()
        self.lists: dict[str, SlotList] = {}

    def add_definition(self, settings: dict[str, Any], entries: list[Any], entries_source: Source) -> None:
        """Record a type from its settings file and its entries in the agent's language."""
        pairs = []
        for value in entries_source.iter_values(entries):
            entry = require_type(value, dict, "each entry")
            text = get_field(entry, "value", str)
            pairs.append((text, get_strings(entry, "synonyms") or [text]))
        self._definitions[settings["name"]] = settings, pairs

    def build_reference(self, type_name: str, slot_name: str | None, text: str = "") -> ListReference:
        """Return the reference to a type, and record that a training phrase labels `text` with it."""
        if type_name not in self._definitions and not type_name.startswith(_SYSTEM_PREFIX):
            raise DataError(f"the entity @{type_name} is not defined in entities/")
        self._labelled_texts.setdefault(type_name, []).extend([text] if text else [])
        return ListReference(type_name, slot_name)

    def build_original_reference(self, reference: ListReference) -> ListReference:
        """Return a reference to the same phrases, whose value is their own text."""
        self._original_names.add(reference.list_name)
        return ListReference(reference.list_name + ORIGINAL_SUFFIX, reference.slot_name)

    def get_regexes(self, type_name: str) -> list[str]:
        """Return the patterns of a regexp entity, or no patterns for any other type."""
        settings, entries = self._definitions.get(type_name, ({}, []))
        return [value for value, _ in entries] if settings.get("isRegexp") else []

    def build_lists(self, source: Source) -> None:
        """Fill `lists` with the types in use, including the parts of composite types."""
        names_by_warning: dict[str, list[str]] = defaultdict(list)
        while pending_names := [name for name in self._labelled_texts if name not in self.lists]:
            for name in pending_names:
                self.lists[name] = self._build_list(source, name, names_by_warning)
        for name in self._original_names:
            self.lists[name + ORIGINAL_SUFFIX] = self._build_original_list(name)
        for message, names in names_by_warning.items():
            warn_about_names(source, message, names)

    def _build_list(self, source: Source, name: str, names_by_warning: dict[str, list[str]]) -> SlotList:
        texts = list(dict.fromkeys(self._labelled_texts[name]))
        settings, entries = self._definitions.get(name, ({}, []))
        if name.startswith(_SYSTEM_PREFIX):
            if not texts and not has_own_samples(name, self._language):
                names_by_warning["these entities train on generic or English values"].append(f"@{name}")
            if entries:
                names_by_warning["the synonyms that extend these system entities are not resolved"].append(f"@{name}")
            phrases = [phrase for _, phrases in entries for phrase in phrases if phrase.strip()]
            return build_built_in_list(name, self._language, [*texts, *phrases])
        if settings.get("isRegexp"):
            names_by_warning["these regexp entities also accept text that does not match"].append(f"@{name}")
            return WildcardList(tuple(texts))
        if not entries:
            names_by_warning["these entities have no entries, so pass their values in `entities`"].append(f"@{name}")
            return DeviceList()
        references = [match for value, _ in entries for match in _REFERENCE.finditer(value)]
        if references and settings.get("isEnum"):
            parts = [parse_references(value, lambda part, _: self.build_reference(part, None)) for value, _ in entries]
            if all(not match["alias"] and self._is_plain_list(match["type"]) for match in references):
                return ValueList(tuple(parts), closed=False)
            names_by_warning["the value of these composite entities is their text, not an object"].append(f"@{name}")
            return WildcardList((*texts, *parts))

        values = build_synonym_values(source, f"@{name}", entries)
        known_phrases = {phrase.strip().casefold() for _, phrases in entries for phrase in phrases}
        unlisted_texts = [text for text in texts if text.casefold() not in known_phrases]
        if settings.get("automatedExpansion"):
            return ValueList((*values, *unlisted_texts), closed=False)
        message = f"these labelled texts are not synonyms in @{name}, so each is its own value"
        warn_about_names(source, message, unlisted_texts)
        return ValueList((*values, *unlisted_texts), closed=not settings.get("allowFuzzyExtraction"))

    def _build_original_list(self, name: str) -> SlotList:
        slot_list = self.lists[name]
        if isinstance(slot_list, ValueList):
            values = (value.expression if isinstance(value, Substitution) else value for value in slot_list.values)
            return ValueList(tuple(values), slot_list.closed)
        return WildcardList(slot_list.samples) if isinstance(slot_list, WildcardList) else slot_list

    def _is_plain_list(self, name: str) -> bool:
        settings, entries = self._definitions.get(name, ({}, []))
        has_references = any(_REFERENCE.search(value) for value, _ in entries)
        return bool(entries) and not (name.startswith(_SYSTEM_PREFIX) or settings.get("isRegexp") or has_references)
