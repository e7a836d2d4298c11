"""Home Assistant's three layouts and its tests."""

import json
import textwrap

import pytest

from deixis import formats
from deixis.core.dataset import Entity
from deixis.core.errors import DataError
from deixis.core.frame import Frame
from deixis.core.number_range import NumberRange
from deixis.core.result import Parse
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis.templates.sampling import sample_examples


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return directory


def read_block(tmp_path, block, **definitions):
    document = {"language": "en", "intents": {"Do": {"data": [block]}}, **definitions}
    return formats.read(write_files(tmp_path, {"en.json": json.dumps(document)}))


def sample_values(dataset, count=200):
    examples = sample_examples(dataset.templates, count)
    return {example.text: {slot.name: slot.value for slot in example.frame.slots} for example in examples}


@pytest.fixture
def repository(tmp_path):
    return write_files(
        tmp_path,
        {
            "intents.yaml": """
                HassTurnOn:
                  slot_combinations:
                    name_only:
                      name_domain_groups:
                        default: [light, fan]
                HassLightSet:
                  slot_combinations:
                    level:
                      context_area: true
                      inferred_domains: {required: [light], optional: [fan]}
                """,
            "lists/levels.yaml": "lists: {level: {values: [shared]}}",
            "lists/en/levels.yaml": "language: en\nlists: {level: {values: [{in: top, out: 100}]}}",
            "rules/en/verbs.yaml": "language: en\nexpansion_rules: {turn: switch}",
            "sentences/en/_common.yaml": "language: en\nresponses: {}",
            "sentences/en/HassTurnOn/name_only.yaml": """
                language: en
                data:
                  - sentences: ["<turn> on {name}"]
                    name_domains: default
                  - sentences: ["lean {name}"]
                    speech_to_phrase: true
                """,
            "sentences/en/HassLightSet/level.yaml": """
                language: en
                data:
                  - sentences: ["lights to {level:brightness}"]
                    inferred_domain: light
                """,
            "tests/en/HassTurnOn/name_only.yaml": """
                language: en
                entities: [{name: Big Lamp, domain: light}]
                areas: [{name: Den}]
                tests:
                  - sentences: [switch on big lamp]
                    slots: {name: Big Lamp, level: 5}
                """,
        },
    )


@pytest.mark.parametrize("path", [".", "sentences/en"])
def test_repository_templates_use_the_rules_lists_and_domain_groups_of_their_language(repository, path):
    dataset = formats.read(repository / path, split="train")
    assert not dataset.examples
    assert [template.intent for template in dataset.templates] == ["HassLightSet", "HassTurnOn"]
    assert dataset.entities == [
        Entity("brightness", outputs={"top": 100}, closed=True),
        Entity("name", closed=True, domains=["fan", "light"]),
    ]
    assert [template.context_slots for template in dataset.templates] == [("area",), ()]
    assert sample_values(dataset)["lights to top"] == {"brightness": 100, "domain": "light"}


def test_repository_tests_are_the_test_split_with_values_and_entities(repository):
    dataset = formats.read(repository, split="test")
    [example] = dataset.examples
    assert not dataset.templates
    assert (example.text, example.frame.intent) == ("switch on big lamp", "HassTurnOn")
    assert {slot.name: slot.value for slot in example.frame.slots} == {"name": "Big Lamp", "level": 5}
    assert example.entities == {"area": ["Den"], "floor": [], "name.light": ["Big Lamp"]}


def test_test_without_a_domain_expects_one_that_its_combination_infers(repository):
    write_files(repository, {"tests/en/HassLightSet/level.yaml": "language: en\ntests: [{sentences: [lights to top]}]"})
    [slot] = formats.read(repository, split="test").examples[0].frame.slots
    assert (slot.name, slot.value) == ("domain", ["light", "fan"])


def test_tests_are_not_training_data_even_if_passed_alone(repository):
    with pytest.raises(DataError, match="found no train examples"):
        formats.read(repository / "tests/en/HassTurnOn/name_only.yaml", split="train")


def test_older_tests_use_shared_fixtures_and_failures_are_out_of_scope(tmp_path):
    files = {
        "_fixtures.yaml": "language: en\nareas: []\nentities: [{name: Hob, id: switch.hob}]",
        "_test_failures.yaml": "language: en\nsentences: [hob hob]",
        "switch.yaml": "language: en\ntests: [{sentences: [hob on], intent: {name: HassTurnOn, slots: {name: Hob}}}]",
    }
    failure, example = formats.read(write_files(tmp_path, files), split="test").examples
    assert failure.frame is None
    assert (example.frame.intent, example.entities["name.switch"]) == ("HassTurnOn", ["Hob"])


def test_custom_sentences_share_definitions_and_extend_lists(tmp_path):
    files = {
        "en/a.yaml": """
            language: en
            intents: {Brew: {data: [{sentences: ["<verb> {drink}"], slots: {hot: true, cups: 2, code: "7"}}]}}
            lists: {drink: {values: [tea]}}
            """,
        "en/b.yaml": "language: en\nexpansion_rules: {verb: brew}\nlists: {drink: {values: [{in: joe, out: coffee}]}}",
    }
    constants = {"hot": True, "cups": 2, "code": "7"}
    assert sample_values(formats.read(write_files(tmp_path, files))) == {
        "brew tea": {"drink": "tea", **constants},
        "brew joe": {"drink": "coffee", **constants},
    }


@pytest.mark.parametrize(
    ("sentence", "expected_texts"),
    [
        ("light[s] (on|off)", {"light on", "lights on", "light off", "lights off"}),
        ("go (a;b)", {"go a b", "go b a"}),
        ("[the] [big] lamp", {"lamp", "the lamp", "big lamp", "the big lamp"}),
        (r"say \[hi\]", {"say [hi]"}),
        ("w(a|o)nder", {"wander", "wonder"}),
    ],
)
def test_syntax_expands_as_in_hassil(tmp_path, sentence, expected_texts):
    assert set(sample_values(read_block(tmp_path, {"sentences": [sentence]}))) == expected_texts


def test_inline_range_has_a_step_and_a_capture_is_no_slot(tmp_path):
    dataset = read_block(tmp_path, {"sentences": ["{@x} {10..20,10:n}"]}, lists={"x": {"values": ["go"]}})
    assert dataset.entities == [Entity("n", range=NumberRange(10, 20, 10, language="en"), closed=True)]
    expected = {"go 10": 10, "go ten": 10, "go 20": 20, "go twenty": 20}
    assert sample_values(dataset) == {text: {"n": value} for text, value in expected.items()}


def test_block_definitions_override_the_shared_ones(tmp_path):
    block = {"sentences": ["<outer>"], "expansion_rules": {"inner": "local"}}
    dataset = read_block(tmp_path, block, expansion_rules={"outer": "<inner>", "inner": "shared"})
    assert set(sample_values(dataset)) == {"local"}


@pytest.mark.parametrize(("key", "expected_text"), [("requires_context", "lamp"), ("excludes_context", "door")])
def test_context_filters_the_values_of_a_list(tmp_path, key, expected_text):
    values = [{"in": "lamp", "context": {"domain": "light"}}, {"in": "door", "context": {"domain": "lock"}}]
    dataset = read_block(
        tmp_path, {"sentences": ["{name}"], key: {"domain": "light"}}, lists={"name": {"values": values}}
    )
    assert set(sample_values(dataset)) == {expected_text}


def test_context_slot_survives_conversion_and_the_symbols(tmp_path):
    dataset = read_block(tmp_path, {"sentences": ["lights"], "requires_context": {"area": {"slot": True}}})
    formats.write(dataset, tmp_path / "out.jsonl")
    frame = formats.read(tmp_path / "out.jsonl").examples[0].frame
    assert frame == Frame("Do", context_slots=("area",))
    vocabulary, words = Vocabulary(collect_labels([frame, Frame("Do")])), [(0, 6)]
    assert vocabulary.to_frame(vocabulary.to_symbols(frame, words, True), "lights", words) == frame
    assert Parse("lights", frame).to_dict()["context_slots"] == ["area"]


def test_excluded_domain_is_not_in_the_device_list(tmp_path):
    block = {
        "sentences": ["{name}"],
        "excludes_context": {"domain": ["lock"]},
        "requires_context": {"area": {"slot": True}},
    }
    [entity] = read_block(tmp_path, block).entities
    assert "light" in entity.domains
    assert "lock" not in entity.domains


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ('"turn (on"', r"en.yaml:6: the template 'turn \(on' has an unbalanced"),
        ('"{colour}"', r"en.yaml:6: in Do, the list \{colour\} is not defined"),
        ('"<verb>"', r"en.yaml:6: in Do, the rule <verb> is not defined"),
        ("[the]", r"en.yaml:6: a template must be a string, so quote"),
        (f'"{"(" * 600}a{")" * 600}"', r"en.yaml:6: .* is nested too deeply"),
        ('"{9..1:n}"', r'en.yaml:6: in Do, a range needs "from" <= "to"'),
        ('"{n}"\nlists:\n  n: {range: {from: 1}}', r'en.yaml:8: "to" of a range must be a number'),
        ('"{n}"\nlists:\n  n: {}', r"en.yaml:8: the list 'n' needs"),
        ('"<a>"\nexpansion_rules: {a: "x <b>", b: "[<a>]"}', "cycle: <a> -> <b> -> <a>"),
        ('"{a}"\nlists: {a: {values: ["x {a}"]}}', r"cycle: \{a\} -> \{a\}"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_file_raises_with_its_line(tmp_path, body, expected_message):
    write_files(tmp_path, {"en.yaml": f"language: en\nintents:\n  Do:\n    data:\n    - sentences:\n      - {body}"})
    with pytest.raises(DataError, match=expected_message):
        formats.read(tmp_path)


def test_several_languages_are_refused(tmp_path):
    files = {
        f"{code}/a.yaml": f"language: {code}\nintents: {{Do: {{data: [{{sentences: [go]}}]}}}}" for code in ("de", "en")
    }
    with pytest.raises(DataError, match=r"2 languages.*pass the file or directory of one language"):
        formats.read(write_files(tmp_path, files))
