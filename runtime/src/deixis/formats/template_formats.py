"""The registry of sentence template formats, other than hassil's, whose files depend on each other."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from deixis.formats import alexa, dialogflow, rhasspy, rhino
from deixis.formats.source import Record, Source


class FileFormat(NamedTuple):
    """A format that the path of its main file identifies."""

    matches_path: Callable[[Path], bool]  # the path need not exist
    read_records: Callable[[Source], Iterator[Record]]
    # The main file's sibling files and directories that `read_records` opens. Discovery does not list them.
    list_companions: Callable[[Path], Iterable[Path]] = lambda _: ()


class DocumentFormat(NamedTuple):
    """A format that the top-level mapping of a JSON or YAML document identifies."""

    matches_document: Callable[[dict[str, Any]], bool]
    read_document: Callable[[Source, dict[str, Any]], Iterator[Record]]


FILE_FORMATS: tuple[FileFormat, ...] = (
    FileFormat(rhasspy.is_ini_path, rhasspy.read_records, rhasspy.list_companions),
    FileFormat(dialogflow.is_export_path, dialogflow.read_records, dialogflow.list_companions),
)
JSON_FORMATS: tuple[DocumentFormat, ...] = (DocumentFormat(alexa.is_alexa_document, alexa.read_document),)
YAML_FORMATS: tuple[DocumentFormat, ...] = (DocumentFormat(rhino.is_rhino_document, rhino.read_document),)


def find_file_format(path: Path) -> FileFormat | None:
    """Return the format whose main file is `path`, or None."""
    return next((file_format for file_format in FILE_FORMATS if file_format.matches_path(path)), None)


def find_document_format(formats: Iterable[DocumentFormat], document: dict[str, Any]) -> DocumentFormat | None:
    """Return the first of `formats` that matches `document`, or None."""
    return next((document_format for document_format in formats if document_format.matches_document(document)), None)


def list_companions(path: Path) -> list[Path]:
    """Return the files and directories that are read as part of the file `path`."""
    file_format = find_file_format(path) if path.is_file() else None
    return list(file_format.list_companions(path)) if file_format else []
