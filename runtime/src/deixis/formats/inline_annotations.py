"""Slot annotations inside an utterance: Rasa's syntax, with backslash escapes, and errors for malformed markup.

[tea](drink)    [cuppa](drink:tea)    [Oslo]{"entity": "city", "role": "to"}    [Oslo][{...}, {...}]
"""

import re
from typing import Any

from deixis.core.errors import DataError
from deixis.core.frame import Slot, Span
from deixis.formats.json_loader import decode_json_at
from deixis.formats.source import get_field, require_type, validate_label

_TOKEN = re.compile(
    r"""\\(?P<escaped>[\[\]\\])
      | \[(?P<words>(?:[^\[\]\\]++|\\.)*+)\] (?: \((?P<name>[^()\[\]]*+)\) | (?=\{|\[\s*+\{) )
      | (?P<malformed>\]\s*+[({] | \[[^\[\]()]*+\([^\[\]()]*+\)(?![^\[\]]*+\]))""",
    re.VERBOSE | re.DOTALL,
)


def parse_inline_annotations(annotated_text: str) -> tuple[str, list[Slot]]:
    """Return the plain utterance and its slots, whose spans index the plain utterance.

    A backslash escapes a bracket or a backslash. Raises `DataError` for a malformed annotation.
    """
    text_parts: list[str] = []
    annotations: list[tuple[Span, Any]] = []
    position = text_length = 0
    while match := _TOKEN.search(annotated_text, position):
        if match["malformed"]:
            context = annotated_text[max(match.start() - 20, 0) : match.end()][-60:]
            raise DataError(
                f"malformed slot annotation near {context!r}: "
                r"write [words](slot), or \[ and \] for literal brackets"
            )
        prefix = annotated_text[position : match.start()]
        words = match["escaped"] or re.sub(r"\\([\[\]\\])", r"\1", match["words"])
        text_parts += prefix, words
        start, position = text_length + len(prefix), match.end()
        text_length = start + len(words)
        span = start, text_length
        if match["name"] is not None:
            annotations.append((span, parse_short_annotation(match["name"])))
        elif not match["escaped"]:
            payload, position = decode_json_at(annotated_text, position)
            annotations += [(span, fields) for fields in (payload if isinstance(payload, list) else [payload])]
    text = "".join(text_parts) + annotated_text[position:]
    return text, [
        build_slot(text, span, require_type(fields, dict, "a slot annotation")) for span, fields in annotations
    ]


def parse_short_annotation(content: str) -> dict[str, Any]:
    """Convert the `slot` or `slot:value` between an annotation's parentheses to the fields of its JSON form."""
    name, _, value = content.partition(":")
    return {"entity": name, "value": value.strip() or None}


def read_role_and_group(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the non-null "role" and "group" as strings. Integers are accepted, since groups are often numbered."""
    return {
        key: str(value) if type(value) is int else require_type(value, str, f'"{key}"')
        for key in ("role", "group")
        if (value := fields.get(key)) is not None
    }


def trim_span(text: str, span: Span) -> Span:
    """Shrink `span` to exclude leading and trailing whitespace. Raises `DataError` if nothing remains."""
    start, end = span
    words = text[start:end]
    if not words.strip():
        raise DataError(f"a slot annotation must cover at least one word; got {words[:40]!r}")
    return end - len(words.lstrip()), start + len(words.rstrip())


def build_slot(text: str, span: Span, fields: dict[str, Any]) -> Slot:
    """Convert the fields of a Rasa entity annotation to a slot."""
    return Slot.from_spans(
        text,
        validate_label(get_field(fields, "entity", str), "slot"),
        [trim_span(text, span)],
        value=fields.get("value"),
        **read_role_and_group(fields),
    )
