"""The annotation tree, which represents flat, nested, overlapping and discontinuous slots."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Span = tuple[int, int]  # half-open, in code points of the original text

COMBINE = "COMBINE"  # the root intent of a multi-command utterance, and the slot that contains each command


def get_argument_name(slot_name: str, role: str | None) -> str:
    """Return the name of a slot as a function argument. Each role of a slot is a separate argument."""
    return f"{slot_name}_{role}" if role else slot_name


def encode_value(value: Any) -> str:
    """Return the JSON value `value` as canonical JSON, which is hashable and tells `true` from 1."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class Slot:
    """An argument of an intent. It may contain nested intents."""

    name: str
    text: str
    spans: tuple[Span, ...]  # several for a discontinuous slot; none for a slot without words
    value: Any  # JSON data: the text, unless a synonym, a known value or a type resolves it
    intents: tuple[Frame, ...] = ()
    role: str | None = None
    group: str | None = None
    candidates: tuple[Any, ...] = ()  # the readings of an ambiguous typed value, whose `value` stays its text
    list_name: str | None = None  # the `Entity.list_name` that supplies the value, if the slot has several lists

    @classmethod
    def from_constant(cls, name: str, value: Any) -> Slot:
        """Build a slot without words, whose JSON `value` the command implies as a whole."""
        return cls(name, "", (), value)

    @property
    def is_constant(self) -> bool:
        """Whether the slot has a value but no words."""
        return not self.spans and not self.intents and self.value != self.text

    @classmethod
    def from_spans(
        cls,
        utterance: str,
        name: str,
        spans: Iterable[Span],
        *,
        value: Any = None,
        intents: Iterable[Frame] = (),
        role: str | None = None,
        group: str | None = None,
        list_name: str | None = None,
    ) -> Slot:
        """Build the slot whose text is the `spans` of `utterance`, joined by spaces. `value` defaults to that text."""
        spans = tuple(spans)
        text = " ".join([utterance[start:end] for start, end in spans])
        return cls(name, text, spans, text if value is None else value, tuple(intents), role, group, (), list_name)

    def to_dict(self) -> dict[str, Any]:
        """Return the slot's JSON form. `candidates`, `role`, `group`, `list` and `intents` are omitted when unset."""
        fields = {"name": self.name, "text": self.text, "spans": [*map(list, self.spans)], "value": self.value}
        if self.candidates:
            fields["candidates"] = list(self.candidates)
        if self.role is not None:
            fields["role"] = self.role
        if self.group is not None:
            fields["group"] = self.group
        if self.list_name is not None:
            fields["list"] = self.list_name
        if self.intents:
            fields["intents"] = [frame.to_dict() for frame in self.intents]
        return fields


@dataclass(frozen=True, slots=True)
class Frame:
    """An intent and its slots."""

    intent: str
    slots: tuple[Slot, ...] = ()
    spans: tuple[Span, ...] | None = None  # set only on a nested intent that covers less than its parent slot

    def all_slots(self) -> Iterator[Slot]:
        """Yield the slots at every depth, in pre-order."""
        for slot in self.slots:
            yield slot
            for frame in slot.intents:
                yield from frame.all_slots()

    def commands(self) -> tuple[Frame, ...]:
        """Return the commands under a COMBINE root in text order, or this frame alone."""
        children = tuple(frame for slot in self.slots for frame in slot.intents) if self.intent == COMBINE else ()
        return children or (self,)

    def group_slots(self) -> dict[str, list[Slot]]:
        """Return the frame's own slots by `get_argument_name`, in text order."""
        groups: dict[str, list[Slot]] = {}
        for slot in self.slots:
            groups.setdefault(get_argument_name(slot.name, slot.role), []).append(slot)
        return groups

    def get_structure(self) -> tuple[Any, ...]:
        """Return the key that exact match compares: labels, spans and constants at every depth, in any slot order."""
        slots = (
            (
                slot.spans,
                slot.name,
                slot.role or "",
                slot.group or "",
                sorted(frame.get_structure() for frame in slot.intents),
                encode_value(slot.value) if slot.is_constant else "",
            )
            for slot in self.slots
        )
        return self.intent, self.spans or (), sorted(slots)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form of the tree. `spans` is omitted when unset."""
        fields: dict[str, Any] = {"intent": self.intent, "slots": [slot.to_dict() for slot in self.slots]}
        if self.spans is not None:
            fields["spans"] = [*map(list, self.spans)]
        return fields
