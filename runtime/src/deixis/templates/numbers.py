"""The numbers of a range, and their written and spoken forms."""

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from deixis.core.number_range import FRACTION_DENOMINATORS, NumberRange
from deixis.templates.languages import is_english

_SPOKEN_RATE = 0.35
_FRACTION_RATE = 0.3
_PRECISION = 6  # in decimal places


def iterate_numbers(number_range: NumberRange) -> Iterator[float]:
    """Yield the numbers of `number_range` in ascending order, before its multiplier."""
    for step_index in range(_count_steps(number_range)):
        for numerator in range(FRACTION_DENOMINATORS[number_range.fractions]):
            if (number := _compute_number(number_range, step_index, numerator)) <= number_range.maximum:
                yield number


def sample_number(number_range: NumberRange, rng: random.Random) -> float:
    """Draw a number of `number_range`. Small and round numbers, which people say most, are more likely."""
    step_count, draw = _count_steps(number_range), rng.random()
    step_index = int(step_count ** rng.random()) - 1 if draw < 0.3 else rng.randrange(step_count)
    if draw > 0.97:
        step_index = step_count - 1
    elif draw > 0.7 and number_range.step == 1:
        step_index = max(0, step_index - int(number_range.minimum + step_index) % 5)
    numerator = 0
    if number_range.fractions and rng.random() < _FRACTION_RATE:
        numerator = rng.randrange(1, FRACTION_DENOMINATORS[number_range.fractions])
    number = _compute_number(number_range, step_index, numerator)
    return number if number <= number_range.maximum else _compute_number(number_range, step_index, 0)


def scale_number(number: float, number_range: NumberRange) -> float:
    """Return the slot value of the spoken `number`."""
    return _round_number(number * number_range.multiplier)


def sample_form(number: float, language: str, rng: random.Random) -> str:
    """Draw one of the written or spoken forms of `number`."""
    spoken_forms = list_spoken_forms(number, language) if rng.random() < _SPOKEN_RATE else []
    return rng.choice(spoken_forms or list_written_forms(number, language))


def list_written_forms(number: float, language: str) -> list[str]:
    """Return `number` in digits, with a decimal point and, outside English, with a decimal comma."""
    digits = str(number) if isinstance(number, int) else f"{number:f}".rstrip("0")
    return [digits, digits.replace(".", ",")] if "." in digits and not is_english(language) else [digits]


@lru_cache(maxsize=4096)
def list_spoken_forms(number: float, language: str) -> list[str]:
    """Return the cardinal words of `number` in every gender and case, or nothing if CLDR lacks `language`."""
    from hassil.numbers import get_rbnf_engine  # deferred, because only templates need it
    from unicode_rbnf.engine import RbnfError

    forms: list[str] = []
    with suppress(ValueError, RbnfError):
        forms += get_rbnf_engine(language).format_number(number).text_by_ruleset.values()
    forms += [form.replace("-", " ") for form in forms]
    if is_english(language):
        forms += [form.replace("one", "a", 1) for form in forms if form.startswith(("one hundred", "one thousand"))]
        if number > 1 and number % 1 == 0.5:
            forms += [f"{whole} and a half" for whole in (int(number), *list_spoken_forms(int(number), language))]
    return sorted(set(forms))


def _count_steps(number_range: NumberRange) -> int:
    return math.floor(round((number_range.maximum - number_range.minimum) / number_range.step, _PRECISION)) + 1


def _compute_number(number_range: NumberRange, step_index: int, numerator: int) -> float:
    fraction = numerator / FRACTION_DENOMINATORS[number_range.fractions]
    return _round_number(number_range.minimum + step_index * number_range.step + fraction)


def _round_number(number: float) -> float:
    """Remove floating-point error, and return an `int` for an integral number."""
    number = round(number, _PRECISION)
    return int(number) if number % 1 == 0 else number
