"""Measure the latency and accuracy of Deixis and of the baselines, in one run on the same utterances.

DATA is the directory of public datasets. BUNDLES contains int8 bundles named CORPUS-PRESET, each next to its
checkpoint. Every corpus that has a `default` bundle is measured, and replaces only its own section of the results.
"""

import os
from pathlib import Path
from typing import Any

import click

from benchmarks.latency.measurement import measure_corpus, run_soak_test
from benchmarks.latency.system_ids import PRESETS
from benchmarks.latency.systems import PAPER_CORPORA, BenchmarkSystems, Directories
from benchmarks.latency.tables import build_plot_panels
from benchmarks.paths import ANY_PATH, EXISTING_DIRECTORY, RESULTS_DIRECTORY, ROOT, read_results, write_results
from deixis.bench.plot import plot_panels
from deixis.core.errors import DeixisError
from deixis.core.options import PRECISIONS

CORPORA = (*PAPER_CORPORA, "snips70", "clinc150", "topv2")


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.argument("bundles_directory", metavar="BUNDLES", type=EXISTING_DIRECTORY)
@click.option(
    "--corpus", "requested_corpora", type=click.Choice(CORPORA), multiple=True, help="Measure only these corpora."
)
@click.option(
    "--cache",
    "cache_directory",
    type=ANY_PATH,
    default=ROOT / "build" / "peers",
    help="Directory that caches baseline models, exports and scores.",
)
@click.option(
    "--rasa-python", type=click.Path(exists=True, path_type=Path), help="An interpreter with Rasa 3.6, to include DIET."
)
@click.option(
    "--precision",
    "precisions",
    type=click.Choice(PRECISIONS),
    multiple=True,
    default=["fp32"],
    show_default=True,
    help="Precisions to measure in addition to int8.",
)
@click.option(
    "--utterances",
    "utterance_count",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    help="Number of utterances that every system is timed on.",
)
@click.option("--brief", "is_brief", is_flag=True, help="Time no peer but CTranslate2, which needs no Optimum.")
@click.option("--prepare", "prepare_only", is_flag=True, help="Only fill the cache, which needs no idle machine.")
@click.option(
    "--soak", "soak_preset", type=click.Choice(PRESETS), help="Only record this preset's memory over a long pipe."
)
@click.option("--soak-lines", "soak_line_count", type=click.IntRange(min=10), default=1_000_000, show_default=True)
@click.option("--results", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "latency.json")
@click.option("--plot", "plot_path", type=ANY_PATH, default=ROOT / "docs" / "latency.png")
def main(
    data_directory: Path,
    bundles_directory: Path,
    requested_corpora: tuple[str, ...],
    cache_directory: Path,
    rasa_python: Path | None,
    precisions: tuple[str, ...],
    utterance_count: int,
    is_brief: bool,
    prepare_only: bool,
    soak_preset: str | None,
    soak_line_count: int,
    results_path: Path,
    plot_path: Path,
) -> None:
    """Update the results file and the plot after each corpus."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # time cold starts from cached bytecode, as in an installed package
    directories = Directories(data_directory, bundles_directory, cache_directory)
    try:
        for corpus in _select_corpora(bundles_directory, requested_corpora, soak_preset or "default"):
            systems = BenchmarkSystems(corpus, directories, precisions, rasa_python, is_brief)
            if soak_preset:
                memory_rows = run_soak_test(systems, soak_preset, soak_line_count)
                _update_results(results_path, "soaks", f"{corpus}-{soak_preset}", memory_rows)
                continue
            systems.fill_cache()
            if not prepare_only:
                click.echo(f"Timing {corpus}", err=True)
                results = _update_results(results_path, "corpora", corpus, measure_corpus(systems, utterance_count))
                if points_by_title := build_plot_panels(results):
                    plot_panels(points_by_title, plot_path)
    except DeixisError as error:
        raise click.ClickException(str(error)) from error


def _select_corpora(bundles_directory: Path, requested_corpora: tuple[str, ...], preset: str) -> list[str]:
    """Return `requested_corpora`, or by default every corpus that has a bundle of `preset`."""
    available_corpora = [corpus for corpus in CORPORA if (bundles_directory / f"{corpus}-{preset}").exists()]
    selected_corpora = list(requested_corpora or available_corpora or CORPORA)
    for corpus in selected_corpora:
        if corpus not in available_corpora:
            raise click.ClickException(f"{bundles_directory} has no bundle named {corpus}-{preset}")
    return selected_corpora


def _update_results(path: Path, section: str, key: str, value: object) -> dict[str, Any]:
    results = read_results(path) or {"corpora": {}, "soaks": {}}
    results[section][key] = value
    write_results(path, results)
    return results


if __name__ == "__main__":
    main()
