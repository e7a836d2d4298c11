"""Tests the Rasa client against a mock server on loopback. `python -m benchmarks.paraphrase rasa` uses a real one."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from deixis.core.errors import OptionError
from deixis.paraphrase import Fallback, Policy
from deixis.paraphrase.rasa import RasaError, RasaServer


class MockRasaHandler(BaseHTTPRequestHandler):
    """Responds like `/model/parse`. The texts "no model" and "html" produce invalid responses."""

    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"].strip()
        self.server.request_paths.append(self.path)
        start = text.find("study")
        entities = [{"entity": "room", "start": start, "end": start + 5, "value": "office"}] if start >= 0 else []
        intent = "nlu_fallback" if text == "qzv" else "chat" if text.startswith("erm") else "heat_room"
        confidence = 0.1 if intent == "chat" else 0.4
        message = {"text": text, "intent": {"name": intent, "confidence": confidence}, "entities": entities}
        if text == "when do you open":
            message["intent"] |= {"name": "faq", "full_retrieval_intent_name": "faq/hours"}
        elif text == "where are you":
            message["intent"]["name"] = "faq"
            message["response_selector"] = {"faq": {"response": {"intent_response_key": "faq/address"}}}
        self.send_response(409 if text == "no model" else 200)
        self.end_headers()
        self.wfile.write(b"<html>" if text == "html" else json.dumps(message).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def mock_server():
    with HTTPServer(("127.0.0.1", 0), MockRasaHandler) as server:
        server.request_paths = []
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def rasa_client(mock_server):
    return RasaServer(f"http://127.0.0.1:{mock_server.server_port}/", token="a b")


def test_assess_converts_message_to_parse_of_unstripped_text(mock_server, rasa_client):
    assessment = rasa_client.assess("  heat the study")
    assert (assessment.parse.intent, assessment.gate_score) == ("heat_room", 0.4)
    assert [(slot.text, slot.value) for slot in assessment.parse.slots] == [("study", "office")]
    assert mock_server.request_paths[-1] == "/model/parse?token=a+b"


@pytest.mark.parametrize(("text", "intent"), [("when do you open", "faq/hours"), ("where are you", "faq/address")])
def test_assess_returns_full_retrieval_intent(rasa_client, text, intent):
    assert rasa_client.assess(text).parse.intent == intent


def test_assess_declines_nlu_fallback(rasa_client):
    assert rasa_client.assess("qzv").parse.frame is None


def test_fallback_wraps_rasa_with_seq2seq_generator(rasa_client, home_parser):
    parse = Fallback(rasa_client, home_parser.generators, Policy("seq2seq", margin=-1)).parse("erm the study")
    assert (parse.intent, parse.generator, parse.slots[0].spans) == ("heat_room", "seq2seq", ((8, 13),))


def test_fallback_rejects_lm_generator_without_word_probabilities(rasa_client, home_parser):
    with pytest.raises(OptionError, match="requires word_probabilities"):
        Fallback(rasa_client, home_parser.generators, Policy("lm")).parse("erm the study")


@pytest.mark.parametrize(("text", "message"), [("no model", "409"), ("html", "is not a Rasa message")])
def test_assess_raises_rasa_error_on_invalid_response(rasa_client, text, message):
    with pytest.raises(RasaError, match=message):
        rasa_client.assess(text)


def test_rasa_server_rejects_url_without_scheme(mock_server):
    with pytest.raises(OptionError, match="http://"):
        RasaServer(f"127.0.0.1:{mock_server.server_port}")
