"""`is_input_file`, which protects data from the output options of commands."""

from pathlib import Path

import pytest

from deixis import formats


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("d/test.csv", True),
        ("d/all.jsonl", True),
        ("d/new/all.JSONL", True),
        ("d/../d/all.jsonl", True),
        ("d/atis/label", True),
        ("d/atis/seq.out", True),
        ("linked/new.csv", True),
        ("target.dat", True),
        ("symlink.html", True),
        ("hard_link.html", True),
        ("explicit.html", True),
        ("d/report.html", False),
        ("d/.cache/all.jsonl", False),
        ("d/new/.all.jsonl", False),
        ("d/bundle/entities.json", False),
        ("all.jsonl", False),
        ("d", False),
    ],
)
def test_is_input_file_covers_links_and_future_files(write_file, path, expected):
    for name in "d/test.csv", "d/atis/seq.in", "linked/a.csv", "target.dat", "explicit.html":
        write_file(name, "")
    write_file("d/bundle/manifest.json", '{"kind": "bundle"}')
    Path("d/linked").symlink_to("../linked")
    Path("d/link.csv").symlink_to("../target.dat")
    Path("d/cycle").symlink_to(".")
    Path("symlink.html").symlink_to("d/test.csv")
    Path("hard_link.html").hardlink_to("d/test.csv")
    assert formats.is_input_file(path, ["d", "explicit.html", "missing"]) is expected
