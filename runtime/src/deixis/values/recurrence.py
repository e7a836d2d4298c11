"""Recurring expressions, as RFC 5545 recurrence rules."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import product

from dateutil.rrule import rrulestr

from deixis.values import dates
from deixis.values.dates import Component, DateRange, Reference
from deixis.values.expressions import Expression
from deixis.values.readings import Reading, merge_readings, serialize_instant
from deixis.values.times import DAY, list_times_of_day
from deixis.values.zones import list_instants

type _Rule = dict[str, str]  # the rule parts by name

_WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_FREQUENCIES = {"minute": "MINUTELY", "hour": "HOURLY", "day": "DAILY", "week": "WEEKLY", "month": "MONTHLY"}
_FREQUENCIES["year"] = "YEARLY"
_BOUND_NAMES = ("relative_day", "period", "month", "year")  # the components that limit a rule, as "this week" does


def list_recurrences(
    expression: Expression, now: datetime, start: datetime | None = None, until: datetime | None = None
) -> list[Reading]:
    """Return the readings of a recurring `expression`, limited to the instants from `start` to `until`."""
    if expression.relation or expression.is_time_range:
        return []
    days = [[part for part in day if part.name not in _BOUND_NAMES] for day in expression.days]
    bounds = list(dict.fromkeys(part for day in expression.days for part in day if part.name in _BOUND_NAMES))
    limits = [(start, until)]
    if bounds:
        if start or until or any(part.name == "nth_weekday" for day in days for part in day):
            return []
        limits = [get_limits(bound, now) for bound in dates.list_days(bounds, Reference(now.date()))]
    rules = _list_day_rules(expression, [day for day in days if day], now.date())
    time_choices = product(*(list_times_of_day(match, expression.day_part) for match in expression.times))
    readings = []
    for rule, times, (first, last) in product(rules, time_choices, limits):
        # The weekday of "every Friday night at 1 am" and the time of "every 2 hours at 5" are unclear.
        if times and (rule["FREQ"] in ("MINUTELY", "HOURLY") or (max(times) >= DAY and rule["FREQ"] != "DAILY")):
            continue
        if last and last.timestamp() < now.timestamp():
            continue
        limit_parts = {"UNTIL": f"{last.astimezone(UTC):%Y%m%dT%H%M%SZ}"} if last else {}
        fields = {"start": serialize_instant(first)} if first and first.timestamp() > now.timestamp() else {}
        if expression.day_part and not times:
            fields["part"] = expression.day_part
        parts = [{**rule, **time_parts, **limit_parts} for time_parts in _list_time_parts(times)]
        readings.append(merge_readings([{"rrule": ";".join(map("=".join, p.items())), **fields} for p in parts]))
    return readings


def get_limits(days: DateRange, now: datetime) -> tuple[datetime, datetime]:
    """Return the first and the last second of `days` in the zone of `now`."""
    first, last = datetime.combine(days.first_day, time()), datetime.combine(days.last_day, time(23, 59, 59))
    return list_instants(first, now.tzinfo)[-1], list_instants(last, now.tzinfo)[-1]


def list_first_occurrences(reading: Reading, now: datetime) -> list[Reading]:
    """Return the first instant after `now` of a reading whose rule has a time of day."""
    start = datetime.fromisoformat(reading["start"]).astimezone(now.tzinfo) if "start" in reading else now
    try:
        occurrence = rrulestr(reading["rrule"], dtstart=start.replace(second=0)).after(now)
        instants = list_instants(occurrence.replace(tzinfo=None), now.tzinfo) if occurrence else []
    except OverflowError, ValueError:  # outside the years 1 to 9999
        return []
    return [{"datetime": serialize_instant(instant)} for instant in instants]


def _list_day_rules(expression: Expression, days: Sequence[Sequence[Component]], today: date) -> list[_Rule]:
    """Return the readings of the frequency and `days`, or none if they conflict, as in "every month on Monday"."""
    unit, interval = (expression.frequency[name] if expression.frequency else None for name in ("unit", "interval"))
    interval_part = {"INTERVAL": "2" if interval == "other" else interval} if interval not in (None, "1") else {}
    if not days:
        unit = unit or ("day" if expression.day_part else None)
        return [{"FREQ": _FREQUENCIES[unit], **interval_part}] if unit else []
    if any(len(day) > 1 or day[0].match.groupdict().get("modifier") for day in days):
        return []
    components = [day[0] for day in days]
    names, matches = {name for name, _ in components}, [match for _, match in components]
    if names <= {"weekday", "weekday_set"}:
        indices = [index for component in components for index in _list_weekday_indices(component)]
        if expression.is_day_range:
            indices = [(indices[0] + distance) % 7 for distance in range((indices[-1] - indices[0]) % 7 + 1)]
        is_weekly = unit in (None, "week") or (unit == "day" and not interval)
        if not is_weekly or (interval and any(match.groupdict().get("workdays") for match in matches)):
            return []
        return [{"FREQ": "WEEKLY", **interval_part, "BYDAY": ",".join(_WEEKDAY_CODES[i] for i in sorted(set(indices)))}]
    if expression.is_day_range:
        return []
    if names == {"date"} and len(days) == 1 and unit in (None, "year") and not matches[0]["year"]:
        return [
            {"FREQ": "YEARLY", **interval_part, "BYMONTH": str(day.month), "BYMONTHDAY": str(day.day)}
            for day, _ in dates.list_days(components, Reference(today))
        ]
    if unit not in (None, "month"):
        return []
    monthly = {"FREQ": "MONTHLY", **interval_part}
    if names == {"day_of_month"} and all(1 <= int(match["day"]) <= 31 for match in matches):
        return [{**monthly, "BYMONTHDAY": ",".join(str(int(match["day"])) for match in matches)}]
    if names == {"edge"} and len(days) == 1 and unit:
        return [{**monthly, "BYMONTHDAY": "-1" if matches[0]["end"] else "1"}]
    if names == {"nth_weekday"} and len(days) == 1:
        position, code = dates.get_weekday_position(matches[0]), _WEEKDAY_CODES[dates.get_weekday_index(matches[0])]
        rules = [{**monthly, "BYDAY": f"{position}{code}"}]
        if position > 1 and not unit and not matches[0]["monthly"]:  # "every second Tuesday"
            rules.append({"FREQ": "WEEKLY", "INTERVAL": str(position), "BYDAY": code})
        return rules
    return []


def _list_weekday_indices(component: Component) -> Sequence[int]:
    if component.name == "weekday":
        return [dates.get_weekday_index(component.match)]
    return range(5) if component.match["workdays"] else range(5, 7)


def _list_time_parts(times: Sequence[timedelta]) -> list[_Rule]:
    """Return the parts of as few rules as possible. One rule combines each of its hours with each of its minutes."""
    hours_by_offset = defaultdict(set)
    for time_of_day in times:
        hour, offset = divmod(time_of_day.seconds, 3600)
        hours_by_offset[divmod(offset, 60)].add(hour)
    return [
        {"BYHOUR": ",".join(map(str, sorted(hours))), "BYMINUTE": str(minute)}
        | ({"BYSECOND": str(second)} if second else {})
        for (minute, second), hours in hours_by_offset.items()
    ] or [{}]
