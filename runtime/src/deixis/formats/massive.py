"""MASSIVE JSON Lines: `utt`, and `annot_utt` with annotations such as `[time : five am]`."""

import re
from itertools import batched
from typing import Any

from deixis.core.dataset import Example
from deixis.core.frame import Slot
from deixis.core.top_notation import check_text_consumed, locate_words
from deixis.formats.inline_annotations import trim_span
from deixis.formats.source import Source, SplitExample, get_field, validate_label
from deixis.formats.splits import parse_split_name

_ANNOTATION = re.compile(r"\[([^\[\]:]*+):([^\[\]]*+)\]")


def is_massive_row(row: dict[str, Any]) -> bool:
    """Return whether `row` has MASSIVE's utterance key."""
    return "utt" in row


def read_row(source: Source, row: dict[str, Any]) -> Example | SplitExample:
    """Convert `row` to an example whose spans index `utt`, with its split if the row has "partition"."""
    text = get_field(row, "utt", str)
    # Each segment is aligned with `utt`, because in Chinese and Japanese `annot_utt` has additional spaces.
    leading_text, *segments = _ANNOTATION.split(get_field(row, "annot_utt", str, text))
    _, position = locate_words(text, leading_text, 0)
    slots = []
    for name, slot_text, trailing_text in batched(segments, 3, strict=True):
        start, end = trim_span(text, locate_words(text, slot_text, position))
        slots.append(Slot.from_spans(text, validate_label(name, "slot"), [(start, end)]))
        _, position = locate_words(text, trailing_text, end)
    check_text_consumed(text, position)
    example = source.build_example(text, get_field(row, "intent", str), slots)
    return SplitExample(parse_split_name(get_field(row, "partition", str)), example) if "partition" in row else example
