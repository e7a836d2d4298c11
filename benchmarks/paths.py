"""Locations in the checkout, and the reading and writing of results files."""

import json
from pathlib import Path
from typing import Any

import click

from deixis.core.storage import write_file_atomically

ROOT = Path(__file__).resolve().parents[1]
RESULTS_DIRECTORY = ROOT / "benchmarks" / "results"

# Types of command-line parameters.
ANY_PATH = click.Path(path_type=Path)
EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


def read_results(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`, or an empty one if the file does not exist yet."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def write_results(path: Path, results: object, *, indent: int = 1, sort_keys: bool = False) -> None:
    """Write `results` as JSON. The write is atomic, so an interrupted benchmark leaves the previous results intact."""
    write_file_atomically(path, f"{json.dumps(results, indent=indent, sort_keys=sort_keys)}\n".encode())
