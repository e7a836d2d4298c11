"""Fixtures that write data files and read them with `deixis.formats`."""

from textwrap import dedent

import pytest

from deixis import formats
from deixis.core.errors import DataError


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """A function that writes a file in a temporary working directory and returns its relative path.

    Relative paths keep the expected error messages short.
    """
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return name

    return write_file


@pytest.fixture
def read_rows(write_file):
    """A function that writes a file and returns its examples as (text, intent, [(slot name, slot text), ...])."""

    def read_rows(name, content):
        rows = [example.to_dict() for example in formats.read(write_file(name, content)).examples]
        return [(row["text"], row["intent"], [(slot["name"], slot["text"]) for slot in row["slots"]]) for row in rows]

    return read_rows


@pytest.fixture
def get_read_error(write_file):
    """A function that writes a file, asserts that reading it raises a one-line `DataError`, and returns the message."""

    def get_read_error(name, content):
        with pytest.raises(DataError) as exception_info:
            formats.read(write_file(name, content))
        message = str(exception_info.value)
        assert "\n" not in message
        return message

    return get_read_error
