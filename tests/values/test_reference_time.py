"""Time zones, daylight saving transitions, tense and the limits of the calendar."""

import json
import re
import sys
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from deixis.core.frame import Frame, Slot
from deixis.core.top_notation import from_top
from deixis.lexicon import Lexicon
from deixis.parsing.slot_values import apply_utterance_context, resolve_slot_values
from deixis.values import get_local_now, resolve_value
from tests.support.commands import invoke_cli

NEW_YORK = ZoneInfo("America/New_York")
WEDNESDAY = datetime(2027, 6, 9, 14, 20, tzinfo=NEW_YORK)


def resolve_in_context(frame, text):
    arguments = Lexicon([]), {"DATE": "time"}, WEDNESDAY
    frame = apply_utterance_context(resolve_slot_values(frame, *arguments), text, *arguments)
    return [slot.value for slot in frame.all_slots() if slot.name == "DATE"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ignores TZ")
@pytest.mark.parametrize(
    ("zone", "day", "expected_offset"),
    [
        ("Europe/Dublin", "2027-07-01", "+01:00"),
        ("Europe/Dublin", "2027-01-05", "+00:00"),
        ("Australia/Lord_Howe", "2027-07-01", "+10:30"),
        ("America/Sao_Paulo", "2015-01-05", "-02:00"),
        ("America/New_York", "2045-07-01", "-04:00"),
        ("EST5EDT,M3.2.0,M11.1.0", "2027-07-01", "-04:00"),
        ("EST5EDT,M3.2.0,M11.1.0", "2027-01-05", "-05:00"),
        ("UTC+3", "2027-07-01", "-03:00"),
    ],
)
def test_local_zone_has_offset_of_resolved_day(monkeypatch, zone, day, expected_offset):
    monkeypatch.setenv("TZ", zone)
    assert resolve_value("time", f"{day} at noon", get_local_now()) == {"datetime": f"{day}T12:00:00{expected_offset}"}


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("2027-11-07T01:30-04:00", "1:15 am", "2027-11-07T01:15:00-05:00"),
        ("2027-11-07T01:30-04:00", "1:45 am", None),
        ("2027-11-07T01:30-05:00", "1:45 am", "2027-11-07T01:45:00-05:00"),
        ("2027-11-07T01:30-05:00", "1:15 am", "2027-11-08T01:15:00-05:00"),
        ("2027-11-07T01:30-04:00", "an hour from now", "2027-11-07T01:30:00-05:00"),
        ("2027-03-14T01:50-05:00", "2:30 am", None),
        ("2027-03-14T09:00-04:00", "2:30 am", "2027-03-15T02:30:00-04:00"),
        ("2027-12-31T23:50-05:00", "12am today", "2028-01-01T00:00:00-05:00"),
    ],
)
def test_time_of_day_is_next_instant(now, text, expected):
    value = resolve_value("time", text, datetime.fromisoformat(now).astimezone(NEW_YORK))
    assert value == (expected and {"datetime": expected})


@pytest.mark.parametrize(("day", "expected_days"), [(11, (12, 13)), (12, None), (13, (19, 20))])
def test_coming_weekend_has_not_started(day, expected_days):
    value = resolve_value("time", "this coming weekend", WEDNESDAY.replace(day=day, hour=21))
    assert value == (
        expected_days and {"first_day": f"2027-06-{expected_days[0]}", "last_day": f"2027-06-{expected_days[1]}"}
    )


@pytest.mark.parametrize(
    ("annotated_text", "expected"),
    [
        ("what was the weather [on June 8]", {"date": "2027-06-08"}),
        ("What was the weather [on June 10]?", {"date": "2026-06-10"}),
        ("did it rain [on Monday]", {"date": "2027-06-07"}),
        ("[on the 20th], how hot was it", {"date": "2027-05-20"}),
        ("can you tell me how much snow fell [in December]", {"first_day": "2026-12-01", "last_day": "2026-12-31"}),
        ("was it windy [this weekend]", {"first_day": "2027-06-05", "last_day": "2027-06-06"}),
        ("who texted me [at 9 am]", {"datetime": "2027-06-09T09:00:00-04:00"}),
        ("show the messages I got [Monday at 5 pm]", {"datetime": "2027-06-07T17:00:00-04:00"}),
        ("is it colder than it was [on Monday]", {"date": "2027-06-07"}),
        ("what was the forecast [for tomorrow]", {"date": "2027-06-10"}),
        ("did I set a reminder [for Friday]", "for Friday"),
        ("what was the weather yesterday and what will it be [on Monday]", {"date": "2027-06-14"}),
        ("I was wondering if it will rain [on Monday]", {"date": "2027-06-14"}),
        ("remind me [on Monday] to ask how the exam was", {"date": "2027-06-14"}),
        ("It was cold. Will it snow [on Monday]?", {"date": "2027-06-14"}),
        ("what's the weather [on June 8]", {"date": "2028-06-08"}),
    ],
)
def test_past_tense_question_selects_previous_occurrence(annotated_text, expected):
    text = re.sub(r"[][]", "", annotated_text)
    slot = Slot.from_spans(text, "DATE", [(annotated_text.index("["), annotated_text.index("]") - 1)])
    assert resolve_in_context(Frame("ASK", (slot,)), text) == [expected]


def test_tense_applies_to_one_command():
    text = "did it rain on Monday wake me on Monday"
    tree = (
        "[IN:COMBINE [SL:COMBINE [IN:ASK did it rain [SL:DATE on Monday ] ] ]"
        " [SL:COMBINE [IN:WAKE wake me [SL:DATE on Monday ] ] ] ]"
    )
    assert resolve_in_context(from_top(text, tree), text) == [{"date": "2027-06-07"}, {"date": "2027-06-14"}]


@pytest.mark.parametrize("tense", ["future", "past"])
@pytest.mark.parametrize("limit", [datetime.min, datetime.max])
@pytest.mark.parametrize("zone", [UTC, NEW_YORK, timezone(timedelta(hours=14))])
def test_calendar_limits_do_not_raise(limit, zone, tense):
    texts = ["now", "7 am", "in 2 hours", "2 days ago", "next year", "last week", "May 5", "every day until Friday"]
    json.dumps([resolve_value("datetime", text, limit.replace(tzinfo=zone), tense=tense) for text in texts])
    assert resolve_value("datetime", "in 10000 years", limit.replace(tzinfo=zone)) is None


@pytest.mark.parametrize("now", ["9999-12-31T23:00-12:00", "0001-01-01T00:00+14:00"])
def test_parse_command_rejects_now_outside_calendar(now):
    result = invoke_cli("parse", "--now", now, "--timezone", "Asia/Tokyo", "wake me at 7 am", status=1)
    assert f"--now must be within the years 1 to 9999 in UTC and in Asia/Tokyo; got '{now}'" in result.output
