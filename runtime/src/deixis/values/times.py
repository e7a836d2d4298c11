"""Times of day, in 12-hour or 24-hour notation. A reading is the wall-clock time since 00:00 of the named day."""

import re
from datetime import timedelta

DAY = timedelta(days=1)
DAY_PART_PATTERN = r"morning|afternoon|evening|night"
TIME_OF_DAY_PATTERN = (
    r"(?:(?P<minutes_past>half|quarter|[0-5]?[0-9](?: minutes?)?) (?:past|after) "
    r"|(?P<minutes_to>quarter|[0-5]?[0-9] minutes?) (?:to|till?|before|of) )?"
    r"(?:(?:12(?::00)? )?(?P<named_time>noon|midday|midnight)"
    r"|(?P<hour>[012]?[0-9])(?:(?P<separator>[:. ]?)(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?)?"
    r"(?P<military> hundred(?: hours)?|(?<=[0-9:]{4}) ?(?:hours|hrs))?(?P<oclock> ?oclock)?(?: ?(?P<meridiem>[ap])m)?)"
)
# Disambiguates a 12-hour time. The night of a day continues into the next day, whose hours start at 24.
HOURS_BY_DAY_PART = {
    "morning": range(12),
    "afternoon": range(12, 19),
    "evening": range(16, 24),
    "night": range(16, 29),
}


def list_times_of_day(match: re.Match[str], day_part: str | None) -> list[timedelta]:
    """Return the readings of a match of `TIME_OF_DAY_PATTERN` that are consistent with `day_part`."""
    minutes = int(match["minute"] or 0)
    if offset_text := match["minutes_past"] or match["minutes_to"]:
        if match["minute"]:
            return []
        minutes = {"half": 30, "quarter": 15}.get(offset_text) or int(offset_text.split()[0])
        minutes = -minutes if match["minutes_to"] else minutes
    hours = _list_hours(match, day_part)
    if day_part:
        hours = [hour for hour in (*hours, *(hour + 24 for hour in hours)) if hour in HOURS_BY_DAY_PART[day_part]]
    times = [timedelta(hours=hour, minutes=minutes, seconds=int(match["second"] or 0)) for hour in hours]
    return [time % DAY if time.days < 0 else time for time in times]


def list_time_ranges(start: re.Match[str], end: re.Match[str], day_part: str | None) -> list[tuple[timedelta, ...]]:
    """Return the readings of a range such as "9 to 5 pm". An ambiguous end point takes the shortest range."""
    starts, ends = list_times_of_day(start, day_part), list_times_of_day(end, None)
    if not starts:  # "from 9 to 5 in the afternoon"
        starts, ends = list_times_of_day(start, None), list_times_of_day(end, day_part)
    if not starts or not ends:
        return []
    ranges = [(first, first + min((last - first) % DAY or DAY for last in ends)) for first in starts]
    return [min(ranges, key=lambda pair: pair[1] - pair[0])] if len(ends) == 1 else [*ranges]


def is_bare_number(match: re.Match[str]) -> bool:
    """Return whether a match of `TIME_OF_DAY_PATTERN` has nothing but its context to mark it as a time."""
    groups = "named_time", "minute", "military", "oclock", "meridiem", "minutes_past", "minutes_to"
    return not any(match[group] for group in groups)


def _list_hours(match: re.Match[str], day_part: str | None) -> list[int]:
    if match["named_time"]:
        return [0 if match["named_time"] == "midnight" else 12]
    hour = int(match["hour"])
    if match["meridiem"]:
        meridiem_hour = hour % 12 + 12 * (match["meridiem"] == "p")
        return [meridiem_hour] if (hour == meridiem_hour and match["minute"]) or 1 <= hour <= 12 else []
    if not 1 <= hour <= 12:
        is_marked = not is_bare_number(match) or match[0].startswith("at ")  # "for 20" can be a number of minutes
        return [hour] if hour < 24 and is_marked else []
    if match["military"]:
        return [hour] if len(match["hour"]) == 2 else []  # "two hundred" is a plain number
    if match["hour"].startswith("0") and match["minute"] and not day_part:
        return [hour]
    return [hour % 12, hour % 12 + 12]
