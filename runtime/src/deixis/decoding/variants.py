"""Variants of an intent label: one output class for each combination of constant slots and named lists.

The network thus predicts constants and lists with the intent, at no extra step, and a draft can express them.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from deixis.core.frame import Slot, encode_value


class Variant(NamedTuple):
    """What an intent label states about its frame's own slots. The field names are stored keys."""

    constants: list[tuple[str, Any, str | None, str | None]]  # slot name, value, role, group
    lists: list[tuple[str, str | None]]  # slot name, list name; one entry for each occurrence only if they differ

    @classmethod
    def from_json(cls, variant_json: str | None) -> Variant:
        """Invert `encode_variant`. Each call returns new values, which the caller may mutate."""
        return cls(**json.loads(variant_json)) if variant_json else cls([], [])

    def get_list_name(self, slot_name: str, occurrence_index: int) -> str | None:
        """Return the list of a slot, where `occurrence_index` counts the frame's earlier slots of that name."""
        list_names = [list_name for name, list_name in self.lists if name == slot_name]
        return list_names[min(occurrence_index, len(list_names) - 1)] if list_names else None

    def complete_slots(self, slots: Sequence[Slot]) -> tuple[Slot, ...]:
        """Return the decoded `slots` with their list names, followed by the constants."""
        completed_slots: list[Slot] = []
        for slot in slots:
            list_name = self.get_list_name(slot.name, sum(other.name == slot.name for other in completed_slots))
            completed_slots.append(slot if list_name is None else replace(slot, list_name=list_name))
        constants = (Slot(name, "", (), value, (), role, group) for name, value, role, group in self.constants)
        return (*completed_slots, *constants)


def encode_variant(slots: Sequence[Slot]) -> str | None:
    """Return the variant of a frame with `slots` as canonical JSON, or None if it has no constant and no list name."""
    constants = [(slot.name, slot.value, slot.role, slot.group) for slot in slots if slot.is_constant]
    listed_names = {slot.name for slot in slots if slot.list_name is not None and not slot.is_constant}
    if not constants and not listed_names:
        return None
    lists = []
    for name in sorted(listed_names):
        occurrences = sorted((s for s in slots if s.name == name and not s.is_constant), key=lambda slot: slot.spans)
        list_names = [slot.list_name for slot in occurrences]
        lists += [(name, list_name) for list_name in (list_names if len(set(list_names)) > 1 else list_names[:1])]
    return encode_value(Variant(sorted(constants, key=encode_value), lists)._asdict())


def collect_constants(variant_jsons: Iterable[str | None]) -> list[Slot]:
    """Return the constant slots of all the variants."""
    return [slot for text in variant_jsons if text for slot in Variant.from_json(text).complete_slots(())]
