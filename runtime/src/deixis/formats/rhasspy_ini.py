"""The lines of a Rhasspy sentences file.

Rhasspy reads them with `configparser`, which records no line numbers and takes "[the] light" for the section "the".
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from deixis.core.errors import DataError
from deixis.formats.source import Source, validate_label

_SECTION = re.compile(r"\[(?P<name>[^\[\]]*)\]\s*(?:[#;].*)?")
_INLINE_COMMENT = re.compile(r"\s#(?:\s.*)?$")
_CONFIGURATION_LINE = re.compile(r"[\w.-]+(?:\s*:\s.*)?")


class IniEntry(NamedTuple):
    """A sentence, a rule's definition, or with neither `text` nor `rule_name`, a section header."""

    line_number: int
    intent: str
    text: str = ""
    rule_name: str | None = None


def iter_entries(source: Source) -> Iterator[IniEntry]:
    """Yield the entries of the file. A rule continues on the lines that are indented more than its first."""
    intent, entry, entry_indent = None, None, 0
    for line in source.iter_lines():
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if not text or text.startswith(("#", ";")):
            continue
        text = _INLINE_COMMENT.sub("", text)
        if entry and entry.rule_name and indent > entry_indent:
            entry = entry._replace(text=f"{entry.text} {text.replace('\\[', '[')}")
            continue
        if entry:
            yield entry
        entry_indent = indent
        if section := _SECTION.fullmatch(text):
            intent = validate_label(section["name"], "intent")
            entry = IniEntry(source.line_number, intent)
        elif text.startswith("["):
            raise DataError(f"a sentence that starts with an optional must start with \\[; got {text[:60]!r}")
        elif intent is None:
            raise DataError(f"expected an [Intent] section before {text[:60]!r}")
        else:
            name, separator, body = text.replace("\\[", "[").partition("=")
            rule_name = validate_label(name, "rule") if separator else None
            entry = IniEntry(source.line_number, intent, body if separator else name, rule_name)
    if entry:
        yield entry


def has_sentences(source: Source) -> bool:
    """Return whether an .ini file has a sentence, as opposed to the settings of another program."""
    entries = iter_entries(source)
    return any(
        entry.text and not entry.rule_name and not _CONFIGURATION_LINE.fullmatch(entry.text) for entry in entries
    )
