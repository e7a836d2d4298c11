"""Rasa JSON: one object with the key "rasa_nlu_data"."""

from collections.abc import Iterator
from typing import Any

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.core.frame import Span
from deixis.formats.rasa_annotations import build_rasa_slot
from deixis.formats.rasa_builder import RasaBuilder
from deixis.formats.source import Source, get_field, get_strings

_ROOT_KEY = "rasa_nlu_data"
_SECTION_KEYS = ("common_examples", "entity_synonyms", "lookup_tables", "regex_features")


def is_rasa_document(document: dict[str, Any]) -> bool:
    """Return whether `document` is Rasa's JSON training data."""
    return _ROOT_KEY in document


def read_document(source: Source, document: dict[str, Any]) -> Iterator[Example | Entity]:
    """Yield the examples, and then the synonyms, lookups and regexes as entities."""
    builder = RasaBuilder(source)
    sections = get_field(document, _ROOT_KEY, dict)
    for key, section in sections.items():
        if section and key not in _SECTION_KEYS:
            source.track_line(section)
            source.warn_once(f"skipped {key[:40]!r}, because Rasa reads only {', '.join(_SECTION_KEYS)}")
    for fields in source.iter_mappings(sections, "common_examples"):
        yield from _read_example(source, builder, fields)
    for fields in source.iter_mappings(sections, "entity_synonyms"):
        value = fields.get("value")
        name = str(value) if type(value) in (int, float) else get_field(fields, "value", str)
        builder.add_entity_items("synonym", name, get_strings(fields, "synonyms"))
    for fields in source.iter_mappings(sections, "lookup_tables"):
        if isinstance(filename := fields.get("elements"), str):
            builder.add_lookup_file(get_field(fields, "name", str), filename)
        else:
            builder.add_entity_items("lookup", get_field(fields, "name", str), get_strings(fields, "elements"))
    for fields in source.iter_mappings(sections, "regex_features"):
        builder.add_entity_items("regex", get_field(fields, "name", str), [str(get_field(fields, "pattern", str))])
    yield from builder.entities


def _read_example(source: Source, builder: RasaBuilder, fields: dict[str, Any]) -> Iterator[Example]:
    text, intent = get_field(fields, "text", str, ""), get_field(fields, "intent", str, "")
    if not (text.strip() and intent.strip()):  # Rasa permits both. A missing intent does not mean out of scope.
        source.warn_once(
            f'skipped the example {text[:40]!r}, because it has no "{"intent" if text.strip() else "text"}"'
        )
        return
    for key in fields.keys() - {"entities"}:
        if key.lower() in ("entity", "entities", "slots") and fields[key]:
            source.warn_once(f'skipped {key!r}, because Rasa reads the slots of an example from "entities"')
    slots = []
    for entity in source.iter_mappings(fields, "entities"):
        start, end = span = _get_offset(entity, "start"), _get_offset(entity, "end")
        if end > len(text) and text[start:] == entity.get("value"):
            start, end = span = start, len(text)  # Rasa slices the text, which tolerates the excess
        if not 0 <= start < end <= len(text) or _misses_value(text, span, entity.get("value")):
            source.warn_once(
                f'skipped the example {text[:40]!r}, because "start": {start} and "end": {end} cover '
                f"{text[start:end][:40]!r}, not the entity: count the offsets in code points, up to {len(text)}"
            )
            return
        slots.append(build_rasa_slot(text, span, entity))
    source.track_line(fields)
    yield builder.build_example(text, intent, sorted(slots, key=lambda slot: slot.spans))


def _get_offset(entity: dict[str, Any], key: str) -> int:
    offset = entity.get(key)
    if not isinstance(offset, int | float) or offset % 1:
        raise DataError(f'"{key}" of an entity must be an integer; got {repr(offset)[:40]}')
    return int(offset)


def _misses_value(text: str, span: Span, value: object) -> bool:
    """Return whether `span` is misaligned with `value`, so that its text would become a false synonym."""
    span_text = text[slice(*span)]
    if not isinstance(value, str) or value.strip().casefold() == span_text.strip().casefold():
        return False
    is_shifted = len(value) == len(span_text) and value in text
    return is_shifted or any(_is_inside_word(text, offset) for offset in span)


def _is_inside_word(text: str, offset: int) -> bool:
    """Return whether `offset` is between two letters that have case, so in a script that separates its words."""
    return 0 < offset < len(text) and all(letter.lower() != letter.upper() for letter in text[offset - 1 : offset + 1])
