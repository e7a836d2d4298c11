"""Excel and OpenDocument workbooks, in which each visible sheet is a table."""

from collections.abc import Iterator, Sequence

from deixis.core.dataset import Example
from deixis.core.errors import DataError
from deixis.formats.source import Record, Source, SplitExample, UnknownFormatError
from deixis.formats.splits import infer_splits
from deixis.formats.table import Row, Table, check_title_rows, read_table, split_tables
from deixis.formats.table_columns import HEADER_SEARCH_ROWS, MISSING_HEADER_MESSAGE, parse_header

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

type _Cells = Sequence[Sequence[object]]


def read_records(source: Source) -> Iterator[Record]:
    """Yield the records of each sheet that has a header. A sheet's name can specify the split of its examples."""
    sheets = _load_sheets(source)
    tables_by_sheet = {name: _find_tables(source, name, cells) for name, cells in sheets.items()}
    source.sheet_name, source.line_number = None, 0
    if not any(tables_by_sheet.values()):
        raise UnknownFormatError(MISSING_HEADER_MESSAGE)
    named_splits = infer_splits(name for name, tables in tables_by_sheet.items() if tables)
    for name, tables in tables_by_sheet.items():
        source.sheet_name, source.line_number = name, 0
        if not tables:
            source.warn_once(f"the sheet is skipped: {MISSING_HEADER_MESSAGE}")
        split = None
        if named_split := named_splits.get(name):
            if not named_split.is_ambiguous:
                split = named_split.split
            elif named_split.split != "train":
                source.warn_once(f"the sheet's name is ambiguous: to hold the sheet out, name it {named_split.split}")
        for table in tables:
            _check_cell_types(source, table, sheets[name])
            for record in read_table(source, table):
                yield SplitExample(split, record) if split and isinstance(record, Example) else record


def _load_sheets(source: Source) -> dict[str, _Cells]:
    """Return the cells of each visible sheet that is not empty, starting at A1."""
    import python_calamine as calamine  # a native library that only workbooks need

    sheets: dict[str, _Cells] = {}
    try:
        with calamine.load_workbook(source.path) as workbook:
            for metadata in workbook.sheets_metadata:
                if metadata.visible != calamine.SheetVisibleEnum.Visible:
                    source.warn_once(f"the sheet {metadata.name!r} is skipped because it is hidden")
                elif metadata.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                    if cells := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                        sheets[metadata.name] = cells
    except (calamine.CalamineError, OSError) as error:
        raise UnknownFormatError(f"not a readable workbook: {error}") from error
    return sheets


def _find_tables(source: Source, sheet_name: str, cells: _Cells) -> list[Table]:
    source.sheet_name = sheet_name
    rows = [Row(number, [_format_cell(value) for value in values]) for number, values in enumerate(cells, 1)]
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if columns := parse_header(row.cells):
            tables = split_tables(columns, rows[index + 1 :])
            check_title_rows(source, rows[:index], tables[0])
            return tables
    return []


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # a spreadsheet's precision; whole numbers are stored as floats
    return str(value).upper() if isinstance(value, bool) else str(value)


def _check_cell_types(source: Source, table: Table, cells: _Cells) -> None:
    """Reject dates, times and formula errors in the columns that are read, since the typed text is not stored."""
    for row in table.rows:
        for index in table.columns.indices.values():
            if not isinstance(value := cells[row.line_number - 1][index], str | int | float):
                source.line_number = row.line_number
                raise DataError(
                    f"the column {table.columns.header[index]!r} must contain text; got the date, time or formula "
                    f"error {getattr(value, 'value', value)}: format the cell as text and enter it again"
                )
