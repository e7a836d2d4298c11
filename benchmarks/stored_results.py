"""Access to the JSON files in benchmarks/results/, shared by the table renderers."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from benchmarks.paths import RESULTS_DIRECTORY

Json = Mapping[str, Any]

CORPUS_TITLES = {
    "topv2": "TOPv2",
    "top": "TOP, filtered",
    "snips": "SNIPS",
    "atis": "ATIS",
    "snips70": "SNIPS-70",
    "clinc150": "CLINC150",
}


def load_results(name: str, directory: Path = RESULTS_DIRECTORY) -> Any:
    """Parse `NAME.json` in `directory`."""
    return json.loads((directory / f"{name}.json").read_bytes())


def collect_test_runs(accuracy: Json) -> dict[str, Json]:
    """Return, by name, the runs of accuracy.json that have default settings and were scored on a test split."""
    return {name: run for table in ("built-in", "presets", "tasks") for name, run in accuracy.get(table, {}).items()}


def collect_seed_values(accuracy: Json, corpus: str, preset: str, field: str) -> list[float]:
    """Return `field` of each seed's run of `preset` on `corpus`. The list is empty if there is no such run."""
    pattern = re.compile(rf"{corpus}-{preset}(-seed\d+)?")
    return [run[field] for name, run in collect_test_runs(accuracy).items() if pattern.fullmatch(name)]


def format_mean(values: list[float], *, signed: bool = False) -> str:
    """Format the mean of `values`, followed by their sample standard deviation if there are several."""
    deviation = f" ± {stdev(values):.2f}" if len(values) > 1 else ""
    return f"{mean(values):{'+' if signed else ''}z.2f}{deviation}"


def format_versions(versions: Mapping[str, str]) -> str:
    """Format the library versions of a measurement. The Deixis version is left to the results file."""
    return ", ".join(f"{name} {version}" for name, version in versions.items() if name != "deixis")


def format_environment(machine: Json) -> str:
    """Format the hardware and library versions of a `describe_machine` record on one line."""
    hardware = [machine["cpu"], f"{machine['cores']} cores", machine["gpu"], machine["system"]]
    return f"{', '.join(filter(None, hardware))}; {format_versions(machine['versions'])}"
