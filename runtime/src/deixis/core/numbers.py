"""Cardinal and ordinal numbers, written in digits, in words or in a mix of both."""

import re
from fractions import Fraction

from text_to_num import alpha2digit, text2num

ORDINAL_SUFFIX_PATTERN = r"(?:st|nd|rd|th)"

_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_FRACTION_PATTERNS = {
    Fraction(1, 2): r"(?:an? |one )?half|1/2|½",
    Fraction(1, 4): r"(?:an? |one )?quarter|1/4|¼",
    Fraction(3, 4): r"(?:three|3) quarters|3/4|¾",
}
_INTEGER_LITERAL = re.compile(r"0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}")
_SPOKEN_YEAR = re.compile(r"(?:19|20) [0-9]{2}")
# text2num would parse "hundreds" as 100, "zero five" as 5 and "twenty and five" as 25.
_INVALID_NUMBER_WORDS = re.compile(r"s\b|\b(?:o|zero|nought) |^o$|(?<!hundred)(?<!thousand)(?<!illion) and\b")


def parse_number(phrase: str) -> Fraction | None:
    """Parse an optionally signed number, such as "minus eighteen point five". Return None for any other phrase."""
    if match := re.fullmatch(r"(?:(?P<negative>- ?|minus |negative )|\+ ?|plus )(?P<magnitude>.+)", phrase):
        magnitude = parse_unsigned_number(match["magnitude"])
        return -magnitude if magnitude and match["negative"] else magnitude
    number = parse_unsigned_number(phrase)
    if number is None and (match := _SPOKEN_YEAR.fullmatch(convert_number_words(re.sub(r"\boh\b", "zero", phrase)))):
        return Fraction(match[0].replace(" ", "")) if phrase[0].isalpha() else None
    return number


def parse_unsigned_number(phrase: str) -> Fraction | None:
    """Parse an integer, decimal or fraction with an optional multiplier, such as "1.5 million" or "half a dozen"."""
    if (number := _parse_coefficient(phrase)) is not None:
        return number
    prefix, _, multiplier = phrase.rpartition(" ")
    if multiplier not in _MULTIPLIERS:
        return None
    coefficient = Fraction(1) if prefix == "a" else _parse_coefficient(prefix.removesuffix(" a"))
    return coefficient * _MULTIPLIERS[multiplier] if coefficient and coefficient < 1000 else None


def parse_ordinal(phrase: str) -> int | None:
    """Parse an ordinal such as "the third" or "2nd". Return None for any other phrase."""
    match = re.fullmatch(rf"(?:the )?(?P<number>[1-9][0-9]*){ORDINAL_SUFFIX_PATTERN}", convert_number_words(phrase))
    return int(match["number"]) if match else None


def convert_number_words(phrase: str) -> str:
    """Replace the number words in `phrase` with digits: "the twenty first" becomes "the 21st"."""
    result: str = alpha2digit(phrase, "en", threshold=0)
    return result


def to_json_number(number: Fraction) -> int | float:
    """Return `number` as an `int` if it is whole, and otherwise as a `float`."""
    return int(number) if number.denominator == 1 else float(number)


def _parse_coefficient(phrase: str) -> Fraction | None:
    """Parse a mixed fraction, a decimal or an integer."""
    for fraction, pattern in _FRACTION_PATTERNS.items():
        if match := re.fullmatch(
            rf"(?:(?P<integer>.+?)(?: and |(?<=[0-9]) ?(?=[½¼¾])|(?<=[0-9]) (?=[0-9]/)))??(?:{pattern})", phrase
        ):
            integer = _parse_integer(match["integer"] or "0")
            return None if integer is None else integer + fraction
    if match := re.fullmatch(r"(?P<integer>.*?)(?: ?\bpoint |\.(?=[0-9]))(?P<decimals>.+)", phrase):
        integer = _parse_integer(match["integer"] or "0")
        digits = convert_number_words(re.sub(r"\boh\b", "zero", match["decimals"]))
        if integer is None or _MULTIPLIERS.keys() & match["decimals"].split() or not re.fullmatch(r"[0-9 ]+", digits):
            return None
        return integer + Fraction(f"0.{digits.replace(' ', '')}")
    integer = _parse_integer(phrase)
    return None if integer is None else Fraction(integer)


def _parse_integer(phrase: str) -> int | None:
    if _INTEGER_LITERAL.fullmatch(phrase):
        return int(phrase.replace(",", ""))
    if not re.fullmatch(r"[a-z ]+", phrase) or _INVALID_NUMBER_WORDS.search(phrase):
        return None
    try:
        return int(text2num(re.sub(r"^a ", "one ", phrase), "en"))
    except ValueError:
        return None
