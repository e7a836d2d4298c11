"""Tests the generators and the fallback end to end, on the stored home bundle."""

import json
import re
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

import deixis
from deixis import formats
from deixis.core.errors import OptionError
from deixis.core.options import PARAPHRASE_MODES
from deixis.paraphrase import Assessment, Fallback, Policy
from deixis.paraphrase.alignment import TokenizedText
from deixis.paraphrase.generators import read_auto_tuning
from deixis.paraphrase.polarity import find_polarity_words, has_opposite_polarity
from deixis.paraphrase.respelling import find_frozen_indices
from deixis.server import create_app, schemas
from tests.support.commands import invoke_cli
from tests.support.examples import build_example
from tests.support.paths import HOME_DATA, STORED

TEXTS = [example.text for example in formats.read(HOME_DATA / "test.yml").examples]
# Each text without its first word, and without its second. The model parses many of these incorrectly.
PERTURBED_TEXTS = [" ".join(words[:index] + words[index + 1 :]) for words in map(str.split, TEXTS) for index in (0, 1)]
# Each text with the second and third letters of its long words transposed
MISSPELLED_TEXTS = [re.sub(r"\b(\w)(\w)(\w)(?=\w\w)", r"\1\3\2", text) for text in TEXTS]


def extract_polarity_words(text):
    return find_polarity_words(TokenizedText.from_text(text).normalized_words)


def test_paraphrase_command_fills_blank_and_keeps_unknown_word(home_bundle):
    result = invoke_cli("paraphrase", "turn off <?> Scullery lights", "--model", home_bundle, "--count", 1)
    assert result.stdout == "turn off the Scullery lights\n"


def generate_respellings(parser, text, frozen_indices=()):
    paraphrases = parser.generators.respeller.generate_paraphrases(TokenizedText.from_text(text), frozen_indices)
    return [paraphrase.tokenized.text for paraphrase in paraphrases]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("turn on the kitchn ligths", "turn on the kitchen lights"),
        ("what is the best root to the station", "what is the best route to the station"),
        ("what is the whether in paris", "what is the weather in paris"),
        ("add milk two the list", "add milk to the list"),
        ("add milk tow the list", "add milk to the list"),
        ("turn on the bedrowmme lights", "turn on the bedroom lights"),
        ("text Oyelaran", None),
        ("order two teas", None),
    ],
)
def test_respeller_repairs_by_spelling_and_sound(home_parser, text, expected):
    assert next(iter(generate_respellings(home_parser, text)), None) == expected


@pytest.mark.parametrize(
    ("text", "word"),
    [("send a message nto ana", "nto"), ("turn ofn the lights", "ofn"), ("do knot turn on the lights", "knot")],
)
def test_respeller_keeps_possible_error_for_polarity_word(home_parser, text, word):
    assert all(word in respelling.split() for respelling in generate_respellings(home_parser, text))


def test_respeller_keeps_frozen_word(home_parser):
    assert generate_respellings(home_parser, "turn on the kitchn ligths", {3})[0] == "turn on the kitchn lights"


@pytest.mark.parametrize(
    ("annotated_text", "expected_indices"),
    [
        ("text [timur](recipient) the [tiem](message)", {1}),
        ("Play Tim in the [Kitchn](room)", {1}),
        ("PLAY TIM", set()),
    ],
    ids=["contact", "capitalized dictionary word", "upper case"],
)
def test_find_frozen_indices_returns_names(annotated_text, expected_indices):
    example = build_example("any", annotated_text)
    original = Assessment(deixis.Parse(example.text, example.frame), 0.3)
    assert find_frozen_indices(TokenizedText.from_text(example.text), original) == expected_indices


def test_parse_with_fallback_never_lowers_confidence(home_parser):
    originals = home_parser.parse_batch(MISSPELLED_TEXTS)
    parses = home_parser.parse_batch(MISSPELLED_TEXTS, paraphrase="auto", gate=1, n_best=2)
    overridden_pairs = [pair for pair in zip(originals, parses, strict=True) if pair[1].paraphrase]
    assert overridden_pairs
    for original, parse in overridden_pairs:
        assert original.confidence <= parse.confidence <= 1 - parse.alternatives[0].confidence


@pytest.mark.parametrize("generator_name", ["lm", "seq2seq", "nearest"])
def test_fallback_preserves_slot_values_and_polarity(home_parser, generator_name):
    fallback = Fallback(home_parser, home_parser.generators, Policy(generator_name, gate=1, margin=-1))
    overridden_parses = [parse for parse in map(fallback.parse, PERTURBED_TEXTS) if parse.paraphrase]
    assert overridden_parses
    for parse in overridden_parses:
        original = home_parser.parse(parse.text)
        assert not has_opposite_polarity(original.intent, parse.intent)
        assert extract_polarity_words(parse.paraphrase) == extract_polarity_words(parse.text)
        for slot in (*original.slots, *parse.slots):
            assert all(parse.text[start:end] in parse.paraphrase for start, end in slot.spans)


@pytest.mark.parametrize("mode", [mode for mode in PARAPHRASE_MODES if mode != "off"])
def test_parse_batch_keeps_declined_texts_declined(home_parser, mode):
    texts = ["qzv plorkt", "k", "???", ""]
    declined_texts = [parse.text for parse in home_parser.parse_batch(texts) if parse.frame is None]
    assert declined_texts
    assert not any(parse.frame for parse in home_parser.parse_batch(declined_texts, paraphrase=mode, gate=1))


def test_parser_command_and_server_match_fallback(home_bundle, home_parser):
    fallback = Fallback(home_parser, home_parser.generators, home_parser.generators.get_policy("auto", gate=1))
    options = {"paraphrase": "auto", "gate": 1}
    parses = home_parser.parse_batch(MISSPELLED_TEXTS, **options)
    assert any(parse.paraphrase for parse in parses)
    for parse in parses:  # only the parser has the lexicon that resolves a respelled slot's value
        other = fallback.parse(parse.text)
        assert (parse.to_top(), parse.confidence, parse.paraphrase) == (
            other.to_top(),
            other.confidence,
            other.paraphrase,
        )
    expected = [parse.to_dict() for parse in parses]

    result = invoke_cli("parse", "--model", home_bundle, "--paraphrase=auto", "--gate=1", "--", *MISSPELLED_TEXTS)
    assert [*map(json.loads, result.stdout.splitlines())] == expected

    response = TestClient(create_app(home_parser)).post("/parse/batch", json={"texts": MISSPELLED_TEXTS, **options})
    assert response.json() == expected
    assert all(map(schemas.Parse.model_validate, response.json()))


def test_parse_batch_applies_allowed_intents_to_paraphrases(home_parser):
    parses = home_parser.parse_batch(PERTURBED_TEXTS, paraphrase="nearest", gate=1, intents=["light_on"])
    assert {parse.intent for parse in parses} == {"light_on", None}


def test_evaluate_command_accepts_auto_mode(home_bundle):
    result = invoke_cli(
        "evaluate", HOME_DATA / "test.yml", "--model", home_bundle, "--paraphrase=auto", "--format=json"
    )
    assert json.loads(result.stdout)["examples"] == len(TEXTS)


def test_inspect_command_reports_auto_tuning(home_bundle, home_parser):
    report = json.loads(invoke_cli("inspect", home_bundle, "--format=json").stdout)
    assert report["auto_paraphrase"] == read_auto_tuning(home_parser.bundle.files)
    assert report["auto_paraphrase"]["dev_gain"] >= 0
    assert "COMBINE" not in report["intent_names"] + report["slot_names"]


def test_generators_load_on_first_use_without_torch(home_bundle):
    script = """if True:
        import sys, deixis
        parser = deixis.load(sys.argv[1])
        parser.parse("turn on the kitchen lights", paraphrase="lm", gate=0.1)
        assert "deixis.paraphrase.infilling" not in sys.modules
        parser.parse("turn on the kitchen lights", paraphrase="lm", gate=1)
        assert "deixis.paraphrase.infilling" in sys.modules
        assert not {"torch", "deixis.paraphrase.seq2seq"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script, home_bundle], check=True)


def test_parser_without_generators_ignores_auto_and_rejects_other_modes():
    parser = deixis.load(STORED / "bundle-2")
    assert parser.parse("lights on", paraphrase="auto") == parser.parse("lights on")
    with pytest.raises(OptionError, match="--paraphrasers seq2seq"):
        parser.parse("lights on", paraphrase="seq2seq")
    with pytest.raises(OptionError, match="--paraphrasers lm"):
        parser.fill("<?> on")
