"""Days and ranges of days. Each resolver returns every reading of a match of its pattern."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from dateutil.parser import parserinfo
from dateutil.relativedelta import relativedelta, weekday

from deixis.core.numbers import ORDINAL_SUFFIX_PATTERN
from deixis.values.holidays import HOLIDAY_RULES, SEASON_START_MONTHS
from deixis.values.times import DAY_PART_PATTERN


class DateRange(NamedTuple):
    """Consecutive days, inclusive at both ends. A single day has two equal ends."""

    first_day: date
    last_day: date


class Reference(NamedTuple):
    """The current day, and whether an expression denotes its previous occurrence rather than its next."""

    today: date
    is_past: bool = False


class Component(NamedTuple):
    """A part of a phrase: the name of a pattern and its match."""

    name: str
    match: re.Match[str]


_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6
_WEEK = timedelta(weeks=1)
_MAX_LEAP_YEAR_GAP = 8
_CALENDAR_NAMES = parserinfo()
_DAY_OFFSETS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}

MONTH_NAME = "|".join(name.lower() for names in _CALENDAR_NAMES.MONTHS for name in reversed(names))
WEEKDAY_NAME = "|".join(["tues|weds|thurs?", *(name.lower() for names in _CALENDAR_NAMES.WEEKDAYS for name in names)])
YEAR = r"(?:19|20) ?[0-9]{2}(?! ?[ap]m| hours)"  # a spoken year has a space
_DAY = r"[0-3]?[0-9]"
_ORDINAL_DAY = rf"(?P<day>{_DAY}){ORDINAL_SUFFIX_PATTERN}"
_MONTH = rf"(?P<month>{MONTH_NAME})\.?"
_OPTIONAL_YEAR = rf"(?: (?:of )?(?P<year>{YEAR}))?"
# The lookbehind excludes "the next month" and "the last Friday", which are not always relative to the current date.
_MODIFIER = r"(?:(?<!the )(?P<modifier>this past|coming|this|next|last) )"
_COUNT = r"(?P<count>[0-9]{1,4}|an?)"
_UNIT = r"(?P<unit>day|week|month|year)s?"


def list_days(components: Sequence[Component], reference: Reference) -> list[DateRange]:
    """Return the readings of components that together name one day or range, such as "Friday" and "next week"."""
    match components:
        case [Component("shift" | "week_of" as name, match), *anchor] if anchor:
            days = [first_day for first_day, last_day in list_days(anchor, reference) if first_day == last_day]
            if name == "week_of":
                return [_get_week(day) for day in days]
            sign = -1 if match["direction"] == "before" else 1
            return _to_ranges(*(day + _to_calendar_delta(match) * sign for day in days))
        case [Component("edge", match), *anchor] if anchor:
            return [day for days in list_days(anchor, reference) for day in _list_edge_days(match, days)]
        case [Component("nth_weekday", match)] if not match["monthly"]:
            return []  # "the first Monday" does not say of what
        case [Component(name, match)]:
            return _RESOLVERS[name](match, reference) if name in _RESOLVERS else []
        case [first, second]:
            return _select_days(first, second, reference) or _select_days(second, first, reference)
    return []


def list_day_ranges(start: Sequence[Component], end: Sequence[Component], reference: Reference) -> list[DateRange]:
    """Return the readings of "`start` to `end`". A range in progress, like "Monday to Friday" on a Tuesday, has two."""
    if not _is_floating(end):
        last_days = [days.last_day for days in list_days(end, reference)]
        ranges = [
            DateRange(days.first_day, last_day)
            for last_day in last_days
            for days in list_days(start, Reference(last_day, is_past=True) if _is_floating(start) else reference)
        ]
    else:
        starts = list_days(start, reference)
        ranges = [
            DateRange(first.first_day, last.last_day)
            for first in dict.fromkeys([*list_days(start, reference._replace(is_past=True)), *starts])
            for last in list_days(end, Reference(first.last_day + timedelta(1)))[:1]
            if first in starts or last.last_day >= reference.today
        ]
    return [days for days in ranges if days.first_day < days.last_day]


def get_weekday_index(match: re.Match[str]) -> int:
    """Return the index of the weekday in the group "weekday", where Monday is 0."""
    return _CALENDAR_NAMES.weekday(match["weekday"][:3]) or 0


def get_weekday_position(match: re.Match[str]) -> int:
    """Return the position in a match of "nth_weekday": 1 for the first of a month, and -1 for the last."""
    return int(match["position"] or -1)


def _is_floating(components: Sequence[Component]) -> bool:
    """Return whether `components` name a day that recurs, unlike "tomorrow" or "May 5, 2028"."""
    return not any(
        name in ("relative_day", "offset", "period")
        or match.groupdict().get("year")
        or match.groupdict().get("modifier")
        for name, match in components
    )


def _select_days(inner: Component, outer: Component, reference: Reference) -> list[DateRange]:
    """Return the occurrence of `inner` within each reading of `outer`, if there is exactly one."""
    is_weekday = inner.name == "weekday"
    if inner.name not in _RESOLVERS or (not is_weekday and (not _is_floating([inner]) or outer.name == "weekday")):
        return []
    selected = []
    for first_day, last_day in list_days([outer], reference):
        if is_weekday:
            day = first_day + relativedelta(weekday=get_weekday_index(inner.match))
            occurrences = _to_ranges(day, day + _WEEK)
        elif inner.name in ("day_of_month", "nth_weekday") and last_day - first_day > timedelta(31):
            continue
        else:
            occurrences = _RESOLVERS[inner.name](inner.match, Reference(first_day))
        occurrences = [days for days in occurrences if first_day <= days.first_day and days.last_day <= last_day]
        selected += occurrences if len(occurrences) == 1 or not is_weekday else []
    return selected


def _list_edge_days(match: re.Match[str], days: DateRange) -> list[DateRange]:
    if days.first_day == days.last_day:
        return []
    if not match["end"]:
        return _to_ranges(days.first_day)
    if days == _get_week(days.first_day):
        return _to_ranges(days.first_day + timedelta(_FRIDAY), days.last_day)
    return _to_ranges(days.last_day)


def _resolve_relative_day(match: re.Match[str], reference: Reference) -> list[DateRange]:
    return _to_ranges(reference.today + timedelta(_DAY_OFFSETS[match["relative_day"]]))


def _resolve_offset(match: re.Match[str], reference: Reference) -> list[DateRange]:
    return _to_ranges(reference.today + _to_calendar_delta(match) * (-1 if match["ago"] else 1))


def _resolve_holiday(match: re.Match[str], reference: Reference) -> list[DateRange]:
    rules = next(rules for name, rules in HOLIDAY_RULES.items() if re.fullmatch(name, match["holiday"]))
    return [days for rule in rules for days in _list_yearly(match, reference, rule)]


def _resolve_date(match: re.Match[str], reference: Reference) -> list[DateRange]:
    month = _CALENDAR_NAMES.month(match["month"]) or int(match["month"])
    return _list_yearly(match, reference, partial(date, month=month, day=int(match["day"])))


def _resolve_numeric_date(match: re.Match[str], reference: Reference) -> list[DateRange]:
    numbers = int(match["first"]), int(match["second"])
    rules = [partial(date, month=month, day=day) for month, day in (numbers, numbers[::-1])]
    return [days for rule in rules for days in _list_yearly(match, reference, rule)]


def _resolve_day_of_month(match: re.Match[str], reference: Reference) -> list[DateRange]:
    return _find_monthly(reference, lambda month_start: month_start.replace(day=int(match["day"])))


def _resolve_nth_weekday(match: re.Match[str], reference: Reference) -> list[DateRange]:
    position = get_weekday_position(match)
    delta = relativedelta(day=31 if position < 0 else 1, weekday=weekday(get_weekday_index(match), position))
    return _find_monthly(reference, lambda month_start: month_start + delta)


def _resolve_weekday(match: re.Match[str], reference: Reference) -> list[DateRange]:
    today = reference.today
    upcoming = today + relativedelta(days=1, weekday=get_weekday_index(match))
    previous = today + relativedelta(days=-1, weekday=weekday(get_weekday_index(match), -1))
    is_today = upcoming.weekday() == today.weekday()
    match match["modifier"]:
        case "next":
            # Unambiguous only if the next occurrence is also in next week, whether weeks start on Sunday or Monday.
            is_next_week = is_today or upcoming.weekday() < today.weekday() != _SUNDAY
            return _to_ranges(upcoming) if is_next_week else _to_ranges(upcoming, upcoming + _WEEK)
        case "last" if previous.weekday() < today.weekday():
            return _to_ranges(previous, previous - _WEEK)
        case "last" | "this past":
            return _to_ranges(previous)
        case "coming":
            return _to_ranges(upcoming)
        case "this" if is_today:
            return _to_ranges(today)
    nearest = previous if reference.is_past else upcoming
    return _to_ranges(today, nearest) if is_today else _to_ranges(nearest)


def _resolve_period(match: re.Match[str], reference: Reference) -> list[DateRange]:
    today, unit = reference.today, match["unit"]
    periods = []
    for offset in _list_period_offsets(match["modifier"], unit, reference):
        if unit == "year":
            periods.append(_get_months(date(today.year + offset, 1, 1), 12))
        elif unit == "month":
            periods.append(_get_months(today + relativedelta(months=offset, day=1), 1))
        else:
            monday, sunday = _get_week(today + offset * _WEEK)
            periods.append(DateRange(monday + timedelta(_SATURDAY if unit == "weekend" else 0), sunday))
    return [DateRange(max(today, first), last) for first, last in periods] if match["rest"] else periods


def _list_period_offsets(modifier: str | None, unit: str, reference: Reference) -> list[int]:
    """Return the distances, in `unit`s, between the current period and those that `modifier` can denote."""
    weekday_index = reference.today.weekday()
    offset = {"last": -1, "this past": -1, "next": 1, "coming": 1}.get(modifier or "", 0)
    if unit == "weekend":
        if weekday_index < _SATURDAY:
            if modifier == "next":
                return [0, 1]
            return [-1] if offset < 0 or (reference.is_past and not offset) else [0]
        is_ambiguous = modifier == ("coming" if weekday_index == _SATURDAY else None) and not reference.is_past
        return [0, 1] if is_ambiguous else [offset]
    if unit == "week" and weekday_index == _SUNDAY and modifier != "coming":
        return [offset, offset + 1]  # the result depends on which day starts the week
    if modifier in ("coming", "this past") and not (unit == "week" and offset > 0 and weekday_index >= _FRIDAY):
        return [0, offset]
    return [offset]


def _resolve_month(match: re.Match[str], reference: Reference) -> list[DateRange]:
    month = _CALENDAR_NAMES.month(match["month"]) or 0
    return _list_yearly(match, reference, partial(date, month=month, day=1), month_count=1)


def _resolve_season(match: re.Match[str], reference: Reference) -> list[DateRange]:
    rules = [partial(date, month=month, day=1) for month in SEASON_START_MONTHS[match["season"]]]
    return [days for rule in rules for days in _list_yearly(match, reference, rule, month_count=3)]


def _resolve_year(match: re.Match[str], reference: Reference) -> list[DateRange]:
    return _list_yearly(match, reference, partial(date, month=1, day=1), month_count=12)


def _list_yearly(
    match: re.Match[str], reference: Reference, build_date: Callable[[int], date], month_count: int = 0
) -> list[DateRange]:
    """Return the occurrences that the year or modifier in `match` selects, or by default the nearest one.

    An occurrence is the day `build_date(year)`, or the `month_count` months that start on it.
    """

    def list_occurrences(*years: int) -> list[DateRange]:
        days = []
        for year in years:
            with suppress(ValueError):  # the day does not exist in this year
                days.append(build_date(year))
        return [_get_months(day, month_count) if month_count else DateRange(day, day) for day in days]

    today, modifier, year_text = reference.today, match.groupdict().get("modifier"), match["year"]
    if year_text:
        year = int(year_text.replace(" ", ""))
        return list_occurrences(year if year > 99 else _CALENDAR_NAMES.convertyear(year))
    is_past = modifier in ("last", "this past") or (reference.is_past and modifier in (None, "this"))
    step = -1 if is_past else 1
    for year in range(today.year - step, today.year + step * (_MAX_LEAP_YEAR_GAP + 1), step):
        for days in list_occurrences(year):
            is_current = days.first_day <= today <= days.last_day
            if modifier in (None, "this") if is_current else (days.last_day < today) == is_past:
                year_offsets = {"last": [-1], "this": [0], "next": [1]}.get(modifier or "", [])
                return list(dict.fromkeys([days, *list_occurrences(*(today.year + n for n in year_offsets))]))
    return []


def _find_monthly(reference: Reference, build_date: Callable[[date], date]) -> list[DateRange]:
    """Return the nearest day that `build_date`, which takes the first day of a month, finds within that month."""
    for distance in range(5):  # a fifth Monday can be four months away
        month_start = reference.today + relativedelta(months=-distance if reference.is_past else distance, day=1)
        with suppress(ValueError):  # the day does not exist in this month
            day = build_date(month_start)
            if day.month == month_start.month and (
                day == reference.today or (day < reference.today) == reference.is_past
            ):
                return _to_ranges(day)
    return []


def _to_calendar_delta(match: re.Match[str]) -> relativedelta:
    count = int(match["count"]) if match["count"] and match["count"].isdigit() else 1
    years, months, weeks, days = (count * (match["unit"] == unit) for unit in ("year", "month", "week", "day"))
    return relativedelta(years=years, months=months, weeks=weeks, days=days)


def _to_ranges(*days: date) -> list[DateRange]:
    return [DateRange(day, day) for day in days]


def _get_week(day: date) -> DateRange:
    monday = day - timedelta(day.weekday())
    return DateRange(monday, monday + timedelta(_SUNDAY))


def _get_months(first_day: date, month_count: int) -> DateRange:
    return DateRange(first_day, first_day + relativedelta(months=month_count - 1, day=31))


# In order of precedence. "shift", "week_of" and "edge" apply to the components after them.
PATTERNS = [
    ("relative_day", rf"(?P<relative_day>{'|'.join(_DAY_OFFSETS)})s?"),
    ("shift", rf"(?:{_COUNT} |(?=day |week )){_UNIT} (?P<direction>from|after|before)(?= )"),
    ("offset", rf"(?:(?<=in )|(?=\S+ \S+ ago)){_COUNT} {_UNIT}(?P<ago> ago)?"),
    ("week_of", r"week of(?= )"),
    ("edge", r"(?:(?P<end>end|last day)|beginning|start)(?= (?:of|every) )"),
    ("holiday", rf"{_MODIFIER}?(?P<holiday>{'|'.join(HOLIDAY_RULES)})(?: day)?{_OPTIONAL_YEAR}"),
    (
        "date",
        rf"(?P<year>{YEAR})[-/. ](?P<month>[01]?[0-9]|{MONTH_NAME})[-/. ](?P<day>{_DAY}){ORDINAL_SUFFIX_PATTERN}?",
    ),
    ("numeric_date", rf"(?P<first>{_DAY})/(?P<second>{_DAY})(?:/(?P<year>{YEAR}|[0-9]{{2}}))?"),
    ("numeric_date", rf"(?P<first>{_DAY})[-./](?P<second>{_DAY})[-. ](?P<year>{YEAR}|(?<! )[0-9]{{2}})"),
    ("month", rf"(?:month of )?{_MONTH} (?:of )?(?P<year>{YEAR})(?! [0-9])"),
    ("date", rf"{_MODIFIER}?{_MONTH} ?(?:the )?{_ORDINAL_DAY}?{_OPTIONAL_YEAR}"),
    ("date", rf"{_ORDINAL_DAY}? ?(?:(?:day )?of )?{_MONTH}{_OPTIONAL_YEAR}"),
    (
        "nth_weekday",
        rf"(?:(?P<position>[1-5]){ORDINAL_SUFFIX_PATTERN}|(?:(?<=the )|(?<=every ))last|last(?= \w+ (?:of|in) "
        rf"(?!\w+ week))) (?P<weekday>{WEEKDAY_NAME})(?P<monthly> of the month)?",
    ),
    # The lookahead excludes a lone "second", "the first Monday" and "the second night".
    (
        "day_of_month",
        rf"(?!^\S+$){_ORDINAL_DAY}"
        rf"(?:(?: day)? of the month| day(?= of )|(?! (?:{WEEKDAY_NAME}|{DAY_PART_PATTERN})\b))",
    ),
    ("weekday", rf"{_MODIFIER}?(?P<weekday>{WEEKDAY_NAME})(?P<plural>s)?\.?"),
    ("weekday_set", r"(?:(?P<workdays>weekdays?|workdays?)|weekends|(?<=every )weekend|(?<=other )weekend)"),
    (
        "period",
        rf"(?P<rest>rest of (?:the )?)?(?:{_MODIFIER}|(?<=the )|(?=weekend))(?P<unit>weekend|week|month|year)s?(?! of)",
    ),
    ("month", rf"(?:month of )?{_MODIFIER}?{_MONTH}{_OPTIONAL_YEAR}"),
    ("season", rf"{_MODIFIER}?(?P<season>{'|'.join(SEASON_START_MONTHS)}){_OPTIONAL_YEAR}"),
    ("year", rf"(?:(?<=in )|(?<=of )|(?<=year ))(?P<year>{YEAR})"),
]
_RESOLVERS: dict[str, Callable[[re.Match[str], Reference], list[DateRange]]] = {
    "relative_day": _resolve_relative_day,
    "offset": _resolve_offset,
    "holiday": _resolve_holiday,
    "date": _resolve_date,
    "numeric_date": _resolve_numeric_date,
    "nth_weekday": _resolve_nth_weekday,
    "day_of_month": _resolve_day_of_month,
    "weekday": _resolve_weekday,
    "period": _resolve_period,
    "month": _resolve_month,
    "season": _resolve_season,
    "year": _resolve_year,
}
