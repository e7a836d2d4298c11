"""Snips NLU JSON datasets and the SNIPS 2017 benchmark files. Both represent an utterance as a list of chunks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.core.frame import Slot
from deixis.formats.inline_annotations import trim_span
from deixis.formats.source import Source, get_field, get_strings, require_type, validate_label

_BUILT_IN_ENTITY_TYPES = {
    "snips/number": "number",
    "snips/ordinal": "ordinal",
    "snips/duration": "duration",
    "snips/datetime": "datetime",
    "snips/date": "datetime",
    "snips/time": "datetime",
}


type _Pair = tuple[str, str]  # slot name, entity name


class Chunk(NamedTuple):
    """A contiguous segment of an utterance."""

    text: str
    slot_name: str | None = None  # None outside slots
    list_name: str | None = None


def is_snips_document(document: dict[str, Any]) -> bool:
    """Return whether `document` is a Snips NLU dataset, in which "intents" is a mapping."""
    return isinstance(document.get("intents"), dict)


def is_2017_document(document: dict[str, Any]) -> bool:
    """Return whether `document` maps an intent to a list of objects with "data", as the 2017 benchmark files do."""
    first_rows = (rows[0] for rows in document.values() if isinstance(rows, list) and rows)
    return any(isinstance(row, dict) and "data" in row for row in first_rows)


def read_document(source: Source, document: dict[str, Any]) -> Iterator[Example | Entity]:
    """Yield the examples of a Snips NLU dataset, and then the entities of their slots."""
    entities = {}
    for name, fields in get_field(document, "entities", dict, {}).items():
        source.track_line(fields)
        rows = source.iter_mappings(require_type(fields, dict, f"entity {name!r}"), "data")
        synonym_groups = [[get_field(row, "value", str), *get_strings(row, "synonyms")] for row in rows]
        entities[name] = build_custom_entity(synonym_groups, use_synonyms=fields.get("use_synonyms") is not False)
        entities[name].closed = fields.get("automatically_extensible") is False
    slot_entity_pairs: dict[tuple[str, str], None] = {}  # an insertion-ordered set
    annotated_texts: dict[str, list[str]] = {}
    for _, utterance in _iterate_utterances(source, document):
        for fields in filter(_is_slot, _read_items(utterance)):
            slot_name, entity_name = _read_slot_and_entity_names(fields)
            if entities and entity_name not in entities and not entity_name.startswith("snips/"):
                raise DataError(f'slot {slot_name!r} uses the entity {entity_name!r}, which "entities" does not define')
            slot_entity_pairs[slot_name, entity_name] = None
            annotated_texts.setdefault(entity_name, []).append(get_field(fields, "text", str))
    listed_pairs = find_listed_pairs(slot_entity_pairs, entities)
    for intent, utterance in _iterate_utterances(source, document):
        yield _read_example(source, intent, utterance, listed_pairs)
    yield from build_slot_entities(slot_entity_pairs, entities, annotated_texts, listed_pairs)


def _iterate_utterances(source: Source, document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for intent, fields in document["intents"].items():
        source.track_line(fields)
        for utterance in source.iter_mappings(require_type(fields, dict, f"intent {intent!r}"), "utterances"):
            yield intent, utterance


def read_2017_document(source: Source, document: dict[str, Any]) -> Iterator[Example]:
    """Yield the examples of a 2017 benchmark file, whose top-level keys are intents."""
    for intent in document:
        for utterance in source.iter_mappings(document, intent):
            yield _read_example(source, intent, utterance)


def join_chunks(source: Source, intent: str, chunks: list[Chunk]) -> Example:
    """Concatenate `chunks` into an example, with a slot for each chunk that has a slot name."""
    text = "".join(chunk.text for chunk in chunks)
    slots, start = [], 0
    for chunk in chunks:
        end = start + len(chunk.text)
        if chunk.slot_name is not None:
            spans = [trim_span(text, (start, end))]
            slots.append(Slot.from_spans(text, chunk.slot_name, spans, list_name=chunk.list_name))
        start = end
    return source.build_example(text, intent, slots)


def build_custom_entity(synonym_groups: Iterable[list[str]], *, use_synonyms: bool) -> Entity:
    """Build an unnamed entity from lists of the form [value, *synonyms].

    If `use_synonyms` is false, each synonym becomes a separate value. As in Snips, texts are stripped and blank ones
    are dropped.
    """
    entity = Entity(None)
    for value, *synonyms in synonym_groups:
        if not (value := value.strip()):
            continue
        synonyms = [synonym.strip() for synonym in synonyms if synonym.strip()]
        entity.values.append(value)
        if not use_synonyms:
            entity.values += synonyms
        elif synonyms:
            entity.synonyms.setdefault(value, []).extend(synonyms)
    return entity


def find_listed_pairs(slot_entity_pairs: Collection[_Pair], entities: Mapping[str, Entity]) -> set[_Pair]:
    """Return the pairs whose entity is closed and is one of several for its slot, so that it needs a named list."""
    entity_counts = Counter(slot_name for slot_name, _ in slot_entity_pairs)
    return {
        (slot_name, entity_name)
        for slot_name, entity_name in slot_entity_pairs
        if entity_counts[slot_name] > 1 and entity_name in entities and entities[entity_name].closed
    }


def build_slot_entities(
    slot_entity_pairs: Iterable[_Pair],
    entities: Mapping[str, Entity],
    annotated_texts: Mapping[str, list[str]],
    listed_pairs: Collection[_Pair],
) -> Iterator[Entity]:
    """Yield the entity of each (slot name, entity name) pair, renamed to the slot.

    Several Snips slots can use one entity, whereas a Deixis entity belongs to the slot of the same name. A closed
    entity without values takes its `annotated_texts`, as in Snips.
    """
    for slot_name, entity_name in slot_entity_pairs:
        if entity_name in _BUILT_IN_ENTITY_TYPES:
            yield Entity(slot_name, type=_BUILT_IN_ENTITY_TYPES[entity_name])
        elif (entity := entities.get(entity_name)) and (entity.values or entity.closed):
            values = entity.values or list(dict.fromkeys(map(str.strip, annotated_texts.get(entity_name, ()))))
            list_name = entity_name if (slot_name, entity_name) in listed_pairs else None
            yield replace(entity, name=slot_name, values=values, list_name=list_name)


def _read_example(
    source: Source, intent: str, utterance: dict[str, Any], listed_pairs: Collection[_Pair] = ()
) -> Example:
    return join_chunks(source, intent, [_read_chunk(fields, listed_pairs) for fields in _read_items(utterance)])


def _read_items(utterance: dict[str, Any]) -> list[dict[str, Any]]:
    return [require_type(item, dict, 'each item of "data"') for item in get_field(utterance, "data", list)]


def _read_chunk(fields: dict[str, Any], listed_pairs: Collection[_Pair]) -> Chunk:
    text = get_field(fields, "text", str)
    if not _is_slot(fields):
        return Chunk(text)
    slot_name, entity_name = _read_slot_and_entity_names(fields)
    return Chunk(text, slot_name, entity_name if (slot_name, entity_name) in listed_pairs else None)


def _is_slot(fields: dict[str, Any]) -> bool:
    return "entity" in fields or "slot_name" in fields


def _read_slot_and_entity_names(fields: dict[str, Any]) -> tuple[str, str]:
    """Default the slot name to the entity name, because the 2017 files have no "slot_name"."""
    entity_name = get_field(fields, "entity", str, "")
    return validate_label(get_field(fields, "slot_name", str, entity_name), "slot"), entity_name
