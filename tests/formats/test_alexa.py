import json

import pytest

from deixis import formats
from tests.support.sampled_templates import read_entities_by_slot, sample_parses

SIZE_TYPE = {
    "name": "Size",
    "values": [{"name": {"value": "large", "synonyms": ["big"]}}, {"name": {"value": "small"}}],
}
SIZE_SLOT = {"name": "size", "type": "Size"}


def build_intent(*samples, slots=(SIZE_SLOT,), name="Order"):
    return {"name": name, "slots": slots, "samples": samples}


def build_model(*intents, types=(SIZE_TYPE,), **fields):
    language_model = {"invocationName": "tea room", "intents": intents, "types": types}
    return json.dumps({"interactionModel": {"languageModel": language_model, **fields}}, indent=2)


def test_custom_type_is_open_and_resolves_synonyms(write_file, caplog):
    path = write_file("en-GB.json", build_model(build_intent("a {size} tea")))
    assert sample_parses(path) == {
        "a large tea": ("Order", {"size": "large"}),
        "a big tea": ("Order", {"size": "large"}),
        "a small tea": ("Order", {"size": "small"}),
    }
    assert not read_entities_by_slot(path)["size"].closed
    assert formats.read(path).templates[0].language == "en-GB"
    assert not caplog.messages


def test_synonym_of_several_values_resolves_to_none(write_file, caplog):
    values = [{"name": {"value": value, "synonyms": ["usual", "small"]}} for value in ("large", "small")]
    path = write_file("model.json", build_model(build_intent("{size}"), types=[{"name": "Size", "values": values}]))
    assert sample_parses(path) == {text: ("Order", {"size": text}) for text in ("large", "small", "usual")}
    assert caplog.messages[0].endswith("several values of 'Size', and resolve to none of them: 'usual'")


def test_built_in_types_are_open_and_have_values_to_train_on(write_file):
    types = {"city": "AMAZON.City", "day": "AMAZON.DATE", "count": "AMAZON.NUMBER", "note": "AMAZON.SearchQuery"}
    slots = [{"name": name, "type": type_name} for name, type_name in types.items()]
    path = write_file("en-US.json", build_model(build_intent("{count} to {city} on {day} for {note}", slots=slots)))
    entities = read_entities_by_slot(path)
    assert {name: (entity.type, entity.closed) for name, entity in entities.items()} == {
        "day": ("datetime", False),
        "count": ("number", False),
    }
    parses = sample_parses(path, 100).values()
    assert all(len({slots[name] for _, slots in parses}) >= 10 for name in types)


def test_extended_built_in_type_keeps_other_values(write_file):
    types = [{"name": "AMAZON.City", "values": [{"name": {"value": "Mos Eisley", "synonyms": ["the spaceport"]}}]}]
    intent = build_intent("to {city}", slots=[{"name": "city", "type": "AMAZON.City"}])
    parses = sample_parses(write_file("en-US.json", build_model(intent, types=types)))
    assert parses["to the spaceport"] == ("Order", {"city": "Mos Eisley"})
    assert len(parses) > 10


def test_built_in_intents(write_file, caplog):
    intents = [
        build_intent("halt", slots=[], name="AMAZON.StopIntent"),
        {"name": "AMAZON.HelpIntent"},
        build_intent("sing a song", slots=[], name="AMAZON.FallbackIntent"),
    ]
    parses = sample_parses(path := write_file("en-US.json", build_model(*intents)))
    assert [parses[text][0] for text in ("halt", "stop", "help")] == [*["AMAZON.StopIntent"] * 2, "AMAZON.HelpIntent"]
    assert [(example.text, example.frame) for example in formats.read(path).examples] == [("sing a song", None)]

    assert list(sample_parses(write_file("de-DE.json", build_model(*intents)))) == ["halt"]
    assert caplog.messages == ["de-DE.json: these intents have no samples, and are not trained: 'AMAZON.HelpIntent'"]


def test_dialog_samples_and_validations(write_file, caplog):
    intent = build_intent("order tea", slots=[{**SIZE_SLOT, "samples": ["{size}", "make it {size}"]}])
    validations = [{"type": "hasEntityResolutionMatch"}, {"type": "isNotInSet", "values": ["small"]}]
    dialog_slot = {**SIZE_SLOT, "elicitationRequired": True, "validations": validations}
    path = write_file(
        "en-US.json", build_model(intent, dialog={"intents": [{"name": "Order", "slots": [dialog_slot]}]})
    )
    assert set(sample_parses(path)) == {"order tea", "make it large", "make it big", "make it small"}
    assert [message.split(": ", 2)[2] for message in caplog.messages] == ["'Order'", "'Order.size: isNotInSet'"]
    assert read_entities_by_slot(path)["size"].closed


def test_slot_with_multiple_values(write_file):
    intent = build_intent("get {size}", slots=[{**SIZE_SLOT, "multipleValues": {"enabled": True}}])
    assert {"get big", "get big and small"} <= sample_parses(write_file("en-US.json", build_model(intent))).keys()


@pytest.mark.parametrize(
    ("slot_type", "warning"),
    [
        ({"name": "Size", "values": [{"id": "L", "name": {"value": "large"}}]}, "ids in these types are not returned"),
        ({"name": "Size", "valueSupplier": {"type": "CatalogValueSupplier"}}, "are in a catalog"),
        ({"name": "AMAZON.Comic"}, "train on generic or English values"),
    ],
)
def test_unsupported_type_is_named(write_file, caplog, slot_type, warning):
    intent = build_intent("get {size}", slots=[{"name": "size", "type": slot_type["name"]}])
    formats.read(write_file("en-US.json", build_model(intent, types=[slot_type])))
    [message] = caplog.messages
    assert warning in message
    assert message.endswith(repr(slot_type["name"]))


@pytest.mark.parametrize(
    ("intent", "cause"),
    [
        (build_intent("a {flavor} tea"), "uses the slot 'flavor'"),
        (build_intent("a {size tea"), "unmatched brace"),
        (build_intent("a {size}", slots=[{"name": "size", "type": "Cup"}]), "'Cup' of the slot 'size' is not defined"),
        (build_intent(5), 'each item of "samples" must be a string'),
    ],
)
def test_invalid_model_is_located(get_read_error, intent, cause):
    location, _, message = get_read_error("en-US.json", build_model(intent)).partition(": ")
    assert location.removeprefix("en-US.json:").isdigit()
    assert cause in message
