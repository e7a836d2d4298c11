"""Column alignment, for plain-text tables and for Markdown tables that also line up on a terminal."""

from collections.abc import Mapping, Sequence

Cell = str | int | float | None

_MIN_MARKDOWN_WIDTH = 3  # the shortest delimiter cell that every Markdown dialect accepts


def align_columns(
    rows: Sequence[Sequence[str]], right_aligned: Sequence[bool], min_widths: Sequence[int]
) -> list[list[str]]:
    """Pad each cell to the width of its column. `right_aligned` and `min_widths` have one entry for each column."""
    widths = [max([min_width, *(len(row[index]) for row in rows)]) for index, min_width in enumerate(min_widths)]
    pad_functions = [str.rjust if is_right_aligned else str.ljust for is_right_aligned in right_aligned]
    return [[pad(cell, width) for cell, pad, width in zip(row, pad_functions, widths, strict=True)] for row in rows]


def format_plain_table(rows: Sequence[Sequence[str]], min_widths: Sequence[int]) -> list[str]:
    """Return a line for each row: a left-aligned label and right-aligned values, separated by two spaces."""
    right_aligned = [index > 0 for index in range(len(min_widths))]
    return ["  ".join(row) for row in align_columns(rows, right_aligned, min_widths)]


def format_markdown_table(rows: Sequence[Mapping[str, Cell]]) -> str:
    """Format `rows` with their keys as headings. Numeric columns are right-aligned, and empty columns are omitted."""
    keys = dict.fromkeys(key for row in rows for key in row)
    headings = [key for key in keys if any(row.get(key) is not None for row in rows)]
    if not headings:
        return ""
    right_aligned = [not any(isinstance(row.get(heading), str) for row in rows) for heading in headings]
    cells = [[_format_cell(row.get(heading)) for heading in headings] for row in rows]
    header, *body = align_columns([headings, *cells], right_aligned, [_MIN_MARKDOWN_WIDTH] * len(headings))
    delimiter = [
        (":" if is_right_aligned else "-").rjust(len(heading), "-")
        for heading, is_right_aligned in zip(header, right_aligned, strict=True)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, delimiter, *body))


def _format_cell(value: Cell) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.2f}"
    return "-" if value is None else str(value).replace("|", "\\|")
