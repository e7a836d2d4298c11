"""Snips NLU YAML: one document per intent or entity, in one or more files."""

import re
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.formats.similar_labels import normalize_label
from deixis.formats.snips import Chunk, build_custom_entity, build_slot_entities, find_listed_pairs, join_chunks
from deixis.formats.source import Source, get_field, require_type, validate_label

_ANNOTATION = re.compile(r"\[(?P<slot>[^\[\]:]*+)(?::(?P<entity>[^\[\]]*+))?\](?:\((?P<text>[^)]*+)\))?")

# Snips fills an annotation that has no text with its entity's values. Built-in entities have none, so these are used.
_BUILT_IN_ENTITY_VALUES = {
    "snips/number": ["2", "15", "40"],
    "snips/ordinal": ["1st", "3rd", "12th"],
    "snips/duration": ["10 minutes", "2 hours", "3 days"],
    "snips/datetime": ["tomorrow", "at 8pm", "on Friday"],
    "snips/date": ["tomorrow", "on Friday", "June 3rd"],
    "snips/time": ["8pm", "noon", "7:30 am"],
    "snips/datePeriod": ["next week", "this weekend", "in March"],
    "snips/timePeriod": ["this evening", "from 9 to 11am", "tonight"],
    "snips/temperature": ["20 degrees", "180°C", "seventy degrees fahrenheit"],
    "snips/percentage": ["50%", "twenty percent", "5 percent"],
    "snips/amountOfMoney": ["$10", "twenty euros", "5 pounds"],
    "snips/city": ["Lisbon", "Nairobi", "San Diego"],
    "snips/region": ["Bavaria", "Texas", "New South Wales"],
    "snips/country": ["Norway", "Brazil", "South Korea"],
    "snips/musicArtist": ["Nina Simone", "Radiohead", "Miles Davis"],
    "snips/musicAlbum": ["Abbey Road", "Kind of Blue", "Rumours"],
    "snips/musicTrack": ["Hey Jude", "Feeling Good", "So What"],
}


class _Annotation(NamedTuple):
    slot_name: str
    entity_name: str  # empty until resolved, if the annotation names no entity
    text: str | None  # None for `[slot]`


class _Intent(NamedTuple):
    name: str
    utterances: list[tuple[int, list[str | _Annotation]]]  # (line number, plain text and annotations)
    slot_entity_pairs: list[tuple[str, str]]


def is_snips_document(document: dict[str, Any]) -> bool:
    """Return whether `document` defines a Snips intent or entity. The "type" key is optional."""
    has_snips_keys = "name" in document and bool(document.keys() & {"utterances", "values"})
    return has_snips_keys or document.get("type") in ("intent", "entity")


class SnipsProject:
    """The Snips documents of several files, which share their entities. Index all of them before reading any."""

    def __init__(self) -> None:
        # The three dicts are keyed by Snips entity name.
        self._entities: dict[str, Entity] = {}
        self._annotated_texts: dict[str, list[str]] = {}
        self._value_cycles: dict[str, Iterator[str]] = {}
        self._yielded_pairs: set[tuple[str, str]] = set()  # (slot name, entity name)
        self._training_pairs: set[tuple[str, str]] = set()

    def index_document(self, source: Source, document: dict[str, Any], *, shares_texts: bool = True) -> None:
        """Record an entity's values or, if `shares_texts`, the texts that an intent's annotations give to entities."""
        if _is_entity_document(document):
            name, entity = _read_entity(source, document)
            if self._entities.setdefault(name, entity) != entity:
                raise DataError(f"the entity {name!r} is defined twice, with different values")
        elif shares_texts:
            intent = _parse_intent(source, document)
            self._training_pairs.update(intent.slot_entity_pairs)
            for _, parts in intent.utterances:
                for part in parts:
                    if isinstance(part, _Annotation) and part.text:
                        self._annotated_texts.setdefault(part.entity_name, []).append(part.text)

    def read_document(self, source: Source, document: dict[str, Any]) -> Iterator[Example | Entity]:
        """Yield an intent's examples, and then the entities of its slots that no earlier intent has yielded."""
        if _is_entity_document(document):
            return
        intent = _parse_intent(source, document)
        listed_pairs = find_listed_pairs(self._training_pairs, self._entities)
        for line_number, parts in intent.utterances:
            source.line_number = line_number
            yield join_chunks(source, intent.name, [self._build_chunk(source, part, listed_pairs) for part in parts])
        source.track_line(document)
        new_pairs = [pair for pair in intent.slot_entity_pairs if pair not in self._yielded_pairs]
        self._yielded_pairs.update(new_pairs)
        self._warn_of_similar_names(source, (entity_name for _, entity_name in new_pairs))
        yield from build_slot_entities(new_pairs, self._entities, self._annotated_texts, listed_pairs)

    def _build_chunk(self, source: Source, part: str | _Annotation, listed_pairs: set[tuple[str, str]]) -> Chunk:
        if isinstance(part, str):
            if "]" in part:
                source.warn_once(f"{part[:40]!r} is read as plain text, because its ] has no [")
            return Chunk(part)
        list_name = part.entity_name if (part.slot_name, part.entity_name) in listed_pairs else None
        if part.text is not None:
            return Chunk(part.text, part.slot_name, list_name)
        if part.entity_name not in self._value_cycles:
            self._value_cycles[part.entity_name] = cycle(self._list_values(part.entity_name))
        if (text := next(self._value_cycles[part.entity_name], None)) is None:
            raise DataError(
                f"[{part.slot_name}] has no text, and its entity {part.entity_name!r} has no values: "
                f"write [{part.slot_name}](words)"
            )
        return Chunk(text, part.slot_name, list_name)

    def _list_values(self, entity_name: str) -> list[str]:
        """Return the texts that fill `[slot]`: each value and its synonyms, and then the annotated texts."""
        if entity_name in _BUILT_IN_ENTITY_VALUES:
            return _BUILT_IN_ENTITY_VALUES[entity_name]
        entity = self._entities.get(entity_name, Entity(None))
        declared_texts = [text for value in entity.values for text in (value, *entity.synonyms.get(value, ()))]
        return list(dict.fromkeys([*declared_texts, *self._annotated_texts.get(entity_name, ())]))

    def _warn_of_similar_names(self, source: Source, entity_names: Iterable[str]) -> None:
        defined_names = {normalize_label(name): name for name in self._entities}
        for name in entity_names:
            if name not in self._entities and (similar_name := defined_names.get(normalize_label(name))):
                source.warn_once(f"the entity {name!r} has no values: it is defined as {similar_name!r}")


def _is_entity_document(document: dict[str, Any]) -> bool:
    """Return whether a Snips document defines an entity. Without "type", a document with "values" does."""
    return bool(document.get("type", "entity" if "values" in document else "intent") == "entity")


def _read_entity(source: Source, document: dict[str, Any]) -> tuple[str, Entity]:
    """Return the entity's name in the file, and an unnamed `Entity` with its values and synonyms."""
    name = validate_label(get_field(document, "name", str), "entity")
    synonym_groups = [
        [str(require_type(text, str, "a value")) for text in (value if isinstance(value, list) and value else [value])]
        for value in source.iter_values(get_field(document, "values", list, []))
    ]
    entity = build_custom_entity(synonym_groups, use_synonyms=_is_enabled(document, "use_synonyms"))
    entity.closed = not _is_enabled(document, "automatically_extensible")
    return name, entity


def _is_enabled(document: dict[str, Any], key: str) -> bool:
    return get_field(document, key, str, "true").lower() not in ("false", "no", "off")


def _parse_intent(source: Source, document: dict[str, Any]) -> _Intent:
    """Parse the utterances, and resolve the entity of each annotation that names none.

    It is the one in "slots", or else the first that the slot's annotations name, or else the slot's own name.
    """
    name, texts = get_field(document, "name", str), get_field(document, "utterances", list)
    entity_name_by_slot = {
        validate_label(get_field(slot, "name", str), "slot"): get_field(slot, "entity", str).strip()
        for slot in source.iter_mappings(document, "slots")
    }
    utterances = []
    for text in source.iter_values(texts):
        if not isinstance(text, str | None):
            raise DataError('an utterance must be a string: quote one that starts with [ or contains ": "')
        if text and text.strip():
            utterances.append((source.line_number, list(_split_utterance(text.strip()))))
    for part in (part for _, parts in utterances for part in parts):
        if isinstance(part, _Annotation) and part.entity_name:
            entity_name_by_slot.setdefault(part.slot_name, part.entity_name)
    pairs = dict.fromkeys(entity_name_by_slot.items())  # an insertion-ordered set
    for _, parts in utterances:
        for index, part in enumerate(parts):
            if isinstance(part, _Annotation):
                entity_name = part.entity_name or entity_name_by_slot.get(part.slot_name, part.slot_name)
                parts[index] = part._replace(entity_name=entity_name)
                pairs[part.slot_name, entity_name] = None
    return _Intent(name, utterances, list(pairs))


def _split_utterance(utterance: str) -> Iterator[str | _Annotation]:
    position = 0
    for match in _ANNOTATION.finditer(utterance):
        yield _validate_plain_text(utterance[position : match.start()])
        position = match.end()
        if match["text"] is None and utterance.startswith("(", position):
            raise DataError(f"unclosed parenthesis after {match[0]}")
        yield _Annotation(validate_label(match["slot"], "slot"), (match["entity"] or "").strip(), match["text"])
    yield _validate_plain_text(utterance[position:])


def _validate_plain_text(text: str) -> str:
    if "[" in text:
        raise DataError(f"malformed slot annotation in {text[:40]!r}: write [slot](words)")
    return text
