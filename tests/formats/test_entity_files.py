"""Files that contain only entities, as `deixis parse --entities` takes."""

import pytest

from deixis import formats
from deixis.core.dataset import Entity
from deixis.core.errors import DataError

ROOMS = [Entity("room", ["hall", "den"])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("e.json", '[\n{"entity": "room", "values": ["hall", "den"]}\n]'),
        ("e.json", '{\n"entity": "room", "values": ["hall", "den"]\n}'),
        ("e.json", '[{"name": "room", "values": ["hall", "den"], "synonyms": {}, "regexes": [], "type": null}]'),
        ("e.csv", "slot,value\nroom,hall\nroom,den\n"),
        ("e.tsv", "Value\tEntity\nhall\troom\nden\troom\n"),
    ],
)
def test_read_detects_entity_file(write_file, name, content):
    assert formats.read(write_file(name, content)).entities == ROOMS


@pytest.mark.parametrize(
    ("name", "content"),
    [("e.csv", "room,hall\nroom,den\n"), ("e.json", '{"room": ["hall", "den"]}'), ("room.json", '["hall", "den"]')],
)
def test_only_read_entities_accepts_ambiguous_format(write_file, name, content):
    assert formats.read_entities(write_file(name, content)) == ROOMS
    with pytest.raises(DataError):
        formats.read(name)


def test_read_accepts_one_value_per_object(write_file):
    path = write_file("e.json", '[{"slot": "room", "value": "hall"}]')
    assert formats.read(path).entities == [Entity("room", ["hall"])]


def test_read_splits_synonym_column(write_file):
    path = write_file("e.csv", "slot,value,synonyms\nroom,lounge,front room | parlour\n")
    assert formats.read(path).entities == [Entity("room", ["lounge"], {"lounge": ["front room", "parlour"]})]


def test_read_rejects_empty_value(get_read_error):
    assert get_read_error("e.csv", "slot,value\nroom,\n") == "e.csv:2: the value of slot 'room' is empty"


def test_read_warns_about_similar_slot_names(write_file, caplog):
    formats.read(write_file("e.csv", "slot,value\nroom,hall\nROOM,den\n"))
    assert "e.csv: the entity 'ROOM' is treated as distinct from 'room'" in caplog.text
