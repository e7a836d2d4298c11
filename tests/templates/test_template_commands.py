"""`inspect`, `convert` and `evaluate` on templates and on Home Assistant's tests."""

import json

from deixis import formats
from tests.support.commands import invoke_cli
from tests.support.paths import ROOT

TEMPLATES = ROOT / "examples" / "templates"


def test_inspect_counts_templates_and_reports_no_false_problem():
    fields = json.loads(invoke_cli("inspect", TEMPLATES, "--format=json").stdout)
    assert (fields["templates"], fields["examples"], fields["intents"]) == (16, 0, 5)
    assert fields["slot_counts"]["name"] == 6
    assert not fields["rare_intents"]
    assert not fields["unused_entities"]
    assert "name.lock: filled through entities" in invoke_cli("inspect", TEMPLATES).stdout


def test_convert_writes_examples_and_the_entities_of_their_lists(tmp_path):
    invoke_cli("convert", TEMPLATES, "--samples", "80", "--out", tmp_path / "out.jsonl")
    converted = formats.read(tmp_path / "out.jsonl")
    assert len(converted.examples) == 80
    assert converted.collect_entities() == formats.read(TEMPLATES).entities


def test_evaluate_scores_tests_by_value_with_the_areas_of_their_file(tmp_path, home_bundle, home_parser):
    text = "turn off the kitchen lights"
    parse = home_parser.parse(text)
    [slot] = parse.slots
    (directory := tmp_path / parse.intent).mkdir()
    tests = [{"sentences": [text], "slots": {slot.name: value}} for value in (slot.value, ["x", slot.value], "cellar")]
    (directory / "area.yaml").write_text(json.dumps({"language": "en", "areas": [{"name": "Den"}], "tests": tests}))
    scores = json.loads(invoke_cli("evaluate", tmp_path, "--model", home_bundle, "--format=json").stdout)
    assert (scores["examples"], scores["errors"], scores["intent_accuracy"]) == (3, 1, 100)
