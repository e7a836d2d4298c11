"""Conversion of table rows, from CSV, TSV or a workbook, to examples or entities."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.core.top_notation import from_top
from deixis.formats.bio_tags import decode_tag_line, is_tag
from deixis.formats.clinc import OUT_OF_SCOPE_LABEL
from deixis.formats.inline_annotations import parse_inline_annotations
from deixis.formats.source import ANNOTATION_KEY, Record, Source, SplitExample, normalize_key, validate_label
from deixis.formats.splits import ROW_SPLIT_KEYS, find_row_split
from deixis.formats.table_columns import KNOWN_HEADERS, Columns, parse_header

_MAX_HEADER_LENGTH = 24  # of a known header, with spaces and punctuation
_SYNONYM_SEPARATOR = re.compile(r"[|;\n]|,(?!\d)")


class Row(NamedTuple):
    """The cells of a table row, and the number of its first line."""

    line_number: int
    cells: list[str]


class Table(NamedTuple):
    """The non-blank rows under one header. Each has at least as many cells as the header."""

    columns: Columns
    rows: list[Row]


def split_tables(columns: Columns, rows: Iterable[Row]) -> list[Table]:
    """Group `rows` by header. Concatenated files repeat their header, possibly in another case or column order."""
    tables = [Table(columns, [])]
    for row in rows:
        if not "".join(row.cells).strip():
            continue
        row.cells.extend([""] * (len(columns.header) - len(row.cells)))
        if repeated_columns := _parse_repeated_header(row.cells, columns):
            columns = repeated_columns
            tables.append(Table(columns, []))
        else:
            tables[-1].rows.append(row)
    return tables


def check_title_rows(source: Source, title_rows: Iterable[Row], table: Table) -> None:
    """Raise `DataError` if a row above the header has one of the intents in `table`, and so is not a title."""
    if (intent_index := table.columns.indices.get("intent")) is None:
        return
    text_index = table.columns.indices["text"]
    for line_number, cells in title_rows:
        if len(cells) > max(intent_index, text_index) and cells[text_index].strip():
            intent = cells[intent_index].strip()
            if intent and any(row.cells[intent_index].strip() == intent for row in table.rows):
                source.line_number = line_number
                raise DataError(f"an example of {intent!r} precedes the header row: move it below the header")


def read_table(source: Source, table: Table) -> Iterator[Record]:
    """Yield one example per row, with its split if the row has one, or one entity per slot name."""
    header, indices, _ = table.columns
    for index, name in enumerate(header):
        if name and index not in indices.values():
            if "slot" in indices:
                source.warn_once(f"the column {name!r} is ignored: expected slot, value or synonyms")
            elif ANNOTATION_KEY.search(name):
                source.warn_once(f"the column {name!r} is ignored: annotate slots in a tag column, or inline")
    return _read_entities(source, table) if "slot" in indices else _read_examples(source, table)


def _parse_repeated_header(cells: list[str], columns: Columns) -> Columns | None:
    if not any(len(cell) <= _MAX_HEADER_LENGTH and normalize_key(cell) in KNOWN_HEADERS for cell in cells):
        return None
    names = {normalize_key(cell) for cell in cells} - {""}
    return parse_header(cells) if names <= KNOWN_HEADERS.union(map(normalize_key, columns.header)) else None


def _read_examples(source: Source, table: Table) -> Iterator[Example | SplitExample]:
    names = map(normalize_key, table.columns.header)
    split_indices = {name: index for index, name in enumerate(names) if name in ROW_SPLIT_KEYS}
    _check_tag_column(source, table)
    for row in table.rows:
        example = _build_example(source, _select_cells(source, row, table.columns))
        split = split_indices and find_row_split({name: row.cells[index] for name, index in split_indices.items()})
        yield SplitExample(split, example) if split else example


def _select_cells(source: Source, row: Row, columns: Columns) -> dict[str, str]:
    """Return the cells of `row` by column, and advance `source` to its line."""
    source.line_number = row.line_number
    cells = {column: row.cells[index].strip() for column, index in columns.indices.items()}
    for column, index in columns.duplicates:
        if row.cells[index].strip() not in ("", cells[column]):
            raise DataError(
                f"the columns {columns.header[columns.indices[column]]!r} and {columns.header[index]!r} differ, "
                f"and either could be the {column} column: rename or remove the one that is not"
            )
    return cells


def _check_tag_column(source: Source, table: Table) -> None:
    """Reject a column of keywords or slot values, which would be misread as tags without a prefix."""
    if (index := table.columns.indices.get("tags")) is None or "tree" in table.columns.indices:
        return
    rows = [row for row in table.rows if row.cells[index].strip()]
    if rows and not any(is_tag(word) for row in rows for word in row.cells[index].split()):
        source.line_number = rows[0].line_number
        raise DataError(
            f"the column {table.columns.header[index]!r} must have one tag per word, such as 'O B-genre'; "
            f"got {rows[0].cells[index][:40]!r}: rename the column, and annotate slots inline as [jazz](genre)"
        )


def _build_example(source: Source, cells: dict[str, str]) -> Example:
    text = cells["text"]
    if "tree" in cells:
        frame = from_top(text, cells["tree"])
        return source.build_example(text, frame.intent, frame.slots)
    intent = cells["intent"]
    if not intent:
        raise DataError(f"{text[:40]!r} has no intent: set one, or {OUT_OF_SCOPE_LABEL} if it is out of scope")
    if cells.get("tags"):
        slots = decode_tag_line(text, cells["tags"])
    else:
        text, slots = parse_inline_annotations(text)
    return source.build_example(text, None if intent.lower() == OUT_OF_SCOPE_LABEL else intent, slots)


def _read_entities(source: Source, table: Table) -> Iterator[Entity]:
    entities: dict[str, Entity] = {}
    for row in table.rows:
        cells = _select_cells(source, row, table.columns)
        name, value = validate_label(cells["slot"], "slot"), cells["value"]
        if not value:
            raise DataError(f"the value of slot {name!r} is empty")
        entity = entities.setdefault(name, Entity(name))
        entity.values.append(value)
        if synonyms := [text.strip() for text in _SYNONYM_SEPARATOR.split(cells.get("synonyms", "")) if text.strip()]:
            entity.synonyms.setdefault(value, []).extend(synonyms)
    yield from entities.values()
