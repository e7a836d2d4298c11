import json
import re
from pathlib import Path

import pytest

import deixis
from deixis.core.frame import Frame
from deixis.core.result import Parse
from deixis.inference.bundle import BUILT_IN_PATH
from tests.support.commands import invoke_cli
from tests.support.paths import HOME_DATA, STORED

MARKUP = "</script><img src=x onerror=alert(1)><!-- $style"
RECORDS = [
    {"text": "lights on", "intent": "turn_on", "slots": []},
    {"text": "all on", "intent": "turn_on", "slots": []},
    {"text": "🌙 hall on", "intent": "turn_on", "slots": [{"name": "room", "spans": [[2, 6]]}]},
    {"text": f"{MARKUP} \x1b[2J", "intent": "<b>odd</b>", "slots": []},
]


class ConstantParser:
    """Parses every text as `frame` with confidence 0.75."""

    def __init__(self, frame):
        self.frame = frame

    def parse_batch(self, texts, threshold, **_):
        if threshold > 0.75:
            return [Parse(text, None, reason="low confidence") for text in texts]
        return [Parse(text, self.frame, 0.75) for text in texts]


@pytest.fixture
def run_evaluate(tmp_path, monkeypatch):
    """A function that runs `deixis evaluate` on `records` with a `ConstantParser` for each model path."""
    frames = {None: Frame("turn_on"), Path("old"): Frame("<b>odd</b>"), Path("built-in"): None}
    frames[BUILT_IN_PATH] = frames[None]
    monkeypatch.setattr(deixis, "load", lambda path, *_, **__: ConstantParser(frames[path]))

    def run_command(*options, records=RECORDS, status=0):
        data_path = tmp_path / "home.jsonl"
        data_path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return invoke_cli("evaluate", data_path, *options, status=status)

    return run_command


def test_evaluate_json_is_one_object_of_percentages(run_evaluate):
    scores = json.loads(run_evaluate("--format", "json").stdout)
    assert [scores[name] for name in ("examples", "exact_match", "intent_accuracy", "slot_f1")] == [4, 50, 75, 0]
    assert scores["slots"] == {"room": {"precision": None, "recall": 0, "f1": 0, "support": 1}}
    assert scores["worst_errors"][0]["origin"].endswith("home.jsonl:3")


def test_evaluate_table_aligns_columns(run_evaluate):
    table = run_evaluate().stdout
    assert table.startswith("Examples                   4\nExact match            50.00\n")
    assert "Slot  Precision     Recall         F1    Support\nroom          -       0.00       0.00          1" in table


def test_evaluate_table_escapes_control_characters_in_errors(run_evaluate):
    table = run_evaluate().stdout
    assert "[SL:room hall ]" in table
    assert "\\u001b" in table


def test_evaluate_counts_parses_below_threshold_as_errors(run_evaluate):
    assert "declined: low confidence" in run_evaluate("--threshold", 0.9).stdout


def test_evaluate_fail_under_still_writes_scores_and_report(run_evaluate, tmp_path):
    run_evaluate("--fail-under", 50)
    result = run_evaluate("--fail-under", 50.5, "--format", "json", "--report", tmp_path / "report.html", status=1)
    assert result.stderr.splitlines()[-1] == "Error: exact match 50 is below --fail-under 50.5"
    assert json.loads(result.stdout)["errors"] == 2
    assert (tmp_path / "report.html").exists()


def test_evaluate_rejects_data_without_examples(run_evaluate):
    result = run_evaluate(records=[{"entity": "room", "values": ["hall"]}], status=1)
    assert re.search(r"\bno\b.*\bexamples\b", result.stderr)


def test_report_has_no_markup_from_data_and_no_external_references(run_evaluate, tmp_path):
    run_evaluate("--report", tmp_path / "report.html", "--baseline", "old")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<img|<b>|<!--|<link|://|@import", page)


def test_evaluate_baseline_json_lists_fixed_and_broken_examples(run_evaluate):
    scores = json.loads(run_evaluate("--baseline", "old", "--format", "json").stdout)
    baseline = scores.pop("baseline")
    assert scores == json.loads(run_evaluate("--format", "json").stdout)
    assert (baseline["exact_match"], baseline["p_value"], baseline["is_significant"]) == (25, 1, False)
    assert [change["reference"]["text"] for change in baseline["fixed"]] == ["lights on", "all on"]
    [change] = baseline["broken"]
    assert change["origin"].endswith("home.jsonl:4")
    assert (change["parse"]["intent"], change["baseline_parse"]["intent"]) == ("turn_on", "<b>odd</b>")


def test_evaluate_baseline_table_lists_changes_and_significance(run_evaluate):
    table = run_evaluate("--baseline", "old", records=[*[RECORDS[0]] * 12, RECORDS[3]]).stdout
    lines = table.splitlines()
    assert lines[2] == "Exact match            92.31      7.69  +84.62"
    assert {"Fixed (12)", "and 2 more, in --format json and --report", "Broken (1)"} <= set(lines)
    assert "  baseline   [IN:<b>odd</b> lights on ]  (0.75)" in lines
    assert lines[-1] == "12 fixed, 1 broken: significantly better than the baseline (exact McNemar test, p = 0.00342)"
    assert "\x1b" not in table


@pytest.mark.parametrize(
    ("options", "expected_fixed_count"),
    [(["built-in"], 0), (["./built-in"], 2), (["built-in", "--threshold", 0.9], 0)],
)
def test_evaluate_baseline_selects_model_and_shares_options(run_evaluate, options, expected_fixed_count):
    baseline = json.loads(run_evaluate("--format", "json", "--baseline", *options).stdout)["baseline"]
    assert (len(baseline["fixed"]), baseline["broken"]) == (expected_fixed_count, [])


def test_evaluate_names_baseline_in_its_errors(home_bundle):
    arguments = "evaluate", HOME_DATA / "test.yml", "--model", home_bundle, "--baseline"
    assert "Error: --baseline nowhere: " in invoke_cli(*arguments, "nowhere", status=1).stderr
    result = invoke_cli(*arguments, STORED / "bundle-2", "--paraphrase", "lm", status=1)
    assert result.stderr.splitlines()[-1].startswith(f"Error: --baseline {STORED / 'bundle-2'}: ")


def test_evaluate_names_file_of_unknown_format_once(run_evaluate, tmp_path, caplog):
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra" / "FAQ.pdf").touch()
    assert (run_evaluate(tmp_path / "extra").stderr + caplog.text).count("FAQ.pdf") == 1
