"""Merges the slots of an answer or a follow-up into the command of the previous turn."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import product
from typing import Any

from deixis.core.frame import Frame, Slot
from deixis.core.tokenization import split_words
from deixis.routing.conversion import SlotConverter, drop_redundant_days, get_day, get_slot_granularity
from deixis.routing.handler import Parameter, Problem

# The words that a follow-up can have outside its slots and still not be a command of its own.
_CONNECTIVES = frozenset(
    """a about actually also an and as at but by can change do for from how i if in instead it just let make maybe mean
    meant no now oh ok okay on or please s same so sorry switch that the then to too try uh um until well what with
    yes you""".split()  # noqa: SIM905
)
_DAY_PART_HOURS = {
    "am": range(12),
    "pm": range(12, 24),
    "morning": range(12),
    "afternoon": range(12, 19),
    "evening": range(16, 24),
    "night": range(18, 24),
}
_DAY_PART_ANSWER = re.compile(r"\s*(?:(?:in )?the |at )?([ap] ?m|morning|afternoon|evening|night)(?:,? please)?\W*")


def is_elliptical(frame: Frame, text: str) -> bool:
    """Return whether `text` consists of the slots of `frame` and connectives, as "what about tomorrow" does."""
    spans = [span for slot in frame.slots for span in slot.spans]
    words = [text[start:end].lower() for start, end in split_words(text) if not any(a <= start < b for a, b in spans)]
    return bool(frame.slots) and all(word in _CONNECTIVES or not word.isalnum() for word in words)


def select_by_day_part(command: Frame, problem: Problem, text: str, converter: SlotConverter) -> Frame | None:
    """Resolve the ambiguous time of `problem` if `text` is only "pm", "in the morning" or the like."""
    match, slot = _DAY_PART_ANSWER.fullmatch(text.lower().replace(".", "")), problem.slot
    if not (match and slot and problem.candidates and converter.now):
        return None
    readings = converter.resolve_slot(slot, "datetime")
    readings = [reading for reading in readings if _is_in_day_part(reading, match[1].replace(" ", ""))]
    if len(readings) != 1:
        return None
    resolved_slot = replace(slot, value=readings[0], candidates=())
    return replace(command, slots=tuple(resolved_slot if other is slot else other for other in command.slots))


def merge_turn(
    command: Frame,
    turn: Frame,
    text: str,
    parameters: Sequence[Parameter],
    problem: Problem | None,
    converter: SlotConverter,
) -> Frame:
    """Replace the slots of `command` with those that `turn`, the frame of `text`, has for the same arguments.

    `parameters` are those of the command's handler, and `problem` is the question that `turn` answers.
    """
    asked = problem.parameter if problem else None
    if asked and [(slot.name, slot.text) for slot in turn.slots] == [(asked.label.name, text.strip(" .!?"))]:
        # A bare value has no word that marks its role, so the question determines the role.
        turn = replace(turn, slots=(replace(turn.slots[0], role=asked.label.role),))
    groups = command.group_slots()
    for name, slots in turn.group_slots().items():
        earlier_slots = groups.get(name, [])
        parameter = next((parameter for parameter in parameters if parameter.accepts_slot(slots[0])), None)
        if problem and parameter and parameter is asked and parameter.is_list:
            slots = [*(slot for slot in earlier_slots if slot is not problem.slot), *slots]
        elif parameter and datetime in parameter.types and len(slots) == 1:
            slots = [_inherit_day_or_time(slots[0], earlier_slots, converter)]
        groups[name] = slots
    return replace(command, slots=tuple(slot for slots in groups.values() for slot in slots), spans=None)


def _inherit_day_or_time(slot: Slot, earlier_slots: Sequence[Slot], converter: SlotConverter) -> Slot:
    """Give a time the day of `earlier_slots`, or a day their time: "7 pm" after "tomorrow at 6 pm" is tomorrow's."""
    new_readings = converter.resolve_slot(slot, "datetime")
    if not any(map(get_day, new_readings)):
        return slot
    earlier_readings = [
        r for other in drop_redundant_days(earlier_slots) for r in converter.resolve_slot(other, "datetime")
    ]
    granularity, earlier_granularities = get_slot_granularity(slot), set(map(get_slot_granularity, earlier_slots))
    if granularity == "time" and earlier_granularities & {"day", "instant"}:
        days, times = earlier_readings, new_readings
    elif granularity == "day" and earlier_granularities & {"time", "instant"}:
        days, times = new_readings, earlier_readings
    else:
        return slot
    readings = {
        reading["datetime"]: (phrase, reading)
        for day, time in product(days, times)
        if (phrase := _join_day_and_time(day, time))
        for reading in converter.resolve_text("datetime", phrase)
        if _is_in_day_part(reading, day.get("part"))
    }
    if not readings:
        # A time must not fall back to its next occurrence when the earlier day is a range or is unresolved.
        text = " ".join([*(other.text for other in earlier_slots), slot.text])
        return replace(slot, text=text, value=text, candidates=()) if granularity == "time" else slot
    phrases, candidates = zip(*readings.values(), strict=True)
    if len(candidates) == 1:  # the text states both parts, so that a further turn inherits either one
        return replace(slot, text=phrases[0], value=candidates[0], candidates=())
    return replace(slot, text=phrases[0], value=phrases[0], candidates=candidates)


def _join_day_and_time(day: Any, time: Any) -> str | None:
    instant = _get_instant(time)
    if not instant or not get_day(day) or "relation" in day:
        return None
    return f"{get_day(day)} at {instant:%I:%M} {'am' if instant.hour < 12 else 'pm'}"


def _is_in_day_part(reading: Any, day_part: str | None) -> bool:
    instant = _get_instant(reading)
    return instant is not None and (day_part is None or instant.hour in _DAY_PART_HOURS[day_part])


def _get_instant(reading: Any) -> datetime | None:
    match reading:
        case {"datetime": text, **rest} if not rest:
            return datetime.fromisoformat(text)
    return None
