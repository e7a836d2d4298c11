"""Every reading of a date or time phrase, relative to the current time."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import product
from math import prod
from typing import Literal

from deixis.values import dates
from deixis.values.dates import DateRange, Reference
from deixis.values.expressions import Expression, list_wordings, parse_expression
from deixis.values.offsets import list_offset_readings, shift_instant
from deixis.values.readings import Reading, merge_readings, remove_duplicates, serialize_instant
from deixis.values.recurrence import get_limits, list_recurrences
from deixis.values.tense import Tense
from deixis.values.times import DAY, HOURS_BY_DAY_PART, list_time_ranges, list_times_of_day
from deixis.values.zones import list_instants, list_remaining_instants

type Granularity = Literal["day", "time", "instant", "other"]

_MAX_READING_COUNT = 16  # more are of no use in a question to the speaker
_MAX_LIST_LENGTH = 7
_NOW_PATTERN = re.compile(
    r"(?:for )?(?:(?:right )?now|current(?:ly)?|at (?:the|this) moment|at this time|at present|right away|immediately)"
)
_SAME_TIME = re.compile(r"(?:(?:at|for) )?(?:this|the same) time (?=tomorrow|yesterday)")
_END_OF_DAY = re.compile(r"\b(?:the )?(?:eod|end of (?:the )?day|end of (?=today|tomorrow))(?: ?(today|tomorrow))?$")
_WINDOW_ARTICLE = re.compile(r"^(?:\w+ )?the (?=(?:next|last) (?:week|month|year)$)")  # also a calendar period
_SHIFTED_INSTANT = re.compile(r"(?:(?:for|at|to) )?(?P<duration>.+) (?P<direction>before|after) (?P<anchor>.+)")
_RECURRENCE_DURATION = re.compile(r"(?:^| )for (?:the next )?(?P<duration>(?:[0-9]+|a) (?:day|week|month|year)s?)\b")
_RECURRENCE_LIMIT = re.compile(r"(?P<rule>.+?) (?:(?P<until>until|till|through)|starting|beginning|from) (?P<day>.+)")
_UNRECOGNIZED_DAY = re.compile(r"(?!.*\b(?:before|after|prior|earl|later|advance|ahead|[0-9]+ days)).*(?:day|week)\b")


def list_datetimes(phrase: str, now: datetime, tense: Tense) -> list[Reading]:
    """Return every reading of `phrase`, or none if it is unrecognized."""
    if tense == "either" and get_granularity(phrase) == "time":
        tense = "future"  # "did I set an alarm for 7 am"
    directions = {"future": [False], "past": [True], "either": [True, False]}[tense]
    try:
        if _NOW_PATTERN.fullmatch(phrase):
            return [{"datetime": serialize_instant(now)}]
        readings = list_offset_readings(phrase, now)
        for wording, is_past in product(_list_wordings_at(phrase, now), directions):
            readings += _resolve_wording(wording, now, is_past)
        readings = remove_duplicates(readings or _resolve_shifted_instant(phrase, now, tense))
    except OverflowError, ValueError:  # outside the years 1 to 9999
        return []
    return readings if len(readings) <= _MAX_READING_COUNT else []


def get_granularity(phrase: str) -> Granularity:
    """Return whether `phrase` has only a day, only a time of day, or both. A part of the day counts as a day."""
    wording = list_wordings(phrase)[0]
    expression = parse_expression(wording)
    if expression is None:
        return "day" if _UNRECOGNIZED_DAY.match(wording) else "other"
    if expression.times:
        return "instant" if expression.days or expression.is_recurring else "time"
    return "day"


def _list_wordings_at(phrase: str, now: datetime) -> list[str]:
    """Return the wordings of `phrase`, with explicit times for "this time tomorrow" and "the end of the day"."""
    phrases = [_SAME_TIME.sub(f"at {now:%I:%M} {'am' if now.hour < 12 else 'pm'} ", _WINDOW_ARTICLE.sub("", phrase))]
    if match := _END_OF_DAY.search(phrase):  # of the working day or of the calendar day
        phrases = [f"{phrase[: match.start()]}{end} {match[1] or 'today'}" for end in ("17:00", "23:59:59")]
    return [wording for text in phrases for wording in list_wordings(text)]


def _resolve_shifted_instant(phrase: str, now: datetime, tense: Tense) -> list[Reading]:
    """Resolve a phrase such as "an hour before 5 pm"."""
    match = _SHIFTED_INSTANT.fullmatch(phrase)
    if not match or get_granularity(match["anchor"]) not in ("time", "instant"):
        return []
    anchors = list_datetimes(match["anchor"], now, tense)
    if any(anchor.keys() != {"datetime"} for anchor in anchors):
        return []
    sign = -1 if match["direction"] == "before" else 1
    instants = [datetime.fromisoformat(anchor["datetime"]).astimezone(now.tzinfo) for anchor in anchors]
    shifted = [shift_instant(instant, match["duration"], sign) for instant in instants]
    return [{"datetime": serialize_instant(instant)} for instant in shifted if instant]


def _resolve_wording(wording: str, now: datetime, is_past: bool) -> list[Reading]:
    expression = parse_expression(wording)
    if not expression:
        return _resolve_limited_recurrence(wording, now) or _resolve_two_expressions(wording, now, is_past)
    if max(len(expression.days), len(expression.times)) > _MAX_LIST_LENGTH:
        return []
    if expression.is_recurring:
        readings = list_recurrences(expression, now) or _resolve_limited_recurrence(wording, now)
        if re.fullmatch(r"\w+days", wording):  # "Mondays weather" lacks an apostrophe
            readings += _resolve_expression(expression, now, is_past)
        return readings
    readings = _resolve_expression(expression, now, is_past or expression.relation == "since")
    if expression.relation:
        return [{**reading, "relation": expression.relation} for reading in readings]
    # These can also be habits: "my morning alarm", "my weekend alarm", "6 am Monday to Friday".
    is_day_part = not expression.days and not expression.times
    if is_day_part or (expression.is_day_range and expression.times):
        readings += list_recurrences(expression, now)
    elif wording == "weekend":
        readings += _resolve_wording("weekends", now, is_past)
    elif match := re.fullmatch(rf"(?:for )?({dates.YEAR})", wording):
        readings += _resolve_wording(f"in {match[1]}", now, is_past)
    return readings


def _resolve_limited_recurrence(wording: str, now: datetime) -> list[Reading]:
    """Resolve a recurrence with "for 2 weeks", "until Friday" or "starting tomorrow"."""
    limits: list[tuple[datetime | None, datetime | None]] = []
    if match := _RECURRENCE_DURATION.search(wording):
        rule = (wording[: match.start()] + wording[match.end() :]).strip()
        limits = [(None, until)] if (until := shift_instant(now, match["duration"], 1)) else []
    elif (match := _RECURRENCE_LIMIT.fullmatch(wording)) and (limit := parse_expression(match["day"])):
        rule = match["rule"]
        if len(limit.days) == 1 and limit == Expression(limit.days):
            ranges = [get_limits(days, now) for days in dates.list_days(limit.days[0], Reference(now.date()))]
            limits = [(None, last) if match["until"] else (first, None) for first, last in ranges]
    if not limits or not (expression := parse_expression(rule)) or not expression.is_recurring:
        return []
    return [reading for start, until in limits for reading in list_recurrences(expression, now, start, until)]


def _resolve_two_expressions(wording: str, now: datetime, is_past: bool) -> list[Reading]:
    """Resolve a pair or a range whose ends each have a day and a time, such as "Friday 5 pm to Sunday noon"."""
    for link in re.finditer(r" (?:and|to|until|till|through) ", wording):
        halves = re.sub(r"^(?:from|between) ", "", wording[: link.start()]), wording[link.end() :]
        if not all((half := parse_expression(text)) and half.days and (half.times or half.day_part) for text in halves):
            continue
        pairs = list(product(*(_resolve_wording(text, now, is_past) for text in halves)))
        if link[0] == " and " and not wording.startswith("between "):
            return [merge_readings(pair) for pair in pairs]
        return [
            {"start": start["datetime"], "end": end["datetime"]}
            for start, end in pairs
            if start.keys() == end.keys() == {"datetime"}
            and datetime.fromisoformat(start["datetime"]) < datetime.fromisoformat(end["datetime"])
        ]
    return []


def _resolve_expression(expression: Expression, now: datetime, is_past: bool) -> list[Reading]:
    reference = Reference(now.date(), is_past)
    if expression.is_day_range:
        day_choices = [dates.list_day_ranges(expression.days[0], expression.days[1], reference)]
    else:
        day_choices = [dates.list_days(day, reference) for day in expression.days]
    if not expression.times:
        return _resolve_days(day_choices, expression.day_part, now, is_past)
    if expression.is_time_range:
        time_choices = [list_time_ranges(expression.times[0], expression.times[1], expression.day_part)]
    else:
        time_choices = [[(t,) for t in list_times_of_day(match, expression.day_part)] for match in expression.times]
    if prod(map(len, time_choices)) > _MAX_READING_COUNT:
        return []
    readings = []
    for times in product(*time_choices):
        if expression.is_day_range:  # the time applies to every day of the range
            alternatives = [[[day] for day in _expand_days([days], reference)] for days in day_choices[0]]
        else:
            alternatives = [[_expand_days(choices, reference) for choices in day_choices]]
        for days in alternatives:
            members = [
                remove_duplicates(_resolve_times(expression, bounds, day, now, is_past))
                for day, bounds in product(days if day_choices else [None], times)
            ]
            if prod(map(len, members)) > _MAX_READING_COUNT:
                return []
            readings += [merge_readings(choice) for choice in product(*members) if choice]
    return readings


def _resolve_days(
    day_choices: list[list[DateRange]], day_part: str | None, now: datetime, is_past: bool
) -> list[Reading]:
    """Resolve an expression that has no time of day."""
    if day_part and not day_choices:
        hours = HOURS_BY_DAY_PART[day_part]
        if now.hour in hours:
            offsets = [0, -1 if is_past else 1]
        else:
            offsets = [-(now.hour < hours.start) if is_past else int(now.hour >= hours.stop)]
        day_choices = [[DateRange(day, day) for day in (now.date() + offset * DAY for offset in offsets)]]
    if not day_choices or prod(map(len, day_choices)) > _MAX_READING_COUNT:
        return []
    part_field = {"part": day_part} if day_part else {}
    members = [
        [
            {"date": str(first), **part_field}
            if first == last
            else {"first_day": str(first), "last_day": str(last), **part_field}
            for first, last in choices
        ]
        for choices in day_choices
    ]
    return [merge_readings(choice) for choice in product(*members)]


def _expand_days(ranges: Sequence[DateRange], reference: Reference) -> list[date]:
    """Return the days of `ranges`, or none if one exceeds a week. A range in progress is cut off at `reference`."""
    if any((last_day - first_day).days >= _MAX_LIST_LENGTH for first_day, last_day in ranges):
        return []
    days = []
    for first_day, last_day in ranges:
        first, last = first_day, last_day
        if first <= reference.today <= last:
            first, last = (first, reference.today) if reference.is_past else (reference.today, last)
        days += [first + offset * DAY for offset in range((last - first).days + 1)]
    return days


def _resolve_times(
    expression: Expression, bounds: tuple[timedelta, ...], days: list[date] | None, now: datetime, is_past: bool
) -> Iterator[Reading]:
    """Yield the readings of a time, or of a range if `bounds` has two, on one of `days` or on the nearest day."""
    if days and bounds[-1] > DAY > bounds[0] and _is_day_after_times(expression):
        days = sorted({*days, *(day - DAY for day in days)})  # "10 pm to 2 am tomorrow" can start today
    for start in _list_starts(expression, bounds, days, now, is_past):
        if len(bounds) == 1:
            yield {"datetime": serialize_instant(start)}
            continue
        for end in list_instants(start.replace(tzinfo=None) + bounds[1] - bounds[0], now.tzinfo):
            yield {"start": serialize_instant(start), "end": serialize_instant(end)}


def _is_day_after_times(expression: Expression) -> bool:
    return not expression.day_part and expression.days[0][0].match.start() > expression.times[-1].start()


def _list_starts(
    expression: Expression, bounds: tuple[timedelta, ...], days: list[date] | None, now: datetime, is_past: bool
) -> list[datetime]:
    """Return the instants that the first of `bounds` can denote."""
    today, time_of_day = now.date(), bounds[0]

    def list_on_day(day: date, offset: timedelta = time_of_day) -> list[datetime]:
        return list_instants(datetime.combine(day, time()) + offset, now.tzinfo)

    clock_time = time_of_day % DAY
    remaining_today = list_remaining_instants(datetime.combine(today, time()) + clock_time, now, is_past)
    if days is None:
        nearest = remaining_today or list_on_day(today + (-DAY if is_past else DAY), clock_time)
        # At 6 pm, "after 5 pm" and "from 5 pm to 7 pm" can mean today.
        is_in_progress = time_of_day <= timedelta(hours=now.hour, minutes=now.minute) < bounds[-1]
        is_open = expression.relation in ("after", "from") and not is_past
        return [*list_on_day(today, clock_time), *nearest] if is_in_progress or is_open else nearest
    if days == [today]:
        if time_of_day >= DAY:  # at 00:30, "1 am tonight" is in half an hour
            return remaining_today or list_on_day(today)
        if not is_past and not remaining_today:
            if not time_of_day:  # "12 am today" is the end of today
                return list_on_day(today + DAY)
            if time_of_day + DAY < timedelta(hours=HOURS_BY_DAY_PART["night"].stop) and now.hour >= 16:
                return [*list_on_day(today), *list_on_day(today + DAY)]
        return remaining_today or list_on_day(today)
    # "Friday at midnight" can be the start or the end of Friday.
    is_midnight = not time_of_day and any(match["named_time"] for match in expression.times)
    return [
        instant
        for day, offset in product(days, [time_of_day, DAY] if is_midnight else [time_of_day])
        for instant in (remaining_today if day == today and offset < DAY else list_on_day(day, offset))
    ]
