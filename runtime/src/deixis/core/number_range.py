"""The numbers that a slot accepts."""

from dataclasses import dataclass

FRACTION_DENOMINATORS = {None: 1, "halves": 2, "tenths": 10}  # by `NumberRange.fractions`


@dataclass(frozen=True, slots=True)
class NumberRange:
    """The numbers from `minimum` to `maximum`, inclusive, that a slot accepts. The field names are stored keys."""

    minimum: float
    maximum: float
    step: float = 1  # counted from `minimum`
    fractions: str | None = None  # "halves" or "tenths", which may be added to each step
    multiplier: float = 1  # the slot's value is the spoken number times this
    language: str | None = None  # of the number words, such as "de"; None accepts every supported language
