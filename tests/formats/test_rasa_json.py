"""The Rasa JSON reader."""

import json

import pytest

from deixis import formats
from deixis.core.dataset import Entity
from deixis.core.frame import Slot


def build_rasa_json(*examples, **sections):
    return json.dumps({"rasa_nlu_data": {"common_examples": examples, **sections}})


def test_json_reads_every_section(write_file):
    entities = [
        {"start": 4, "end": 10, "entity": "plant", "value": "ferns", "role": "", "group": "1"},
        {"start": 0, "end": 3, "entity": "count", "value": 2},
    ]
    write_file("beds.txt", "north bed\n")
    content = build_rasa_json(
        {"text": "two ferns", "intent": "order", "entities": entities},
        entity_synonyms=[{"value": "fern", "synonyms": ["bracken"]}],
        lookup_tables=[{"name": "plant", "elements": ["basil"]}, {"name": "bed", "elements": "beds.txt"}],
        regex_features=[{"name": "bed", "pattern": r"B\d"}],
    )
    dataset = formats.read(write_file("n.json", content))
    assert dataset.examples[0].frame.slots == (
        Slot("count", "two", ((0, 3),), 2),
        Slot("plant", "ferns", ((4, 9),), "ferns", group="1"),
    )
    assert dataset.entities == [
        Entity(None, synonyms={"fern": ["bracken"]}),
        Entity("plant", lookup=["basil"]),
        Entity("bed", regexes=[r"B\d"], lookup=["north bed"]),
        Entity("count", synonyms={"2": ["two"]}, any_slot=True),
    ]


def test_json_warns_of_unlabelled_example_and_unknown_section(read_rows, caplog):
    content = build_rasa_json({"text": "hi", "intent": "greet"}, {"text": "ho"}, intent_examples=[{"text": "x"}])
    assert read_rows("n.json", content) == [("hi", "greet", [])]
    assert "skipped 'intent_examples'" in caplog.text
    assert "n.json:1: skipped the example 'ho', because it has no \"intent\"" in caplog.text


@pytest.mark.parametrize(("start", "end"), [(3, 8), (2, 5), (1, 6), (2, 99)])
def test_json_skips_example_with_misaligned_offsets(read_rows, caplog, start, end):
    entity = {"start": start, "end": end, "entity": "plant", "value": "ferns"}
    misaligned_example = {"text": "🌿 ferns please", "intent": "order", "entities": [entity]}
    assert len(read_rows("n.json", build_rasa_json({"text": "hi", "intent": "greet"}, misaligned_example))) == 1
    assert f"n.json:1: skipped the example '🌿 ferns please', because \"start\": {start}" in caplog.text


@pytest.mark.parametrize("start", [None, "0", 0.5])
def test_json_rejects_non_integer_offset(get_read_error, start):
    content = build_rasa_json(
        {"text": "ferns", "intent": "order", "entities": [{"start": start, "end": 5, "entity": "plant"}]}
    )
    assert get_read_error("n.json", content) == f'n.json:1: "start" of an entity must be an integer; got {start!r}'
