"""Rasa's HTTP contract: one intent per message, any content type, and the routes that describe the server."""

import pytest
from fastapi.testclient import TestClient

from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.result import Parse
from deixis.server import create_app
from deixis.server.rasa import RASA_API_VERSION, convert_parse
from tests.support.examples import build_example

INTENTS = ("affirm", "affirm+ask_price", "ask_price", "book", "cancel", "greet")
FORM_HEADERS = {"content-type": "application/x-www-form-urlencoded"}


@pytest.fixture
def client(home_parser):
    return TestClient(create_app(home_parser), base_url="http://127.0.0.1")


@pytest.mark.parametrize(
    ("commands", "expected_intent", "expected_values"),
    [
        ([("greet", "hello"), ("ask_price", "how much is it")], "ask_price", []),
        ([("ask_price", "how much is it"), ("greet", "hello")], "ask_price", []),
        ([("greet", "good morning"), ("cancel", "cancel it")], "cancel", []),
        ([("greet", "a good morning to you"), ("book", "to [Oslo](city)")], "book", ["Oslo"]),
        ([("cancel", "not [Rome](city)"), ("book", "a seat to [Oslo](city)")], "book", ["Oslo"]),
        ([("book", "to [Rome](city)"), ("book", "to [Oslo](city)")], "book", ["Rome", "Oslo"]),
        ([("ask_price", "the fare to [Oslo](city)"), ("affirm", "yes")], "affirm+ask_price", ["Oslo"]),
        ([], "nlu_fallback", []),
    ],
)
def test_several_commands_become_one_intent(commands, expected_intent, expected_values):
    examples = [build_example(*command) for command in commands]
    frame = Frame(COMBINE, tuple(Slot(COMBINE, example.text, (), None, (example.frame,)) for example in examples))
    message = convert_parse(Parse("", frame, 0.9), 0.5, INTENTS)
    assert message["intent"]["name"] == expected_intent
    assert [entity["value"] for entity in message["entities"]] == expected_values


@pytest.mark.parametrize("headers", [{}, FORM_HEADERS])
def test_model_parse_ignores_content_type(client, headers):
    response = client.post("/model/parse", content='{"text": "/greet"}', headers=headers)
    assert response.json()["intent"]["name"] == "greet"


@pytest.mark.parametrize("body", [b"text=hi", b"\xff", b"{}", b"", b"[" * 200_000], ids=lambda body: repr(body[:8]))
def test_model_parse_rejects_malformed_body(client, body):
    response = client.post("/model/parse", content=body, headers=FORM_HEADERS)
    assert response.status_code == 422
    assert response.json()["detail"].startswith("body")


@pytest.mark.parametrize("accept", ["", "*/*", "application/json", "text/plain, text/html; q=0.0"])
def test_root_returns_rasa_greeting_unless_html_is_accepted(client, accept):
    response = client.get("/", headers={"accept": accept})
    assert response.text.startswith("Hello from Rasa")
    assert response.headers["vary"] == "Accept"


@pytest.mark.parametrize("accept", ["text/html,application/xhtml+xml,*/*;q=0.8", "text/plain;q=0.1, TEXT/HTML;q=0.5"])
def test_root_returns_page_with_strict_policy_to_browser(client, accept):
    response = client.get("/", headers={"accept": accept})
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    policy = response.headers["content-security-policy"]
    assert {"default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    assert "://" not in response.text


def test_server_description_routes_have_rasa_fields(client, home_parser):
    assert client.get("/").text.startswith(f"Hello from Rasa: {RASA_API_VERSION}")
    assert client.get("/version").json().keys() >= {"version", "minimum_compatible_version"}
    status = client.get("/status").json()
    assert status.keys() == {"model_file", "model_id", "num_active_training_jobs"}
    assert status["model_id"] == home_parser.bundle.training["fingerprint"]
