"""Formats the results of a sweep as Markdown tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from deixis.bench.machine import format_machine
from deixis.core.table import Cell, format_markdown_table

Record = Mapping[str, Any]  # an item of "runs" or "bundles" in the results of `run_sweep`

_BUNDLE_PARAMETERS = ("model", "precision", "device")
_RUN_PARAMETERS = (*_BUNDLE_PARAMETERS, "beam", "paraphrase", "threads", "batch_size")


def format_report(results: Mapping[str, Any]) -> str:
    """Format the results of `run_sweep`. Parameters that vary become columns, and the others are listed once."""
    runs = results["runs"]
    varying = _find_varying_parameters(runs)
    constants = _format_parameters(runs[0], [name for name in _RUN_PARAMETERS if name not in varying])
    latency_rows = [
        _build_parameter_cells(run, varying) | build_latency_cells(run) | {"Exact match": run["exact_match"]}
        for run in runs
    ]
    stage_rows = [
        _build_parameter_cells(run, varying) | build_stage_cells(run) | {"Decoder calls": run["decoder_calls"]}
        for run in runs
    ]
    bundle_rows = [
        _build_parameter_cells(bundle, _BUNDLE_PARAMETERS) | build_footprint_cells(bundle)
        for bundle in results["bundles"]
    ]
    counts = f"{results['utterances_timed']} utterances timed, {results['examples_scored']} scored"
    sections = [
        format_machine(results["machine"]),
        f"{counts}; {constants}" if constants else counts,
        format_markdown_table(latency_rows),
        "Mean per utterance, on one thread",
        format_markdown_table(stage_rows),
        format_markdown_table(bundle_rows),
    ]
    return "\n\n".join(sections)


def format_run_labels(runs: Sequence[Record]) -> list[str]:
    """Label each run with the parameters that vary among `runs`, or with its model if none does."""
    names = _find_varying_parameters(runs) or ["model"]
    return [_format_parameters(run, names) for run in runs]


def build_latency_cells(run: Record) -> dict[str, Cell]:
    """Return the `Latency` fields of `run`, by column heading."""
    percentiles: dict[str, Cell] = {f"p{percentile} ms": run[f"p{percentile}_ms"] for percentile in (50, 95, 99)}
    return percentiles | {"Utterances/s": round(run["per_second"])}


def build_stage_cells(run: Record) -> dict[str, Cell]:
    """Return the mean time of each stage of `run`, by column heading."""
    return {f"{_format_heading(stage)} ms": mean_ms for stage, mean_ms in run["stages_ms"].items()}


def build_footprint_cells(bundle: Record) -> dict[str, Cell]:
    """Return the `Footprint` fields of `bundle`, by column heading."""
    return {
        "Cold start ms": round(bundle["cold_start_ms"]),
        "Imports alone ms": round(bundle["imports_ms"]),
        "Peak memory MB": bundle["peak_memory_mb"] and round(bundle["peak_memory_mb"]),
        "On disk MB": bundle["size_mb"],
    }


def _find_varying_parameters(runs: Sequence[Record]) -> list[str]:
    return [name for name in _RUN_PARAMETERS if len({run[name] for run in runs}) > 1]


def _build_parameter_cells(record: Record, names: Sequence[str]) -> dict[str, Cell]:
    return {_format_heading(name): record[name] for name in names}


def _format_parameters(run: Record, names: Sequence[str]) -> str:
    return ", ".join(f"{_format_heading(name).lower()} {run[name]}" for name in names)


def _format_heading(name: str) -> str:
    return name.replace("_", " ").capitalize()
