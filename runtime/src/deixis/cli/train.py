"""`deixis train`"""

import json
from pathlib import Path

import click

from deixis.cli import _options
from deixis.cli.export import enable_progress_logging, precision_option
from deixis.training import train_bundle


@click.command()
@_options.data_argument
@click.option(
    "--out", "output_directory", required=True, type=_options.PATH, metavar="BUNDLE", help="The directory to write."
)
@click.option(
    "--dev",
    multiple=True,
    type=_options.PATH,
    metavar="DATA",
    help="The dev set.  [default: the dev split of DATA, or a held-out part]",
)
@click.option(
    "--preset", default="default", metavar="NAME", help="tiny, fast, default, accurate, or a preset from the papers."
)
@click.option("--init", metavar="BUNDLE", help="Extend this bundle or checkpoint, or the 'built-in' model.")
@click.option("--encoder", metavar="NAME", help="A BERT- or RoBERTa-family model name or directory, or 'scratch'.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--epochs", type=click.FloatRange(0, min_open=True), help="[default: adapts to the number of examples]")
@click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Override a setting of the recipe.")
@click.option("--teacher", type=_options.PATH, metavar="BUNDLE", help="A model that labels additional examples.")
@click.option("--paraphrasers", metavar="NAME,...", help="Also train these paraphrase generators: lm, seq2seq.")
@click.option("--logs", type=_options.PATH, metavar="FILE", help="Unlabeled utterances, one per line.")
@precision_option
@_options.device_option
def train(
    data: tuple[Path, ...],
    output_directory: Path,
    dev: tuple[Path, ...],
    preset: str,
    init: str | None,
    encoder: str | None,
    seed: int,
    epochs: float | None,
    assignments: tuple[str, ...],
    teacher: Path | None,
    paraphrasers: str | None,
    logs: Path | None,
    precision: str,
    device: str,
) -> None:
    """Train on DATA and export a bundle. The same command resumes an interrupted run."""
    enable_progress_logging()
    train_bundle(
        data,
        output_directory=output_directory,
        dev=dev,
        preset=preset,
        init=init,
        encoder=encoder,
        seed=seed,
        epochs=epochs,
        settings=dict(map(_parse_assignment, assignments)),
        teacher=teacher,
        paraphrasers=None if paraphrasers is None else [name.strip() for name in paraphrasers.split(",")],
        logs=logs,
        precision=precision,
        device=device,
    )


def _parse_assignment(assignment: str) -> tuple[str, object]:
    """Split NAME=VALUE. VALUE is parsed as JSON, or is a string if it is not valid JSON."""
    name, _, value = assignment.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
