"""Durations, as sequences of terms that each have an amount and a unit."""

import re
from fractions import Fraction

from deixis.core.numbers import parse_unsigned_number

_SECONDS_PER_UNIT = {"weeks": 604800, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_SECONDS_PER_UNIT |= {"years": 365 * 86400, "months": 30 * 86400}
_UNIT_PATTERNS = {  # in descending order of size
    "years": "years?|yrs?",
    "months": "months?",
    "weeks": "weeks?|wks?|w",
    "days": "days?|d",
    "hours": "hours?|hrs?|h",
    "minutes": "minutes?|mins?|m",
    "seconds": "seconds?|secs?|(?<=[0-9])s",
}
_ANY_UNIT = "|".join(_UNIT_PATTERNS.values())
_UNIT_GROUPS = "|".join(f"(?P<{unit}>{pattern})" for unit, pattern in _UNIT_PATTERNS.items())
_TERM = re.compile(
    rf"(?P<amount>.+?)(?: more| extra| additional| whole| full)?(?: |(?<=[0-9]))(?:{_UNIT_GROUPS})(?![a-z])\.?"
    rf"(?: and (?P<fraction>(?:an? |one )?(?:half|quarter)|(?:three|3) quarters)"
    rf"(?! (?:of )?(?:an? )?(?:{_ANY_UNIT})\b))?"
    r"(?: and (?=.)| |(?=[0-9])|$)"
)
_IGNORED_PREFIX = re.compile(
    r"^(?:(?:(?:on )?for|to|by|of|from|after|at(?!.*h)) )?"
    r"(?:(?:another|the next|an extra|an additional|the(?= [0-9])) )?| long$"
)
_SUBDIVISIONS = {"hours": "minutes", "minutes": "seconds"}
_IMPLICIT_ONE = re.compile(rf"\b(?:another|an extra|an additional|the next(?= hour)) (?=(?:{_ANY_UNIT})\b)|^(?=hour\b)")


def parse_duration_amounts(phrase: str) -> dict[str, Fraction] | None:
    """Return the amount of each unit in a phrase such as "for an hour and a half" or "5 more minutes"."""
    return parse_unit_amounts(_IGNORED_PREFIX.sub("", _IMPLICIT_ONE.sub("1 ", phrase)))


def parse_unit_amounts(phrase: str) -> dict[str, Fraction] | None:
    """Return the amount of each unit in a phrase such as "2 hours and 10 minutes". Units must descend in size."""
    amounts: dict[str, Fraction] = {}
    remaining_units = iter(_UNIT_PATTERNS)
    phrase = re.sub(r"^(?=\w+ and a (?:half|quarter)$)", "1 ", phrase)
    phrase = re.sub(r"\b(?:a|one) fortnight\b", "2 weeks", phrase)
    while phrase:
        term = _TERM.match(phrase)
        if not term:
            return _add_subdivision(amounts, phrase)
        unit = next((unit for unit in remaining_units if term[unit]), None)
        amount = parse_amount(term["amount"])
        if unit is None or amount is None:
            return None
        amounts[unit] = amount + (parse_unsigned_number(term["fraction"] or "0") or 0)
        phrase = phrase[term.end() :]
    return amounts


def _add_subdivision(amounts: dict[str, Fraction], phrase: str) -> dict[str, Fraction] | None:
    """Add the final number of "one hour twenty" or "a minute thirty", whose unit is the next smaller one."""
    last_unit = next(reversed(amounts), "")
    amount = parse_unsigned_number(re.sub(r"^(?:0(?=[0-9])|oh )", "", phrase))
    if last_unit not in _SUBDIVISIONS or amount not in range(1, 60) or amounts[last_unit].denominator != 1:
        return None
    return {**amounts, _SUBDIVISIONS[last_unit]: Fraction(amount or 0)}


def compute_total_seconds(amounts: dict[str, Fraction]) -> Fraction:
    """Sum a result of `parse_unit_amounts`. A month has 30 days, and a year 365."""
    return sum((amount * _SECONDS_PER_UNIT[unit] for unit, amount in amounts.items()), Fraction())


def parse_amount(phrase: str) -> Fraction | None:
    """Parse the unsigned number before a unit, which can have an article: "a" or "half a"."""
    if phrase in ("a", "an"):
        return Fraction(1)
    if match := re.fullmatch(r"(?P<fraction>.+?)(?: of)? an?", phrase):  # "half an hour", but not "10 an hour"
        amount = parse_unsigned_number(match["fraction"])
        return amount if amount and amount < 1 else None
    return parse_unsigned_number(phrase)
