"""CLINC150 JSON: a list of [text, intent] pairs per split, with separate lists for out-of-scope examples."""

from collections.abc import Iterator
from typing import Any

from deixis.core.errors import DataError
from deixis.formats.source import Source, SplitExample, get_field
from deixis.formats.splits import parse_split_name

OUT_OF_SCOPE_LABEL = "oos"


def is_clinc_document(document: dict[str, Any]) -> bool:
    """Return whether `document` has a list under one of CLINC150's split keys."""
    return any(isinstance(document.get(key), list) for key in ("train", "val", "test"))


def read_document(source: Source, document: dict[str, Any]) -> Iterator[SplitExample]:
    """Yield each example with its split. The rows of `oos_train` belong to "train", and likewise for other splits."""
    for key, rows in document.items():
        source.track_line(rows)
        split = parse_split_name(key.removeprefix(f"{OUT_OF_SCOPE_LABEL}_"))
        for row in source.iter_values(get_field(document, key, list)):
            match row:
                case [str(text), str(intent)]:
                    example = source.build_example(text, None if intent == OUT_OF_SCOPE_LABEL else intent)
                    yield SplitExample(split, example)
                case _:
                    raise DataError(f"a row must be [text, intent]; got {repr(row)[:40]}")
