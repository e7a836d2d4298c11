"""CSV and TSV: detection of the delimiter and quoting, and of rows that they would split incorrectly."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from deixis.core.errors import DataError
from deixis.formats.source import Record, Source
from deixis.formats.table import Row, Table, check_title_rows, read_table, split_tables
from deixis.formats.table_columns import HEADER_SEARCH_ROWS, MISSING_HEADER_MESSAGE, Columns, parse_header

_DELIMITERS = "\t,;|"
_TREE_START = re.compile(r'\s*"?\[IN:', re.IGNORECASE)
_TREE_FRAGMENT = re.compile(r"[\[\]]|\b(?:IN|SL):", re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


class _Layout(NamedTuple):
    delimiter: str
    data_start: int  # the index of the first line after the header, or of the first row if there is no header
    columns: Columns


def is_delimited_text(text: str) -> bool:
    """Return whether the first lines of `text` contain a recognized header or a row with a TOP tree."""
    return _detect_layout(text.split("\n", HEADER_SEARCH_ROWS)) is not None


def read_records(source: Source, expects_entities: bool = False) -> Iterator[Record]:
    """Yield the examples or entities. With `expects_entities`, two columns without a header are a slot and a value."""
    lines = source.text.split("\n")
    layout = _detect_layout(lines) or (_detect_entity_layout(lines) if expects_entities else None)
    if layout is None:
        raise DataError(MISSING_HEADER_MESSAGE)
    tables = split_tables(layout.columns, _iter_rows(source, lines, layout))
    _check_leading_lines(source, lines, layout, tables[0])
    for table in tables:
        _check_cell_counts(source, table, layout.delimiter)
        if layout.delimiter != "\t":
            _check_unquoted_delimiters(source, table, lines, layout)
            _check_shifted_intents(source, table, layout.delimiter)
        source.line_number = 0
        yield from read_table(source, table)


def _check_leading_lines(source: Source, lines: list[str], layout: _Layout, table: Table) -> None:
    rows = [Row(index + 1, _split_line(lines[index], layout.delimiter)) for index in range(layout.data_start)]
    if any(layout.columns.header):
        check_title_rows(source, rows[:-1], table)
        return
    for source.line_number, cells in rows:
        if text := " ".join(cells).strip():
            source.warn_once(f"{text[:40]!r} has no tree, and is skipped as a title")


def _check_cell_counts(source: Source, table: Table, delimiter: str) -> None:
    column_count = len(table.columns.header)
    # If the last column is ignored, even an empty extra cell can mean that the other cells have shifted.
    is_last_column_ignored = column_count - 1 not in table.columns.indices.values()
    for line_number, cells in table.rows:
        if len(cells) > column_count and (is_last_column_ignored or "".join(cells[column_count:]).strip()):
            source.line_number = line_number
            raise DataError(
                f"expected {column_count} cells in the row; got {len(cells)}: "
                f"quote any cell that contains {delimiter!r}"
            )


def _check_unquoted_delimiters(source: Source, table: Table, lines: list[str], layout: _Layout) -> None:
    """Detect an unquoted delimiter in a row that omits an optional cell, and so has the expected cell count.

    In prose a space follows the delimiter, unlike between the other cells of the row.
    """
    header, indices, _ = table.columns
    text_index, intent_index, delimiter = indices.get("text", 0), indices.get("intent"), layout.delimiter
    if intent_index is None or all(index == intent_index for index in range(text_index + 1, len(header))):
        return
    if f"{delimiter} " in lines[layout.data_start - 1]:
        return
    unpadded_delimiter = re.compile(rf"{re.escape(delimiter)}[^\s{re.escape(delimiter)}]")
    unpadded_intents = {
        cells[intent_index] for number, cells in table.rows if f" {cells[intent_index]}" not in lines[number - 1]
    }
    for source.line_number, cells in table.rows:
        line, (text, next_cell) = lines[source.line_number - 1], cells[text_index : text_index + 2]
        if text_index + 1 == intent_index and next_cell in unpadded_intents:
            continue
        if text and next_cell.strip() and f"{text}{delimiter} " in line and unpadded_delimiter.search(line):
            raise DataError(
                f"{next_cell[:40]!r} is in the column {header[text_index + 1]!r}, but seems to continue the text: "
                f"quote a text that contains {delimiter!r}, or remove the space after {delimiter!r}"
            )


def _check_shifted_intents(source: Source, table: Table, delimiter: str) -> None:
    """Detect an unquoted delimiter by a unique intent whose next cell holds an intent of other rows."""
    header, indices, _ = table.columns
    index = indices.get("intent", 0)
    if not indices.get("text", 0) < index < len(header) - 1:
        return
    intent_counts = Counter(row.cells[index].strip() for row in table.rows)
    rows = [row for row in table.rows if intent_counts[row.cells[index + 1].strip()] and row.cells[index + 1].strip()]
    if any(intent_counts[row.cells[index].strip()] > 1 or row.cells[index] == row.cells[index + 1] for row in rows):
        return  # the next column has intents in other rows too, such as predictions
    if rows:
        source.line_number, cells = rows[0]
        raise DataError(
            f"the intent {cells[index][:40]!r} occurs only here, and the column {header[index + 1]!r} has the intent "
            f"{cells[index + 1][:40]!r}: quote a text that contains {delimiter!r}, or empty that cell"
        )


def _iter_rows(source: Source, lines: list[str], layout: _Layout) -> Iterator[Row]:
    # TOP's files use no quoting, but some of their utterances start with a quotation mark. Spreadsheets do quote
    # tab-separated cells, but never write a quotation mark outside a quoted cell.
    has_literal_quotes = layout.delimiter == "\t" and '"' in _QUOTED_CELL.sub("", "\n".join(lines[layout.data_start :]))
    reader = csv.reader(
        (line + "\n" for line in islice(lines, layout.data_start, None)),
        delimiter=layout.delimiter,
        quoting=csv.QUOTE_NONE if has_literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    source.line_number = layout.data_start + 1
    try:
        for cells in reader:
            last_line_number = layout.data_start + reader.line_num
            if last_line_number > source.line_number:
                _check_multiline_row(lines[source.line_number - 1 : last_line_number], layout)
            yield Row(source.line_number, cells)
            source.line_number = last_line_number + 1
    except csv.Error as error:
        raise DataError(f"check the quotation marks in this row ({error})") from error


def _check_multiline_row(row_lines: list[str], layout: _Layout) -> None:
    """Reject a quoted cell whose lines are complete rows, as two unrelated quotation marks produce."""
    indices = layout.columns.indices
    delimiter_count = max(index for column, index in indices.items() if column not in ("tags", "synonyms"))
    # A comma that a space follows is more likely punctuation.
    separator = re.compile(r",(?! )" if layout.delimiter == "," else re.escape(layout.delimiter))
    if all(len(separator.findall(line)) >= delimiter_count for line in row_lines if line.strip()):
        raise DataError(
            f"a quotation mark joins {len(row_lines)} lines that look like separate rows: "
            'quote the cell, and write a literal quotation mark as ""'
        )


def _detect_layout(lines: list[str]) -> _Layout | None:
    for line_index, line in enumerate(lines[:HEADER_SEARCH_ROWS]):
        for delimiter in _DELIMITERS:
            cells = _split_line(line, delimiter)
            if columns := parse_header(cells):
                return _Layout(delimiter, line_index + 1, columns)
            # TOP has no header: the raw text is in the first column, and the tree is in a later one.
            if tree_index := next((index for index, cell in enumerate(cells) if _TREE_START.match(cell)), 0):
                # An earlier line with part of a tree is a malformed row, not a title.
                data_start = next(index for index, text in enumerate(lines) if _has_tree_fragment(text, delimiter))
                return _Layout(delimiter, data_start, Columns([""] * len(cells), {"text": 0, "tree": tree_index}))
    return None


def _has_tree_fragment(line: str, delimiter: str) -> bool:
    return bool(_TREE_FRAGMENT.search(line.partition(delimiter)[2]) or _TREE_START.search(line))


def _detect_entity_layout(lines: list[str]) -> _Layout | None:
    first_line = next((line for line in lines if line.strip()), "")
    for delimiter in _DELIMITERS:
        if len(_split_line(first_line, delimiter)) == 2:
            return _Layout(delimiter, 0, Columns(["", ""], {"slot": 0, "value": 1}))
    return None


def _split_line(line: str, delimiter: str) -> list[str]:
    """Split `line` into cells before the file's quoting mode is known."""
    if delimiter == "\t":
        return line.split(delimiter)
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])
