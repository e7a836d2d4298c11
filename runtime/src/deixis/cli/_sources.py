"""Reports on stderr which files a command took its data from."""

import click

from deixis.core.dataset import Dataset
from deixis.formats import describe_sources


def print_sources(dataset: Dataset) -> None:
    """Print the split and counts of each file that `dataset` was read from, and why other files were skipped."""
    for line in describe_sources(dataset):
        click.echo(line, err=True)
