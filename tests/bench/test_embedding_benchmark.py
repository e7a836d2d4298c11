import pytest

from benchmarks.embedding import classify_difference, collect_values, encode_values, group_by_values
from deixis import Frame, Parse, Slot
from deixis.core.dataset import Entity, Example


def create_parse(value=None, intent="heat", confidence=0.5):
    slot = Slot.from_spans("heat den", "room", [(5, 8)], value=value)
    return Parse("heat den", intent and Frame(intent, (slot,)), confidence).to_dict()


@pytest.mark.parametrize(
    ("c_arguments", "python_arguments", "expected"),
    [
        ({"value": "Den", "confidence": 0.4}, {"value": "Den"}, None),
        ({}, {"value": "Den"}, "text_instead_of_value"),
        ({"value": "Den"}, {}, "other_value"),
        ({"intent": "cool"}, {}, "other_frame"),
        ({"intent": None}, {}, "declined_in_c"),
        ({}, {"intent": None}, "declined_only_in_python"),
    ],
)
def test_classify_difference(c_arguments, python_arguments, expected):
    assert classify_difference(create_parse(**c_arguments), create_parse(**python_arguments)) == expected


def test_entities_become_lines_of_values():
    entities = [Entity("name", ["Door"], {"Lamp": ["light"]}, domains=["lock"]), Entity("area"), Entity(None, ["x"])]
    assert encode_values(collect_values(entities)) == b"name.lock\tDoor\nname.lock\tLamp\tlight\narea\n"


def test_texts_are_grouped_by_their_own_entities():
    homes = {"a": {"area": ["Den"]}, "b": None, "c": {"area": ["Den"]}, "d": {"area": []}}
    examples = [Example(text, None, entities=home) for text, home in homes.items()]
    assert group_by_values(examples, {"floor": ["Top"]}) == [
        (["a", "c"], {"floor": ["Top"], "area": ["Den"]}),
        (["b"], {"floor": ["Top"]}),
        (["d"], {"floor": ["Top"], "area": []}),
    ]
