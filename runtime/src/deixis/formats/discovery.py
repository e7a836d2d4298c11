"""Expansion of input paths into files, each with its split or the reason to skip it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from deixis.core.errors import DataError
from deixis.core.escaping import escape_control_characters
from deixis.core.storage import read_artifact_kind
from deixis.formats import seq_directory
from deixis.formats.detection import has_data_file_name
from deixis.formats.source import Split
from deixis.formats.splits import NamedSplit, infer_splits
from deixis.formats.template_formats import list_companions

UNKNOWN_FORMAT = "unknown format"
NOT_A_FILE = "a broken link or special file"


class SplitMarker(NamedTuple):
    """A file or directory whose name contains a split alias."""

    path: Path
    name: NamedSplit


class InputFile(NamedTuple):
    """A file to read, or a file or directory to skip."""

    path: Path
    marker: SplitMarker | None = None  # the file itself or a parent directory
    is_explicit: bool = False  # passed by the caller, rather than discovered in a directory
    skip_reason: str | None = None
    split: Split | None = None  # this and `note` are set by `assign_splits`
    note: str | None = None


def list_input_files(path: Path, marker: SplitMarker | None = None) -> list[InputFile]:
    """Return `path` if it is a file, and otherwise the files under it, recursively and sorted by name.

    `marker` is that of `path` itself, from `find_path_markers`.
    """
    if not path.exists():
        raise DataError(escape_control_characters(f"{path}: no such file or directory"))
    return list(_walk_directory(path, marker)) if path.is_dir() else [InputFile(path, marker, is_explicit=True)]


def find_path_markers(paths: Sequence[Path]) -> list[SplitMarker | None]:
    """Return the marker of each of `paths`, such as the results of a shell's `data/*.csv` or `data/*/*.csv`.

    A name that all `paths` share marks nothing, so a single path has no marker. A parent directory counts if it is a
    file's own directory or has a sibling of another split among the parents, which excludes the `dev` of `~/dev/bot/`.
    """
    locations = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (`resolve` would follow symlinks)
    chains = [[*reversed(location.parents), location] for location in locations]
    shared_entries = set.intersection(*map(set, chains)) if chains else set()
    entries_by_parent: dict[Path, set[Path]] = defaultdict(set)
    for entry in {entry for chain in chains for entry in chain} - shared_entries:
        entries_by_parent[entry.parent].add(entry)
    splits_by_parent = {parent: _infer_entry_splits(entries) for parent, entries in entries_by_parent.items()}

    markers = []
    for path, location, chain in zip(paths, locations, chains, strict=True):
        marker = None
        for entry in chain:
            sibling_splits = splits_by_parent.get(entry.parent, {})
            if not (name := sibling_splits.get(entry)):
                continue
            if entry == location:
                marker = _select_marker(marker, path, name)
            elif not name.is_ambiguous and (
                (entry == location.parent and not path.is_dir())
                or any(sibling.split != name.split for sibling in sibling_splits.values())
            ):
                marker = _select_marker(marker, entry, name)
        markers.append(marker)
    return markers


def is_input_file(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> bool:
    """Return whether `read(*inputs)` opens `path` for any split, or would once `path` exists. Links are followed."""
    target = Path(path)
    # A write can replace a symlink or its target, so both locations count.
    locations = {target.resolve(), target.parent.resolve() / target.name}
    return any(_opens_location(Path(source), location) for source in inputs for location in locations)


def _opens_location(input_path: Path, location: Path) -> bool:
    if not input_path.is_dir():
        companions = list_companions(input_path)
        files = (input_path, *seq_directory.list_annotation_files(input_path), *companions)
        return any(_is_same_file(file, location) for file in files) or any(
            location.is_relative_to(companion.resolve()) for companion in companions
        )
    if location.is_relative_to(directory := input_path.resolve()) and location != directory:
        new_entry = directory / location.relative_to(directory).parts[0]
        if not new_entry.exists() and has_data_file_name(location):
            descendants = [entry for entry in (location, *location.parents) if entry.is_relative_to(new_entry)]
            return not any(map(_get_exclusion_reason, descendants))
    return any(
        _opens_location(entry, location)
        for entry in input_path.iterdir()
        if not _get_exclusion_reason(entry) and (entry.is_dir() or has_data_file_name(entry))
    )


def _is_same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second


def _walk_directory(directory: Path, parent_marker: SplitMarker | None = None) -> Iterator[InputFile]:
    """Yield the entries under `directory`, which inherit `parent_marker` unless their own names override it."""
    entries = sorted(directory.iterdir())
    companions = {companion for path in entries for companion in list_companions(path)}
    skip_reasons = {
        path: _get_exclusion_reason(path) or _get_file_skip_reason(path)
        for path in entries
        if path not in companions and not seq_directory.is_annotation_file(path)
    }
    named_splits = _infer_entry_splits(path for path, reason in skip_reasons.items() if not reason)
    for path, skip_reason in skip_reasons.items():
        if skip_reason:
            yield InputFile(path, skip_reason=skip_reason)
            continue
        marker = _select_marker(parent_marker, path, named_splits.get(path))
        yield from _walk_directory(path, marker) if path.is_dir() else [InputFile(path, marker)]


def _infer_entry_splits(entries: Iterable[Path]) -> dict[Path, NamedSplit]:
    """Apply `infer_splits` to the files and directories of one parent."""
    names = {entry: entry.name if entry.is_dir() else entry.stem for entry in entries}
    named_splits = infer_splits(names.values())
    return {entry: named_splits[name] for entry, name in names.items() if name in named_splits}


def _select_marker(parent_marker: SplitMarker | None, path: Path, name: NamedSplit | None) -> SplitMarker | None:
    if name and (not parent_marker or _overrides_parent(name, parent_marker.name)):
        return SplitMarker(path, name)
    return parent_marker


def _overrides_parent(name: NamedSplit, parent_name: NamedSplit) -> bool:
    """`training_data/test.csv` is test data and so is `test/train.csv`, but `train/covid_test.csv` is not."""
    if name.is_ambiguous:
        return parent_name.is_ambiguous and parent_name.split == "train"
    return parent_name.is_ambiguous or name.split != "train"


def _get_file_skip_reason(path: Path) -> str | None:
    if path.is_file():
        return None if has_data_file_name(path) else UNKNOWN_FORMAT
    return None if path.is_dir() else NOT_A_FILE


def _get_exclusion_reason(path: Path) -> str | None:
    """Return why a directory entry is never opened, or None. `path` need not exist."""
    if path.name.startswith((".", "~$", "__")):
        return "hidden or temporary"
    if path.name == "low_resource_splits":
        return "TOPv2's subsamples of its other files"
    if not path.is_dir():
        return None
    if path.is_symlink() and any(parent.samefile(path) for parent in path.parents):
        return "a link to a parent directory"
    kind = read_artifact_kind(path)  # an artifact contains a copy of its data
    return f"a {kind}" if kind in ("bundle", "checkpoint") else None
