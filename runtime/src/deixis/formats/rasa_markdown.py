"""Rasa Markdown, the NLU data format of Rasa 1 and 2."""

import re
from collections.abc import Iterator

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.formats.rasa_builder import SECTION_KINDS, RasaBuilder
from deixis.formats.source import Source, validate_label

_KIND_PATTERN = "|".join(SECTION_KINDS)
_HEADER = re.compile(rf"#++[ \t]*+(?P<kind>{_KIND_PATTERN})[ \t]*+:(?P<name>.*)", re.IGNORECASE)
_MALFORMED_HEADER = re.compile(rf"##++\s*+(?:[^:]++:.|(?:{_KIND_PATTERN})\b)", re.IGNORECASE)
_HEADER_OR_CODE_FENCE = re.compile(rf"^[ \t]*+(?:(?P<fence>```)|##[ \t]*+(?:{_KIND_PATTERN}):)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:(?P<end>--!*+>)|\Z)", re.DOTALL)
_THEMATIC_BREAK = re.compile(r"[-*_\s]++")
_BULLETS = ("-", "*", "+")


def is_rasa_markdown(text: str) -> bool:
    """Return whether `text` has a section header such as `## intent:greet` outside a code block."""
    is_in_code_block = False
    for match in _HEADER_OR_CODE_FENCE.finditer(text):
        if match["fence"]:
            is_in_code_block = not is_in_code_block
        elif not is_in_code_block:
            return True
    return False


def read_document(source: Source) -> Iterator[Example | Entity]:
    """Yield the examples of the intent sections, and then the lookups, regexes and synonyms as entities."""
    builder = RasaBuilder(source)
    kind = name = ""
    for line in _iter_content_lines(source):
        if header := _HEADER.fullmatch(line):
            kind = header["kind"].lower()
            name = validate_label(header["name"], kind)
        elif _MALFORMED_HEADER.match(line):
            raise DataError(
                f'a section header must be "## KIND:NAME", where KIND is one of {", ".join(SECTION_KINDS)}; '
                f"got {line[:40]!r}"
            )
        elif line.startswith("#"):
            if kind and line.startswith("##"):
                source.warn_once(
                    f"{line[:40]!r} starts no section, so any items below it belong to the {kind} {name!r}"
                )
        elif not kind:
            source.warn_once(f"skipped {line[:40]!r}, because it precedes the first section header")
        elif line.startswith(_BULLETS):
            if item := line[1:].strip():
                yield from builder.read_item(kind, name, item)
        elif kind == "lookup":
            builder.add_lookup_file(name, line)
        else:
            source.warn_once(f'skipped {line[:40]!r}, because an example must start with "- "')
    yield from builder.entities


def _iter_content_lines(source: Source) -> Iterator[str]:
    """Yield the stripped lines, except for comments, blank lines and `---`, and advance `source.line_number`."""

    def remove_comment(comment: re.Match[str]) -> str:
        if not comment["end"]:
            source.line_number = source.text.count("\n", 0, comment.start()) + 1
            raise DataError("the comment has no closing -->")
        return "\n" * comment[0].count("\n")

    for line_number, line in enumerate(_COMMENT.sub(remove_comment, source.text).split("\n"), 1):
        source.line_number = line_number
        if line and not _THEMATIC_BREAK.fullmatch(line):
            yield line.strip()
