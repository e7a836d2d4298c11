"""Resolution of typed slot values."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.core.errors import OptionError
from deixis.values import list_candidates, resolve_value

NEW_YORK = ZoneInfo("America/New_York")
WEDNESDAY = datetime(2027, 6, 9, 14, 20, tzinfo=NEW_YORK)
KINDS = ["number", "ordinal", "quantity", "duration", "datetime", "time"]


def build_instant(month_day_time, **extra_fields):
    return {"datetime": f"2027-{month_day_time}:00-04:00", **extra_fields}


def build_date(month_day, **extra_fields):
    return {"date": f"2027-{month_day}", **extra_fields}


def build_date_range(first_day, last_day):
    return {"first_day": f"2027-{first_day}", "last_day": f"2027-{last_day}"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("180 point 5", 180.5),
        ("-18.5", -18.5),
        ("\N{MINUS SIGN}4", -4),
        ("minus eighteen point five", -18.5),
        ("negative 3", -3),
        ("plus two", 2),
        ("zero", 0),
        ("0", 0),
        (".5", 0.5),
        ("point five", 0.5),
        ("three point oh five", 3.05),
        ("two point twenty five", 2.25),
        ("Twenty-one", 21),
        ("a hundred and eighty", 180),
        ("1,200", 1200),
        ("1.5 million", 1_500_000),
        ("two and a half", 2.5),
        ("2½", 2.5),
        ("1 1/2", 1.5),
        ("three quarters", 0.75),
        ("one quarter", 0.25),
        ("half a dozen", 6),
        ("a dozen", 12),
        ("nineteen eighty four", 1984),
        ("twenty oh five", 2005),
    ],
)
def test_resolve_number_returns_int_or_float(text, expected):
    value = resolve_value("number", text, WEDNESDAY)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    "text",
    [
        *("", "a few", "hundreds", "one eighty", "two three", "zero five", "007", "twenty and five", "1,5", "5-10"),
        *("5 or 6", "about 5", "180 degrees", "third", "nan", "1e9", "1.2.3", "- -4", "5 \ud800", "point"),
        "twenty one quarter",
    ],
)
def test_resolve_number_rejects_ambiguous_text(text):
    assert resolve_value("number", text, WEDNESDAY) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [("the third", 3), ("2nd", 2), ("twenty-first", 21), ("last", None), ("two thirds", None), ("first two", None)],
)
def test_resolve_ordinal_returns_position_or_none(text, expected):
    assert resolve_value("ordinal", text, WEDNESDAY) == expected


@pytest.mark.parametrize("kind", ["duration", "time"])
@pytest.mark.parametrize(
    ("text", "expected_seconds"),
    [
        ("an hour and a half", 5400),
        ("for an hour and a half", 5400),
        ("one and a half hours", 5400),
        ("1h30min", 5400),
        ("half an hour", 1800),
        ("three quarters of an hour", 2700),
        ("2 hours, 5 minutes and 3 seconds", 7503),
        ("two hours and a half minute", 7230),
        ("a hundred and twenty minutes", 7200),
        ("thirty second", 30),
        ("ten-minute", 600),
        ("5 more mins", 300),
        ("for another hour", 3600),
        ("by 0.5 seconds", 0.5),
        ("for the next 3 days", 259200),
        ("for one hour twenty", 4800),
        ("a minute thirty", 90),
        ("1h30", 5400),
        ("an hour and a quarter", 4500),
        ("two hours and three quarters", 9900),
        ("after 5 minutes", 300),
    ],
)
def test_resolve_duration_returns_seconds(kind, text, expected_seconds):
    assert resolve_value(kind, text, WEDNESDAY) == {"seconds": expected_seconds}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at 5pm tomorrow", build_instant("06-10T17:00")),
        ("Tomorrow, at 5 P.M.", build_instant("06-10T17:00")),
        ("at 5pm", build_instant("06-09T17:00")),
        ("for 7 am", build_instant("06-10T07:00")),
        ("today at 7 am", build_instant("06-09T07:00")),
        ("at 17:45", build_instant("06-09T17:45")),
        ("06:15", build_instant("06-10T06:15")),
        ("12 am", build_instant("06-10T00:00")),
        ("12:30pm", build_instant("06-10T12:30")),
        ("seven oh five pm", build_instant("06-09T19:05")),
        ("five thirty in the morning", build_instant("06-10T05:30")),
        ("tonight at 8", build_instant("06-09T20:00")),
        ("eight o'clock this evening", build_instant("06-09T20:00")),
        ("half past six pm", build_instant("06-09T18:30")),
        ("a quarter to noon on Friday", build_instant("06-11T11:45")),
        ("quarter to midnight", build_instant("06-09T23:45")),
        ("midnight tonight", build_instant("06-10T00:00")),
        ("August 5th at 9am", build_instant("08-05T09:00")),
        ("in 10 minutes", build_instant("06-09T14:30")),
        ("for an hour from now", build_instant("06-09T15:20")),
        ("2 hours ago", build_instant("06-09T12:20")),
        ("right now", build_instant("06-09T14:20")),
        ("until 6pm", build_instant("06-09T18:00", relation="until")),
        ("Friday before noon", build_instant("06-11T12:00", relation="before")),
        ("tomorrow's", build_date("06-10")),
        ("the day after tomorrow", build_date("06-11")),
        ("tomorrow morning", build_date("06-10", part="morning")),
        ("last night", build_date("06-08", part="night")),
        ("by Thursday", build_date("06-10", relation="by")),
        ("this Wednesday", build_date("06-09")),
        ("next Monday", build_date("06-14")),
        ("last Friday", build_date("06-04")),
        ("on the 3rd", build_date("07-03")),
        ("the twenty-second of June", build_date("06-22")),
        ("Friday, June 11", build_date("06-11")),
        ("2027-01-05", build_date("01-05")),
        ("12/25", build_date("12-25")),
        ("25/12/2027", build_date("12-25")),
        ("Christmas Eve", build_date("12-24")),
        ("March 1", {"date": "2028-03-01"}),
        ("in three weeks", build_date("06-30")),
        ("this weekend", build_date_range("06-12", "06-13")),
        ("next week", build_date_range("06-14", "06-20")),
        ("last month", build_date_range("05-01", "05-31")),
        ("in September", build_date_range("09-01", "09-30")),
        ("ten to six pm", build_instant("06-09T17:50")),
        ("for ten to eight tonight", build_instant("06-09T19:50")),
        ("twenty after six in the evening", build_instant("06-09T18:20")),
        ("for eighteen hundred", build_instant("06-09T18:00")),
        ("for eighteen hundred hours", build_instant("06-09T18:00")),
        ("oh six hundred", build_instant("06-10T06:00")),
        ("for 1 am tonight", build_instant("06-10T01:00")),
        ("for tonight at 12", build_instant("06-10T00:00")),
        ("Wednesday at 9 am", build_instant("06-16T09:00")),
        ("an hour before 5 pm", build_instant("06-09T16:00")),
        ("at 5pm a week from tomorrow", build_instant("06-17T17:00")),
        ("a week from tomorrow", build_date("06-17")),
        ("a week on Friday", build_date("06-18")),
        ("two days before Christmas", build_date("12-23")),
        ("Friday next week", build_date("06-18")),
        ("the first Monday of July", build_date("07-05")),
        ("the end of next month", build_date("07-31")),
        ("the 31st", build_date("07-31")),
        ("February 29", {"date": "2028-02-29"}),
        ("Easter", {"date": "2028-04-16"}),
        ("March third nineteen eighty four", {"date": "1984-03-03"}),
        ("June twenty twenty eight", {"first_day": "2028-06-01", "last_day": "2028-06-30"}),
        ("June 20-25", build_date_range("06-20", "06-25")),
        ("the rest of the week", build_date_range("06-09", "06-13")),
        ("10 minutes before", {"offset_seconds": -600}),
        ("this time tomorrow", build_instant("06-10T14:20")),
        ("in 1 day and 2 hours", build_instant("06-10T16:20")),
        ("11-Jun-2027", build_date("06-11")),
        ("at 6 am and 7 pm Friday", {"all": [build_instant("06-11T06:00"), build_instant("06-11T19:00")]}),
    ],
)
def test_resolve_datetime_is_relative_to_now(text, expected):
    assert resolve_value("time", text, WEDNESDAY) == resolve_value("datetime", text, WEDNESDAY) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("at 5", "5:30", "tomorrow at 4", "six o'clock", "03/04", "Friday at midnight", "tonight at 4"),
        *("on Wednesday", "next Friday", "last Monday", "next weekend", "for the next month", "after 9am"),
        *("February 30", "13pm", "24:30", "8am tonight", "Monday, June 11", "in 99999 years"),
        *("every day except Sunday", "6am Monday to Friday", "twice a day", "5pm or 6pm", "5pm Pacific"),
        *("the next day", "the night before Christmas", "the first Monday", "one morning", "in the morning"),
        *("5-10 minutes", "a few minutes", "1 hour 90", "10 an hour", "5 minutes and", "5 minutes 2 hours", "2 months"),
    ],
)
def test_resolve_time_rejects_ambiguous_text(text):
    assert resolve_value("time", text, WEDNESDAY) is None


def test_resolve_value_kind_selects_duration_or_datetime():
    assert resolve_value("duration", "in 10 minutes", WEDNESDAY) == {"seconds": 600}
    assert resolve_value("duration", "at 5pm", WEDNESDAY) is None
    assert resolve_value("datetime", "for 10 minutes", WEDNESDAY) is None


@pytest.mark.parametrize(
    ("day", "text", "expected"),
    [
        (12, "next weekend", build_date_range("06-19", "06-20")),
        (13, "this weekend", build_date_range("06-12", "06-13")),
        (13, "next week", None),
        (13, "next Tuesday", None),
    ],
)
def test_resolve_time_when_now_is_on_weekend(day, text, expected):
    assert resolve_value("time", text, WEDNESDAY.replace(day=day)) == expected


@pytest.mark.parametrize(
    ("month_and_day", "text", "expected_datetime"),
    [
        ((3, 13), "tomorrow at 7am", "2027-03-14T07:00:00-04:00"),
        ((3, 13), "in 5 hours", "2027-03-14T04:00:00-04:00"),
        ((3, 13), "at 2:30 am", None),
        ((11, 6), "in 4 hours", "2027-11-07T01:00:00-05:00"),
        ((11, 6), "at 1:30 am", None),
    ],
)
def test_resolve_time_across_daylight_saving_transition(month_and_day, text, expected_datetime):
    value = resolve_value("time", text, datetime(2027, *month_and_day, 22, tzinfo=NEW_YORK))
    assert value == (expected_datetime and {"datetime": expected_datetime})


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("from 3pm to 5pm", "06-09T15:00", "06-09T17:00"),
        ("3-5pm", "06-09T15:00", "06-09T17:00"),
        ("tomorrow between 11 and 1 pm", "06-10T11:00", "06-10T13:00"),
        ("Friday from 10 pm until 2 am", "06-11T22:00", "06-12T02:00"),
        ("from Friday 5pm to Sunday noon", "06-11T17:00", "06-13T12:00"),
        ("in the last 2 hours", "06-09T12:20", "06-09T14:20"),
    ],
)
def test_resolve_time_range_returns_start_and_end(text, start, end):
    expected = {"start": build_instant(start)["datetime"], "end": build_instant(end)["datetime"]}
    assert resolve_value("time", text, WEDNESDAY) == expected


@pytest.mark.parametrize(
    ("text", "expected_rule"),
    [
        ("every Monday at 6 am", "FREQ=WEEKLY;BYDAY=MO;BYHOUR=6;BYMINUTE=0"),
        ("on Mondays and Thursdays", "FREQ=WEEKLY;BYDAY=MO,TH"),
        ("weekdays at 7:30 am", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=7;BYMINUTE=30"),
        ("every Fri-Mon", "FREQ=WEEKLY;BYDAY=MO,FR,SA,SU"),
        ("daily at 9 am and 9 pm", "FREQ=DAILY;BYHOUR=9,21;BYMINUTE=0"),
        ("every evening at 7", "FREQ=DAILY;BYHOUR=19;BYMINUTE=0"),
        ("every other Tuesday", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"),
        ("every two weeks on Monday", "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO"),
        ("every 15 minutes", "FREQ=MINUTELY;INTERVAL=15"),
        ("the 28th of each month", "FREQ=MONTHLY;BYMONTHDAY=28"),
        ("the last Friday of every month", "FREQ=MONTHLY;BYDAY=-1FR"),
        ("every year on June 5", "FREQ=YEARLY;BYMONTH=6;BYMONTHDAY=5"),
        ("every day this week", "FREQ=DAILY;UNTIL=20270614T035959Z"),
        ("every day for two weeks", "FREQ=DAILY;UNTIL=20270623T182000Z"),
    ],
)
def test_resolve_recurrence_returns_rule(text, expected_rule):
    assert resolve_value("time", text, WEDNESDAY) == {"rrule": expected_rule}


def test_recurrence_with_different_minutes_has_one_rule_for_each():
    rules = [{"rrule": "FREQ=DAILY;BYHOUR=6;BYMINUTE=0"}, {"rrule": "FREQ=DAILY;BYHOUR=7;BYMINUTE=30"}]
    assert resolve_value("time", "every day at 6 am and 7:30 am", WEDNESDAY) == {"all": rules}


def test_recurrence_with_later_first_day_has_start():
    expected = {"rrule": "FREQ=DAILY", "start": "2027-06-14T00:00:00-04:00"}
    assert resolve_value("time", "every day starting Monday", WEDNESDAY) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at seven", [build_instant("06-10T07:00"), build_instant("06-09T19:00")]),
        ("ten to six", [build_instant("06-10T05:50"), build_instant("06-09T17:50")]),
        ("next Friday", [build_date("06-11"), build_date("06-18")]),
        ("on Wednesday", [build_date("06-09"), build_date("06-16")]),
        ("Friday at midnight", [build_instant("06-11T00:00"), build_instant("06-12T00:00")]),
        ("7/8", [build_date("07-08"), build_date("08-07")]),
        ("6 am this weekend", [build_instant("06-12T06:00"), build_instant("06-13T06:00")]),
        ("Thanksgiving", [build_date("11-25"), build_date("10-11")]),
        ("every second Tuesday", [{"rrule": "FREQ=MONTHLY;BYDAY=2TU"}, {"rrule": "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"}]),
        ("November 7 at 1:30 am", [build_instant("11-07T01:30"), {"datetime": "2027-11-07T01:30:00-05:00"}]),
        ("an hour later", [{"offset_seconds": 3600}, build_instant("06-09T15:20")]),
        ("for 2 months", [{"seconds": 61 * 86400}, {"seconds": 60 * 86400}]),
        (
            "5.12",
            [build_instant("06-10T05:12"), build_instant("06-09T17:12"), {"date": "2028-05-12"}, build_date("12-05")],
        ),
        ("whenever", []),
        ("for 20", []),
    ],
)
def test_list_candidates_returns_every_reading(text, expected):
    assert list_candidates("time", text, WEDNESDAY) == expected
    assert resolve_value("time", text, WEDNESDAY) is None


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("50%", 50, "percent"),
        ("to fifty percent", 50, "percent"),
        ("21.5 degrees", 21.5, "degree"),
        ("minus five degrees Celsius", -5, "celsius"),
        ("70°F", 70, "fahrenheit"),
        ("$5.50", 5.5, "dollar"),
        ("half a cup", 0.5, "cup"),
        ("a mile and a half", 1.5, "mile"),
        ("fünfzig Prozent", 50, "percent"),
        ("50", 50, None),
    ],
)
def test_resolve_quantity_returns_amount_and_unit(text, amount, unit):
    assert resolve_value("quantity", text, WEDNESDAY) == {"amount": amount, "unit": unit}


@pytest.mark.parametrize("text", ["3 apples", "5 feet 3 inches", "a few miles", "5 or 6 percent", "percent"])
def test_resolve_quantity_rejects_unrecognized_text(text):
    assert list_candidates("quantity", text, WEDNESDAY) == []


@pytest.mark.parametrize(
    ("kind", "text", "language", "expected"),
    [
        *(("number", text, None, [21]) for text in ("enogtyve", "einundzwanzig", "veintiuno", "vingt et un")),
        *(("number", text, None, [21]) for text in ("ventuno", "eenentwintig", "vinte e um")),
        ("number", "moins cinq virgule cinq", None, [-5.5]),
        ("number", "tres", None, [3, 60]),
        ("number", "tres", "es", [3]),
        ("number", "once", None, []),
        ("number", "um", "en", []),
        ("number", "once", "es", [11]),
        ("number", "1.200", "de", [1200]),
        ("number", "21,5", "de", [21.5]),
        ("number", "21.5", "de", [21.5]),
        ("ordinal", "der dritte", None, [3]),
    ],
)
def test_numbers_resolve_in_other_languages(kind, text, language, expected):
    assert list_candidates(kind, text, WEDNESDAY, language=language) == expected


def test_resolve_value_rejects_naive_now():
    with pytest.raises(OptionError, match="now must be a datetime with a time zone"):
        resolve_value("time", "at 5pm", WEDNESDAY.replace(tzinfo=None))


def test_resolve_value_rejects_unknown_kind():
    with pytest.raises(OptionError, match="colour"):
        resolve_value("colour", "red", WEDNESDAY)


WORDS = "at in for the a and half past to next last 0 5 12 31 9:30 2/29 99999999999 one second hours years ago pm may"
WORDS += " every other Monday weekends night from until between week of end % hundred"


@settings(max_examples=300)
@given(st.text(st.characters(codec=None)) | st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join))
def test_candidates_are_json_serializable_for_any_text(text):
    json.dumps([list_candidates(kind, text, WEDNESDAY) for kind in KINDS], allow_nan=False)
