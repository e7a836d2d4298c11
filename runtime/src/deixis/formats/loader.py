"""Selection of one split's records from a set of input paths, with an account of every file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from os import PathLike
from pathlib import Path

from deixis.core.dataset import Dataset, Entity, Example, SourceFile
from deixis.core.errors import DataError
from deixis.core.template import Template
from deixis.formats.detection import RecordReader
from deixis.formats.discovery import NOT_A_FILE, UNKNOWN_FORMAT, InputFile, find_path_markers, list_input_files
from deixis.formats.source import Split, SplitExample, UnknownFormatError, mute_warnings
from deixis.formats.split_assignment import assign_splits
from deixis.formats.splits import infer_splits

_DOCUMENTATION_STEMS = ("readme", "license", "licence", "notice", "changelog")


class DatasetLoader:
    """Reads the files under `paths`. After `load`, `unreadable_files` has the skipped files that may contain data."""

    def __init__(self, paths: Iterable[str | PathLike[str]], expects_entities: bool = False) -> None:
        self._paths = [Path(path) for path in paths]
        files_by_path = [list_input_files(path) for path in self._paths]
        readable_paths = [file.path for files in files_by_path for file in files if not file.skip_reason]
        self._create_reader = partial(RecordReader, readable_paths, expects_entities)
        self._reader = self._create_reader()  # for examining files; `load` needs one that has yielded nothing
        with mute_warnings():
            self._files_by_path = [assign_splits(files, self._reader) for files in files_by_path]
        self.unreadable_files: list[SourceFile] = []

    def load(self, split: Split | None) -> Dataset:
        """Return the examples of `split`, or of all splits, with the entities and an entry for every file."""
        dataset = Dataset()
        files_by_path = self._select_assignment(split or "train")
        held_out_paths = [file.path for files in files_by_path for file in files if file.split in ("dev", "test")]
        reader = self._create_reader(held_out_paths if split == "train" else ())
        for files in files_by_path:
            # Unmarked examples are training data, and are also test data if nothing under their path is marked.
            includes_unmarked = split != "dev" and (split != "test" or not any(map(self._is_split_file, files)))
            for file in files:
                dataset.sources += self._load_file(reader, file, dataset, split, includes_unmarked)
        return dataset

    def has_split(self, split: Split) -> bool:
        """Return whether a name or a row assigns an example to `split`, under the names that training follows."""
        if self._has_examples(self._files_by_path, {split}):
            return True
        files_by_path = self._select_assignment("train")
        return files_by_path is not self._files_by_path and self._has_examples(files_by_path, {split})

    @cached_property
    def _marked_files_by_path(self) -> list[list[InputFile]] | None:
        """The files with the splits that the names of the paths add, or None if those names mark no split."""
        markers = find_path_markers(self._paths)
        if not any(markers):
            return None
        files_by_path = [list_input_files(path, marker) for path, marker in zip(self._paths, markers, strict=True)]
        with mute_warnings():
            assigned_files = iter(assign_splits([file for files in files_by_path for file in files], self._reader))
        return [list(islice(assigned_files, len(files))) for files in files_by_path]

    def _select_assignment(self, split: Split) -> list[list[InputFile]]:
        """Follow the names of the paths if that leaves examples for `split`. Unmarked examples are training data."""
        marked_files = self._marked_files_by_path
        if marked_files and self._has_examples(marked_files, {split, None} if split == "train" else {split}):
            return marked_files
        return self._files_by_path

    def _has_examples(self, files_by_path: list[list[InputFile]], splits: set[Split | None]) -> bool:
        """Return whether an example is in one of `splits`, where None stands for the unmarked examples."""
        for file in (file for files in files_by_path for file in files):
            if file.skip_reason or file.split not in (None, *splits):
                continue
            try:
                with mute_warnings():
                    for record in self._reader.read_records(file.path):
                        if not isinstance(record, Entity) and _get_split(record, file) in splits:
                            return True
            except UnknownFormatError:
                if file.is_explicit:
                    raise
        return False

    def _is_split_file(self, file: InputFile) -> bool:
        """Return whether `file` has a split and a data format, unlike a TESTING.md."""
        if not file.split:
            return False
        try:
            with mute_warnings():
                next(self._reader.read_records(file.path), None)
        except DataError as error:
            return not isinstance(error, UnknownFormatError)
        return True

    def _load_file(
        self, reader: RecordReader, file: InputFile, dataset: Dataset, split: Split | None, includes_unmarked: bool
    ) -> Iterator[SourceFile]:
        """Add the selected records of `file` to `dataset`, and yield an entry for each split that the file has."""
        path = str(file.path)
        if file.skip_reason:
            yield self._skip_file(file, file.skip_reason, file.skip_reason in (UNKNOWN_FORMAT, NOT_A_FILE))
            return
        if split and file.split not in (None, split):
            yield SourceFile(path, file.split, skip_reason=f"in the {file.split} split", note=file.note)
            return
        try:
            records = list(reader.read_records(file.path))
        except UnknownFormatError as error:
            if file.is_explicit:
                raise
            yield self._skip_file(file, error.reason, is_unreadable=True)
            return

        entities = [record for record in records if isinstance(record, Entity)]
        dataset.entities += entities
        if not file.split and any(isinstance(record, SplitExample) for record in records):
            file = file._replace(split="train")  # for its rows without a split
        selected_splits = {split, None} if includes_unmarked else {split}
        example_counts: Counter[Split | None] = Counter()
        templates = [record for record in records if isinstance(record, Template)]
        if templates and (split is None or file.split in selected_splits):
            dataset.templates += templates
            yield SourceFile(path, file.split, template_count=len(templates), note=file.note)
        elif templates:
            yield SourceFile(path, file.split, skip_reason=f"not marked as the {split} split")
        for record in records:
            if not isinstance(record, Entity | Template):
                row_split = _get_split(record, file)
                example_counts[row_split] += 1
                if split is None or row_split in selected_splits:
                    dataset.examples.append(record if isinstance(record, Example) else record.example)

        note = file.note or (_describe_explicit_file(file) if split == "train" and None in example_counts else None)
        entity_count = len(entities)
        for row_split, count in example_counts.items():
            if split is None or row_split in selected_splits:
                yield SourceFile(path, row_split, count, entity_count, note=note)
                entity_count = 0
            else:
                reason = f"the rows of the {row_split} split" if row_split else f"not marked as the {split} split"
                yield SourceFile(path, row_split, skip_reason=reason, note=note)
        if entity_count or not (example_counts or templates):
            yield SourceFile(path, file.split, 0, entity_count)

    def _skip_file(self, file: InputFile, reason: str, is_unreadable: bool) -> SourceFile:
        entry = SourceFile(str(file.path), skip_reason=reason)
        if is_unreadable and file.path.stem.lower() not in _DOCUMENTATION_STEMS:
            self.unreadable_files.append(entry)
        return entry


def _get_split(record: Example | SplitExample | Template, file: InputFile) -> Split | None:
    return record.split if isinstance(record, SplitExample) else file.split


def _describe_explicit_file(file: InputFile) -> str | None:
    """Return a note if training reads a file with a name such as test.csv, for lack of other training data."""
    named_split = infer_splits([file.path.stem]).get(file.path.stem)
    if not file.is_explicit or not named_split or named_split.split == "train":
        return None
    return (
        f"{file.path} is named like the {named_split.split} split, but is training data because no other input "
        "has training examples"
    )
