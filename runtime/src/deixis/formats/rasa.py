"""Rasa YAML, versions 2 and 3."""

import re
from collections.abc import Iterator
from typing import Any

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.formats.rasa_builder import SECTION_KINDS, RasaBuilder
from deixis.formats.source import Source, get_field, require_type, validate_label
from deixis.formats.yaml_loader import LocatedString

# Top-level keys of a bot's stories, rules, responses, domain and configuration, which contain no examples.
_DIALOGUE_KEYS = {"stories", "rules", "responses", "intents", "actions", "slots", "forms", "pipeline", "policies"}
# A doubled backslash is matched so that it starts no escape. Surrogates and values above U+10FFFF are not matched.
_UNICODE_ESCAPE = re.compile(
    r"\\\\|\\(?:u|U0000)((?![dD][89a-fA-F])[0-9a-fA-F]{4})|\\U00((?:0[1-9a-fA-F]|10)[0-9a-fA-F]{4})"
)


def is_rasa_document(document: dict[str, Any]) -> bool:
    """Return whether `document` belongs to a Rasa project, even if it contains no NLU data."""
    return "nlu" in document or bool(document.keys() & _DIALOGUE_KEYS)


def read_document(source: Source, document: dict[str, Any]) -> Iterator[Example | Entity]:
    """Yield the examples under "nlu", and then its lookups, regexes and synonyms as entities."""
    if isinstance(nlu := document.get("nlu"), dict) and "url" in nlu:  # endpoints.yml
        return
    builder = RasaBuilder(source)
    for block in source.iter_values(get_field(document, "nlu", list, [])):
        if block is not None:
            yield from _read_block(source, builder, require_type(block, dict, 'each item of "nlu"'))
    yield from builder.entities


def _read_block(source: Source, builder: RasaBuilder, block: dict[str, Any]) -> Iterator[Example]:
    kinds = [kind for kind in SECTION_KINDS if kind in block]
    if len(kinds) != 1 or ("examples" not in block and block.keys() - {*kinds, "metadata"}):
        raise DataError(
            f'an item of "nlu" requires "examples" and exactly one of {", ".join(SECTION_KINDS)}; '
            f"got the keys {', '.join(block)[:80]}"
        )
    [kind] = kinds
    if not (name := get_field(block, kind, str, "")):
        source.warn_once(f"skipped the {kind}, because its name is empty")
        return
    name = validate_label(_decode_escapes(source, name), kind)
    is_empty = True
    for item in _iter_items(source, block):
        if item.strip():
            is_empty = False
            # A regex is left as it is, because the regex compiler decodes the same escapes.
            text = item if kind == "regex" else _decode_escapes(source, item)
            yield from builder.read_item(kind, name, text.strip())
    if is_empty:
        source.track_line(block)
        source.warn_once(f"skipped the {kind} {name!r}, because it has no examples")


def _iter_items(source: Source, block: dict[str, Any]) -> Iterator[str]:
    """Yield each item of the block's "examples", with `source.line_number` at its line."""
    examples = block.get("examples")
    if not isinstance(examples, LocatedString):
        # A list of strings, or of mappings with "text" and metadata.
        for item in filter(None, source.iter_values(get_field(block, "examples", list, []))):
            yield get_field(item, "text", str) if isinstance(item, dict) else require_type(item, str, "an example")
        return
    lines = examples.split("\n")
    if examples.style == ">":
        source.warn_once('Rasa joins the lines of "examples: >" into one example; they are read as under "examples: |"')
        lines = source.text.split("\n")[examples.line_number : examples.end_line_number]
    for line_number, line in enumerate(map(str.strip, lines), examples.line_number + 1):
        source.line_number = line_number if examples.style in ("|", ">") else examples.line_number
        if line.startswith("-"):
            yield line[1:]
        elif line and not line.startswith("#"):
            source.warn_once(f'skipped {line[:40]!r}, because an example must start with "- "')


def _decode_escapes(source: Source, text: str) -> str:
    r"""Decode `\uXXXX` and `\UXXXXXXXX` in any style of scalar, which Rasa does only if the whole file is ASCII."""
    decoded_text = _UNICODE_ESCAPE.sub(_decode_escape, text)
    if decoded_text == text or source.text.isascii():
        return decoded_text
    source.warn_once(f"the Unicode escapes in {text.strip()[:40]!r} are not decoded, because the file is not all ASCII")
    return text


def _decode_escape(match: re.Match[str]) -> str:
    return chr(int(match[match.lastindex], 16)) if match.lastindex else match[0]
