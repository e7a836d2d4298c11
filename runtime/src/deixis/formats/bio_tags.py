"""Decoding of per-word slot tags: BIO, BIOES, BILOU, or slot names without a prefix."""

import re
from collections.abc import Iterable, Sequence

from deixis.core.errors import DataError
from deixis.core.frame import Slot, Span
from deixis.formats.source import validate_label

_WORD = re.compile(r"\S+")
# Not "e-" or "s_": `e-mail` is an unprefixed slot name.
_POSITIONAL_TAG = re.compile(r"(?P<prefix>[BIELSUbi])[-_:](?P<name>.*)|(?P<stem>.+)-(?P<suffix>[BI])", re.DOTALL)
_NOT_A_SLOT_NAME = re.compile(r"""[:=,;|"'()\[\]{}]|^(?:[\W_0]*|[BI]|(?i:none|null|nan|n/?a))$""")


def is_tag(word: str) -> bool:
    """Return whether `word` is the outside tag or has a position such as `B-`, unlike a bare slot name."""
    return _is_outside_tag(word) or _POSITIONAL_TAG.fullmatch(word) is not None


def decode_tag_line(text: str, tag_line: str) -> list[Slot]:
    """Convert `tag_line`, which has one tag per whitespace-separated word of `text`, to slots."""
    word_spans, tags = [match.span() for match in _WORD.finditer(text)], tag_line.split()
    if len(word_spans) != len(tags):
        raise DataError(f"expected one tag per word; got {len(word_spans)} words and {len(tags)} tags")
    return decode_tags(text, word_spans, tags)


def decode_tags(text: str, word_spans: Iterable[Span], tags: Sequence[str]) -> list[Slot]:
    """Convert one tag per word to slots. As in conlleval, an inside tag that continues no open slot starts one."""
    chunks: list[tuple[str, int, int]] = []
    open_slot_name = None
    for (start, end), tag in zip(word_spans, tags, strict=True):
        if _is_outside_tag(tag):
            open_slot_name = None
            continue
        prefix, name = _parse_tag(tag)
        if name == open_slot_name and prefix in "IEL":
            _, start, _ = chunks.pop()
        chunks.append((name, start, end))
        open_slot_name = name if prefix in "BI" else None
    return [Slot.from_spans(text, validate_label(name, "slot"), [(start, end)]) for name, start, end in chunks]


def _is_outside_tag(tag: str) -> bool:
    return tag in ("O", "o")


def _parse_tag(tag: str) -> tuple[str, str]:
    """Return the position letter and the slot name of a tag other than the outside tag."""
    if match := _POSITIONAL_TAG.fullmatch(tag):
        return (match["prefix"].upper(), match["name"]) if match["prefix"] else (match["suffix"], match["stem"])
    if _NOT_A_SLOT_NAME.search(tag):
        raise DataError(f"a tag must be O, a slot name, or a prefix and a slot name such as B-city; got {tag[:40]!r}")
    return "I", tag
