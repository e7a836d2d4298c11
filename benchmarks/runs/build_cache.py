"""An on-disk cache for artifacts that are slow to build."""

import shutil
from collections.abc import Callable
from pathlib import Path

import click


def get_or_build(directory: Path, build: Callable[[Path], object]) -> Path:
    """Return `directory`, building it first if it does not exist.

    `build` fills an empty temporary directory, which is renamed only on success, so a failed build is never cached.
    """
    if not directory.exists():
        click.echo(f"Building {directory.name}", err=True)
        partial_directory = directory.with_name(f"{directory.name}.partial")
        shutil.rmtree(partial_directory, ignore_errors=True)
        partial_directory.mkdir(parents=True)
        build(partial_directory)
        partial_directory.rename(directory)
    return directory
