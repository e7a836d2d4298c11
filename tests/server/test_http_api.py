import json
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from fastapi.testclient import TestClient

from deixis.core.errors import MissingExtraError, OptionError
from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.result import Parse
from deixis.server import create_app, schemas
from deixis.server.app import MAX_REQUEST_BYTES

JSON_HEADERS = {"content-type": "application/json"}
ORDER_TEXT = "🍵 two big teas"
COMBINED_TEXT = "stop and play"
ORDER_SLOTS = (
    Slot.from_spans(ORDER_TEXT, "size", [(6, 9)], value="large", role="cup", group="1"),
    Slot.from_spans(ORDER_TEXT, "drink", [(10, 14)]),
)
COMMAND_SLOTS = tuple(
    Slot.from_spans(COMBINED_TEXT, COMBINE, [span], intents=[Frame(intent)])
    for intent, span in [("stop", (0, 4)), ("play", (9, 13))]
)
RANKINGS = {
    ORDER_TEXT: [(Frame("order", ORDER_SLOTS), 0.6), (Frame("order"), 0.2), (Frame("play"), 0.1)],
    COMBINED_TEXT: [(Frame(COMBINE, COMMAND_SLOTS), 0.9)],
    "when do you open": [(Frame("faq/hours"), 0.7), (Frame("faq/address"), 0.2), (Frame("order"), 0.05)],
}


class StubParser:
    """Returns the parses in `RANKINGS`, or raises `error`. `last_options` has the options of the latest call."""

    intents = ("order", "play", "stop", "faq/hours", "faq/address", "chitchat/joke")
    error = None

    def parse(self, text, **options):
        self.last_options = options
        if self.error:
            raise self.error
        if text not in RANKINGS:
            return Parse(text, None, reason="out of scope")
        best, *alternatives = (Parse(text, frame, confidence) for frame, confidence in RANKINGS[text])
        return replace(best, alternatives=tuple(alternatives[: options.get("n_best", 1) - 1]))

    def parse_batch(self, texts, **options):
        return [self.parse(text, **options) for text in texts]


@pytest.fixture
def parser():
    return StubParser()


@pytest.fixture
def client(parser):
    return TestClient(create_app(parser))


def post_json(client, path, **body):
    """Send `body` through `json.dumps`, which can encode NaN and lone surrogates."""
    return client.post(path, content=json.dumps(body), headers=JSON_HEADERS)


@pytest.mark.parametrize("text", [ORDER_TEXT, COMBINED_TEXT, "", "\0 \ud800"])
def test_parse_response_matches_parser_and_schema(client, parser, text):
    response = post_json(client, "/parse", text=text, n_best=3).json()
    assert response == parser.parse(text, n_best=3).to_dict()
    schemas.Parse.model_validate(response)


def test_batch_response_keeps_index_of_declined_text(client):
    parses = post_json(client, "/parse/batch", texts=[ORDER_TEXT, "", COMBINED_TEXT]).json()
    assert [parse["intent"] for parse in parses] == ["order", None, COMBINE]


def test_request_options_override_server_defaults(parser):
    client = TestClient(create_app(parser, beam=2, threshold=0.5))
    entities = {"drink": ["tea"], "size": {"large": ["big"]}}
    post_json(client, "/parse", text=ORDER_TEXT, threshold=0, intents=["order"], entities=entities)
    assert parser.last_options == {"beam": 2, "threshold": 0, "intents": ["order"], "entities": entities}


def test_now_is_converted_to_request_timezone(client, parser):
    post_json(client, "/parse", text=ORDER_TEXT, now="2027-06-09T12:00:00Z", timezone="Asia/Tokyo")
    assert parser.last_options["now"].replace(tzinfo=None) == datetime(2027, 6, 9, 21)
    assert parser.last_options["now"].tzinfo == ZoneInfo("Asia/Tokyo")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("text", 7),
        ("beam", 10**6),
        ("threshold", float("nan")),
        ("treshold", 0.5),
        ("now", "2027-06-09T12:00:00"),
        ("now", "0001-01-01T00:00:00Z"),
        ("timezone", "Atlantis/Harbour"),
        ("timezone", "America"),
        ("timezone", "x" * 500),
        ("entities", {"drink": "tea"}),
    ],
)
def test_validation_error_names_invalid_field(client, field, value):
    response = post_json(client, "/parse", **{"text": ORDER_TEXT, field: value})
    assert response.status_code == 422
    assert response.json()["detail"].startswith(f"body.{field}")


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"text": "\xff"}', b"[" * 100_000], ids=len)
def test_malformed_body_is_client_error(client, body):
    assert client.post("/parse", content=body, headers=JSON_HEADERS).status_code in (400, 422)


@pytest.mark.parametrize(("error", "status"), [(OptionError("no intent x"), 422), (MissingExtraError("values"), 501)])
def test_deixis_error_response_keeps_message(client, parser, error, status):
    parser.error = error
    response = post_json(client, "/parse", text=ORDER_TEXT)
    assert (response.status_code, response.json()) == (status, {"detail": str(error)})


def test_unexpected_exception_is_logged_without_utterance(client, parser, caplog):
    parser.error = KeyError(ORDER_TEXT)
    assert post_json(client, "/parse", text=ORDER_TEXT).status_code == 500
    assert "KeyError" in caplog.text
    assert "teas" not in caplog.text


def test_oversized_request_is_rejected(client):
    assert post_json(client, "/parse", text="x" * MAX_REQUEST_BYTES).status_code == 413
    assert (
        client.post("/parse", content=iter([b" " * MAX_REQUEST_BYTES, b"{}"]), headers=JSON_HEADERS).status_code == 413
    )
    assert post_json(client, "/parse/batch", texts=[""] * (schemas.MAX_BATCH_SIZE + 1)).status_code == 422


def test_openapi_is_served_without_cdn_documentation_pages(client):
    assert set(client.get("/openapi.json").json()["paths"]) == {"/parse", "/parse/batch", "/model/parse", "/health"}
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


def test_openapi_keeps_published_schema_names_and_operation_ids(client):
    document = client.get("/openapi.json").json()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert [operation["operationId"] for operation in operations] == [
        "parse_parse_post",
        "parse_batch_parse_batch_post",
        "parse_for_rasa_model_parse_post",
        "health_health_get",
    ]
    component_schemas = document["components"]["schemas"]
    expected_names = {"BatchRequest", "Frame", "Paraphrase", "Parse", "ParseRequest", "RasaRequest", "Refusal", "Slot"}
    assert set(component_schemas) == expected_names | {"Context"}
    assert all(schema["title"] == name for name, schema in component_schemas.items())
    for operation in operations:
        error_schema = operation["responses"]["422"]["content"]["application/json"]["schema"]
        assert error_schema == {"$ref": "#/components/schemas/Refusal"}


def request_rasa_message(client, text):
    return post_json(client, "/model/parse", text=text, token=None, message_id="default").json()


def test_rasa_message_has_entities_and_intent_ranking(client):
    message = request_rasa_message(client, ORDER_TEXT)
    common_fields = {"confidence_entity": 0.6, "extractor": "Deixis"}
    assert message["intent"] == {"name": "order", "confidence": 0.6}
    assert message["intent_ranking"] == [message["intent"], {"name": "play", "confidence": 0.1}]
    assert message["entities"] == [
        {"entity": "size", "start": 6, "end": 9, "value": "large", "role": "cup", "group": "1", **common_fields},
        {"entity": "drink", "start": 10, "end": 14, "value": "teas", **common_fields},
    ]


@pytest.mark.parametrize("text", ["qzv plorkt", "/ not a payload", "/"])
def test_rasa_message_has_fallback_intent_for_declined_text(client, text):
    message = request_rasa_message(client, text)
    assert ([intent["name"] for intent in message["intent_ranking"]], message["entities"]) == (["nlu_fallback"], [])


def test_rasa_ranking_keeps_intent_below_threshold(parser):
    message = request_rasa_message(TestClient(create_app(parser, threshold=0.8)), ORDER_TEXT)
    assert message["intent"] == {"name": "nlu_fallback", "confidence": 0.8}
    assert message["intent_ranking"][1]["name"] == "order"


def test_rasa_message_has_response_selector_for_retrieval_intent(client):
    message = request_rasa_message(client, "when do you open")
    hours_response = {"intent_response_key": "faq/hours", "confidence": 0.7}
    assert [intent["name"] for intent in message["intent_ranking"]] == ["faq", "order"]
    assert message["intent"] == {"name": "faq", "confidence": 0.7, "full_retrieval_intent_name": "faq/hours"}
    assert message["response_selector"] == {
        "all_retrieval_intents": ["chitchat", "faq"],
        "faq": {
            "response": {**hours_response, "utter_action": "utter_faq/hours"},
            "ranking": [hours_response, {"intent_response_key": "faq/address", "confidence": 0.2}],
        },
    }


@pytest.mark.parametrize(
    ("text", "intent", "confidence", "entities"),
    [
        (" /restart ", "restart", 1, []),
        ('/order@0.5{"drink": ["tea", "mate"], "cups": 2}', "order", 0.5, ["drink=tea", "drink=mate", "cups=2"]),
        ('/order{\n"drink": "tea"\n}', "order", 1, ["drink=tea"]),
        ("/order{drink}", "order", 1, []),
        ('/order{"drink":"tea"} thanks', "order", 1, ["drink=tea"]),
        ("/affirm@1.5", "affirm", 1, []),
        ("/affirm@0.5.1", "affirm", 0, []),
        ('/order{"cups": 1e999}', "order", 1, []),
    ],
)
def test_rasa_button_payload_bypasses_parser(client, text, intent, confidence, entities):
    message = request_rasa_message(client, text)
    assert message["intent"] == {"name": intent, "confidence": confidence}
    assert [f"{entity['entity']}={entity['value']}" for entity in message["entities"]] == entities
