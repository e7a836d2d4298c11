"""Lists ways to write numbers. The runtime's own parsers then decide which of them have a value, and what it is."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from itertools import count, islice, takewhile
from typing import Any

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from deixis.core.languages import LANGUAGES
from deixis.core.number_range import FRACTION_DENOMINATORS, NumberRange
from deixis.lexicon.ranges import resolve_number
from deixis.values import list_candidates

NUMERIC_TYPES = ("number", "ordinal")
MAX_RANGE_SIZE = 10_001  # numbers
_MAX_SPELLED_COUNT = 1001  # of a range or type, in its own language
_MAX_FOREIGN_COUNT = 101  # the same in each other language
_HALF_SUFFIXES = {
    "en": [" and a half"],
    "da": [" og en halv"],
    "de": ["einhalb", "undeinhalb", " einhalb", " und ein halb"],
    "es": [" y medio", " y media"],
    "fr": [" et demi", " et demie"],
    "it": [" e mezzo", " e mezza"],
    "nl": [" en een half"],
    "pt": [" e meio", " e meia"],
}


@cache
def tabulate_range(number_range: NumberRange) -> dict[str, Any]:
    """Return the value of each phrase for the first `MAX_RANGE_SIZE` numbers of `number_range`."""
    minimum, maximum, step = (Decimal(str(n)) for n in (number_range.minimum, number_range.maximum, number_range.step))
    denominator = FRACTION_DENOMINATORS[number_range.fractions]
    all_numbers = (minimum + index * step + Decimal(k) / denominator for index in count() for k in range(denominator))
    numbers = list(islice(takewhile(lambda number: number <= maximum, all_numbers), MAX_RANGE_SIZE))
    phrases = []
    for number in numbers:
        digits = f"{number.normalize():f}"
        phrases += [digits, digits.replace(".", ","), f"{number.normalize():,f}"]
        if len(numbers) <= _MAX_SPELLED_COUNT:
            phrases += [f"{digits}%", f"{digits}°"]
    if number_range.language:
        language = number_range.language.lower().replace("_", "-").partition("-")[0]
        phrases += _spell_numbers(numbers[:_MAX_SPELLED_COUNT], language if language in LANGUAGES else "en")
    else:
        phrases += _spell_in_every_language(numbers)
    values = {phrase: resolve_number(phrase, number_range) for phrase in dict.fromkeys(phrases)}
    return {phrase: value for phrase, value in values.items() if value is not None}


@cache
def tabulate_type(kind: str) -> dict[str, Any]:
    """Return the value of each phrase of a type in `NUMERIC_TYPES`, other than the JSON literals."""
    numbers = list(map(Decimal, range(_MAX_SPELLED_COUNT)))
    if kind == "ordinal":
        phrases = _spell_numbers(numbers[1:_MAX_FOREIGN_COUNT], "en", FormatPurpose.ORDINAL)
        phrases += [f"{n}{suffix}" for n in range(1, _MAX_FOREIGN_COUNT) for suffix in ("st", "nd", "rd", "th")]
        phrases += [f"the {phrase}" for phrase in phrases]
    else:
        phrases = [*_spell_in_every_language(numbers), "a dozen", "a hundred", "a thousand"]
        phrases += _spell_numbers([-number for number in numbers[1:_MAX_FOREIGN_COUNT]], "en")
        phrases += _spell_numbers([number + Decimal("0.5") for number in numbers[:_MAX_FOREIGN_COUNT]], "en")
    now = datetime.fromtimestamp(0, UTC)  # no number depends on it
    readings = {phrase: list_candidates(kind, phrase, now) for phrase in dict.fromkeys(phrases)}
    return {phrase: values[0] for phrase, values in readings.items() if len(values) == 1}


def _spell_in_every_language(numbers: list[Decimal]) -> list[str]:
    counts = dict.fromkeys(LANGUAGES, _MAX_FOREIGN_COUNT) | {"en": _MAX_SPELLED_COUNT}
    return [phrase for language, size in counts.items() for phrase in _spell_numbers(numbers[:size], language)]


def _spell_numbers(
    numbers: Iterable[Decimal], language: str, purpose: FormatPurpose = FormatPurpose.CARDINAL
) -> list[str]:
    phrases: list[str] = []
    for number in numbers:
        phrases += _spell_number(number, language, purpose)
        if abs(number) % 1 == Decimal("0.5"):
            whole_phrases = _spell_number(Decimal(int(number)), language, purpose)
            phrases += [phrase + suffix for phrase in whole_phrases for suffix in _HALF_SUFFIXES[language]]
    if language == "en":
        phrases += [phrase.replace("hundred ", "hundred and ") for phrase in phrases if "hundred " in phrase]
        phrases += [phrase.replace("one", "a", 1) for phrase in phrases if phrase.startswith("one hundred")]
    return [*phrases, *(phrase.replace("-", " ") for phrase in phrases)]


def _spell_number(number: Decimal, language: str, purpose: FormatPurpose) -> Iterator[str]:
    with suppress(RbnfError):  # a language has no rule for some numbers
        result = _load_engine(language).format_number(f"{number.normalize():f}", purpose)
        yield from sorted(set(result.text_by_ruleset.values()))


@cache
def _load_engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)
