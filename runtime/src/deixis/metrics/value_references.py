"""Scoring against references that give slot values without positions, as Home Assistant's tests do."""

from dataclasses import replace
from typing import Any

from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse


def remove_positions(parse: Parse, reference: Frame | None) -> Parse:
    """Return `parse` with constants for slots, if `reference` has only constants, so that `score` compares values."""
    if not (parse.frame and reference and reference.slots) or not all(slot.is_constant for slot in reference.slots):
        return parse
    if any(slot.intents for slot in parse.slots):
        return parse
    expected_values = {slot.name: slot.value for slot in reference.slots}
    slots = []
    for slot in parse.slots:
        is_expected = slot.name in expected_values and matches_value(slot.value, expected_values[slot.name])
        constant = Slot.from_constant(slot.name, expected_values[slot.name] if is_expected else slot.value)
        slots.append(replace(constant, role=slot.role, group=slot.group))
    return replace(parse, frame=replace(parse.frame, slots=tuple(slots)))


def matches_value(value: Any, expected_value: Any) -> bool:
    """Return whether `value` equals `expected_value`, as 50.0 equals 50, or is in it if that is a list."""
    return bool(value == expected_value or (isinstance(expected_value, list) and value in expected_value))
