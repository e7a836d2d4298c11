"""Dataset input in every supported format, and output as JSON Lines."""

from os import PathLike
from pathlib import Path
from typing import get_args

from deixis.core.dataset import Dataset, Entity
from deixis.core.errors import DataError
from deixis.core.escaping import escape_control_characters
from deixis.core.storage import write_file_atomically
from deixis.formats import jsonl
from deixis.formats.discovery import is_input_file
from deixis.formats.loader import DatasetLoader
from deixis.formats.outputs import check_dataset_output
from deixis.formats.similar_labels import describe_similar_labels
from deixis.formats.source import Split, log_warning
from deixis.formats.source_summary import describe_skipped_files, describe_sources
from deixis.templates.compilation import compile_templates
from deixis.templates.sampling import replace_templates

__all__ = ["SPLITS", "Split", "describe_sources", "has_split", "is_input_file", "read", "read_entities", "write"]

SPLITS: tuple[Split, ...] = get_args(Split)


def read(*paths: str | PathLike[str], split: Split | None = None, warn_skipped: bool = True) -> Dataset:
    """Read the examples and templates of `split`, or of all splits, and the entities from files and directories.

    A path that defines no splits is read in full for "train" and for "test", but never for "dev". The names of
    several `paths` mark their splits, as in a directory, if one of them has examples of `split`. `warn_skipped` logs
    the files in an unknown format: turn it off if you print `describe_sources`, which also names them.
    Raises `DataError` if a file is malformed or no examples are found.
    """
    loader = DatasetLoader(paths)
    dataset = loader.load(split)
    dataset.entities += compile_templates(dataset.templates).entities
    warnings = describe_skipped_files(loader.unreadable_files)
    if not dataset.examples and not dataset.templates and (split or not dataset.entities):
        cause = f"found no {split} examples" if split else "found no examples"
        notes = [file.note for file in dataset.sources if file.note]
        message = "; ".join([f"{', '.join(map(str, paths))}: {cause}", *warnings, *notes[:1]])
        raise DataError(escape_control_characters(message))
    for message in [*(warnings if warn_skipped else ()), *describe_similar_labels(dataset)]:
        log_warning(message)
    return dataset


def read_entities(*paths: str | PathLike[str]) -> list[Entity]:
    """Read the entities from files and directories, in any format that `read` accepts.

    Also accepts a table of slot and value without a header, a JSON object that maps slot names to lists of values,
    and a JSON array of values for the slot that the file is named after.
    """
    loader = DatasetLoader(paths, expects_entities=True)
    dataset = loader.load(split=None)
    for message in [*describe_skipped_files(loader.unreadable_files), *describe_similar_labels(dataset)]:
        log_warning(message)
    return dataset.entities


def has_split(*paths: str | PathLike[str], split: Split) -> bool:
    """Return whether a file name, directory name or row under `paths` explicitly assigns an example to `split`.

    The names of `paths` themselves count only if `read` follows them for "train".
    """
    return DatasetLoader(paths).has_split(split)


def write(dataset: Dataset, path: str | PathLike[str]) -> None:
    """Write `dataset` to `path` as JSON Lines, from which `read` restores an equal dataset. The write is atomic.

    Templates are written as a sample of their examples.
    Raises `OptionError` if `path` is another kind of file, or a source of `dataset` that has rows of another split.
    """
    check_dataset_output(dataset, Path(path))
    write_file_atomically(Path(path), b"".join(jsonl.serialize_dataset(replace_templates(dataset))))
