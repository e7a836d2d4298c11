"""A text summary of the files that a dataset was read from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from deixis.core.dataset import Dataset, SourceFile
from deixis.core.escaping import escape_control_characters

_MAX_LISTED_FILES = 10  # of one split, or with one skip reason


def describe_sources(dataset: Dataset, max_files: int = _MAX_LISTED_FILES) -> list[str]:
    """Return lines that give each file's split and counts, the files that were not read, and any ambiguous names.

    At most `max_files` files are named for each split, each skip reason and the notes. The others are counted.
    """
    files_by_split: dict[str, list[SourceFile]] = defaultdict(list)
    for file in dataset.sources:
        if not file.skip_reason:
            files_by_split[file.split or "no split"].append(file)
    lines = []
    for split, files in files_by_split.items():
        files.sort(key=lambda file: not (file.example_count or file.template_count or file.entity_count))
        lines += [f"Read {file.path} ({split}): {_format_counts([file])}" for file in files[:max_files]]
        if unlisted_files := files[max_files:]:
            lines.append(f"Read {len(unlisted_files):,} more ({split}): {_format_counts(unlisted_files)}")
    lines += describe_skipped_files(dataset.sources, max_files)
    notes = list(dict.fromkeys(file.note for file in dataset.sources if file.note))
    lines += notes[:max_files]
    if unlisted_notes := notes[max_files:]:
        lines.append(f"Ambiguous names: {len(unlisted_notes):,} more")
    return [escape_control_characters(line) for line in lines]


def describe_skipped_files(files: Iterable[SourceFile], max_files: int = _MAX_LISTED_FILES) -> list[str]:
    """Return one line for each distinct skip reason in `files`, which names at most `max_files` of them."""
    paths_by_reason: dict[str, list[str]] = defaultdict(list)
    for file in files:
        if file.skip_reason:
            paths_by_reason[file.skip_reason].append(file.path)
    lines = []
    for reason, paths in paths_by_reason.items():
        suffix = f" and {len(paths) - max_files:,} more" if len(paths) > max_files else ""
        lines.append(f"Skipped {', '.join(paths[:max_files])}{suffix}: {reason}")
    return lines


def _format_counts(files: Sequence[SourceFile]) -> str:
    example_count = sum(file.example_count for file in files)
    template_count = sum(file.template_count for file in files)
    entity_count = sum(file.entity_count for file in files)
    parts = []
    if example_count or not template_count:
        parts.append(f"{example_count:,} {'example' if example_count == 1 else 'examples'}")
    if template_count:
        parts.append(f"{template_count:,} {'template' if template_count == 1 else 'templates'}")
    if entity_count:
        parts.append(f"{entity_count:,} {'entity' if entity_count == 1 else 'entities'}")
    return ", ".join(parts)
