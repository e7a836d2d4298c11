"""Durations relative to the current time: their lengths, offsets such as "in 2 hours", and "the next 5 days"."""

import re
from datetime import MAXYEAR, datetime
from fractions import Fraction

from dateutil.relativedelta import relativedelta

from deixis.core.numbers import to_json_number
from deixis.values.durations import compute_total_seconds, parse_duration_amounts, parse_unit_amounts
from deixis.values.readings import Reading, serialize_instant
from deixis.values.zones import add_elapsed_time, list_instants

_ELAPSED_UNITS = {"hours", "minutes", "seconds"}
_OFFSET_PATTERNS = (
    re.compile(r"(?:for )?(?:in )?(?P<duration>.+) (?:from (?:now|(?P<today>today))|(?P<ago>ago))"),
    re.compile(r"(?:for )?(?:in|after) (?:another )?(?P<duration>.+?)(?:'?s?'? time)?"),
)
_WINDOW_PATTERN = re.compile(
    r"(?:(?:(?:for|in|over|during|within) )?(?:the (?=\w+ (?:hour|week|month|year)$)|(?:the )?(?=\w+ \S+ ))"
    r"(?:next|coming|upcoming|(?P<past>last|past|previous))|within) (?P<duration>.+)"
)
_EVENT_OFFSET_PATTERN = re.compile(
    r"(?:(?:for|to|from) )?(?P<duration>.+?) (?:later|after(?:wards?)?"
    r"|(?P<before>before(?:hand| then| that)?|prior|early|earlier|in advance|ahead(?: of time)?))"
)


def list_offset_readings(phrase: str, now: datetime) -> list[Reading]:
    """Resolve "in 2 hours", "3 days ago", "the next 5 days" or "10 minutes before"."""
    if match := _EVENT_OFFSET_PATTERN.fullmatch(phrase):
        return _list_event_offsets(match, now)
    if match := _WINDOW_PATTERN.fullmatch(phrase):
        duration = match["duration"] if " " in match["duration"] else f"1 {match['duration']}"
        if not (limit := shift_instant(now, duration, -1 if match["past"] else 1)):
            return []
        start, end = (limit, now) if match["past"] else (now, limit)
        return [{"start": serialize_instant(start), "end": serialize_instant(end)}]
    groups = next((match.groupdict() for pattern in _OFFSET_PATTERNS if (match := pattern.fullmatch(phrase))), None)
    if not groups or not (amounts := parse_unit_amounts(groups["duration"])):
        return []
    sign = -1 if groups.get("ago") else 1
    if delta := _to_calendar_delta(amounts):
        return [{"date": str(now.date() + delta * sign)}]
    instant = None if groups.get("today") else shift_instant(now, groups["duration"], sign)
    return [{"datetime": serialize_instant(instant)}] if instant else []


def _list_event_offsets(match: re.Match[str], now: datetime) -> list[Reading]:
    """Resolve an offset from an unnamed event. In "3 days later" and "the day before", that can be the present."""
    duration = re.sub(r"^the (?=(?:day|week)$)", "1 ", match["duration"])
    if not (amounts := parse_duration_amounts(duration)) or amounts.keys() & {"months", "years"}:
        return []
    seconds = compute_total_seconds(amounts)
    readings = [{"offset_seconds": to_json_number(-seconds if match["before"] else seconds)}]
    if match["before"] in (None, "earlier") or duration != match["duration"]:
        readings += list_offset_readings(f"{duration} ago" if match["before"] else f"in {duration}", now)
    return readings


def shift_instant(instant: datetime, duration: str, sign: int) -> datetime | None:
    """Add `sign` times the phrase `duration`. Units up to hours are elapsed time; larger ones keep the wall clock."""
    if not (amounts := parse_unit_amounts(duration)):
        return None
    elapsed = {unit: amounts.pop(unit) for unit in _ELAPSED_UNITS if unit in amounts}
    if amounts:
        if not (delta := _to_calendar_delta(amounts)):
            return None
        instant = list_instants(instant.replace(tzinfo=None) + delta * sign, instant.tzinfo)[-1]
    return add_elapsed_time(instant, sign * float(compute_total_seconds(elapsed)))


def list_durations(phrase: str, now: datetime) -> list[Reading]:
    """Resolve a duration. Months and years have both their calendar length from `now` and their nominal length."""
    if not (amounts := parse_duration_amounts(phrase)):
        return []
    lengths = [compute_total_seconds(amounts)]
    if month_count := 12 * amounts.pop("years", 0) + amounts.pop("months", 0):
        if month_count.denominator != 1 or now.year + month_count / 12 >= MAXYEAR - 1:
            return []
        calendar_length = now.date() + relativedelta(months=int(month_count)) - now.date()
        lengths.insert(0, int(calendar_length.total_seconds()) + compute_total_seconds(amounts))
    return [{"seconds": to_json_number(length)} for length in dict.fromkeys(lengths)]


def _to_calendar_delta(amounts: dict[str, Fraction]) -> relativedelta | None:
    """Return None unless `amounts` has only whole days, weeks, months and years."""
    if amounts.keys() & _ELAPSED_UNITS or any(amount.denominator != 1 for amount in amounts.values()):
        return None
    years, months, weeks, days = (int(amounts.get(unit, 0)) for unit in ("years", "months", "weeks", "days"))
    return relativedelta(years=years, months=months, weeks=weeks, days=days)
