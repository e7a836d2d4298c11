"""Converts slots to the Python types that a handler's annotations name."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from deixis.core.frame import Slot

# The kind of `list_candidates` that resolves the text of an untyped slot for each Python type.
VALUE_KINDS: dict[Any, str] = {
    int: "number",
    float: "number",
    timedelta: "duration",
    datetime: "time",
    date: "datetime",
    time: "datetime",
}
SCALAR_TYPES = (str, bool, *VALUE_KINDS, dict, Slot)


def list_choices(annotation: Any) -> tuple[Any, ...]:
    """Return the values of a `Literal` or the members of an `Enum`. Other annotations have none."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(annotation) if isinstance(annotation, type) and issubclass(annotation, Enum) else ()


def list_readings(slot: Slot) -> list[Any]:
    """Return the JSON readings that the parser gave `slot`: several if it is ambiguous, and none if unresolved."""
    return list(slot.candidates) if slot.candidates or isinstance(slot.value, str) else [slot.value]


def get_day(reading: Any) -> str | None:
    """Return the ISO date of a reading that has a date or a datetime."""
    day: str | None = reading.get("date") or reading.get("datetime") if isinstance(reading, dict) else None
    return day and day.partition("T")[0]


def get_slot_granularity(slot: Slot) -> str:
    """Return "day", "time", "instant" (both) or "other", for what the text of `slot` states."""
    from deixis.values import normalize_text
    from deixis.values.datetimes import get_granularity

    phrase = normalize_text(slot.text)
    return get_granularity(phrase) if phrase else "other"


def drop_redundant_days(slots: Sequence[Slot]) -> list[Slot]:
    """Remove each slot that only states the day of another slot's datetime, as in "on Friday wake me at 6 am"."""
    instants = [r for slot in slots for r in list_readings(slot) if isinstance(r, dict) and "datetime" in r]
    days = [{"date": get_day(instant)} for instant in instants]
    return [slot for slot in slots if not (readings := list_readings(slot)) or any(r not in days for r in readings)]


@dataclass(frozen=True, slots=True)
class SlotConverter:
    """Converts slots for one utterance. `now` is None only if no handler has a type that needs resolution."""

    slot_types: Mapping[str, str]
    now: datetime | None

    def convert_slot(self, slot: Slot, types: Sequence[Any]) -> list[Any]:
        """Return every value of `slot` in the first of `types` that it fits. `str` is tried last."""
        for annotation in sorted(types, key=lambda annotation: annotation is str):
            if values := self._list_values(slot, annotation):
                return values
        return []

    def resolve_slot(self, slot: Slot, kind: str) -> list[Any]:
        """Return the JSON readings of `slot`. Its text is resolved as `kind` only if the model gives it no type."""
        # The parser leaves a typed slot unresolved if the rest of the utterance makes it uncertain.
        readings = list_readings(slot)
        return readings if readings or slot.name in self.slot_types else self.resolve_text(kind, slot.value)

    def resolve_text(self, kind: str, text: str) -> list[Any]:
        """Return the JSON readings of `text` as a value of `kind`."""
        from deixis.values import list_candidates

        assert self.now
        return list_candidates(kind, text, self.now)

    def _list_values(self, slot: Slot, annotation: Any) -> list[Any]:
        if annotation is Slot:
            return [slot]
        if annotation is str:
            return [slot.value if isinstance(slot.value, str) else slot.text or str(slot.value)]
        if choices := (True, False) if annotation is bool else list_choices(annotation):
            return _match_choices(slot, choices)
        if annotation is time and get_slot_granularity(slot) != "time":
            return []  # a `time` would drop the day
        readings = (
            self.resolve_slot(slot, VALUE_KINDS[annotation]) if annotation in VALUE_KINDS else list_readings(slot)
        )
        if annotation is timedelta:  # a slot of type "time" resolves "in ten minutes" to a datetime
            readings = self.resolve_text("duration", slot.text) or readings
        values = [self._convert_reading(reading, annotation) for reading in readings]
        return [] if None in values else values

    def _convert_reading(self, reading: Any, annotation: Any) -> Any:
        """Return `reading` as an instance of `annotation`, or None if that would lose any part of it."""
        assert self.now
        match reading:
            case dict() if annotation is dict:
                return reading
            case {"amount": amount, "unit": None}:
                return self._convert_reading(amount, annotation)
            case int() | float() if annotation is float or (annotation is int and reading % 1 == 0):
                return annotation(reading)
            case {"seconds": seconds, **rest} if not rest and annotation in (timedelta, datetime):
                with suppress(OverflowError, ValueError, OSError):
                    if annotation is timedelta:
                        return timedelta(seconds=seconds)
                    return datetime.fromtimestamp(self.now.timestamp() + seconds, self.now.tzinfo)
            case {"datetime": text, **rest} if not rest and annotation in (datetime, time):
                with suppress(OverflowError):
                    instant = datetime.fromisoformat(text).astimezone(self.now.tzinfo)
                    return instant if annotation is datetime else instant.time()
            case {"date": text, **rest} if not rest and annotation is date:
                return date.fromisoformat(text)
        return None


def _match_choices(slot: Slot, choices: Sequence[Any]) -> list[Any]:
    """Return the choices that equal a reading of `slot`, ignoring case. An `Enum` matches by value or by name."""

    def normalize_value(value: object) -> str:
        return str(value).casefold().replace("_", " ")

    spoken_values = set(map(normalize_value, list_readings(slot) or [slot.value]))
    matches = []
    for choice in choices:
        spellings = [choice.value, choice.name] if isinstance(choice, Enum) else [choice]
        if not spoken_values.isdisjoint(map(normalize_value, spellings)):
            matches.append(choice)
    return matches
