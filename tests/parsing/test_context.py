import json

import pytest
from fastapi.testclient import TestClient

from deixis import Context
from deixis.core import reasons
from deixis.core.errors import OptionError
from deixis.inference.bundle import Calibration
from deixis.server import create_app
from tests.support.commands import invoke_cli

QUESTION = Context("CREATE_TIMER", "DATE_TIME")


@pytest.mark.parametrize(
    ("text", "context", "expected_intent", "expected_slots"),
    [
        ("ten minutes", QUESTION, "CREATE_TIMER", [("DATE_TIME", "ten minutes")]),
        ("what about tomorrow", Context("GET_WEATHER"), "GET_WEATHER", [("DATE_TIME", "tomorrow")]),
        ("what is the weather in Boston", QUESTION, "GET_WEATHER", [("LOCATION", "Boston")]),
        ("never mind", QUESTION, None, []),
    ],
)
def test_text_is_parsed_under_context(built_in_parser, text, context, expected_intent, expected_slots):
    parse = built_in_parser.parse(text, context=context)
    assert (parse.intent, [(slot.name, slot.text) for slot in parse.slots]) == (expected_intent, expected_slots)
    assert built_in_parser.parse_batch([text, "play jazz"], context=context)[0] == parse


def test_context_disables_only_the_cosine_threshold():
    calibration = Calibration(scope_thresholds=(0.0, 0.5))
    assert calibration.find_rejection_reason([1.0, 0.1]) == reasons.OUT_OF_SCOPE
    assert calibration.find_rejection_reason([1.0, 0.1], has_context=True) is None
    assert calibration.find_rejection_reason([-1.0, 0.9], has_context=True) == reasons.OUT_OF_SCOPE
    assert calibration.find_rejection_reason([1.0, 0.9, -1.0, 1.0], has_context=True) == reasons.NEGATED


def test_context_disables_paraphrase_fallback(built_in_parser, monkeypatch):
    monkeypatch.setattr(built_in_parser, "_get_policy", lambda mode, gate: object())  # any use of the policy raises
    assert built_in_parser.parse("ten minutes", context=QUESTION, paraphrase="lm", gate=1.0).intent == "CREATE_TIMER"


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (Context("fly"), "no intent 'fly'"),
        (Context("light_on", "planet"), "no slot 'planet'"),
        (Context("COMBINE"), "one command"),
        (Context(None), "must be a deixis.Context"),
        ("light_on", "must be a deixis.Context"),
        (Context("light_on", "room"), "trained with dialogue contexts"),
    ],
)
def test_invalid_context_raises_option_error(home_parser, context, message):
    with pytest.raises(OptionError, match=message):
        home_parser.parse("the kitchen", context=context)


def test_server_takes_context(built_in_parser):
    client = TestClient(create_app(built_in_parser))
    context = {"intent": "ADD_TIME_TIMER", "slot": "DATE_TIME"}
    assert client.post("/parse", json={"text": "ten minutes", "context": context}).json()["intent"] == "ADD_TIME_TIMER"
    response = client.post("/parse/batch", json={"texts": ["ten minutes"], "context": {"intent": "fly"}})
    assert (response.status_code, "no intent 'fly'" in response.json()["detail"]) == (422, True)


def test_command_takes_context(built_in_parser, monkeypatch):
    monkeypatch.setattr("deixis.load", lambda *arguments: built_in_parser)
    result = invoke_cli("parse", "--context-intent=ADD_TIME_TIMER", "--context-slot=DATE_TIME", "ten minutes")
    assert json.loads(result.stdout)["intent"] == "ADD_TIME_TIMER"
    assert "requires --context-intent" in invoke_cli("parse", "--context-slot=DATE_TIME", "ten", status=1).stderr
