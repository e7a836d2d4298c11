"""`python -m benchmarks.tables`, and the pages that it generates from the stored results."""

import json
import re
import shutil

import pytest
from click.testing import CliRunner

from benchmarks import summary_tables, tables
from benchmarks.accuracy.tables import RUNS
from benchmarks.latency import tables as latency_tables
from benchmarks.stored_results import RESULTS_DIRECTORY, collect_seed_values, format_mean, load_results
from tests.support.paths import ROOT

RESULT_PAGES = ("docs/results.md", "benchmarks/README.md")


def invoke_tables(root, *options):
    return CliRunner().invoke(tables.main, ["--root", str(root), *options], catch_exceptions=False)


def parse_table(markdown):
    """Return the rows of a Markdown table as dicts keyed by heading."""
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines())
    return [dict(zip(headings, row, strict=True)) for row in rows]


@pytest.fixture
def checkout(tmp_path):
    """A writable copy of the stored results and of the pages that are generated from them."""
    shutil.copytree(RESULTS_DIRECTORY, tmp_path / "benchmarks/results")
    (tmp_path / "docs").mkdir()
    for page in RESULT_PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    return tmp_path


def test_result_pages_match_stored_results(checkout):
    result = invoke_tables(checkout, "--check")
    assert (result.exit_code, result.output) == (0, "")


def test_result_pages_hold_each_table_once():
    text = "".join((ROOT / page).read_text("utf-8") for page in RESULT_PAGES)
    assert sorted(re.findall(r"<!-- table:(\S+) -->", text)) == sorted(tables.TABLES.keys() - {"headline"})


def test_stored_accuracy_runs_are_all_defined():
    for table, results in load_results("accuracy").items():
        assert results.keys() <= {run.name for run in RUNS[table]}


@pytest.mark.parametrize("page", ["README.md", *RESULT_PAGES])
def test_main_rewrites_stale_table_only_without_check(checkout, page):
    stale_text = "Before.\n<!-- table:headline -->\nstale\n<!-- /table -->\nAfter.\n"
    (checkout / page).write_text(stale_text)
    assert invoke_tables(checkout, "--check").exit_code == 1
    assert (checkout / page).read_text() == stale_text
    assert invoke_tables(checkout).exit_code == 0
    assert invoke_tables(checkout, "--check").exit_code == 0
    headline = summary_tables.render_headline_table(load_results("accuracy"), load_results("latency"))
    assert (checkout / page).read_text("utf-8") == stale_text.replace("stale", headline)


def test_main_omits_presets_and_corpora_that_were_not_timed(checkout):
    latency = load_results("latency")
    latency["corpora"] = {"topv2": latency["corpora"]["topv2"]}
    latency["soaks"] = {"topv2-default": [{"lines": 5 * tenth, "peak_memory_mb": 99.0} for tenth in range(1, 11)]}
    (checkout / "benchmarks/results/latency.json").write_text(json.dumps(latency))
    assert invoke_tables(checkout).exit_code == 0
    text = (checkout / "benchmarks/README.md").read_text("utf-8")
    assert all(row in text for row in ("| Deixis default", "| CTranslate2, shapes of default", "MB at 50 lines"))
    assert "| Deixis tiny" not in text


def test_main_skips_table_whose_results_file_is_missing(checkout):
    (checkout / "benchmarks/results/server.json").unlink()
    result = invoke_tables(checkout, "--check")
    assert result.exit_code == 0
    assert "server.json is missing" in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<!-- table:nothing -->\n<!-- /table -->\n", "no table 'nothing'"),
        ("<!-- table:latency-tails -->\nProse.\n<!-- table:latency-soaks -->\n<!-- /table -->\n", "no closing line"),
    ],
)
def test_main_rejects_invalid_marker_and_writes_nothing(tmp_path, text, message):
    (tmp_path / "README.md").write_text(text)
    result = invoke_tables(tmp_path)
    assert result.exit_code == 1
    assert message in result.stderr
    assert (tmp_path / "README.md").read_text() == text


def test_main_draws_plot_only_without_check(checkout):
    assert invoke_tables(checkout, "--plot", "--check").exit_code == 2
    assert not (checkout / "docs/latency.png").exists()
    assert invoke_tables(checkout, "--plot").exit_code == 0
    assert (checkout / "docs/latency.png").read_bytes().startswith(b"\x89PNG")


def test_plot_and_headline_match_accuracy_table():
    accuracy, latency = load_results("accuracy"), load_results("latency")
    rows_by_model = {row["Model"]: row for row in parse_table(summary_tables.render_accuracy_table(accuracy))}
    headline_rows = parse_table(summary_tables.render_headline_table(accuracy, latency))
    assert {row["Model"] for row in headline_rows} >= {"Built-in", "`default`", "`tiny`"}
    for row in headline_rows:
        assert rows_by_model[row["Model"]][row["Data"]].startswith(row["Exact match"])
    panels = latency_tables.build_plot_panels(latency)
    exact_matches = {point.label: point.exact_match for point in panels["SNIPS-70"]}
    for preset in ("tiny", "default"):
        assert rows_by_model[f"`{preset}`"]["SNIPS-70"].startswith(f"{exact_matches[f'Deixis {preset}']:.2f}")


def test_stage_table_lists_decoder_calls_of_each_beam():
    latency = load_results("latency")
    corpus_results = latency["corpora"]["topv2"]
    for row in corpus_results["stages"]:
        row["decoder_calls"] = row["beam"] / 4
    rows = parse_table(latency_tables.render_stage_table({"corpora": {"topv2": corpus_results}}))
    assert {row["Beam"]: row["Decoder calls"] for row in rows} == {"1": "0.25", "4": "1.00"}


def test_option_table_subtracts_score_at_default_options():
    scores = {("int8", 4): 80.0, ("int8", 1): 79.5, ("fp32", 4): 80.25, ("fp32", 1): None}
    timed_rows = [
        {"system": "Deixis tiny", "precision": precision, "beam": beam, "paraphrase": "off", "exact_match": score}
        for (precision, beam), score in scores.items()
    ]
    rows = parse_table(latency_tables.render_option_table({"corpora": {"atis": {"race": timed_rows}}}))
    assert [(row["Precision"], row["Beam"], row["ATIS"]) for row in rows] == [
        ("int8", "1", "-0.50"),
        ("fp32", "4", "+0.25"),
    ]


def test_collect_seed_values_excludes_other_corpora_and_settings():
    names = ["snips-default", "snips-default-seed1", "snips-default-epochs=4", "snips70-default", "snips-tiny"]
    accuracy = {"presets": {name: {"exact_match": index} for index, name in enumerate(names)}}
    assert collect_seed_values(accuracy, "snips", "default", "exact_match") == [0, 1]


@pytest.mark.parametrize(
    ("values", "signed", "expected"),
    [([86.5], False, "86.50"), ([1.0, 2.0, 3.0], False, "2.00 ± 1.00"), ([-0.001], True, "+0.00")],
)
def test_format_mean_adds_deviation_only_for_several_values(values, signed, expected):
    assert format_mean(values, signed=signed) == expected
