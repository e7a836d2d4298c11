"""Support code for the format readers: line tracking, record types and field validation."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.core.escaping import escape_control_characters
from deixis.core.frame import Frame, Slot
from deixis.core.template import Template

Split = Literal["train", "dev", "test"]

ANNOTATION_KEY = re.compile(r"(?i)slot|entit|annotation|tags|\btag\b|\blabels\b|\bspans\b")  # a header or key

_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_IS_MUTED = ContextVar("is_muted", default=False)
_NO_DEFAULT: Any = object()
_TYPE_NAMES: dict[type, str] = {str: "a string", list: "a list", dict: "a mapping"}


class SplitExample(NamedTuple):
    """An example whose split is specified by the file's content, rather than by its name."""

    split: Split
    example: Example


Record = Example | SplitExample | Entity | Template


class UnknownFormatError(DataError):
    """A file matches no format. This is fatal for an explicit path; a file discovered in a directory is skipped."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or message.partition(": ")[0]  # without the location and the details


class _LocatedError(DataError):
    """An error whose message already starts with its file and line."""


class LocatedDict(dict[str, Any]):
    """A mapping from a JSON or YAML document, with the line on which it starts."""

    line_number: int


class LocatedList(list[Any]):
    """A list from a JSON or YAML document, with the line on which it starts."""

    line_number: int


class Source:
    """A data file and its current line, so that readers can raise `DataError` without a location."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line_number = 0  # starts at 1; 0 means that an error applies to the whole file
        self.sheet_name: str | None = None  # in a workbook, where `line_number` is the row number
        self._logged_warnings: set[tuple[str | None, str]] = set()

    @property
    def origin(self) -> str:
        """The current location: "path:line" or "path[sheet]:row", without the number if there is no current line."""
        name = self.path if self.sheet_name is None else f"{self.path}[{self.sheet_name}]"
        return f"{name}:{self.line_number}" if self.line_number else str(name)

    @cached_property
    def text(self) -> str:
        """The file's content, decoded as UTF-8 or UTF-16, with "\\n" as the line terminator."""
        try:
            content = self.path.read_bytes()
            text = content.decode(json.detect_encoding(content))  # by the byte order mark; the default is UTF-8
        except UnicodeDecodeError as error:
            self.line_number = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise DataError(f"invalid {error.encoding.upper()}: save the file as UTF-8") from error
        except OSError as error:
            raise DataError(error.strerror) from error
        # Concatenated files keep their byte order marks.
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")

    def warn_once(self, message: str) -> None:
        """Log `message` with the current location, unless it was already logged for this file or sheet."""
        if (self.sheet_name, message) not in self._logged_warnings:
            self._logged_warnings.add((self.sheet_name, message))
            log_warning(f"{self.origin}: {message}")

    def iter_lines(self) -> Iterator[str]:
        """Yield each line without its terminator, and advance `line_number` to it."""
        for line_number, line in enumerate(self.text.split("\n"), 1):
            self.line_number = line_number
            yield line

    def iter_values[T](self, values: Iterable[T]) -> Iterator[T]:
        """Iterate over JSON or YAML `values`, calling `track_line` on each."""
        return map(self.track_line, values)

    def iter_mappings(self, fields: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
        """Like `iter_values` for the optional list `fields[key]`, whose items must be mappings."""
        for value in self.iter_values(get_field(fields, key, list, [])):
            yield require_type(value, dict, f'each item of "{key}"')

    def track_line[T](self, value: T) -> T:
        """Set `line_number` to the line of a JSON or YAML `value`, if it has one, and return `value`."""
        self.line_number = getattr(value, "line_number", self.line_number)
        return value

    @contextmanager
    def add_error_location(self) -> Iterator[None]:
        """Prefix the message of a `DataError` raised in the block with `origin`, and escape its control characters."""
        try:
            yield
        except _LocatedError:
            raise  # from a file that this one depends on
        except UnknownFormatError as error:
            raise UnknownFormatError(escape_control_characters(f"{self.origin}: {error}"), error.reason) from error
        except DataError as error:
            raise _LocatedError(escape_control_characters(f"{self.origin}: {error}")) from error

    def build_example(self, text: str, intent: str | None, slots: Iterable[Slot] = ()) -> Example:
        """Validate and build an example at the current line. It is out of scope if `intent` is None."""
        slots = tuple(slots)
        if intent is None:
            if slots:
                raise DataError("an out-of-scope example cannot have slots")
            return Example(text, None, self.origin)
        if not text.strip():
            raise DataError("the text is empty")
        return Example(text, Frame(validate_label(intent, "intent"), slots), self.origin)


@contextmanager
def mute_warnings() -> Iterator[None]:
    """Discard the `log_warning` calls of this thread, while examining a file that `read` will report on."""
    with _IS_MUTED.set(True):
        yield


def log_warning(message: str) -> None:
    """Log a non-fatal problem to the `deixis.formats` logger, which writes to stderr unless logging is configured."""
    if not _IS_MUTED.get():
        logging.getLogger("deixis.formats").warning(escape_control_characters(message))


def normalize_key(key: str) -> str:
    """Return a header or key in lower case, without spaces or punctuation."""
    return _NON_ALPHANUMERIC.sub("", key).lower()


def validate_label(name: str, kind: str) -> str:
    """Strip `name`, or raise a `DataError` that mentions `kind` if it is empty or has a control character."""
    if not (name := name.strip()):
        raise DataError(f"the {kind} name is empty")
    if not name.isprintable() and escape_control_characters(name) != name:
        raise DataError(f"the {kind} name {name[:40]!r} contains a control character")
    return name


def require_type[T](value: object, expected_type: type[T], description: str) -> T:
    """Return `value` if it is an `expected_type` (str, list or dict), or raise a `DataError` about `description`."""
    if not isinstance(value, expected_type):
        raise DataError(f"{description} must be {_TYPE_NAMES[expected_type]}; got {repr(value)[:40]}")
    return value


def get_field[T](fields: dict[str, Any], key: str, expected_type: type[T], default: T = _NO_DEFAULT) -> T:
    """Return `fields[key]` after checking its type. A missing or null value is an error unless there is a `default`."""
    value = fields.get(key)
    if isinstance(value, expected_type):
        return value
    if value is not None:
        return require_type(value, expected_type, f'"{key}"')
    if default is _NO_DEFAULT:
        raise DataError(f'"{key}" is missing')
    return default


def get_strings(fields: dict[str, Any], key: str) -> list[str]:
    """Return the optional list `fields[key]` as plain `str` objects, without line numbers."""
    return [str(require_type(value, str, f'each item of "{key}"')) for value in get_field(fields, key, list, [])]
