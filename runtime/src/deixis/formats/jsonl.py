"""The native format: one JSON object per line, either an example or an entity."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rapidfuzz.distance import OSA

from deixis.core import reasons
from deixis.core.dataset import Dataset, Entity, Example
from deixis.core.errors import DataError
from deixis.core.frame import Frame, Slot, Span
from deixis.core.limits import MAX_DEPTH
from deixis.core.number_range import FRACTION_DENOMINATORS, NumberRange
from deixis.formats.bio_tags import decode_tag_line, is_tag
from deixis.formats.inline_annotations import parse_inline_annotations, read_role_and_group
from deixis.formats.source import (
    ANNOTATION_KEY,
    Record,
    Source,
    SplitExample,
    get_field,
    get_strings,
    normalize_key,
    require_type,
    validate_label,
)
from deixis.formats.splits import find_row_split

_VALUE_TYPES = ("number", "ordinal", "quantity", "duration", "datetime", "time")
_STANDARD_KEYS = frozenset(("text", "intent", "slots", "context_slots"))
_SLOT_KEYS = ("name", "spans", "text", "value", "role", "group", "list", "intents")
_TAG_KEYS = ("slotlabels", "slottags", "tags", "bio", "iob", "biotags", "iobtags", "nertags", "labels")
_ENTITY_NAME_KEYS = ("entity", "slot", "name")  # a bundle's entities.json has "name"
_ENTITY_KEYS = (
    "values",
    "lookup",
    "synonyms",
    "any_slot",
    "regexes",
    "type",
    "list",
    "outputs",
    "range",
    "closed",
    "domains",
    "prefixes",
    "suffixes",
)
_ENTITY_ALIASES = ("value", "list_name")  # a bundle's entities.json has "list_name"
_ENTITY_CONTENT_KEYS = frozenset(("value", "values", "lookup", "synonyms", "regexes", "outputs", "range", "closed"))
_RANGE_KEYS = ("minimum", "maximum", "step", "fractions", "multiplier", "language")
_INLINE_ANNOTATION = re.compile(r'\](?:\([\w -]+(?::[^/)][^)]*)?\)|\[?\{\s*")')  # not a Markdown link


def serialize_dataset(dataset: Dataset) -> Iterator[bytes]:
    """Yield one newline-terminated UTF-8 line per example, and then per entity."""
    records: list[Example | Entity] = [*dataset.examples, *dataset.entities]
    for record in records:
        # A lone surrogate has no UTF-8 encoding, and its Python escape sequence is also valid JSON.
        yield json.dumps(record.to_dict(), ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def is_entity_row(row: dict[str, Any]) -> bool:
    """Return whether `row` declares an entity, rather than an example."""
    if "text" in row:
        return False
    has_name = "slot" in row or "name" in row
    return "entity" in row or (has_name and bool(row.keys() & _ENTITY_CONTENT_KEYS) and "intent" not in row)


def read_row(source: Source, row: dict[str, Any]) -> Record:
    """Convert `row` to an entity or to an example, with its split if it has one."""
    if is_entity_row(row):
        return _read_entity(row)
    extra_fields = {normalize_key(key): value for key, value in row.items() if key not in _STANDARD_KEYS}
    text = get_field(row, "text", str)
    if "intent" not in row:
        raise DataError('"intent" is missing: set it to a name, or to null for an out-of-scope example')
    intent = None if row["intent"] is None else get_field(row, "intent", str)
    if intent is None:
        _check_decline_reason(row)
    slots = _read_slots(text, row, depth=2)
    if not slots and extra_fields:
        slots = _read_other_annotations(source, text, row)
    if not slots and "slots" not in row and _INLINE_ANNOTATION.search(text):
        text, inline_slots = parse_inline_annotations(text)
        slots = tuple(inline_slots)
    example = source.build_example(text, intent, slots)
    if example.frame and (context_slots := _read_context_slots(row)):
        example = replace(example, frame=replace(example.frame, context_slots=context_slots))
    split = find_row_split(extra_fields) if extra_fields else None
    return SplitExample(split, example) if split else example


def validate_regex(pattern: str) -> str:
    """Return `pattern` unchanged, or raise `DataError` if it does not compile."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise DataError(f"the regex {pattern[:40]!r} is invalid: {error}") from error
    return pattern


def _check_decline_reason(row: dict[str, Any]) -> None:
    """Reject parser output whose null intent does not mean that the text is out of scope."""
    reason = row.get("reason")
    if reason in (None, reasons.OUT_OF_SCOPE, reasons.NO_WORDS) or not row["text"].strip():
        return
    if "confidence" in row or reason in (reasons.LOW_CONFIDENCE, reasons.INTENT_NOT_ALLOWED, reasons.TOO_LONG):
        raise DataError(
            f"{row['text'][:40]!r} has no label, since it was declined because {reason}: "
            'set its "intent", or remove "reason" if it is out of scope'
        )


def _read_other_annotations(source: Source, text: str, row: dict[str, Any]) -> tuple[Slot, ...]:
    """Return the slots of a key with one tag per word. Any other key that suggests slots is reported."""
    for key, value in row.items():
        if key in _STANDARD_KEYS or not value:
            continue
        name = normalize_key(key)
        if name in _TAG_KEYS and isinstance(value, str | list):
            tags = value.split() if isinstance(value, str) else [str(tag) for tag in value]
            if any(map(is_tag, tags)):
                return tuple(decode_tag_line(text, " ".join(tags)))
        if name in ("entities", "entity", "slot", "slots") and "slots" not in row:
            raise DataError(f'"{key}" is not supported in an example: use "slots", each with "name" and "spans"')
        if ANNOTATION_KEY.search(key) or _is_misspelling(key, "slots"):
            source.warn_once(f'the key {key!r} is ignored: annotate slots in "slots"')
    return ()


def _is_misspelling(key: str, expected_key: str) -> bool:
    return OSA.distance(normalize_key(key), expected_key) <= 1


def _find_slots_key(frame_fields: dict[str, Any]) -> str:
    """Return "slots", or a variant such as "Slots" or "slot" if only that has a list of objects."""
    if not frame_fields.get("slots"):
        for key, value in frame_fields.items():
            if isinstance(value, list) and value and isinstance(value[0], dict) and _is_misspelling(key, "slots"):
                return key
    return "slots"


def _check_slot_keys(fields: dict[str, Any]) -> None:
    for key in fields:
        if key not in _SLOT_KEYS:
            for expected_key in _SLOT_KEYS:
                if expected_key not in fields and _is_misspelling(key, expected_key):
                    raise DataError(f'unknown slot key {key!r}: expected "{expected_key}"')


def _read_slots(text: str, frame_fields: dict[str, Any], depth: int) -> tuple[Slot, ...]:
    slots = get_field(frame_fields, _find_slots_key(frame_fields), list, [])
    return tuple([_read_slot(text, require_type(slot, dict, "a slot"), depth) for slot in slots])


def _read_slot(text: str, fields: dict[str, Any], depth: int) -> Slot:
    _check_slot_keys(fields)
    name = validate_label(get_field(fields, "name", str), "slot")
    if "value" in fields and "spans" not in fields and fields.get("text") == "":
        fields = {**fields, "spans": []}
    spans = _read_spans(text, fields) if "spans" in fields or "text" not in fields else (_infer_span(text, fields),)
    nested_frames = get_field(fields, "intents", list, [])
    if nested_frames and depth == MAX_DEPTH:
        raise DataError(f"the frame exceeds the maximum depth of {MAX_DEPTH}")
    intents = [
        _read_nested_frame(text, require_type(frame, dict, "a nested intent"), spans, depth + 1)
        for frame in nested_frames
    ]
    slot = Slot.from_spans(text, name, spans, value=fields.get("value"), intents=intents, **read_role_and_group(fields))
    if not spans and not intents and "value" in fields and "text" in fields:
        slot = replace(slot, value=fields["value"])  # elsewhere, a null value stands for the text
    if (list_name := _read_list_name(fields, "list")) is not None:
        slot = replace(slot, list_name=list_name)
    # Detects an edit to only one of "text" and "spans", and offsets in bytes or UTF-16 code units.
    if get_field(fields, "text", str, slot.text) != slot.text:
        raise DataError(f"the spans of slot {name!r} cover {slot.text!r}, but its text is {fields['text']!r}")
    if "text" not in fields and not text.isascii():
        _check_decomposed_offsets(text, slot)
    return slot


def _check_decomposed_offsets(text: str, slot: Slot) -> None:
    """Detect spans that were computed before the accents in `text` were decomposed, and so now split a word."""
    for offset in (offset for span in slot.spans for offset in span if 0 < offset < len(text)):
        is_inside_word = all(unicodedata.category(character)[0] in "LMN" for character in text[offset - 1 : offset + 1])
        if is_inside_word and not unicodedata.is_normalized("NFC", text[: offset + 1]):
            raise DataError(
                f"the spans of slot {slot.name!r} cover {slot.text!r}, in a text with decomposed accents (NFD): "
                'count each combining mark, or confirm the spans with "text"'
            )


def _read_nested_frame(text: str, fields: dict[str, Any], slot_spans: tuple[Span, ...], depth: int) -> Frame:
    spans = slot_spans if fields.get("spans") is None else _read_spans(text, fields)
    intent = validate_label(get_field(fields, "intent", str), "intent")
    slots = _read_slots(text, fields, depth + 1)
    return Frame(intent, slots, None if spans == slot_spans else spans, _read_context_slots(fields))


def _read_context_slots(frame_fields: dict[str, Any]) -> tuple[str, ...]:
    return tuple([validate_label(name, "slot") for name in get_strings(frame_fields, "context_slots")])


def _read_spans(text: str, fields: dict[str, Any]) -> tuple[Span, ...]:
    return tuple([_validate_span(text, span) for span in get_field(fields, "spans", list)])


def _validate_span(text: str, span: object) -> Span:
    match span:
        case [int() | float() as start, int() | float() as end] if 0 <= start < end <= len(text):
            if start % 1 == end % 1 == 0:  # data frame libraries serialize 2 as 2.0
                return int(start), int(end)
    raise DataError(f"a span must be [start, end] with 0 <= start < end <= {len(text)}; got {repr(span)[:40]}")


def _infer_span(text: str, fields: dict[str, Any]) -> Span:
    """Locate the slot's "text", which must occur exactly once in the utterance."""
    slot_text = get_field(fields, "text", str)
    start = text.find(slot_text)
    if not slot_text or start < 0 or start != text.rfind(slot_text):
        raise DataError(f'{slot_text!r} does not occur exactly once in the text, so its slot requires "spans"')
    return start, start + len(slot_text)


def _read_entity(row: dict[str, Any]) -> Entity:
    name_key = next(key for key in _ENTITY_NAME_KEYS if key in row)
    if unknown_keys := row.keys() - {*_ENTITY_KEYS, *_ENTITY_ALIASES, name_key}:
        raise DataError(f"unknown entity key {min(unknown_keys)!r}: expected {_format_keys(_ENTITY_KEYS)}")
    if row.get("type") not in (None, *_VALUE_TYPES):
        raise DataError(f'"type" must be one of {", ".join(_VALUE_TYPES)}; got {row["type"]!r}')
    synonyms = get_field(row, "synonyms", dict, {})
    entity = Entity(
        name=None if row[name_key] is None else validate_label(get_field(row, name_key, str), "entity"),
        values=[*get_strings(row, "values"), *([get_field(row, "value", str)] if "value" in row else [])],
        synonyms={value: get_strings(synonyms, value) for value in synonyms},
        regexes=[validate_regex(pattern) for pattern in get_strings(row, "regexes")],
        type=row.get("type"),
        lookup=get_strings(row, "lookup"),
        any_slot=_read_flag(row, "any_slot"),
        list_name=_read_list_name(row, "list") or _read_list_name(row, "list_name"),
        outputs=dict(get_field(row, "outputs", dict, {})),
        range=None if row.get("range") is None else _read_range(get_field(row, "range", dict)),
        closed=_read_flag(row, "closed"),
        domains=get_strings(row, "domains"),
        prefixes=[prefix.lower() for prefix in get_strings(row, "prefixes") if prefix],
        suffixes=[suffix.lower() for suffix in get_strings(row, "suffixes") if suffix],
    )
    if entity.name is None and entity.is_list:
        raise DataError('"list", "outputs", "range", "closed" and "domains" require a slot name in "entity"; got null')
    return entity


def _read_flag(row: dict[str, Any], key: str) -> bool:
    if not isinstance(value := row.get(key, False), bool):
        raise DataError(f'"{key}" must be true or false; got {repr(value)[:40]}')
    return value


def _read_list_name(fields: dict[str, Any], key: str) -> str | None:
    return None if fields.get(key) is None else validate_label(get_field(fields, key, str), "list")


def _read_range(fields: dict[str, Any]) -> NumberRange:
    if unknown_keys := fields.keys() - set(_RANGE_KEYS):
        raise DataError(f'unknown key {min(unknown_keys)!r} in "range": expected {_format_keys(_RANGE_KEYS)}')
    numbers = {"minimum": None, "maximum": None, "step": 1, "multiplier": 1}
    for key, default in numbers.items():
        value = fields.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not -math.inf < value < math.inf:
            raise DataError(f'"{key}" of "range" must be a finite number; got {repr(value)[:40]}')
    if fields.get("fractions") not in list(FRACTION_DENOMINATORS):
        raise DataError(f'"fractions" must be "halves" or "tenths"; got {repr(fields["fractions"])[:40]}')
    if fields.get("language") is not None:
        get_field(fields, "language", str)
    number_range = NumberRange(**fields)
    if number_range.minimum > number_range.maximum or number_range.step <= 0:
        raise DataError(f'"range" requires minimum <= maximum and step > 0; got {json.dumps(fields)}')
    return number_range


def _format_keys(keys: tuple[str, ...]) -> str:
    return f"{', '.join(map(json.dumps, keys[:-1]))} or {json.dumps(keys[-1])}"
