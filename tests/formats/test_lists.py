"""Constants, lists and ranges in JSON Lines, and closed entities in Snips files."""

import json

import pytest

from deixis import formats
from deixis.core.dataset import Dataset, Entity, Example
from deixis.core.errors import DataError
from deixis.core.frame import Frame, Slot
from deixis.core.number_range import NumberRange


def test_jsonl_round_trip(tmp_path):
    constants = [Slot.from_constant("flag", value) for value in ("light", 0, False, None, [1], {"a": 1})]
    slot = Slot.from_spans("down 5", "step", [(5, 6)], value=-5, list_name="down")
    entities = [
        Entity("step", list_name="down", range=NumberRange(0, 9, 1, "halves", -1, "en"), outputs={"max": -9}),
        Entity("name", closed=True, domains=["lock"]),
    ]
    dataset = Dataset([Example("down 5", Frame("volume", (slot, *constants)))], entities)
    formats.write(dataset, tmp_path / "data.jsonl")
    assert formats.read(tmp_path / "data.jsonl") == dataset


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"closed": "yes"}, '"closed" must be true or false'),
        ({"range": {"minimum": 1}}, '"maximum" of "range" must be a finite number'),
        ({"range": {"from": 1}}, "unknown key 'from'"),
        ({"range": {"minimum": 1, "maximum": 2, "step": 0}}, "step > 0"),
        ({"range": {"minimum": 1, "maximum": 2, "fractions": "thirds"}}, "'thirds'"),
        ({"entity": None, "closed": True}, "require a slot name"),
    ],
)
def test_invalid_entity_is_an_error(tmp_path, fields, message):
    (tmp_path / "data.jsonl").write_text(json.dumps({"entity": "level", **fields}) + "\n")
    with pytest.raises(DataError, match=f"data.jsonl:1: .*{message}"):
        formats.read(tmp_path / "data.jsonl")


def test_snips_json_entity_is_closed(tmp_path):
    utterance = {"data": [{"text": "heat "}, {"text": "hall", "entity": "room", "slot_name": "area"}]}
    entities = {"room": {"data": [], "automatically_extensible": False}}
    document = {"intents": {"heat": {"utterances": [utterance]}}, "entities": entities}
    (tmp_path / "data.json").write_text(json.dumps(document))
    assert formats.read(tmp_path / "data.json").entities == [Entity("area", ["hall"], closed=True)]


def test_closed_snips_entity_does_not_close_the_same_slot_of_another_intent(tmp_path):
    (tmp_path / "data.yaml").write_text(
        "type: entity\nname: room\nautomatically_extensible: false\nvalues: [hall]\n---\n"
        "type: intent\nname: heat\nutterances:\n  - heat [target:room](hall)\n---\n"
        "type: intent\nname: call\nutterances:\n  - call [target:person](ana)\n"
    )
    dataset = formats.read(tmp_path / "data.yaml")
    assert dataset.entities == [Entity("target", ["hall"], list_name="room", closed=True)]
    assert [example.frame.slots[0].list_name for example in dataset.examples] == ["room", None]
