"""Resolution of a typed slot's text to a value, only if the whole text is recognized and unambiguous.

General-purpose date parsers guess a result for "at 5" and ignore unknown words, so this package matches whole phrases
itself. It delegates number words to text2num, and calendar arithmetic and time zones to dateutil.
"""

import re
from datetime import datetime
from fractions import Fraction
from typing import Any

from deixis.core.errors import OptionError, require_extra
from deixis.values.tense import Tense

with require_extra("values"):
    from deixis.core.languages import LANGUAGES, list_foreign_numbers, list_foreign_ordinals
    from deixis.core.numbers import parse_number, parse_ordinal, to_json_number
    from deixis.values.dates import WEEKDAY_NAME
    from deixis.values.datetimes import list_datetimes
    from deixis.values.durations import parse_amount
    from deixis.values.offsets import list_durations
    from deixis.values.quantities import split_quantity
    from deixis.values.zones import get_local_now

__all__ = ["get_local_now", "list_candidates", "resolve_value"]

_MAX_PHRASE_LENGTH = 120  # in characters
_KINDS = ("number", "ordinal", "quantity", "duration", "datetime", "time")
_TENSES = ("future", "past", "either")
_MILITARY_HOURS = re.compile(r"(?:teen|twenty(?: \w+)?) hundred hours|\b(?:1[3-9]|2[0-3])[0-5][0-9] ?(?:hours|hrs)")
_WHOLE_UNIT = re.compile(r"^(?:for )?(?:all|the (?:whole|entire)) (?=\w+$)")
_WEEKDAY_HYPHEN = re.compile(rf"\b((?:{WEEKDAY_NAME})(?:'?s)?)[-–](?={WEEKDAY_NAME})")


def resolve_value(kind: str, text: str, now: datetime, *, tense: Tense = "future", language: str | None = None) -> Any:
    """Return the only result of `list_candidates`, or None if `text` is unrecognized or ambiguous."""
    candidates = list_candidates(kind, text, now, tense=tense, language=language)
    return candidates[0] if len(candidates) == 1 else None


def list_candidates(
    kind: str, text: str, now: datetime, *, tense: Tense = "future", language: str | None = None
) -> list[Any]:
    """Return every JSON-serializable reading of `text`: none if it is unrecognized, and several if it is ambiguous.

    `kind` is "number", "ordinal", "quantity", "duration", "datetime", or "time", which tries a duration and then a
    datetime. `now` is the time-zone-aware reference time. `tense` selects the next occurrence of a date ("future"),
    the previous one ("past") or both ("either"). `language` is the ISO 639-1 code of the text, if it is known.
    """
    for name, value, choices in (("kind", kind, _KINDS), ("tense", tense, _TENSES), ("language", language, LANGUAGES)):
        if value not in choices and (name, value) != ("language", None):
            raise OptionError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
    if not isinstance(now, datetime) or now.utcoffset() is None:
        raise OptionError(f"now must be a datetime with a time zone; got {now!r}")
    if not (phrase := normalize_text(text)):
        return []
    match kind:
        case "number":
            return [to_json_number(number) for number in _list_numbers(phrase, language)]
        case "ordinal":
            ordinal = parse_ordinal(phrase)
            return list_foreign_ordinals(phrase, language) if ordinal is None else [ordinal]
        case "quantity":
            return _list_quantities(phrase, language)
        case "duration":
            return list_durations(_WHOLE_UNIT.sub("1 ", phrase.removeprefix("in ")), now)
        case "datetime":
            return list_datetimes(phrase, now, tense)
    durations = [] if _MILITARY_HOURS.search(phrase) else list_durations(phrase, now)
    return durations or list_datetimes(phrase, now, tense)


def normalize_text(text: str) -> str:
    """Lower-case `text`, and replace word hyphens, non-numeric commas and final punctuation with single spaces.

    The result is empty if `text` is too long or not printable.
    """
    phrase = text.lower().replace("’", "'").replace("\N{MINUS SIGN}", "-")
    phrase = _WEEKDAY_HYPHEN.sub(r"\1 through ", phrase.strip())
    phrase = " ".join(re.sub(r"(?<=\w)-(?=[a-z])|,(?!\d)|[.!?]$", " ", phrase).split())
    return phrase if len(phrase) <= _MAX_PHRASE_LENGTH and phrase.isprintable() else ""


def _list_numbers(phrase: str, language: str | None) -> list[Fraction]:
    if language not in (None, "en") and (numbers := list_foreign_numbers(phrase, language)):
        return numbers
    number = parse_number(phrase)
    return list_foreign_numbers(phrase, None) if number is None else [number]


def _list_quantities(phrase: str, language: str | None) -> list[dict[str, Any]]:
    amount_text, unit, fraction = split_quantity(phrase)
    amounts = _list_numbers(amount_text, language)
    if not amounts and unit and (amount := parse_amount(amount_text)):
        amounts = [amount]
    return [{"amount": to_json_number(n - fraction if n < 0 else n + fraction), "unit": unit} for n in amounts]
