"""Run every CUDA check and benchmark: the tests, the agreement with the CPU, and the throughput against one CPU core.

DATA is the directory of public datasets, of which TOPv2's distinct test utterances are used. The command needs
onnxruntime-gpu and pytest. With the dev extra, it also checks new exports in every precision against torch.
"""

import math
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import click

import deixis
from benchmarks import corpora
from benchmarks.float_parser import create_float_parser
from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, ROOT, write_results
from deixis.bench.machine import describe_machine
from deixis.bench.sweep import sample_items
from deixis.bench.timing import bind_calls, time_interleaved

RESULTS_PATH = RESULTS_DIRECTORY / "cuda.json"
CPU_UTTERANCE_COUNT = 4096  # for the agreement, and for the throughput of the CPU
SINGLE_PARSE_COUNT = 200
REPEAT_COUNT = 3
# Two providers round differently, which can decide a near tie. A larger fraction of different frames is an error.
MAX_MISMATCH_FRACTION = 0.001

_RUNTIME_TESTS = ["--noconftest", "tests/inference/test_cuda.py"]  # tests/conftest.py needs the dev extra
_EXPORT_TESTS = ["-k", "cuda", "tests/export"]
_EXPORT_TEST_PACKAGES = ("torch", "onnx", "hypothesis")


def run_tests() -> dict[str, str]:
    """Return "passed", "failed" or why it did not run for each set of tests. pytest prints the details."""

    def run_pytest(arguments: list[str]) -> str:
        process = subprocess.run([sys.executable, "-m", "pytest", *arguments], cwd=ROOT, check=False)
        return "failed" if process.returncode else "passed"

    has_dev_extra = all(map(find_spec, _EXPORT_TEST_PACKAGES))
    return {
        "runtime": run_pytest(_RUNTIME_TESTS),
        "export": run_pytest(_EXPORT_TESTS) if has_dev_extra else "not run: requires the dev extra",
    }


def measure_agreement(parser: deixis.Parser, texts: Sequence[str]) -> dict[str, Any]:
    """Compare the parses of `parser` with those of the same float graphs, unpadded on the CPU."""
    pairs = list(zip(parser.parse_batch(texts), create_float_parser(parser.bundle).parse_batch(texts), strict=True))
    errors = [abs(actual.confidence - expected.confidence) for actual, expected in pairs]
    return {
        "utterances": len(texts),
        "different_frames": [actual.text for actual, expected in pairs if actual.frame != expected.frame],
        "median_confidence_error": round(median(errors), 4),
        "max_confidence_error": round(max(errors), 4),
    }


def measure_speed(parser: deixis.Parser, texts: Sequence[str]) -> dict[str, float]:
    """Time `parser` and the int8 model on one CPU core, in one interleaved run."""
    cpu_parser, cpu_texts = deixis.load(device="cpu"), texts[:CPU_UTTERANCE_COUNT]
    seconds = time_interleaved(
        {
            "batch": bind_calls(parser.parse_batch, [texts] * REPEAT_COUNT),
            "cpu_batch": bind_calls(cpu_parser.parse_batch, [cpu_texts] * REPEAT_COUNT),
            "single": bind_calls(parser.parse, texts[:SINGLE_PARSE_COUNT]),
            "cpu_single": bind_calls(cpu_parser.parse, texts[:SINGLE_PARSE_COUNT]),
        },
        block_size=math.ceil(SINGLE_PARSE_COUNT / REPEAT_COUNT),
    )
    per_second, cpu_per_second = len(texts) / median(seconds["batch"]), len(cpu_texts) / median(seconds["cpu_batch"])
    return {
        "batch_per_second": round(per_second),
        "cpu_batch_per_second": round(cpu_per_second),
        "batch_speedup": round(per_second / cpu_per_second, 1),
        "parse_ms": round(1000 * median(seconds["single"]), 2),
        "cpu_parse_ms": round(1000 * median(seconds["cpu_single"]), 2),
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
def main(data_directory: Path) -> None:
    """Write the results file, print its contents, and fail if a check did."""
    try:
        parser = deixis.load(device="cuda")
    except deixis.DeixisError as error:
        raise click.ClickException(str(error)) from error
    distinct_texts = sorted({example.text for example in corpora.load_corpus(data_directory, "topv2", "test").examples})
    texts = sample_items(distinct_texts, len(distinct_texts))
    tests, agreement = run_tests(), measure_agreement(parser, texts[:CPU_UTTERANCE_COUNT])
    speed = measure_speed(parser, texts)
    results = {"machine": describe_machine(cuda=True), "tests": tests, "agreement": agreement, "speed": speed}
    write_results(RESULTS_PATH, results)
    click.echo(results)
    if "failed" in tests.values():
        raise click.ClickException("the CUDA tests failed")
    if (mismatch_count := len(agreement["different_frames"])) > MAX_MISMATCH_FRACTION * agreement["utterances"]:
        raise click.ClickException(f"{mismatch_count} of {agreement['utterances']} frames differ from the CPU's")


if __name__ == "__main__":
    main()
