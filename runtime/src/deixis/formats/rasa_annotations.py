"""Inline annotations as Rasa parses them: a backslash is literal, and so is markup that is not an annotation."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from deixis.core.errors import DataError
from deixis.core.frame import Slot, Span
from deixis.formats.inline_annotations import build_slot, parse_short_annotation
from deixis.formats.json_loader import decode_json_at

# The second group is optional, so that the search skips a bracket without an annotation instead of rescanning it.
_BRACKETED_WORDS = re.compile(
    r"""\[(?P<words>[^\]]*+)
        (?: \] (?: \((?P<short>[^:)]++(?::[^)]++)?)\) | (?=(?P<object>\{)[^}]++\}) | (?P<list>\[)(?=[^\]]*+\]) ) )?""",
    re.VERBOSE,
)
_OBJECT_START_OR_LIST_END = re.compile(r"[{\]]")
_SPACE_BEFORE_ANNOTATION = re.compile(r"\]\s++[({]")
_INCOMPLETE_ANNOTATION = re.compile(r"\][({]|\[[^\[\]()]*+\([^\[\]()]*+\)(?![^\[\]]*+\])")


class _Annotation(NamedTuple):
    markup_span: Span
    words: str
    entities: list[dict[str, Any]]


def parse_rasa_annotations(annotated_text: str, warn: Callable[[str], None]) -> tuple[str, list[Slot]]:
    """Return the plain utterance and its slots. `warn` is called for markup that is probably a mistyped annotation."""
    text, position = "", 0
    entities: list[tuple[Span, dict[str, Any]]] = []
    for (start, end), words, annotated_entities in _find_annotations(annotated_text):
        text += _check_plain_text(annotated_text[position:start], warn) + words
        entities += [((len(text) - len(words), len(text)), fields) for fields in annotated_entities]
        if not annotated_entities:
            warn(f"{annotated_text[start:end][:60]!r} names no entity, so it is read as {words[:40]!r}")
        elif "[" in words:
            warn(f"the slot's text is {words[:40]!r}, because an annotation starts at the first unclosed [")
        position = end
    text += _check_plain_text(annotated_text[position:], warn)
    return text, [build_rasa_slot(text, span, fields) for span, fields in entities]


def build_rasa_slot(text: str, span: Span, fields: dict[str, Any]) -> Slot:
    """Convert a Rasa entity to a slot. An empty role or group, and a value that repeats the span's text, are unset."""
    defaults = {"role": "", "group": "", "value": text[slice(*span)]}
    return build_slot(text, span, {key: value for key, value in fields.items() if value != defaults.get(key)})


def _find_annotations(annotated_text: str) -> Iterator[_Annotation]:
    position = 0
    while match := _BRACKETED_WORDS.search(annotated_text, position):
        if not match["words"] or match.lastgroup == "words":
            position = match.end("words")
            continue
        position = match.end()
        if match["short"]:
            entities = [parse_short_annotation(match["short"])]
        elif match["object"]:
            fields, position = decode_json_at(annotated_text, position)
            entities = [fields]
        else:
            entities, position = _decode_entity_list(annotated_text, position)
        yield _Annotation((match.start(), position), match["words"], entities)


def _decode_entity_list(annotated_text: str, position: int) -> tuple[list[dict[str, Any]], int]:
    """Decode the objects from `position` to the next `]`, ignoring their separators. Also return the end position."""
    entities: list[dict[str, Any]] = []
    while match := _OBJECT_START_OR_LIST_END.search(annotated_text, position):
        if match[0] == "]":
            return entities, match.end()
        fields, position = decode_json_at(annotated_text, match.start())
        entities.append(fields)
    raise DataError("a list of entities has no closing ]")


def _check_plain_text(text: str, warn: Callable[[str], None]) -> str:
    """Return `text`, which lies between annotations, and call `warn` if it resembles one."""
    if _SPACE_BEFORE_ANNOTATION.search(text):
        warn(f"{text[-60:]!r} is read as plain text, because a space follows ]: remove it to annotate a slot")
    elif _INCOMPLETE_ANNOTATION.search(text):
        warn(f"{text[-60:]!r} is read as plain text, because its annotation is incomplete: write [words](slot)")
    return text
