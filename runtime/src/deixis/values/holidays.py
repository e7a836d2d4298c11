"""Holidays and seasons. A name has several rules if countries or hemispheres disagree on its date."""

from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import MO, SU, TH, relativedelta, weekday

type _Rule = Callable[[int], date]  # takes a year


def _on_date(month: int, day: int) -> _Rule:
    return lambda year: date(year, month, day)


def _on_weekday(month: int, nth_weekday: weekday) -> _Rule:
    return lambda year: date(year, month, 1) + relativedelta(day=31 if nth_weekday.n == -1 else 1, weekday=nth_weekday)


def _after_easter(days: int) -> _Rule:
    return lambda year: easter(year) + timedelta(days)


# The keys are patterns, without apostrophes. One that is a prefix of another comes after it.
HOLIDAY_RULES: dict[str, tuple[_Rule, ...]] = {
    "christmas eve": (_on_date(12, 24),),
    "christmas": (_on_date(12, 25),),
    "boxing day": (_on_date(12, 26),),
    "new ?years? eve": (_on_date(12, 31),),
    "new ?years? day": (_on_date(1, 1),),
    "new ?years?": (_on_date(12, 31), _on_date(1, 1)),
    "halloween": (_on_date(10, 31),),
    "valentines?": (_on_date(2, 14),),
    r"(?:st\.?|saint) patricks?": (_on_date(3, 17),),
    "mardi gras": (_after_easter(-47),),
    "good friday": (_after_easter(-2),),
    "easter monday": (_after_easter(1),),
    "easter(?: sunday)?": (_after_easter(0),),
    "thanksgiving": (_on_weekday(11, TH(4)), _on_weekday(10, MO(2))),
    "black friday": (lambda year: _on_weekday(11, TH(4))(year) + timedelta(1),),
    "april fools?": (_on_date(4, 1),),
    "earth day": (_on_date(4, 22),),
    r"(?:martin luther king(?: jr\.?)?|mlk) day": (_on_weekday(1, MO(3)),),
    "memorial day": (_on_weekday(5, MO(-1)),),
    "labou?r day": (_on_weekday(9, MO(1)), _on_date(5, 1)),
    "mothers? day": (_on_weekday(5, SU(2)), _after_easter(-21)),
    "fathers? day": (_on_weekday(6, SU(3)), _on_weekday(9, SU(1))),
}
# The first of each season's three months, in the northern and in the southern hemisphere.
SEASON_START_MONTHS = {"spring": (3, 9), "summer": (6, 12), "autumn": (9, 3), "fall": (9, 3), "winter": (12, 6)}
