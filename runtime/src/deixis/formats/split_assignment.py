"""Assignment of files to splits, by their names and, where a name is ambiguous, by their intents.

`covid_test.csv` can be the test split of `covid.csv`, or the training data of an intent `covid_test`. Held-out data
has the intents of the training data, whereas a topic has its own, which would be lost if it were held out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from deixis.core.dataset import Entity
from deixis.core.errors import DataError
from deixis.core.template import Template
from deixis.formats.detection import RecordReader
from deixis.formats.discovery import InputFile, SplitMarker
from deixis.formats.source import SplitExample
from deixis.formats.splits import tokenize_name


def assign_splits(files: list[InputFile], reader: RecordReader) -> list[InputFile]:
    """Return `files`, the expansion of one or all input paths, with `split` and `note` set."""
    paths_by_marker: dict[SplitMarker | None, list[Path]] = defaultdict(list)
    for file in files:
        if not file.skip_reason:
            paths_by_marker[file.marker].append(file.path)
    held_out_markers = [marker for marker in paths_by_marker if marker and marker.name.split != "train"]
    ambiguous_markers = [marker for marker in held_out_markers if _is_ambiguous(marker, paths_by_marker, reader)]

    topic_markers, notes = set(), {}
    if ambiguous_markers:
        training_paths = [
            path for marker, paths in paths_by_marker.items() if marker not in held_out_markers for path in paths
        ]
        training_intents = set(_iter_intents(training_paths, reader))
        for marker in ambiguous_markers:
            intent_counts = Counter(_iter_intents(paths_by_marker[marker], reader))
            if is_topic := _is_topic(marker, intent_counts, training_intents):
                topic_markers.add(marker)
            if intent_counts:
                notes[marker] = _describe_ambiguity(marker, is_topic)
    if topic_markers.issuperset(held_out_markers):  # without held-out data, `book_train.csv` is a topic too
        topic_markers.update(
            marker for marker in paths_by_marker if marker and marker.name.has_topic and marker.name.split == "train"
        )
    return [
        file._replace(
            split=None if file.marker in topic_markers else file.marker.name.split, note=notes.get(file.marker)
        )
        if file.marker
        else file
        for file in files
    ]


def _is_ambiguous(
    marker: SplitMarker, paths_by_marker: dict[SplitMarker | None, list[Path]], reader: RecordReader
) -> bool:
    """Besides an unpaired name, detect `book_test.csv` beside `book_train.csv` if its first intent is `book_test`."""
    if marker.name.is_ambiguous or not marker.name.has_topic:
        return marker.name.is_ambiguous
    first_intents = islice(_iter_intents(paths_by_marker[marker], reader), 1)
    return any(intent and marker.name.word in tokenize_name(intent) for intent in first_intents)


def _is_topic(marker: SplitMarker, intent_counts: Counter[str | None], training_intents: set[str | None]) -> bool:
    """Return whether the intents that training would lose cover most examples, or one has the split's word."""
    new_intents = [intent for intent in intent_counts if intent and intent not in training_intents]
    return (
        not intent_counts
        or any(marker.name.word in tokenize_name(intent) for intent in new_intents)
        or 2 * sum(intent_counts[intent] for intent in new_intents) > intent_counts.total()
    )


def _describe_ambiguity(marker: SplitMarker, is_topic: bool) -> str:
    split, word = marker.name.split, marker.name.word
    if is_topic:
        return (
            f"{marker.path} has an ambiguous name, and is not taken as the {split} split because the training files "
            f"lack its intents: to hold it out, move it into a directory named {split}"
        )
    return (
        f"{marker.path} has an ambiguous name, and is taken as the {split} split because the training files "
        f"have its intents: to train on it, remove {word!r} from its name"
    )


def _iter_intents(paths: Iterable[Path], reader: RecordReader) -> Iterator[str | None]:
    """Yield the intent of each example, or None if it is out of scope."""
    for path in paths:
        with suppress(DataError):  # `read` reports it
            for record in reader.read_records(path):
                if isinstance(record, Template):
                    yield record.intent
                elif not isinstance(record, Entity):
                    example = record.example if isinstance(record, SplitExample) else record
                    yield example.frame.intent if example.frame else None
