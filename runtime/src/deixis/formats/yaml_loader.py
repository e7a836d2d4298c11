"""YAML decoding to strings, lists and mappings with line numbers, with limits on depth and alias expansion.

Scalars are never converted, so an intent named `no` and a value such as `007` remain strings.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from deixis.core.errors import DataError
from deixis.formats.source import LocatedDict, LocatedList, Source, require_type

MAX_YAML_DEPTH = 32
MAX_ALIASED_CHARACTERS = 1_000_000  # the total expanded size of all the aliases in a file

# JSON writers escape an emoji as a UTF-16 surrogate pair, which libyaml rejects in a double-quoted scalar.
_ESCAPED_SURROGATE_PAIR = re.compile(r"(?<!\\)\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})")


class LocatedString(str):
    """A YAML scalar, with the line on which it starts."""

    line_number: int
    end_line_number: int  # of a block scalar: its last line
    style: str | None  # "|" for a literal block, ">" for a folded block


def decode_yaml_documents(source: Source) -> list[Any]:
    """Decode the file's non-empty documents to `LocatedDict`, `LocatedList` and `LocatedString` values."""
    text = _ESCAPED_SURROGATE_PAIR.sub(lambda match: json.loads(f'"{match[0]}"'), source.text)
    events = yaml.parse(text, Loader=yaml.CBaseLoader)
    builder = _ValueBuilder(source, events)
    try:
        documents = [
            builder.build_value(next(events), depth=0) for event in events if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        source.line_number = error.problem_mark.line + 1 if error.problem_mark else 0
        raise DataError(f"invalid YAML: {error.problem} {error.context or ''}".rstrip()) from error
    except yaml.reader.ReaderError as error:
        source.line_number = text.encode().count(b"\n", 0, error.position) + 1
        raise DataError(f"invalid YAML: {error.reason}") from error
    return [document for document in documents if document is not None]


def read_yaml_mapping(source: Source) -> dict[str, Any]:
    """Decode a file that another one depends on. Its first document must be a mapping, and an error names it."""
    with source.add_error_location():
        return require_type(next(iter(decode_yaml_documents(source)), {}), dict, "the document")


class _ValueBuilder:
    """Builds values from parser events. A value's size is its node count plus its character count, after expansion."""

    def __init__(self, source: Source, events: Iterator[Any]) -> None:
        self._source, self._events = source, events
        self._anchors: dict[str, tuple[Any, int]] = {}  # anchor -> (value, size)
        self._total_size = self._aliased_size = 0

    def build_value(self, event: Any, depth: int) -> Any:
        """Build the value that starts with `event`, consuming its remaining events. An empty plain scalar is None."""
        line_number = self._source.line_number = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._resolve_alias(str(event.anchor))
        if depth > MAX_YAML_DEPTH:
            raise DataError(f"the YAML exceeds the maximum depth of {MAX_YAML_DEPTH}")
        initial_size = self._total_size
        self._total_size += 1
        value: LocatedString | LocatedList | LocatedDict
        if isinstance(event, yaml.ScalarEvent):
            if not event.value and not event.style:
                return None
            self._total_size += len(event.value)
            value = LocatedString(event.value)
            value.style = str(event.style)
            end_mark: Any = event.end_mark
            value.end_line_number = end_mark.line + bool(end_mark.column)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = LocatedList(self._iter_children(depth))
        else:
            value = self._build_mapping(self._iter_children(depth))
        value.line_number = line_number
        if event.anchor:
            self._anchors[event.anchor] = value, self._total_size - initial_size
        return value

    def _iter_children(self, depth: int) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self.build_value(event, depth + 1)

    def _build_mapping(self, keys_and_values: Iterator[Any]) -> LocatedDict:
        """Build a mapping from alternating keys and values, and apply its merge key `<<`."""
        mapping = LocatedDict()
        for key in keys_and_values:
            if require_type(key, str, "a key") in mapping:
                raise DataError(f"duplicate key {key!r}")
            mapping[key] = next(keys_and_values)
        merge_value = mapping.pop("<<", [])
        for defaults in merge_value if isinstance(merge_value, list) else [merge_value]:
            for key, value in require_type(defaults, dict, '"<<"').items():
                mapping.setdefault(key, value)
        return mapping

    def _resolve_alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise DataError(f"the alias *{anchor} is undefined or recursive")
        value, size = self._anchors[anchor]
        self._total_size += size
        self._aliased_size += size
        if self._aliased_size > MAX_ALIASED_CHARACTERS:
            raise DataError(f"the YAML aliases expand to more than {MAX_ALIASED_CHARACTERS:,} characters")
        return value
