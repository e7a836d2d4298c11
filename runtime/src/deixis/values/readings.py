"""The JSON form of one reading of a date or time."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

type Reading = dict[str, Any]


def serialize_instant(instant: datetime) -> str:
    """Return `instant` in ISO 8601, to the second and with its UTC offset."""
    return instant.isoformat(timespec="seconds")


def merge_readings(readings: Sequence[Reading]) -> Reading:
    """Return the reading that denotes every one of `readings`, as "6 am and 7 am" does."""
    members = remove_duplicates(member for reading in readings for member in reading.get("all", [reading]))
    return members[0] if len(members) == 1 else {"all": members}


def remove_duplicates[T](readings: Iterable[T]) -> list[T]:
    """Return the first occurrence of each of `readings`, which need not be hashable."""
    return list({repr(reading): reading for reading in readings}.values())
