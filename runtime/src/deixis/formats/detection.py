"""Format detection: selects a file's reader by its name, and then by its content."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from deixis.core.dataset import Entity
from deixis.core.errors import DataError
from deixis.formats import (
    clinc,
    conll,
    delimited,
    jsonl,
    massive,
    rasa,
    rasa_json,
    rasa_markdown,
    seq_directory,
    snips,
    snips_yaml,
    workbook,
)
from deixis.formats.hassil.project import HassilProject, is_hassil_document
from deixis.formats.json_loader import decode_json_document, decode_json_line
from deixis.formats.source import Record, Source, UnknownFormatError, get_strings, require_type, validate_label
from deixis.formats.template_formats import JSON_FORMATS, YAML_FORMATS, find_document_format, find_file_format
from deixis.formats.yaml_loader import decode_yaml_documents

_YAML_SUFFIXES = (".yml", ".yaml")
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_DELIMITED_SUFFIXES = (".csv", ".tsv")
_CONLL_SUFFIXES = (".conll", ".conllu", ".iob", ".bio")
_DATA_SUFFIXES = (
    *_YAML_SUFFIXES,
    *_JSON_LINES_SUFFIXES,
    *_DELIMITED_SUFFIXES,
    *_CONLL_SUFFIXES,
    *workbook.SUFFIXES,
    ".json",
    ".md",
    ".txt",
)
_JSON_ARRAY_START = re.compile(r"\s*+\[\s*+\{")
_JSON_ROW_START = re.compile(
    r'\s*+\{(?!\s*+"rasa_nlu_data")(?=[^\n]*"intent"\s*+:|\s*+"entity"\s*+:)[^\n]*\}[ \t]*+(\n|$)'
)


def has_data_file_name(path: Path) -> bool:
    """Return whether a file that was discovered in a directory should be opened, judging by its name."""
    return path.name == seq_directory.TEXT_FILE or path.suffix.lower() in _DATA_SUFFIXES or bool(find_file_format(path))


class RecordReader:
    """Reads any file in `paths`. It needs all the paths because a Snips intent can use an entity from another file.

    `expects_entities` enables the entity formats that nothing in their content identifies. The utterances in
    `held_out_paths` never supply the text of a Snips `[slot]`. An entity that Snips intents share is yielded only once.
    """

    def __init__(
        self, paths: Iterable[Path], expects_entities: bool = False, held_out_paths: Iterable[Path] = ()
    ) -> None:
        self._paths = list(paths)
        self._expects_entities = expects_entities
        self._held_out_paths = set(held_out_paths)
        self._hassil_project = HassilProject(self._iter_hassil_documents)

    def read_records(self, path: Path) -> Iterator[Record]:
        """Yield the examples and entities in `path`, or raise `UnknownFormatError` if no format matches."""
        source = Source(path)
        with source.add_error_location():
            yield from self._dispatch_by_format(source)

    def _dispatch_by_format(self, source: Source) -> Iterator[Record]:
        suffix = source.path.suffix.lower()
        if file_format := find_file_format(source.path):
            return file_format.read_records(source)
        if source.path.name == seq_directory.TEXT_FILE:
            return seq_directory.read_examples(source)
        if suffix in workbook.SUFFIXES:
            return workbook.read_records(source)
        if suffix == ".numbers":
            raise DataError(".numbers workbooks are not supported: export the sheet as .xlsx or CSV")
        if suffix in _YAML_SUFFIXES:
            return self._read_yaml(source)
        text = source.text
        if suffix in (".md", ".txt") and rasa_markdown.is_rasa_markdown(text):
            return rasa_markdown.read_document(source)
        if suffix == ".md":
            raise UnknownFormatError('unknown format: expected Rasa\'s "## intent:NAME" sections')
        if _JSON_ROW_START.match(text) or (suffix in _JSON_LINES_SUFFIXES and not _JSON_ARRAY_START.match(text)):
            return _read_json_rows(source, (decode_json_line(line) for line in source.iter_lines() if line.strip()))
        if suffix == ".json" or text.startswith("{") or _JSON_ARRAY_START.match(text):
            return _read_json_document(source, self._expects_entities, self._hassil_project)
        if suffix != ".csv" and conll.has_intent_comment(text):
            return conll.read_examples(source)
        if suffix in _DELIMITED_SUFFIXES or delimited.is_delimited_text(text):
            return delimited.read_records(source, self._expects_entities)
        if suffix in _CONLL_SUFFIXES:
            return conll.read_examples(source)
        raise UnknownFormatError(
            "unknown format: expected YAML (.yml), JSON, CoNLL or a table with text and intent columns"
        )

    def _read_yaml(self, source: Source) -> Iterator[Record]:
        for document in _iter_yaml_documents(source):
            if template_format := find_document_format(YAML_FORMATS, document):
                yield from template_format.read_document(source, document)
            elif snips_yaml.is_snips_document(document):
                yield from self._snips_project.read_document(source, document)
            elif is_hassil_document(document):
                yield from self._hassil_project.read_document(source, document)
            elif rasa.is_rasa_document(document):
                yield from rasa.read_document(source, document)
            else:
                raise UnknownFormatError(
                    'unknown YAML format: expected Rasa\'s "nlu", Snips\'s "type: intent" or sentence templates'
                )

    def _iter_hassil_documents(self) -> Iterator[tuple[Source, dict[str, Any]]]:
        """Yield the hassil documents of the JSON files, and then those of the YAML files, which override them."""
        for source in map(Source, sorted(self._paths, key=lambda path: path.suffix.lower() != ".json")):
            documents = []
            with suppress(DataError):  # `read_records` reports it
                if source.path.suffix.lower() in _YAML_SUFFIXES:
                    documents = decode_yaml_documents(source)
                elif source.path.suffix.lower() == ".json":
                    documents = [decode_json_document(source)]
            yield from ((source, item) for item in documents if isinstance(item, dict) and is_hassil_document(item))

    @cached_property
    def _snips_project(self) -> snips_yaml.SnipsProject:
        """The Snips documents of all the YAML files."""
        project = snips_yaml.SnipsProject()
        for source in [Source(path) for path in self._paths if path.suffix.lower() in _YAML_SUFFIXES]:
            with source.add_error_location():
                for document in filter(snips_yaml.is_snips_document, _iter_yaml_documents(source)):
                    project.index_document(source, document, shares_texts=source.path not in self._held_out_paths)
        return project


def _iter_yaml_documents(source: Source) -> Iterator[dict[str, Any]]:
    """Iterate over the documents. One that is not a mapping becomes an empty mapping, which matches no format."""
    documents = source.iter_values(decode_yaml_documents(source))
    return (document if isinstance(document, dict) else {} for document in documents)


def _read_json_document(source: Source, expects_entities: bool, hassil_project: HassilProject) -> Iterator[Record]:
    document = decode_json_document(source)
    source.line_number = 0
    if isinstance(document, list) and any(map(_is_json_row, document)):
        return _read_json_rows(source, source.iter_values(document))
    if isinstance(document, dict):
        if template_format := find_document_format(JSON_FORMATS, document):
            return template_format.read_document(source, document)
        if "intent" in document or ("entity" in document and jsonl.is_entity_row(document)):
            return _read_json_rows(source, source.iter_values([document]))
        if not expects_entities and is_hassil_document(document):
            return hassil_project.read_document(source, document)
        if rasa_json.is_rasa_document(document):
            return rasa_json.read_document(source, document)
        if snips.is_snips_document(document):
            return snips.read_document(source, document)
        if snips.is_2017_document(document):
            return snips.read_2017_document(source, document)
        if clinc.is_clinc_document(document):
            return clinc.read_document(source, document)
    if expects_entities:
        return _read_value_lists(source, document if isinstance(document, dict) else {source.path.stem: document})
    raise UnknownFormatError(
        "unknown JSON format: expected Rasa, Snips, CLINC150, "
        'or a list of objects with "text" and "intent" or with "entity" and "values"'
    )


def _is_json_row(value: object) -> bool:
    return isinstance(value, dict) and ("intent" in value or jsonl.is_entity_row(value))


def _read_value_lists(source: Source, values_by_slot: dict[str, Any]) -> Iterator[Record]:
    if jsonl.is_entity_row(values_by_slot):
        yield jsonl.read_row(source, values_by_slot)
        return
    for name, values in values_by_slot.items():
        source.track_line(values)
        yield Entity(validate_label(name, "slot"), get_strings(values_by_slot, name))


def _read_json_rows(source: Source, rows: Iterable[object]) -> Iterator[Record]:
    for value in rows:
        row = require_type(value, dict, "a row")
        yield massive.read_row(source, row) if massive.is_massive_row(row) else jsonl.read_row(source, row)
