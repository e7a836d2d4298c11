"""`deixis bench`. No assertion depends on the speed of the machine."""

import json
import re
import subprocess
import sys

import pytest

from deixis.bench.stages import STAGES
from tests.support.commands import invoke_cli
from tests.support.paths import HOME_DATA, STORED

TEST_DATA = HOME_DATA / "test.yml"
SHORT_RUN = "--utterances", 24, "--starts", 1


def invoke_json_command(*arguments):
    """Run a command with `--format json` and return its decoded output."""
    return json.loads(invoke_cli(*arguments, "--format", "json").stdout)


def test_bench_measures_every_combination_of_options(home_bundle):
    options = "--beam", 1, "--beam", 4, "--batch-size", 1, "--batch-size", 8, "--threads", 1, "--threads", 2
    results = invoke_json_command("bench", TEST_DATA, "--model", home_bundle, *options, *SHORT_RUN)
    runs = {(run["beam"], run["batch_size"], run["threads"]): run for run in results["runs"]}
    assert len(runs) == 8
    for run in runs.values():
        assert 0 < run["p50_ms"] <= run["p95_ms"] <= run["p99_ms"]
        assert tuple(run["stages_ms"]) == STAGES
    greedy_run, default_run = runs[1, 1, 1], runs[4, 1, 1]
    assert 1 <= greedy_run["decoder_calls"] <= default_run["decoder_calls"]

    scores = invoke_json_command("evaluate", TEST_DATA, "--model", home_bundle)
    assert default_run["exact_match"] == pytest.approx(scores["exact_match"], abs=0.01)
    [bundle] = results["bundles"]
    expected_size_mb = sum(path.stat().st_size for path in home_bundle.iterdir()) / 1e6
    assert bundle["size_mb"] == pytest.approx(expected_size_mb, abs=0.01)
    assert "onnxruntime" in results["machine"]["versions"]


def test_bench_runs_without_data_or_extras(home_bundle):
    block_imports = "import sys; sys.modules.update(torch=None, onnx=None, matplotlib=None, deixis_export=None)"
    script = f"{block_imports}; from deixis.cli import main; main()"
    command = [sys.executable, "-c", script, "bench", "--model", home_bundle, *map(str, SHORT_RUN)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert all(heading in output for heading in ("p99 ms", "Paraphrase ms", "Decoder calls", "Cold start ms"))
    assert "Exact match" not in output


def test_bench_exports_and_plots_another_precision(trained_home_bundle, tmp_path):
    options = "--precision", "int8", "--precision", "fp32", "--plot", tmp_path / "plot.svg"
    results = invoke_json_command("bench", TEST_DATA, "--model", trained_home_bundle, *options, *SHORT_RUN)
    int8_run, fp32_run = results["runs"]
    assert (int8_run["precision"], fp32_run["precision"]) == ("int8", "fp32")
    assert int8_run["exact_match"] == pytest.approx(fp32_run["exact_match"], abs=5)
    assert "precision fp32" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (["--plot", "plot.png"], "--plot requires labelled DATA"),
        ([TEST_DATA, "--plot", "plot.txt"], r"--plot must be a \.png, \.svg or \.pdf"),
        (["--batch-size", 64, "--utterances", 8], r"--batch-size must not exceed --utterances \(8\); got 64"),
        (["--precision", "fp32"], r"bundle-2\.checkpoint"),
        (["--paraphrase", "lm"], r"\blm\b"),
    ],
)
def test_bench_reports_an_invalid_option_in_one_line(arguments, pattern):
    bundle = STORED / "bundle-2"  # has no paraphraser, and no checkpoint next to it
    result = invoke_cli("bench", "--model", bundle, *arguments, status=1)
    assert re.search(pattern, result.stderr)
    assert len(result.stderr.splitlines()) == 1
