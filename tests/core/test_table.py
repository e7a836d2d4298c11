import pytest

from deixis.core.table import align_columns, format_markdown_table, format_plain_table


def test_align_columns_pads_to_longest_cell_or_min_width():
    rows = [["a", "1", "x"], ["long", "1000", "y"]]
    assert align_columns(rows, right_aligned=[False, True, True], min_widths=[0, 2, 3]) == [
        ["a   ", "   1", "  x"],
        ["long", "1000", "  y"],
    ]


def test_align_columns_rejects_row_with_extra_cell():
    with pytest.raises(ValueError, match="zip"):
        align_columns([["a", "b"]], right_aligned=[False], min_widths=[0])


def test_format_plain_table_aligns_labels_left_and_values_right():
    assert format_plain_table([("Intent", "F1", "Support"), ("play_music", "99.50", "7")], (0, 6, 0)) == [
        "Intent          F1  Support",
        "play_music   99.50        7",
    ]


def test_format_plain_table_without_rows_is_empty():
    assert format_plain_table([], (0, 9)) == []


def test_format_markdown_table_formats_numbers_and_escapes_pipes():
    rows = [{"Name": "a|b", "ms": 1.234, "Empty": None}, {"Name": "c", "ms": 2500.0}]
    assert format_markdown_table(rows).splitlines() == [
        "| Name |    ms |",
        "| ---- | ----: |",
        r"| a\|b |  1.23 |",
        "| c    | 2,500 |",
    ]


def test_format_markdown_table_fills_missing_cells_and_left_aligns_mixed_columns():
    assert format_markdown_table([{"n": 1}, {"n": "x", "k": 2000}]).splitlines() == [
        "| n   |    k |",
        "| --- | ---: |",
        "| 1   |    - |",
        "| x   | 2000 |",
    ]


@pytest.mark.parametrize("rows", [[], [{"Empty": None}]])
def test_format_markdown_table_without_values_is_empty(rows):
    assert format_markdown_table(rows) == ""
