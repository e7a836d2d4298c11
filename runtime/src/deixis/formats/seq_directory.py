"""A directory with the line-aligned files seq.in, seq.out and label, the usual distribution of ATIS and SNIPS."""

from collections.abc import Iterator
from pathlib import Path

from deixis.core.dataset import Example
from deixis.core.errors import DataError
from deixis.formats.bio_tags import decode_tag_line
from deixis.formats.source import Source

TEXT_FILE, TAG_FILE, INTENT_FILE = "seq.in", "seq.out", "label"


def is_annotation_file(path: Path) -> bool:
    """Return whether `path` is a tag or intent file that is read together with a sibling seq.in."""
    return path.name in (TAG_FILE, INTENT_FILE) and path.with_name(TEXT_FILE).exists()


def list_annotation_files(path: Path) -> list[Path]:
    """Return the paths of the tag and intent files if `path` is a seq.in, whether or not they exist."""
    return [path.with_name(TAG_FILE), path.with_name(INTENT_FILE)] if path.name == TEXT_FILE else []


def read_examples(source: Source) -> Iterator[Example]:
    """Yield one example per non-blank line of `source`, a seq.in file. Without seq.out, the examples have no slots."""
    file_names = [INTENT_FILE, TAG_FILE] if source.path.with_name(TAG_FILE).exists() else [INTENT_FILE]
    columns = {file_name: _read_sibling_lines(source, file_name) for file_name in file_names}
    for text in source.iter_lines():
        cells = {TEXT_FILE: text} | {file_name: next(column, "") for file_name, column in columns.items()}
        if not "".join(cells.values()).strip():
            continue
        for file_name, cell in cells.items():
            if not cell.strip():
                raise DataError(f"this line is empty or missing in {file_name}: the files must be line-aligned")
        text = text.strip()
        slots = decode_tag_line(text, cells[TAG_FILE]) if TAG_FILE in cells else ()
        yield source.build_example(text, cells[INTENT_FILE], slots)
    for file_name, column in columns.items():
        if any(line.strip() for line in column):
            raise DataError(f"{file_name} has more lines than {TEXT_FILE}: the files must be line-aligned")


def _read_sibling_lines(source: Source, file_name: str) -> Iterator[str]:
    sibling = Source(source.path.with_name(file_name))
    with sibling.add_error_location():
        return iter(list(sibling.iter_lines()))
