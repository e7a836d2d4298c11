"""Measure how many date and time phrases resolve or list candidates, and how many get a wrong value.

DATA has recognizers_text/datetime.jsonl, whose phrases have reference values, and topv2/, whose slots have none.
"""

import json
from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from benchmarks.corpora import load_corpus
from benchmarks.paths import ANY_PATH, EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from deixis.formats import Split
from deixis.values import list_candidates

TOPV2_NOW = datetime(2027, 6, 9, 14, 20, tzinfo=ZoneInfo("America/New_York"))
TOPV2_SLOT_TYPES = {"DATE_TIME": "time", "DATE_TIME_RECURRING": "datetime"}


def format_reading(reading: dict[str, Any], reference_type: str) -> str | None:
    """Return `reading` in the notation of Recognizers-Text, or None if it is not of `reference_type`."""
    if reference_type == "duration":
        return str(reading["seconds"])
    if reference_type == "date":
        return reading.get("date")
    if "datetime" not in reading:
        return None
    instant = datetime.fromisoformat(reading["datetime"]).replace(tzinfo=None)
    return str(instant.time() if reference_type == "time" else instant)


def measure_recognizers_text(path: Path) -> dict[str, Any]:
    """Count the phrases by outcome. A phrase is wrong if it has readings and none of them is a reference value."""
    counts = Counter({"resolved": 0, "candidates": 0, "unrecognized": 0, "wrong": 0})
    for row in map(json.loads, path.read_bytes().splitlines()):
        now = datetime.fromisoformat(row["now"]).replace(tzinfo=UTC)
        readings = list_candidates("duration" if row["type"] == "duration" else "datetime", row["text"], now)
        is_right = any(format_reading(reading, row["type"]) in row["values"] for reading in readings)
        counts["wrong" if readings and not is_right else get_outcome(readings)] += 1
    return summarize_counts(counts)


def measure_topv2(data_directory: Path, split: Split) -> dict[str, Any]:
    """Count the reference slots of `TOPV2_SLOT_TYPES` by outcome, each resolved alone at `TOPV2_NOW`."""
    frames = [example.frame for example in load_corpus(data_directory, "topv2", split).examples if example.frame]
    counts = Counter(
        get_outcome(list_candidates(TOPV2_SLOT_TYPES[slot.name], slot.text, TOPV2_NOW))
        for frame in frames
        for slot in frame.all_slots()
        if slot.name in TOPV2_SLOT_TYPES
    )
    return {"split": split, **summarize_counts(counts)}


def get_outcome(readings: list[Any]) -> str:
    """Return the name of the count that a phrase with `readings` belongs to."""
    return {0: "unrecognized", 1: "resolved"}.get(len(readings), "candidates")


def summarize_counts(counts: Counter[str]) -> dict[str, Any]:
    """Return `counts` with their total, and the percentage of phrases that resolve or list candidates."""
    coverage = 100 * (counts["resolved"] + counts["candidates"]) / counts.total()
    return {"phrases": counts.total(), **counts, "coverage": round(coverage, 1)}


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True, help="Of TOPv2.")
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "typed_values.json")
def main(data_directory: Path, split: Split, results_path: Path) -> None:
    """Print the results and write them to `results_path`."""
    results = {
        "versions": {name: version(name) for name in ("deixis", "python-dateutil", "text2num")},
        "recognizers_text": measure_recognizers_text(data_directory / "recognizers_text" / "datetime.jsonl"),
        "topv2": measure_topv2(data_directory, split),
    }
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results, indent=2)


if __name__ == "__main__":
    main()
