"""`deixis bench`"""

import json
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from deixis import formats
from deixis.bench.config import BenchmarkConfig
from deixis.bench.report import format_report
from deixis.bench.sweep import prepare_bundles, read_built_in_utterances, run_sweep, sample_items
from deixis.cli import _options
from deixis.cli._sources import print_sources
from deixis.core.dataset import Dataset
from deixis.core.errors import OptionError, require_extra
from deixis.core.limits import MAX_BEAM
from deixis.core.options import DEFAULT_BEAM, DEVICES, PARAPHRASE_MODES, PRECISIONS
from deixis.formats.outputs import Inputs, check_output_file
from deixis.training import export_in_precision

_POSITIVE_INTEGER = click.IntRange(min=1)


def _create_sweep_option(flag: str, name: str, value_type: Any, default: object, help_text: str) -> Callable[..., Any]:
    return click.option(
        flag, name, type=value_type, multiple=True, default=[default], show_default=True, help=help_text
    )


@click.command()
@click.argument("data", nargs=-1, type=_options.PATH)
@click.option(
    "--model",
    "models",
    type=_options.PATH,
    multiple=True,
    metavar="BUNDLE",
    help="A trained bundle.  [default: the built-in model]",
)
@click.option(
    "--precision",
    "precisions",
    type=click.Choice(PRECISIONS),
    multiple=True,
    help="Weight precision. One that differs from the bundle's is exported from its checkpoint.",
)
@_create_sweep_option("--device", "devices", click.Choice(DEVICES), "auto", "Inference device.")
@_create_sweep_option("--beam", "beams", click.IntRange(1, MAX_BEAM), DEFAULT_BEAM, "Beam width; 1 is greedy.")
@_create_sweep_option(
    "--paraphrase", "paraphrase_modes", click.Choice(PARAPHRASE_MODES), "off", "Paraphrase fallback mode."
)
@_create_sweep_option("--threads", "thread_counts", _POSITIVE_INTEGER, 1, "CPU threads for each batch.")
@_create_sweep_option("--batch-size", "batch_sizes", _POSITIVE_INTEGER, 1, "Utterances per call.")
@click.option(
    "--utterances",
    "utterance_count",
    type=_POSITIVE_INTEGER,
    default=1000,
    show_default=True,
    help="Number of utterances to time.",
)
@click.option(
    "--starts",
    "start_count",
    type=_POSITIVE_INTEGER,
    default=5,
    show_default=True,
    help="Number of cold starts to time.",
)
@click.option("--format", "output_format", type=click.Choice(["table", "json"]), default="table", show_default=True)
@click.option("--plot", "plot_path", type=_options.PATH, metavar="FILE", help="Plot latency against exact match.")
def bench(
    data: tuple[Path, ...],
    models: tuple[Path, ...],
    precisions: tuple[str, ...],
    devices: tuple[str, ...],
    beams: tuple[int, ...],
    paraphrase_modes: tuple[str, ...],
    thread_counts: tuple[int, ...],
    batch_sizes: tuple[int, ...],
    utterance_count: int,
    start_count: int,
    output_format: str,
    plot_path: Path | None,
) -> None:
    """Measure speed, memory and, on labelled DATA, exact match.

    Repeat any option from --model to --batch-size to compare every combination.
    """
    if plot_path:
        if not data:
            raise OptionError("--plot requires labelled DATA to compute exact match")
        if plot_path.suffix not in (".png", ".svg", ".pdf") or not plot_path.parent.is_dir():
            raise OptionError(f"--plot must be a .png, .svg or .pdf file in an existing directory; got {plot_path}")
        with require_extra("plot"):
            from deixis.bench.plot import PLOT_FILE, plot_runs
        check_output_file("--plot", plot_path, PLOT_FILE, Inputs(data, models))
    if max(batch_sizes) > utterance_count:
        raise OptionError(f"--batch-size must not exceed --utterances ({utterance_count}); got {max(batch_sizes)}")
    dataset = formats.read(*data, split="test", warn_skipped=False) if data else Dataset()
    print_sources(dataset)
    examples = dataset.examples
    texts = sample_items([example.text for example in examples] or read_built_in_utterances(), utterance_count)

    with TemporaryDirectory() as export_directory:
        model_names = prepare_bundles(models, precisions, Path(export_directory), export_in_precision)
        combinations = product(model_names, devices, beams, paraphrase_modes, thread_counts, batch_sizes)
        configs = [BenchmarkConfig(*combination) for combination in combinations]
        results = run_sweep(configs, model_names, texts, examples, start_count)

    click.echo(json.dumps(results) if output_format == "json" else format_report(results))
    if plot_path:
        plot_runs(", ".join(path.resolve().name for path in data), results["runs"], plot_path)
