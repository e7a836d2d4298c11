"""Quantities: a number and its unit of measurement or currency."""

import re
from fractions import Fraction

# The canonical name of each unit, and the pattern of its other spellings. A name can also take a plural "s".
_UNIT_SPELLINGS = {
    "percent": "%|per cent|pct|prozent|procent|pour ?cent|por ciento|por cento|per ?cento",
    "celsius": "(?:degrees? |° ?)(?:celsius|centigrade|c)|centigrade|℃",
    "fahrenheit": "(?:degrees? |° ?)(?:fahrenheit|f)|℉",
    "kelvin": "degrees? kelvin",
    "degree": "°|deg|grad|graden|grader|grados?|gradi|graus?|degrés?",
    "kilometer per hour": "kilomet(?:er|re)s? (?:per|an) hour|km/h|kph",
    "mile per hour": "miles? (?:per|an) hour|mph",
    "millimeter": "millimetres?|mm",
    "centimeter": "centimetres?|cm",
    "kilometer": "kilometres?|kms?",
    "meter": "metres?|m",
    "inch": "inches",
    "foot": "feet|ft",
    "yard": "yds?",
    "mile": "mi",
    "milligram": "mg",
    "kilogram": "kilos?|kgs?",
    "gram": "grammes?|g",
    "fluid ounce": "fl oz",
    "ounce": "oz",
    "pound": "lbs?",
    "milliliter": "millilitres?|ml",
    "liter": "litres?|l",
    "teaspoon": "tsp",
    "tablespoon": "tbsp",
    "cup": "cupfuls?",
    "pint": "pt",
    "quart": "qt",
    "gallon": "gal",
    "second": "secs?",
    "minute": "mins?",
    "hour": "hrs?",
    "watt": "w",
    "kilowatt hour": "kwh",
    "kilowatt": "kw",
    "volt": "v",
    "decibel": "db",
    "dollar": r"\$|bucks?|usd",
    "euro": "€|eur",
    "pound sterling": "£|pounds sterling|quid|gbp",
    "yen": "jpy",
    "cent": "¢",
}
_UNIT_PATTERNS = {name: re.compile(f"{name}s?|{spellings}") for name, spellings in _UNIT_SPELLINGS.items()}
_QUANTITY = re.compile(
    r"(?P<amount>.+?)(?: |(?<=[0-9½¼¾]))"
    rf"(?P<unit>{'|'.join(pattern.pattern for pattern in _UNIT_PATTERNS.values())})(?P<half> and a half)?"
)
_PREFIXED_CURRENCY = re.compile(r"(?P<sign>-?)(?P<symbol>[$€£]) ?(?P<amount>.+)")


def split_quantity(phrase: str) -> tuple[str, str | None, Fraction]:
    """Return the amount's text, the canonical unit or None, and the fraction after it in "a mile and a half"."""
    phrase = re.sub(r"^(?:to|by|at|for|of) (?=.)", "", phrase)
    if match := _PREFIXED_CURRENCY.fullmatch(phrase):
        phrase = match.expand(r"\g<sign>\g<amount> \g<symbol>")
    if not (match := _QUANTITY.fullmatch(phrase)):
        return phrase, None, Fraction()
    unit = next(name for name, pattern in _UNIT_PATTERNS.items() if pattern.fullmatch(match["unit"]))
    return match["amount"], unit, Fraction(bool(match["half"]), 2)
