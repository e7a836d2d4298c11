"""One utterance of a template, as segments that augmentation can rearrange."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from deixis.core.dataset import Example
from deixis.core.frame import Frame, Slot
from deixis.core.template import Template
from deixis.core.tokenization import split_words


class ValueKind(Enum):
    """The source of a slot's text."""

    LISTED = auto()
    NUMBER = auto()
    DEVICE = auto()
    FREE_TEXT = auto()


class SlotSegment(NamedTuple):
    """The words of a slot."""

    text: str
    name: str
    value: Any  # None if it is the text
    list_name: str | None
    kind: ValueKind


class Expansion(NamedTuple):
    """An utterance of `template`. Whitespace belongs to the plain segments."""

    template: Template
    segments: Sequence[str | SlotSegment]
    constants: Mapping[str, Any]

    def to_example(self) -> Example:
        """Join the segments. A slot that ends or starts inside a word covers that word, as the network must."""
        text = ""
        located_slots: list[tuple[SlotSegment, int, int]] = []
        for segment in self.segments:
            if isinstance(segment, str):
                text = _append_text(text, segment)
                continue
            if located_slots and len(split_words(text[located_slots[-1][2] - 1 :] + segment.text[0])) == 1:
                text += " "  # two slots cannot share a word
            located_slots.append((segment, len(text), len(text) + len(segment.text)))
            text += segment.text
        text = text.rstrip()
        word_spans = split_words(text)
        slots = []
        for segment, start, end in located_slots:
            if spans := [span for span in word_spans if span[0] < end and span[1] > start]:
                value = segment.text if segment.value is None else segment.value
                span = spans[0][0], spans[-1][1]
                slots.append(Slot.from_spans(text, segment.name, [span], value=value, list_name=segment.list_name))
        names = {slot.name for slot in slots}
        slots += [Slot.from_constant(name, value) for name, value in self.constants.items() if name not in names]
        context_slots = tuple([name for name in self.template.context_slots if name not in names])
        return Example(text, Frame(self.template.intent, tuple(slots), None, context_slots), self.template.origin)


def _append_text(text: str, addition: str) -> str:
    """Concatenate, with single spaces and without a leading one."""
    words = " ".join(addition.split())
    if addition[:1].isspace() and text and not text.endswith(" "):
        text += " "
    return text + words + " " * bool(words and addition[-1].isspace())
