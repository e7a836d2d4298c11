"""The values of slots that have a `NumberRange`."""

import re
import unicodedata
from fractions import Fraction

from deixis.core.languages import LANGUAGES, list_foreign_numbers
from deixis.core.number_range import FRACTION_DENOMINATORS, NumberRange
from deixis.core.numbers import parse_number, to_json_number

_MAX_TEXT_LENGTH = 120  # in characters
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9]{1,2}$)")
_WORD_SEPARATOR = re.compile(r"\s+|(?<=[^\W\d])-(?=[^\W\d])")
_FOREIGN_HALF = re.compile(
    r" ?(?:(?:und )?ein ?halb|et demie?|y medi[oa]|e mezz[oa]|e mei[oa]|en een half|og en halv)$"
)
_GERMAN_ONE = re.compile(r"ein(?:e[mnrs]?)?")  # text2num reads these as articles


def resolve_number(text: str, number_range: NumberRange) -> int | float | None:
    """Return the number in `text` times the multiplier, or None unless exactly one reading is in `number_range`."""
    if len(text) > _MAX_TEXT_LENGTH:
        return None
    phrase = "".join([str(unicodedata.decimal(character, character)) for character in text.lower()])
    phrase = _WORD_SEPARATOR.sub(" ", unicodedata.normalize("NFC", phrase)).replace("\N{MINUS SIGN}", "-").strip(" %°")
    numbers = {number for number in _list_readings(phrase, number_range.language) if _is_in_range(number, number_range)}
    return to_json_number(numbers.pop() * _to_fraction(number_range.multiplier)) if len(numbers) == 1 else None


def _list_readings(phrase: str, language_tag: str | None) -> list[Fraction]:
    """Read `phrase` in its language. English is the fallback, because it covers digits with a decimal point."""
    language = language_tag and re.split(r"[-_]", language_tag.lower())[0]
    english_number = parse_number(_DECIMAL_COMMA.sub(".", phrase))
    english_numbers = [] if english_number is None else [english_number]
    if language == "en" or language not in (None, *LANGUAGES) or (english_numbers and language is None):
        return english_numbers
    whole_phrase, half_count = _FOREIGN_HALF.subn("", phrase)
    if language in (None, "de") and _GERMAN_ONE.fullmatch(whole_phrase):
        whole_phrase = "eins"
    numbers = list_foreign_numbers(whole_phrase, language) if whole_phrase else []
    return [number + Fraction(-half_count if number < 0 else half_count, 2) for number in numbers] or english_numbers


def _is_in_range(number: Fraction, number_range: NumberRange) -> bool:
    minimum, maximum, step = map(_to_fraction, (number_range.minimum, number_range.maximum, number_range.step))
    remainder = (number - minimum) % step
    is_allowed_fraction = remainder < 1 and remainder * FRACTION_DENOMINATORS[number_range.fractions] % 1 == 0
    return minimum <= number <= maximum and is_allowed_fraction


def _to_fraction(number: float) -> Fraction:
    """Convert through the decimal literal, so that 0.1 is exactly one tenth."""
    return Fraction(str(number))
