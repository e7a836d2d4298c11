"""The rule for every output path, which a command checks before it does any work.

An output must be writable, must be neither an input nor a link to one, must be outside every bundle and checkpoint,
and replaces only an output of its own kind. `deixis.core.storage` then writes it atomically.
"""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from deixis.core.dataset import Dataset
from deixis.core.errors import OptionError
from deixis.core.storage import CHECKPOINT_KIND, check_replaceable, is_stream, read_artifact_kind
from deixis.formats.discovery import is_input_file


class FileKind(NamedTuple):
    """A kind of output file."""

    description: str  # completes "PATH is not ..."
    matches: Callable[[Path], bool]  # whether the content of an existing, non-empty file is of this kind


class Inputs(NamedTuple):
    """The paths that a command reads."""

    data: Sequence[Path] = ()  # read with `formats.read`, which also discovers files that are added to a directory
    other: Sequence[Path | None] = ()  # single files, and the directories of models. None is an option that is unset.


def check_output_file(option: str, path: Path, kind: FileKind, inputs: Inputs) -> None:
    """Raise `OptionError`, with a message that names `option`, unless a file of `kind` may be written to `path`."""
    if path.is_dir():
        raise OptionError(f"{option} {path} is a directory: name a file")
    if path.exists() and not path.is_file():
        return  # a pipe or a device stores nothing that could be lost
    if _is_input(path, inputs):
        cause = "is also an input, or a link to one" if path.exists() else "would be among the inputs of the next run"
        raise OptionError(f"{option} {path} {cause}: choose another path")
    if is_stream(path):
        return
    _check_location(option, path)
    if path.exists() and path.stat().st_size and not kind.matches(path):
        raise OptionError(f"{option} {path} exists and is not {kind.description}: delete it or choose another path")


def check_dataset_output(dataset: Dataset, path: Path) -> None:
    """Apply the rule to `formats.write`. A source of `dataset` may be replaced only if all its rows were read."""
    partly_read = [Path(file.path) for file in dataset.sources if (file.skip_reason or "").endswith(" split")]
    check_output_file("path", path, DATASET_FILE, Inputs(other=partly_read))


def check_output_directory(option: str, path: Path, kind: str, inputs: Inputs) -> None:
    """Raise `OptionError` or `BundleError` unless a bundle or checkpoint, as `kind` says, may be written to `path`."""
    check_replaceable(path, kind)
    directory = path.resolve()
    contains_input = any(
        source and source.resolve().is_relative_to(directory) for source in (*inputs.data, *inputs.other)
    )
    if contains_input or any(_is_input(file, inputs) for file in directory.glob("*")):
        raise OptionError(f"{option} {path} is also an input, or contains one or a link to one: choose another path")
    if directory.is_mount():
        raise OptionError(f"{option} {path} is a mount point, which cannot be replaced: name a directory inside it")
    _check_location(option, path)


def _is_input(path: Path, inputs: Inputs) -> bool:
    """Return whether the file `path` is read now, or would be once it exists."""
    location = path.resolve()
    for source in filter(None, inputs.other):
        if source.resolve() in (location, location.parent):
            return True
        if path.exists() and any(file.exists() and file.samefile(path) for file in (source, *source.glob("*"))):
            return True
    return is_input_file(path, inputs.data)


def _check_location(option: str, path: Path) -> None:
    """Raise `OptionError` if `path` is inside a bundle or checkpoint, or if a rename onto it would fail."""
    location = path.resolve()
    for parent in location.parents:
        if (kind := read_artifact_kind(parent)) in ("bundle", CHECKPOINT_KIND):
            raise OptionError(f"{option} {path} is inside the {kind} {parent}: choose another path")
    existing_parent = next(parent for parent in location.parents if parent.exists())
    if not existing_parent.is_dir():
        raise OptionError(f"{option} {path} cannot be written: {existing_parent} is not a directory")
    for entry in (location, existing_parent):
        if entry.exists() and not os.access(entry, os.W_OK):
            raise OptionError(f"{option} {path} cannot be written: {entry} is read-only")


def _is_dataset_file(path: Path) -> bool:
    """Return whether the first row is an example or an entity. The output of `deixis parse` has a confidence."""
    with path.open("rb") as stream:
        first_line = next((line for line in stream if line.strip()), b"")
    try:
        row = json.loads(first_line)
    except ValueError, RecursionError:
        return False
    return isinstance(row, dict) and "confidence" not in row and ("entity" in row or row.keys() >= {"text", "intent"})


DATASET_FILE = FileKind("a dataset in Deixis's JSON Lines format", _is_dataset_file)
