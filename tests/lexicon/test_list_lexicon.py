"""Lists, output values, ranges and closed lists."""

import pytest

from deixis.core.dataset import Dataset, Entity, Example
from deixis.core.frame import Frame, Slot
from deixis.core.number_range import NumberRange
from deixis.core.tokenization import split_words
from deixis.lexicon import Lexicon, build_model_lexicon
from deixis.lexicon.ranges import resolve_number

DECLINED = object()
LEXICON = build_model_lexicon(
    [
        Entity("state", list_name="cover", closed=True, outputs={"open": "open", "shut": "closed"}),
        Entity("state", list_name="sensor", closed=True, outputs={"open": "on", "unknown": None}),
        Entity("color", closed=True, outputs={"purple": [128, 0, 128], "purples": [128, 0, 128]}, regexes=[r"c\d+"]),
        Entity("color", lookup=["teal"]),
        Entity(None, synonyms={"purple": ["violet"]}),
        Entity("level", range=NumberRange(0, 100), outputs={"max": 100}),
        Entity("name", list_name="lock", closed=True),
        Entity("name", list_name="device", closed=True, domains=["light", "fan"]),
        Entity("name", list_name="name", closed=True),
        Entity("area", closed=True),
    ]
)


def resolve_value(lexicon, slot_name, list_name, text):
    slot = lexicon.resolve_slot(Slot.from_spans(text, slot_name, [(0, len(text))], list_name=list_name))
    return DECLINED if slot is None else slot.value


@pytest.mark.parametrize(
    ("slot_name", "list_name", "text", "expected"),
    [
        ("state", "cover", "Open", "open"),
        ("state", "sensor", "open", "on"),
        ("state", "sensor", "unknown", None),
        ("state", "sensor", "shut", DECLINED),
        ("state", "sensor", "on", DECLINED),
        ("state", None, "open", "open"),
        ("color", None, "purpel", [128, 0, 128]),
        ("color", None, "violet", [128, 0, 128]),
        ("color", None, "teal", "teal"),
        ("color", None, "c12", "c12"),
        ("color", None, "banana", DECLINED),
        ("level", None, "max", 100),
        ("level", None, "zero", 0),
        ("level", None, "101", DECLINED),
        ("name", "lock", "phone", "phone"),
    ],
)
def test_slot_resolves_in_its_own_list(slot_name, list_name, text, expected):
    assert resolve_value(LEXICON, slot_name, list_name, text) == expected


@pytest.mark.parametrize(
    ("entities", "expected_lists"),
    [
        ({"name": ["Porch"]}, {"lock", "device", "name"}),
        ({"name.lock": ["Porch"]}, {"lock", "name"}),
        ({"name.fan": ["Porch"]}, {"device", "name"}),
        ({"name.vacuum": ["Porch"]}, {"name"}),
        ({"name": []}, set()),
        ({"area": ["Porch"]}, set()),
    ],
)
def test_caller_values_fill_the_lists_of_their_key(entities, expected_lists):
    lexicon = LEXICON + Lexicon.of(entities)
    values = {name: resolve_value(lexicon, "name", name, "porch") for name in ("lock", "device", "name")}
    assert values == {name: "Porch" if name in expected_lists else DECLINED for name in values}


def test_value_of_another_domain_is_not_corrected_into_the_list():
    lexicon = LEXICON + Lexicon.of({"name.lock": ["Kitchen Zorblat"], "name.light": ["Kitchen Zorblet"]})
    assert resolve_value(lexicon, "name", "lock", "kitchen zorblet") is DECLINED


def test_value_is_hinted_by_slot_name_and_by_key():
    lexicon, text = LEXICON + Lexicon.of({"name.lock": ["front door"]}), "open front door"
    assert lexicon.find_matches(text, split_words(text)) == [(0, 1, "state"), (1, 3, "name"), (1, 3, "name.lock")]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("21.5", {"fractions": "halves"}, 21.5),
        ("21,5", {"fractions": "halves"}, 21.5),
        ("Twenty-one and a half", {"fractions": "halves"}, 21.5),
        ("21.5", {}, None),
        ("21.3", {"fractions": "halves"}, None),
        ("21.3", {"fractions": "tenths"}, 21.3),
        ("fifty", {"multiplier": -1}, -50),
        ("3", {"multiplier": 0.1}, 0.3),
        ("minus five", {}, -5),
        ("25", {"step": 10}, None),
        ("101", {}, None),
        ("many", {}, None),
        ("fünfzig", {}, 50),
        ("eine", {"language": "de"}, 1),
        ("21.5", {"language": "de", "fractions": "halves"}, 21.5),
        ("einundzwanzig Komma fünf", {"language": "de-CH", "fractions": "halves"}, 21.5),
        ("zwanzigeinhalb", {"language": "de", "fractions": "halves"}, 20.5),
        ("vingt-et-un", {"language": "fr"}, 21),
        ("٤٢", {"language": "ar"}, 42),
    ],
)
def test_resolve_number(text, options, expected):
    assert resolve_number(text, NumberRange(-10, 100, **options)) == expected


def test_examples_extend_a_closed_list_unless_it_is_device_filled():
    slots = Slot.from_spans("red hall", "color", [(0, 3)]), Slot.from_spans("red hall", "area", [(4, 8)])
    entities = [Entity("color", ["blue"], closed=True), Entity("area", closed=True)]
    dataset = Dataset([Example("red hall", Frame("paint", slots))], entities)
    assert dataset.collect_entities() == [*entities, Entity("color", outputs={"red": "red"})]
