"""Finds the slot that has the day of a time of day, as in "on Friday wake me at 6 am"."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from deixis.core.frame import COMBINE, Frame, Slot
from deixis.values.datetimes import Granularity

_DAY_WORDS = {"date", "day", "weekday", "datetime", "when"}
_GENERIC_WORDS = {*_DAY_WORDS, "time", "hour", "clock", "name", "of", "slot", "frequency", "recurring", "repeat"}
_TARGET_OR_LIMIT = re.compile(r"(?i)(?:to|until|till?|through|before|after|since)\b")
_PURPOSE = re.compile(r"(?i)for\b")
# A task that names an event, whose day can differ from that of the reminder: "pack for the trip".
_EVENT_REFERENCE = re.compile(r"(?i)^(?:the|an?|my|our|his|her|their|that|i|we)\b|\b(?:for|about|before|that|is)\b")


class DaySlots(NamedTuple):
    """The slots that can have the day of a time slot. If `is_optional`, the time can also be independent of them."""

    slots: list[Slot]
    is_optional: bool


class DayFinder:
    """Pairs the date and time slots of a frame.

    `granularities` maps the `id` of each such slot to its granularity. `slot_names` has the names of all the model's
    date and time slots.
    """

    def __init__(self, granularities: Mapping[int, Granularity], slot_names: Collection[str]) -> None:
        self._granularities, self._slot_names = granularities, slot_names

    def find_day_slots(self, frame: Frame, outer_slots: Collection[Slot] = ()) -> Iterator[tuple[Slot, DaySlots]]:
        """Yield each time slot of `frame` that has day slots. `outer_slots` are those of the intent that it extends."""
        own_slots = self._list_own_slots(frame)
        extensions = [
            (slot.name, nested)
            for slot in frame.slots
            for nested in slot.intents
            if frame.intent != COMBINE and any(inner.name == slot.name for inner in nested.slots)
        ]
        for slot in own_slots:
            if self._granularities[id(slot)] != "time":
                continue
            day_slots = self._select_day_slots(slot, own_slots) or self._select_day_slots(slot, outer_slots)
            if not day_slots and len(extensions) == 1:
                day_slots = self._select_inner_day_slots(slot, *extensions[0])
            if day_slots:
                yield slot, day_slots
        for slot in frame.slots:
            for nested in slot.intents:
                if not self._is_temporal(frame, nested):
                    yield from self.find_day_slots(nested, own_slots if (slot.name, nested) in extensions else ())

    def _list_own_slots(self, frame: Frame) -> list[Slot]:
        """Return the date and time slots of `frame`, with those of its nested intents that have no other slots."""
        slots = []
        for slot in frame.slots:
            if id(slot) in self._granularities:
                slots.append(slot)
            slots += [inner for nested in slot.intents if self._is_temporal(frame, nested) for inner in nested.slots]
        return slots

    def _is_temporal(self, parent: Frame, nested: Frame) -> bool:
        return parent.intent != COMBINE and all(id(slot) in self._granularities for slot in nested.slots)

    def _select_day_slots(self, time_slot: Slot, slots: Collection[Slot]) -> DaySlots | None:
        slots = [slot for slot in slots if self._is_compatible(slot, time_slot)]
        if day_slots := [slot for slot in slots if self._granularities[id(slot)] == "day"]:
            return DaySlots(day_slots, is_optional=False)
        # In "move Friday's 8 am alarm to 9 am", an earlier slot has both a day and another time.
        slots = [slot for slot in slots if self._granularities[id(slot)] == "instant" and slot.spans < time_slot.spans]
        return DaySlots(slots, is_optional=True) if slots else None

    def _select_inner_day_slots(self, time_slot: Slot, slot_name: str, extension: Frame) -> DaySlots | None:
        slots = self._list_own_slots(extension)
        if any(self._granularities[id(slot)] in ("time", "instant") for slot in slots):
            return None
        day_slots = self._select_day_slots(time_slot, [slot for slot in slots if not _PURPOSE.match(slot.text)])
        names_event = any(_EVENT_REFERENCE.search(slot.text) for slot in extension.slots if slot.name == slot_name)
        return day_slots and DaySlots(day_slots.slots, is_optional=names_event)

    def _is_compatible(self, day_slot: Slot, time_slot: Slot) -> bool:
        """Return whether the slots can describe one event, which "return_date" and "depart_time" cannot."""
        if day_slot.intents or _TARGET_OR_LIMIT.match(day_slot.text):
            return False
        if day_slot.role not in (None, time_slot.role) or day_slot.group not in (None, time_slot.group):
            return False
        day_qualifier, time_qualifier = (_split_name(slot.name) - _GENERIC_WORDS for slot in (day_slot, time_slot))
        if day_qualifier == time_qualifier:
            return True
        if not day_qualifier and _split_name(time_slot.name) & _DAY_WORDS:  # DATE_TIME and DATE_TIME_NEW
            return True
        # Otherwise the day belongs to another event if the model has a slot for the day of this one.
        return not any(
            words & _DAY_WORDS and words - _GENERIC_WORDS == time_qualifier
            for words in map(_split_name, self._slot_names)
        )


def _split_name(slot_name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", slot_name)}
