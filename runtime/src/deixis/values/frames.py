"""Resolution of the typed slots of a frame, which can depend on each other and on the rest of the utterance."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.languages import detect_language
from deixis.values import list_candidates, normalize_text
from deixis.values.datetimes import get_granularity
from deixis.values.pairing import DayFinder, DaySlots
from deixis.values.readings import Reading, remove_duplicates
from deixis.values.recurrence import list_first_occurrences
from deixis.values.tense import Tense, detect_tense

_TEMPORAL_TYPES = ("datetime", "time")
_NUMERIC_TYPES = ("number", "ordinal", "quantity")
_FRACTION_SUFFIX = re.compile(r"(?i) and (?:a|one) (?:half|quarter)\b")


@dataclass(frozen=True, slots=True)
class TypedSlotResolver:
    """Resolves the slots in `slot_types`. `lookup_value(name, text)` returns a slot's canonical value, or None."""

    slot_types: Mapping[str, str]
    lookup_value: Callable[[str, str], object]
    now: datetime
    tenses: Mapping[int, Tense] = field(default_factory=dict)  # by the `id` of a slot; the default is "future"
    language: str | None = None

    def resolve_frame(self, frame: Frame) -> Frame:
        """Return `frame` with the typed values and candidates at every depth set."""
        slots = [slot for slot in frame.all_slots() if slot.name in self.slot_types and slot.text]
        if not slots:
            return frame
        readings = {id(slot): self._list_readings(slot, self._get_text(slot)) for slot in slots}
        temporal_slots = [slot for slot in slots if self.slot_types[slot.name] in _TEMPORAL_TYPES]
        if len(temporal_slots) > 1:
            granularities = {id(s): get_granularity(normalize_text(self._get_text(s))) for s in temporal_slots}
            names = [name for name, kind in self.slot_types.items() if kind in _TEMPORAL_TYPES]
            for slot, day_slots in DayFinder(granularities, names).find_day_slots(frame):
                readings[id(slot)] = self._list_paired_readings(slot, day_slots, readings)
        return self._assign_readings(frame, readings)

    def apply_context(self, frame: Frame, text: str) -> Frame:
        """Resolve `frame` again if its utterance, `text`, has a past tense, another language or a split number."""
        joined_frame = self._join_split_numbers(frame, text)
        tenses = {key: tense for key, tense in self._detect_tenses(joined_frame, text, 0) if tense != "future"}
        has_numbers = any(self.slot_types.get(slot.name) in _NUMERIC_TYPES for slot in frame.all_slots())
        language = detect_language(text) if has_numbers else None
        if not tenses and language in (None, "en") and joined_frame == frame:
            return frame
        return replace(self, tenses=tenses, language=language).resolve_frame(joined_frame)

    def _get_fallback(self, slot: Slot) -> object:
        """Return the value that `slot` has if its type does not resolve it."""
        known_value = self.lookup_value(slot.name, slot.text)
        return slot.text if known_value is None else known_value

    def _get_text(self, slot: Slot) -> str:
        return str(self._get_fallback(slot))

    def _list_readings(self, slot: Slot, text: str) -> list[Any]:
        tense = self.tenses.get(id(slot), "future")
        return list_candidates(self.slot_types[slot.name], text, self.now, tense=tense, language=self.language)

    def _list_paired_readings(
        self, slot: Slot, day_slots: DaySlots, readings: Mapping[int, list[Any]]
    ) -> list[Reading]:
        """Return the readings of the time in `slot` on the days of `day_slots`."""
        time_text = re.sub(r"^(?=[0-9])", "at ", self._get_text(slot))
        day_texts = [text for day in day_slots.slots for text in self._list_day_texts(day, readings[id(day)])]
        # Several slots can name one day ("Friday", "next week") or alternative days ("Friday", "Sunday").
        paired = self._list_readings(slot, " ".join([*day_texts, time_text]))
        if len(day_texts) > 1 and (not paired or any("all" in reading for reading in paired)):
            paired = [reading for text in day_texts for reading in self._list_readings(slot, f"{text} {time_text}")]
        alone = readings[id(slot)]
        if not day_texts or (not paired and any("rrule" in r for day in day_slots.slots for r in readings[id(day)])):
            return alone
        # The recurrence is the value of its own slot. The time is its first occurrence.
        instants = []
        for reading in paired:
            if "rrule" not in reading:
                instants.append(reading)
            elif re.search("BY(?:MONTH)?DAY", reading["rrule"]) or "start" in reading:
                instants += list_first_occurrences(reading, self.now)
            else:
                instants += alone
        return remove_duplicates([*instants, *alone] if day_slots.is_optional and instants else instants)

    def _list_day_texts(self, slot: Slot, readings: list[Reading]) -> list[str]:
        """Return the text of a day slot, or the dates of a slot that also has a time."""
        text = self._get_text(slot)
        if get_granularity(normalize_text(text)) == "day":
            return [text]
        return remove_duplicates(reading["datetime"].partition("T")[0] for reading in readings if "datetime" in reading)

    def _assign_readings(self, frame: Frame, readings: Mapping[int, list[Any]]) -> Frame:
        def assign_slot(slot: Slot) -> Slot:
            intents = tuple([self._assign_readings(nested, readings) for nested in slot.intents])
            match readings.get(id(slot)):
                case None:
                    return replace(slot, intents=intents) if intents else slot
                case [value]:
                    return replace(slot, value=value, intents=intents, candidates=())
                case candidates:
                    return replace(slot, value=self._get_fallback(slot), intents=intents, candidates=tuple(candidates))

        return replace(frame, slots=tuple(map(assign_slot, frame.slots)))

    def _detect_tenses(self, frame: Frame, command: str, offset: int) -> Iterator[tuple[int, Tense]]:
        """Yield the `id` and tense of each date or time slot. `command` starts at `offset` of the utterance."""
        for slot in frame.slots:
            if not slot.spans:
                continue
            start, end = slot.spans[0][0] - offset, slot.spans[-1][1] - offset
            if self.slot_types.get(slot.name) in _TEMPORAL_TYPES:
                yield id(slot), detect_tense(command, (start, end))
            for nested in slot.intents:
                if frame.intent == COMBINE:
                    yield from self._detect_tenses(nested, command[start:end], offset + start)
                else:
                    yield from self._detect_tenses(nested, command, offset)

    def _join_split_numbers(self, frame: Frame, text: str) -> Frame:
        """Merge slots that divide one number, as "two" and "half minute" do in "a two and a half minute timer"."""
        if not _FRACTION_SUFFIX.search(text):
            return frame
        slots: list[Slot] = []
        for slot in frame.slots:
            joined = replace(slot, intents=tuple([self._join_split_numbers(nested, text) for nested in slot.intents]))
            previous = slots[-1] if slots else None
            if previous and previous.spans and slot.spans and {previous.name, slot.name} <= self.slot_types.keys():
                suffix = _FRACTION_SUFFIX.match(text, previous.spans[-1][1])
                start, end = previous.spans[0][0], slot.spans[-1][1]
                if suffix and slot.spans[0][0] < suffix.end() and self._list_readings(slot, text[start:end]):
                    slots.pop()
                    joined = replace(joined, text=text[start:end], spans=((start, end),))
            slots.append(joined)
        return replace(frame, slots=tuple(slots))
