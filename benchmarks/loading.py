"""Measure the load time of generated files of up to a million rows, and of every public dataset in DATA.

Times are CPU seconds, so other processes on the machine have little effect.
"""

import json
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from deixis import formats

RESULTS_PATH = RESULTS_DIRECTORY / "loading.json"
ROW_COUNTS = (100_000, 1_000_000)


class FileTemplate(NamedTuple):
    """The contents of a generated file in one format."""

    header: str
    format_row: Callable[[int], str]  # takes the row index


FILE_TEMPLATES = {
    "rows.jsonl": FileTemplate(
        "",
        lambda n: f'{{"text": "call Ana on {n}", "intent": "call", "slots": [{{"name": "who", "spans": [[5, 8]]}}]}}\n',
    ),
    "marks.csv": FileTemplate("text,intent\n", lambda n: f"call [Ana](who) on {n},call\n"),
    "trees.tsv": FileTemplate(
        "utterance\tsemantic_parse\n", lambda n: f"call Ana on {n}\t[IN:CALL call [SL:WHO Ana ] on {n} ]\n"
    ),
    "rasa.yml": FileTemplate("nlu:\n- intent: call\n  examples: |\n", lambda n: f"    - call [Ana](who) on {n}\n"),
}


def measure_load_time(path: Path) -> dict[str, float]:
    """Return the number of examples in `path`, and the CPU time of `formats.read` in total and per example."""
    start = time.process_time()
    dataset = formats.read(path)
    seconds = time.process_time() - start
    example_count = len(dataset.examples)
    return {
        "examples": example_count,
        "seconds": round(seconds, 2),
        "microseconds_per_example": round(1e6 * seconds / example_count, 1),
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
def main(data_directory: Path) -> None:
    """Write the results file and print its contents."""
    generated_times: dict[str, list[dict[str, float]]] = {filename: [] for filename in FILE_TEMPLATES}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for filename, template in FILE_TEMPLATES.items():
            path = Path(temporary_directory, filename)
            for row_count in ROW_COUNTS:
                path.write_text(template.header + "".join(map(template.format_row, range(row_count))), encoding="utf-8")
                generated_times[filename].append(measure_load_time(path))
    public_times = {path.name: measure_load_time(path) for path in sorted(data_directory.iterdir()) if path.is_dir()}
    results = {"python": platform.python_version(), "generated": generated_times, "public": public_times}
    write_results(RESULTS_PATH, results, indent=2)
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
