"""The workbook reader."""

import datetime
import io

import openpyxl
import pytest

from deixis import formats

HEADER = ["text", "intent"]


def build_workbook(hidden_sheet=None, **rows_by_sheet):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == hidden_sheet else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(stream)
    return stream.getvalue()


def test_read_converts_cells_to_text(read_rows):
    rows = [["Phrases"], [], [None, *HEADER], [None, "dim the [café](room), please", "dim"], [], [None, 42, 7]]
    assert read_rows("a.xlsx", build_workbook(phrases=rows)) == [
        ("dim the café, please", "dim", [("room", "café")]),
        ("42", "7", []),
    ]


def test_sheet_names_select_splits_and_skipped_sheets_are_named(write_file, caplog):
    content = build_workbook(
        phrases=[HEADER, ["hi", "a"]],
        Test=[HEADER, ["ho", "a"]],
        rooms=[["slot", "value"], ["room", "hall"]],
        notes=[["checked twice"]],
        draft=[HEADER, ["hm", "a"]],
        hidden_sheet="draft",
    )
    dataset = formats.read(write_file("a.xlsx", content), split="train")
    assert [(example.text, example.origin) for example in dataset.examples] == [("hi", "a.xlsx[phrases]:2")]
    assert dataset.entities[0].values == ["hall"]
    assert "the sheet 'draft' is skipped" in caplog.text
    assert "a.xlsx[notes]: the sheet is skipped" in caplog.text
    assert [example.text for example in formats.read("a.xlsx", split="test").examples] == ["ho"]


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ([[], HEADER, ["hi"]], "a.xlsx[s]:3: 'hi' has no intent"),
        ([HEADER, [datetime.time(7, 30), "a"]], "a.xlsx[s]:2: the column 'text' must contain text"),
        ([HEADER, ["hi", "#N/A"]], "a.xlsx[s]:2: the column 'intent' must contain text"),
        ([["hi", "a"]], "a.xlsx: found no header row"),
    ],
)
def test_error_reports_sheet_and_row(get_read_error, rows, expected_message):
    assert get_read_error("a.xlsx", build_workbook(s=rows)).startswith(expected_message)
