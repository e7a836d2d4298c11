"""Strict JSON decoding: duplicate keys and non-finite numbers are errors, and containers can carry line numbers."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from deixis.core.errors import DataError
from deixis.formats.source import LocatedDict, LocatedList, Source

# Strings are matched so that the brackets inside them are skipped.
_STRUCTURE_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|(?P<container_start>[\[{])|(?P<newline>\n)')


def _build_unique_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise DataError(f"duplicate key {key!r}")
    return fields


def _parse_finite_float(literal: str) -> float:
    """Reject NaN and 1e999, which the `json` module would accept and later serialize as invalid JSON."""
    if not math.isfinite(number := float(literal)):
        raise DataError(f"{literal[:40]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(
    object_pairs_hook=_build_unique_dict, parse_float=_parse_finite_float, parse_constant=_parse_finite_float
)
# Decodes an object as a tuple of pairs, which defers the duplicate key check until the line number is known.
_PAIR_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=_parse_finite_float, parse_constant=_parse_finite_float
)


def decode_json_at(text: str, position: int) -> tuple[Any, int]:
    """Decode the value that starts at `position` in `text`. Return it and its end position."""
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        raise DataError(f"invalid JSON at column {error.colno}: {error.msg}") from error
    except RecursionError:
        raise DataError("the JSON is nested too deeply") from None
    except ValueError as error:  # from a hook, or from an integer with thousands of digits
        raise DataError(str(error)) from error


def decode_json_line(line: str) -> Any:
    """Decode a line that contains exactly one value, with optional whitespace around it."""
    value, end = decode_json_at(line, len(line) - len(line.lstrip()))
    if line[end:].strip():
        raise DataError(f"invalid JSON at column {end + 1}: a line must contain exactly one object")
    return value


def decode_json_document(source: Source) -> Any:
    """Decode the whole file as one value, with objects as `LocatedDict` and arrays as `LocatedList`."""
    try:
        return _attach_line_numbers(_PAIR_DECODER.decode(source.text), _iter_container_lines(source.text), source)
    except json.JSONDecodeError as error:
        source.line_number = error.lineno
        raise DataError(f"invalid JSON at column {error.colno}: {error.msg}") from error
    except RecursionError:
        raise DataError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise DataError(str(error)) from error


def _iter_container_lines(text: str) -> Iterator[int]:
    """Yield the line number at which each object or array starts, in document order."""
    line_number = 1
    for match in _STRUCTURE_TOKEN.finditer(text):
        if match.lastgroup == "newline":
            line_number += 1
        elif match.lastgroup == "container_start":
            yield line_number


def _attach_line_numbers(value: Any, line_numbers: Iterator[int], source: Source) -> Any:
    if not isinstance(value, tuple | list):
        return value
    line_number = next(line_numbers)
    container: LocatedDict | LocatedList
    if isinstance(value, list):
        container = LocatedList([_attach_line_numbers(item, line_numbers, source) for item in value])
    else:
        pairs = [(key, _attach_line_numbers(item, line_numbers, source)) for key, item in value]
        source.line_number = line_number
        container = LocatedDict(_build_unique_dict(pairs))
    container.line_number = line_number
    return container
