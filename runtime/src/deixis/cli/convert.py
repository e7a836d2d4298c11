"""`deixis convert`: rewrites a dataset as JSON Lines."""

import sys
from pathlib import Path

import click

from deixis import formats
from deixis.cli import _options
from deixis.cli._sources import print_sources
from deixis.core.errors import OptionError
from deixis.core.escaping import escape_control_characters
from deixis.formats.jsonl import serialize_dataset
from deixis.formats.outputs import DATASET_FILE, Inputs, check_output_file
from deixis.templates.sampling import replace_templates

_OUTPUT_SUFFIXES = (".jsonl", ".ndjson", ".json", "")
_MAX_SAMPLE_COUNT = 1_000_000

# Defined here instead of in `_options`, so that `deixis parse` does not import `deixis.formats`.
split_option = click.option(
    "--split", type=click.Choice(formats.SPLITS), help="Read only this split, if DATA has splits.  [default: all]"
)


@click.command()
@_options.data_argument
@click.option("--out", "output_path", type=_options.FILE_PATH, help="The output file.  [default: stdout]")
@split_option
@click.option(
    "--samples",
    "sample_count",
    type=click.IntRange(1, _MAX_SAMPLE_COUNT),
    metavar="COUNT",
    help="The examples to draw from templates, at least one for each.  [default: adapts to the number of templates]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Seeds those examples.")
def convert(
    data: tuple[Path, ...], output_path: Path | None, split: formats.Split | None, sample_count: int | None, seed: int
) -> None:
    """Convert DATA from any supported format to JSON Lines. Templates become random examples."""
    if output_path:
        if output_path.suffix.lower() not in _OUTPUT_SUFFIXES:
            raise OptionError(f"--out must be a JSON Lines file, such as data.jsonl; got {output_path}")
        check_output_file("--out", output_path, DATASET_FILE, Inputs(data))
    dataset = formats.read(*data, split=split, warn_skipped=False)
    print_sources(dataset)
    dataset = replace_templates(dataset, sample_count, seed)
    if split is None and formats.has_split(*data, split="test"):
        click.echo("The output mixes the test split with the other splits: use --split train to exclude it.", err=True)
    if output_path:
        formats.write(dataset, output_path)
        example_count, entity_count = len(dataset.examples), len(dataset.entities)
        click.echo(f"Wrote {example_count:,} examples and {entity_count:,} entities to {output_path}", err=True)
    elif sys.stdout.isatty():
        for line in serialize_dataset(dataset):
            click.echo(escape_control_characters(line.decode().rstrip("\n")))
    else:
        sys.stdout.buffer.writelines(serialize_dataset(dataset))
