"""Measure the built-in model's time at ten times the utterance length, the batch size and the number of piped lines.

DATA is the directory of public datasets, of which TOPv2 is used.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import click

import deixis
from benchmarks import corpora
from benchmarks.baselines.shapes import build_jobs, resize_jobs
from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from deixis.bench.process import build_parse_arguments, start_line_process
from deixis.bench.sweep import sample_items
from deixis.bench.timing import Call, bind_calls, time_interleaved
from deixis.inference.bundle import BUILT_IN_PATH

RESULTS_PATH = RESULTS_DIRECTORY / "scaling.json"


def measure_scaling(dimension: str, base_size: int, build_workload: Callable[[int], Sequence[Call]]) -> dict[str, Any]:
    """Return a table row with the median times of the workloads of `base_size` and of ten times that size."""
    seconds = time_interleaved({"base": build_workload(base_size), "scaled": build_workload(10 * base_size)})
    base_ms, scaled_ms = 1000 * median(seconds["base"]), 1000 * median(seconds["scaled"])
    return {
        "What grows": dimension,
        "Usual": base_size,
        "ms": round(base_ms, 2),
        "ms at ten times": round(scaled_ms, 2),
        "Ratio": round(scaled_ms / base_ms, 2),
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
def main(data_directory: Path) -> None:
    """Write the results file and print its rows."""
    jobs, parser = build_jobs(corpora.load_corpus(data_directory, "topv2", "test").examples), deixis.load()
    texts = [job.text for job in sample_items(jobs, 10_000)]

    def build_length_workload(word_count: int) -> list[Call]:
        return bind_calls(parser.parse, [job.text for job in resize_jobs(jobs, word_count, job_count=40)])

    with start_line_process(build_parse_arguments(BUILT_IN_PATH)) as process:
        process.send_request(texts[0])  # blocks until the model is loaded
        rows = [
            measure_scaling("Words in an utterance", 10, build_length_workload),
            measure_scaling("Utterances in a batch", 100, lambda size: [partial(parser.parse_batch, texts[:size])] * 3),
            measure_scaling("Lines in a pipe", 1000, lambda size: [partial(process.stream_requests, texts[:size])]),
        ]
    write_results(RESULTS_PATH, rows)
    click.echo(rows)


if __name__ == "__main__":
    main()
