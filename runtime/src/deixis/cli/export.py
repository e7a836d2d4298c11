"""`deixis export`"""

import logging
from pathlib import Path

import click

from deixis.cli import _options
from deixis.core.options import DEFAULT_PRECISION, PRECISIONS
from deixis.training import export_bundle

precision_option = click.option(
    "--precision",
    type=click.Choice(PRECISIONS),
    default=DEFAULT_PRECISION,
    show_default=True,
    help="int8 for CPUs, fp16 for CUDA.",
)


def enable_progress_logging() -> None:
    """Print the INFO messages of training and export to stderr."""
    logger = logging.getLogger("deixis")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler()]


@click.command()
@click.argument("source", type=click.Path())
@click.option("--out", "output_directory", type=_options.PATH, metavar="BUNDLE", help="The directory to write.")
@click.option("--single-file", type=_options.PATH, metavar="FILE.onnx", help="Write one graph from text to a parse.")
@click.option("--require-inputs", is_flag=True, help="Make the single file's intents and entities inputs required.")
@precision_option
def export(
    source: str, output_directory: Path | None, single_file: Path | None, require_inputs: bool, precision: str
) -> None:
    """Export a checkpoint as a bundle, or a checkpoint or bundle as a single file.

    SOURCE is a directory, or "built-in" for the built-in model.
    """
    enable_progress_logging()
    export_bundle(
        source,
        output_directory=output_directory,
        single_file=single_file,
        require_inputs=require_inputs,
        precision=precision,
    )
