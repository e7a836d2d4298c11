"""Measure the built-in model's time outside the network, which bounds the throughput of any GPU, and its cold start.

DATA is the directory of public datasets, of which TOPv2's distinct test utterances are used. Times are CPU time.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any
from unittest.mock import patch

import click

import deixis
from benchmarks import corpora
from benchmarks.float_parser import create_float_parser
from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from deixis.bench.machine import describe_machine
from deixis.bench.process import measure_footprint
from deixis.bench.sweep import sample_items
from deixis.inference.bundle import BUILT_IN_PATH, Bundle
from deixis.inference.session import OnnxSession

RESULTS_PATH = RESULTS_DIRECTORY / "throughput.json"
REPLAY_COUNT = 5
SINGLE_PARSE_COUNT = 1000
COLD_START_COUNT = 7
_WARM_UP_TEXT = "play jazz"

Outputs = dict[str, Any]


def create_warm_parser(create_parser: Callable[[], deixis.Parser]) -> deixis.Parser:
    """Return a new parser whose sessions are all loaded, and whose caches hold only the words of one text."""
    parser = create_parser()
    parser.parse(_WARM_UP_TEXT, n_best=2)
    return parser


def record_network_outputs(parser: deixis.Parser, texts: Sequence[str]) -> tuple[list[Outputs], list[deixis.Parse]]:
    """Return the outputs of each graph call of `parse_batch`, without those that stay on a GPU, and the parses."""
    recording, run_session = [], OnnxSession.run

    def record_call(session: OnnxSession, feeds: Outputs) -> Outputs:
        outputs = run_session(session, feeds)
        recording.append({name: value if name in session.host_outputs else None for name, value in outputs.items()})
        return outputs

    with patch.object(OnnxSession, "run", record_call):
        return recording, parser.parse_batch(texts)


def replay_batch(
    parser: deixis.Parser, texts: Sequence[str], recording: Sequence[Outputs]
) -> tuple[float, list[deixis.Parse]]:
    """Return the seconds and the parses of a `parse_batch` whose graph calls return the outputs in `recording`."""
    outputs = iter(recording)
    with patch.object(OnnxSession, "run", lambda _session, _feeds: dict(next(outputs))):
        start = process_time()
        parses = parser.parse_batch(texts)
        return process_time() - start, parses


def measure_batch(create_parser: Callable[[], deixis.Parser], texts: Sequence[str]) -> dict[str, float]:
    """Time `parse_batch` on recorded network outputs. Each repeat has a new parser, so no cache has seen a text."""
    recording, expected_parses = record_network_outputs(create_warm_parser(create_parser), texts)
    durations = []
    for _ in range(REPLAY_COUNT):
        seconds, parses = replay_batch(create_warm_parser(create_parser), texts, recording)
        if parses != expected_parses:
            raise click.ClickException("the parses of the recorded network outputs differ from the original parses")
        durations.append(seconds)
    return _format_measurement(median(durations) / len(texts), len(recording) / len(texts))


def measure_single_parses(parser: deixis.Parser, texts: Sequence[str]) -> dict[str, float]:
    """Time `parse` minus its graph calls. These do run, because they evict the interpreter from the CPU caches."""
    run_session, network_durations, durations = OnnxSession.run, [], []

    def time_call(session: OnnxSession, feeds: Outputs) -> Outputs:
        start = process_time()
        outputs = run_session(session, feeds)
        network_durations.append(process_time() - start)
        return outputs

    with patch.object(OnnxSession, "run", time_call):
        for text in texts:
            call_count, start = len(network_durations), process_time()
            parser.parse(text)
            durations.append(process_time() - start - sum(network_durations[call_count:]))
    return _format_measurement(sum(durations) / len(texts), len(network_durations) / len(texts))


def _format_measurement(seconds: float, call_count: float) -> dict[str, float]:
    return {
        "Microseconds for each utterance": round(1e6 * seconds, 1),
        "Utterances a second": round(1 / seconds),
        "Graph calls for 1,000 utterances": round(1000 * call_count),
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.option("--count", type=click.IntRange(1), default=30_000, show_default=True, help="The most utterances to use.")
def main(data_directory: Path, count: int) -> None:
    """Write the results file and print its contents."""
    distinct_texts = sorted({example.text for example in corpora.load_corpus(data_directory, "topv2", "test").examples})
    texts, bundle = sample_items(distinct_texts, min(count, len(distinct_texts))), Bundle.open(BUILT_IN_PATH)
    measurements = {
        "`parse_batch`, padded as on CUDA": measure_batch(partial(create_float_parser, bundle, is_padded=True), texts),
        "`parse_batch`, int8": measure_batch(deixis.load, texts),
        "`parse`, int8": measure_single_parses(create_warm_parser(deixis.load), texts[:SINGLE_PARSE_COUNT]),
    }
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # time cold starts from cached bytecode, as in an installed package
    footprint = measure_footprint(BUILT_IN_PATH, "cpu", texts[:1], COLD_START_COUNT)
    results = {
        "machine": describe_machine(),
        "utterances": len(texts),
        "rows": [{"Call": name, **measurement} for name, measurement in measurements.items()],
        "cold_start_ratio": round(footprint.cold_start_ms / footprint.imports_ms, 2),
    }
    write_results(RESULTS_PATH, results)
    click.echo(results)


if __name__ == "__main__":
    main()
