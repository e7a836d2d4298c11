"""The Snips JSON and YAML readers."""

import json

import pytest

from deixis import formats
from deixis.core.dataset import Entity


def build_snips_json(entity_name="city", use_synonyms=True):
    chunks = [
        {"text": "2", "entity": "snips/number", "slot_name": "seats"},
        {"text": " from "},
        {"text": "Oslo ", "entity": entity_name, "slot_name": "origin"},
        {"text": "to "},
        {"text": "Rome", "entity": entity_name, "slot_name": "destination"},
    ]
    entities = {"city": {"use_synonyms": use_synonyms, "data": [{"value": "Rome", "synonyms": ["Roma"]}]}}
    return json.dumps({"intents": {"fly": {"utterances": [{"data": chunks}]}}, "entities": entities}, indent=1)


def test_snips_json_copies_entity_to_each_slot(read_rows):
    expected_slots = [("seats", "2"), ("origin", "Oslo"), ("destination", "Rome")]
    assert read_rows("d.json", build_snips_json()) == [("2 from Oslo to Rome", "fly", expected_slots)]
    assert formats.read("d.json").entities == [
        Entity("seats", type="number"),
        Entity("origin", ["Rome"], {"Rome": ["Roma"]}),
        Entity("destination", ["Rome"], {"Rome": ["Roma"]}),
    ]


def test_snips_json_reads_disabled_synonyms_as_values(write_file):
    dataset = formats.read(write_file("d.json", build_snips_json(use_synonyms=False)))
    assert dataset.entities[1] == Entity("origin", ["Rome", "Roma"])


def test_snips_2017_uses_entity_as_slot_name(read_rows):
    content = json.dumps({"Play": [{"data": [{"text": "🎷 play "}, {"text": "Björk", "entity": "artist"}]}]})
    assert read_rows("train_Play.json", content) == [("🎷 play Björk", "Play", [("artist", "Björk")])]


def test_snips_yaml_resolves_entities_across_files(write_file):
    intent_yaml = """
        type: intent
        name: order
        slots:
          - {name: what, entity: drink}
        utterances:
          - a [what](latte) at [when:snips/datetime](noon)
          - "[what] or [what] [when]"
    """
    entity_yaml = "type: entity\nname: drink\nvalues:\n  - [tea, cuppa]\n  - no\n---\n"
    dataset = formats.read(write_file("intent.yaml", intent_yaml), write_file("entity.yaml", entity_yaml))
    assert [example.text for example in dataset.examples] == ["a latte at noon", "tea or cuppa tomorrow"]
    assert [slot.spans for slot in dataset.examples[0].frame.slots] == [((2, 7),), ((11, 15),)]
    assert dataset.entities == [Entity("what", ["tea", "no"], {"tea": ["cuppa"]}), Entity("when", type="datetime")]


def build_snips_intent(name, *utterances):
    return f"---\ntype: intent\nname: {name}\nutterances:\n" + "".join(f"- {text}\n" for text in utterances)


def test_snips_yaml_slot_without_mapping_uses_entity_of_same_name_once(write_file):
    write_file("bot/water.yml", build_snips_intent("water", "water the [plant](fern)"))
    write_file("bot/feed.yml", build_snips_intent("feed", "feed the [plant](rose)"))
    write_file("bot/plant.yml", "type: entity\nname: plant\nvalues:\n- [basil, ' sweet herb ', '']\n- ' '\n")
    assert formats.read("bot").entities == [Entity("plant", ["basil"], {"basil": ["sweet herb"]})]


def test_snips_yaml_slot_without_text_takes_annotated_or_built_in_text(read_rows):
    content = build_snips_intent("feed", "feed [pet:animal] at [level:snips/temperature]", "", "feed [pet]")
    content += build_snips_intent("walk", "walk [animal](Rex) and [animal](Bo (the pug)")
    assert [slots for _, _, slots in read_rows("s.yml", content)[:2]] == [
        [("pet", "Rex"), ("level", "20 degrees")],
        [("pet", "Bo (the pug")],
    ]


def test_snips_yaml_training_slot_takes_no_text_from_test_split(write_file):
    write_file("bot/train.yml", build_snips_intent("walk", "walk [pet](Rex)", "call [pet] and [pet]"))
    write_file("bot/test.yml", build_snips_intent("walk", "walk [pet](Bo)"))
    assert formats.read("bot", split="train").examples[1].text == "call Rex and Rex"


@pytest.mark.parametrize(
    ("utterance", "expected_message"),
    [
        ("a what](tea)", "s.yml:5: 'a what](tea)' is read as plain text"),
        ("a [what:Drink](tea)\n---\n{name: drink, values: [tea]}", "s.yml:2: the entity 'Drink' has no values"),
    ],
)
def test_snips_yaml_loads_irregular_file_with_warning(read_rows, caplog, utterance, expected_message):
    assert len(read_rows("s.yml", build_snips_intent("a", utterance))) == 1
    assert caplog.messages[0].startswith(expected_message)


@pytest.mark.parametrize(
    ("utterance", "expected_message"),
    [
        ("a [what]", "s.yml:4: [what] has no text"),
        ("a [what](tea", "s.yml:4: unclosed parenthesis"),
        ("a [what(tea)", "s.yml:4: malformed slot annotation"),
        ("[what]", "s.yml:4: an utterance must be a string"),
    ],
)
def test_snips_yaml_error_reports_line_number(get_read_error, utterance, expected_message):
    assert get_read_error("s.yml", f"name: a\nutterances:\n- hi\n- {utterance}\n").startswith(expected_message)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (build_snips_json(entity_name="town"), "d.json:5: slot 'origin' uses the entity 'town'"),
        ('{"A": [\n{"data": [{"text": "{[\\""}]},\n{"data": [{}]}]}', 'd.json:3: "text" is missing'),
        ('{"intents":\n{"a": {},\n"a": {}}}', "d.json:2: duplicate key 'a'"),
        ('{"intents": {\n,}}', "d.json:2: invalid JSON"),
        ("[" * 100_000, "d.json: the JSON is nested too deeply"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_snips_json_error_reports_line_number(get_read_error, content, expected_message):
    assert get_read_error("d.json", content).startswith(expected_message)
