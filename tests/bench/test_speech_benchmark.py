"""The cases and the scoring of `benchmarks.speech`."""

import pytest

from benchmarks.speech.cases import Case, load_dev_set, load_json_lines
from benchmarks.speech.rejection import is_actionable
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse

TEXT = "heat the attic"
ANSWERED = Parse(TEXT, Frame("heat_room", (Slot.from_spans(TEXT, "room", [(9, 14)]),)))
DECLINED = Parse(TEXT, None)


@pytest.mark.parametrize(
    ("expected", "answered_violations", "declined_violations"),
    [
        ({"intent": None}, ["intent"], []),
        ({"intent": ["light_on", "heat_room"]}, [], ["intent"]),
        ({"not_intent": ["heat_room"]}, ["not_intent"], []),
        ({"has_slots": [["room", "attic"]], "slot_count": 1}, [], ["slot_count", "has_slots"]),
        ({"not_slots": [["room", "attic"]]}, ["not_slots"], []),
        ({"commands": ["heat_room"], "groups": ["1"], "or_declined": True}, ["groups"], []),
    ],
)
def test_find_violations_returns_unsatisfied_keys(expected, answered_violations, declined_violations):
    case = Case("kind", "home", TEXT, expected)
    assert case.find_violations(ANSWERED) == answered_violations
    assert case.find_violations(DECLINED) == declined_violations


def test_unsupported_intent_is_not_actionable():
    parses = [ANSWERED, DECLINED, Parse(TEXT, Frame("UNSUPPORTED_MUSIC"))]
    assert [is_actionable(parse) for parse in parses] == [True, False, False]


def test_dev_set_has_unique_string_texts():
    cases = load_dev_set()
    assert {type(case.text) for case in cases} == {str}
    assert len({(case.model, case.text) for case in cases}) == len(cases)


def test_unknown_expectation_key_error_names_the_line(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text('\n{"kind": "filler", "model": "home", "text": "um", "expected": {"intents": null}}\n')
    with pytest.raises(ValueError, match=r"cases\.jsonl:2: .*'intents'"):
        load_json_lines(path)
