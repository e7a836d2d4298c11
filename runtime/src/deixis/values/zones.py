"""The local time zone, and the conversion of wall-clock times to instants."""

import os
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import tz

_TRANSITION_MARGIN = timedelta(days=2)  # exceeds any UTC offset plus the length of any transition


def get_local_now() -> datetime:
    """Return the current time in the local time zone, with its daylight saving rules.

    `datetime.now().astimezone()` has a fixed UTC offset, and `tz.tzlocal()` knows only this year's two offsets and
    swaps them in a zone with negative daylight saving, such as Europe/Dublin.
    """
    zone = tz.gettz()
    if isinstance(zone, tz.tzstr):  # by default, dateutil inverts the POSIX sign of "UTC+3"
        zone = tz.tzstr(os.environ["TZ"].removeprefix(":"), posix_offset=True)
    return datetime.now(zone or tz.tzlocal())


def list_instants(wall_time: datetime, zone: tzinfo | None) -> list[datetime]:
    """Return the instants that the naive `wall_time` can denote in `zone`, in chronological order.

    A time that a transition repeats or skips has two: one for the UTC offset on each side of the transition.
    """
    utc_time = wall_time.replace(tzinfo=UTC)
    offsets = {(utc_time + sign * _TRANSITION_MARGIN).astimezone(zone).utcoffset() or timedelta() for sign in (-1, 1)}
    instants = [(utc_time - offset).astimezone(zone) for offset in sorted(offsets, reverse=True)]
    return [instant for instant in instants if instant.replace(tzinfo=None) == wall_time] or instants


def list_remaining_instants(wall_time: datetime, now: datetime, is_past: bool) -> list[datetime]:
    """Return the results of `list_instants` that are after `now`, or if `is_past`, those that are not."""
    instants = list_instants(wall_time, now.tzinfo)
    # Aware times in one zone compare by wall clock, which is wrong in a repeated hour.
    remaining = [instant for instant in instants if (instant.timestamp() <= now.timestamp()) == is_past]
    is_skipped = instants[0].replace(tzinfo=None) != wall_time
    return instants if is_skipped and remaining else remaining


def add_elapsed_time(instant: datetime, seconds: float) -> datetime:
    """Return the instant `seconds` later. Adding a `timedelta` to an aware time would shift its wall clock instead."""
    return (instant.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(instant.tzinfo)
