"""A day and a time of day in separate slots."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from deixis.core.frame import Frame, Slot
from deixis.core.top_notation import from_top
from deixis.lexicon import Lexicon
from deixis.parsing.slot_values import resolve_slot_values

WEDNESDAY = datetime(2027, 6, 9, 14, 20, tzinfo=ZoneInfo("America/New_York"))
SLOT_TYPES = dict.fromkeys(["WHEN", "WHEN_NEW", "depart_date", "depart_time", "return_date", "return_time"], "time")


def resolve_time_slot(tree, slot_types=SLOT_TYPES):
    """Return the resolved slot whose text has "6"."""
    text = " ".join(re.sub(r"\[\S+|\]", " ", tree).split())
    frame = resolve_slot_values(from_top(text, tree), Lexicon([]), slot_types, WEDNESDAY)
    return next(slot for slot in frame.all_slots() if "6" in slot.text and not slot.intents)


def build_instant(day_and_time):
    return {"datetime": f"2027-06-{day_and_time}:00-04:00"}


@pytest.mark.parametrize(
    ("slots", "expected"),
    [
        ("[SL:WHEN on Friday ] wake me [SL:WHEN at 6 am ]", "11T06:00"),
        ("a [SL:WHEN 6 am ] alarm [SL:WHEN for Sunday ]", "13T06:00"),
        ("[SL:WHEN tomorrow evening ] wake me [SL:WHEN at 6 ]", "10T18:00"),
        ("move [SL:WHEN Friday's ] alarm [SL:WHEN_NEW to 6 am ]", "11T06:00"),
        ("[SL:WHEN tomorrow ] [SL:TODO [IN:TASK [SL:TODO call the vet ] [SL:WHEN at 6 pm ] ] ]", "10T18:00"),
        ("[SL:WHEN at 6 pm ] [SL:TODO [IN:TASK [SL:TODO pay rent ] [SL:WHEN on Monday ] ] ]", "14T18:00"),
        ("[SL:NAME [IN:TIME [SL:WHEN 6 am ] ] ] alarm [SL:NAME [IN:TIME [SL:WHEN on Friday ] ] ]", "11T06:00"),
        ("[SL:WHEN next week ] wake me [SL:WHEN on Friday ] [SL:WHEN at 6 am ]", "18T06:00"),
        ("[SL:WHEN every Monday ] wake me [SL:WHEN at 6 am ]", "14T06:00"),
        ("[SL:WHEN in 3 days ] wake me [SL:WHEN at 6 am ]", "12T06:00"),
        ("[SL:depart_date Friday ] [SL:return_date Sunday ] [SL:return_time at 6 pm ]", "13T18:00"),
    ],
)
def test_time_takes_day_of_related_slot(slots, expected):
    assert resolve_time_slot(f"[IN:DO {slots} ]").value == build_instant(expected)


@pytest.mark.parametrize(
    "tree",
    [
        "[IN:COMBINE [SL:COMBINE [IN:A [SL:WHEN Friday ] ] ] and [SL:COMBINE [IN:B [SL:WHEN at 6 pm ] ] ] ]",
        "[IN:DO [SL:WHEN at 6 pm ] [SL:PLACE [IN:EVENT [SL:KIND the market ] [SL:WHEN on Friday ] ] ] ]",
        "[IN:DO [SL:WHEN Friday ] [SL:PLACE [IN:EVENT [SL:KIND the market ] [SL:WHEN at 6 pm ] ] ] ]",
        "[IN:DO [SL:TODO [IN:A [SL:TODO a ] [SL:WHEN Friday ] ] ] [SL:TODO [IN:A [SL:TODO b ] [SL:WHEN 6 pm ] ] ] ]",
        "[IN:DO [SL:WHEN at 6 pm ] [SL:TODO [IN:TASK [SL:TODO buy a cake ] [SL:WHEN for Monday ] ] ] ]",
        "[IN:DO move the [SL:WHEN 6 pm ] alarm [SL:WHEN to Friday ] ]",
        "[IN:DO the [SL:WHEN 6 pm ] alarm should be [SL:WHEN_NEW on Friday ] ]",
        "[IN:DO [SL:depart_time at 6 pm ] [SL:return_date Sunday ] ]",
    ],
)
def test_time_ignores_day_of_unrelated_slot(tree):
    assert resolve_time_slot(tree).value == build_instant("09T18:00")


def test_differently_named_slots_pair_when_model_has_no_other_day_slot():
    slot_types = {"travel_date": "datetime", "departure_time": "datetime"}
    slot = resolve_time_slot("[IN:DO [SL:travel_date Friday ] [SL:departure_time 6 am ] ]", slot_types)
    assert slot.value == build_instant("11T06:00")


def test_roles_select_day_slot():
    text = "Friday Sunday 6 am"
    fields = [((0, 6), "out"), ((7, 13), "back"), ((14, 18), "back")]
    frame = Frame("DO", tuple(Slot.from_spans(text, "WHEN", [span], role=role) for span, role in fields))
    values = [slot.value for slot in resolve_slot_values(frame, Lexicon([]), SLOT_TYPES, WEDNESDAY).slots]
    assert values == [{"date": "2027-06-11"}, {"date": "2027-06-13"}, build_instant("13T06:00")]


@pytest.mark.parametrize(
    ("slots", "expected_days"),
    [
        ("[SL:WHEN next Friday ] wake me [SL:WHEN at 6 pm ]", ["11", "18"]),
        ("[SL:WHEN Friday ] or [SL:WHEN Sunday ] [SL:WHEN at 6 pm ]", ["11", "13"]),
        ("[SL:WHEN at 6 pm ] [SL:TODO [IN:TASK [SL:TODO pack for the trip ] [SL:WHEN on Friday ] ] ]", ["11", "09"]),
        ("move [SL:WHEN Friday at 8 am ] [SL:WHEN_NEW to 6 pm ]", ["11", "09"]),
        ("[SL:WHEN on my birthday ] wake me [SL:WHEN at 6 pm ]", []),
    ],
)
def test_time_with_uncertain_day_lists_candidates(slots, expected_days):
    slot = resolve_time_slot(f"[IN:DO {slots} ]")
    assert slot.value == slot.text
    assert slot.to_dict().get("candidates", []) == [build_instant(f"{day}T18:00") for day in expected_days]
