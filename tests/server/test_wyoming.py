import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from wyoming.asr import Transcript
from wyoming.client import AsyncClient
from wyoming.event import Event, async_read_event
from wyoming.info import Describe, Info
from wyoming.intent import Intent, Recognize
from wyoming.ping import Ping

from deixis.core import reasons
from deixis.core.dataset import Entity
from deixis.core.errors import DataError, OptionError
from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.number_range import NumberRange
from deixis.core.result import Parse
from deixis.inference.bundle import Bundle
from deixis.server import wyoming_entities, wyoming_listener
from deixis.server.wyoming_agent import AMBIGUOUS_TARGETS, UNKNOWN_AREA, Agent, convert_parse
from deixis.server.wyoming_entities import EntitiesFile
from deixis.server.wyoming_listener import MAX_EVENT_BYTES, parse_uri, serve_agent
from tests.support.commands import DEIXIS_COMMAND, invoke_cli

KITCHEN_TEXT = "turn on the kitchen light"
KITCHEN_REPLY = [("light_on", {"room": "kitchen"})]
LIGHTS_HERE = Frame("HassTurnOff", (Slot.from_constant("domain", "light"),), context_slots=("area",))


def build_frame(intent, *slots):
    return Frame(intent, tuple(Slot(name, str(value), ((0, 1),), value) for name, value in slots))


def combine_frames(*frames):
    return Frame(COMBINE, tuple(Slot(COMBINE, "", ((0, 1),), "", (frame,)) for frame in frames))


def summarize_events(events):
    """Return (name, slots) for an intent, the reason for `not-recognized`, and the type for any other event."""
    summary = []
    for event in events:
        if Intent.is_type(event.type):
            intent = Intent.from_event(event)
            assert intent.text is None
            summary.append((intent.name, {entity.name: entity.value for entity in intent.entities}))
        else:
            summary.append(event.data["context"]["reason"] if event.type == "not-recognized" else event.type)
    return summary


@asynccontextmanager
async def start_server(agent):
    async with asyncio.timeout(60), serve_agent(agent, "127.0.0.1", 0) as uri:
        yield uri


async def request_reply(uri, *events):
    """Send `events` on a new connection, and read one reply as Home Assistant does."""
    async with AsyncClient.from_uri(uri) as client:
        for event in events:
            await client.write_event(event)
        reply = [await client.read_event()]
        while reply[0].type == "intents-start" and reply[-1].type != "intents-stop":
            reply.append(await client.read_event())
        return reply


def exchange_events(agent, *events):
    async def run_exchange():
        async with start_server(agent) as uri:
            return await request_reply(uri, *events)

    return asyncio.run(run_exchange())


@pytest.fixture(scope="module")
def agent(home_parser):
    return Agent(home_parser, ["en"])


@pytest.fixture
def entities_path(tmp_path, monkeypatch):
    monkeypatch.setattr(wyoming_entities, "DEBOUNCE_SECONDS", 0)
    path = tmp_path / "entities.jsonl"
    write_room(path, "Galley")
    return path


def write_room(path, value):
    path.write_text(json.dumps({"entity": "room", "synonyms": {value: ["kitchen"]}}))


def test_describe_lists_an_installed_intent_model(agent):
    [event] = exchange_events(agent, Describe().event())
    [program] = Info.from_event(event).intent
    assert program.installed
    assert [(model.installed, model.languages) for model in program.models] == [(True, ["en"])]


@pytest.mark.parametrize(("language", "expected"), [("de", ["de"]), (None, [])])
def test_language_defaults_to_that_of_the_number_ranges(home_parser, monkeypatch, language, expected):
    monkeypatch.setattr(Bundle, "entities", [Entity("level", range=NumberRange(0, 9, language=language))])
    [event] = Agent(home_parser).answer_event(Describe().event())
    assert Info.from_event(event).intent[0].models[0].languages == expected


@pytest.mark.parametrize("request_type", [Transcript, Recognize])
def test_command_is_one_intent(agent, request_type):
    event = request_type(KITCHEN_TEXT, context={"conversation_id": "1"}).event()
    assert summarize_events(exchange_events(agent, event)) == KITCHEN_REPLY


def test_typed_slot_is_a_number(agent):
    [(_, slots)] = summarize_events(exchange_events(agent, Transcript("set the heating to 21 degrees").event()))
    assert slots["temperature"] == 21


def test_several_commands_are_between_start_and_stop(agent):
    event = Transcript(f"{KITCHEN_TEXT} and set the heating to 21 degrees").event()
    start, first, second, stop = summarize_events(exchange_events(agent, event))
    assert (start, [first], second[1]["temperature"], stop) == ("intents-start", KITCHEN_REPLY, 21, "intents-stop")


@pytest.mark.parametrize(
    ("text", "reason"), [("", reasons.NO_WORDS), ("{{ 7 * 7 }} " * 9000, reasons.TOO_LONG)], ids=len
)
def test_declined_text_is_not_recognized_and_not_echoed(agent, text, reason):
    [event] = exchange_events(agent, Transcript(text).event())
    assert event.type == "not-recognized"
    assert event.data == {"text": "Sorry, I couldn't understand that", "context": {"reason": reason}}


def test_threshold_declines_without_english_text_for_another_language(home_parser):
    [event] = Agent(home_parser, threshold=1.0).answer_event(Transcript(KITCHEN_TEXT, language="de").event())
    assert event.data == {"context": {"reason": reasons.LOW_CONFIDENCE}}


def test_unknown_event_is_ignored_and_ping_is_answered(agent):
    [event] = exchange_events(agent, Event("audio-chunk", {"rate": 16000}, b"\0\0"), Ping("1").event())
    assert (event.type, event.data) == ("pong", {"text": "1"})


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (
            build_frame("HassTurnOn", ("area", "hall"), ("area", "den"), ("domain", "fan")),
            [
                "intents-start",
                ("HassTurnOn", {"area": "hall", "domain": "fan"}),
                ("HassTurnOn", {"area": "den", "domain": "fan"}),
                "intents-stop",
            ],
        ),
        (
            build_frame("HassTurnOn", ("area", "hall"), ("domain", "fan"), ("domain", "light")),
            [("HassTurnOn", {"area": "hall", "domain": ["fan", "light"]})],
        ),
        (
            build_frame("HassLightSet", ("name", "a"), ("brightness", 5), ("name", "b"), ("brightness", 9)),
            [AMBIGUOUS_TARGETS],
        ),
        (LIGHTS_HERE, [UNKNOWN_AREA]),
        (build_frame("HassTurnOff", ("domain", "light")), [("HassTurnOff", {"domain": "light"})]),
        (combine_frames(build_frame("HassTurnOn", ("name", "fan")), LIGHTS_HERE), [UNKNOWN_AREA]),
        (
            replace(build_frame("HassTurnOff", ("area", "den")), context_slots=("area",)),
            [("HassTurnOff", {"area": "den"})],
        ),
    ],
)
def test_slots_are_in_the_form_of_the_intent_handlers(frame, expected):
    assert summarize_events(convert_parse(Parse("text", frame))) == expected


@pytest.mark.parametrize(
    ("context", "area"),
    [
        ({"satellite_id": "assist_satellite.den", "device_id": "4f2a"}, "Den"),
        ({"satellite_id": "assist_satellite.new", "device_id": "4f2a"}, "Hall"),
        ({"conversation_id": "1"}, "Kitchen"),
    ],
)
def test_command_for_here_gets_the_area_of_the_satellite(home_parser, monkeypatch, context, area):
    agent = Agent(home_parser, satellite_areas={"assist_satellite.den": "Den", "4f2a": "Hall", None: "Kitchen"})
    monkeypatch.setattr(home_parser, "parse", lambda text, **_: Parse(text, LIGHTS_HERE))
    events = agent.answer_event(Transcript("lights off", context=context).event())
    assert summarize_events(events) == [("HassTurnOff", {"domain": "light", "area": area})]


@pytest.mark.parametrize(
    "content",
    [
        b"GET /kitchen HTTP/1.1\r\n",
        b"[]\n",
        b"{}\n",
        b"\xff\n",
        b'{"type": 5}\n',
        b'{"type": "transcript"}\n',
        b'{"type": "transcript", "data": ["kitchen"]}\n',
        b'{"type": "transcript", "data": {"text": 5}}\n',
        b'{"type": "transcript", "data": {"text": "kitchen", "context": "kitchen"}}\n',
        b'{"type": "transcript", "data_length": "5"}\n',
        b'{"type": "transcript", "data_length": 3}\n[1]',
        b'{"type": "transcript", "data_length": 99999999999}\n',
        b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
        pytest.param(b"[" * 500_000 + b"\n", id="deep"),
        pytest.param(b" " * (MAX_EVENT_BYTES + 1), id="long"),
    ],
)
def test_malformed_event_gets_an_error_and_affects_no_other_client(agent, content, caplog):
    async def run_clients():
        async with start_server(agent) as uri:
            reader, writer = await asyncio.open_connection(*parse_uri(uri))
            writer.write(content)
            error = await async_read_event(reader)
            writer.close()
            return error, await request_reply(uri, Transcript(KITCHEN_TEXT).event())

    error, reply = asyncio.run(run_clients())
    assert (error.type, error.data["code"]) == ("error", "invalid-event")
    assert "kitchen" not in error.data["text"]
    assert summarize_events(reply) == KITCHEN_REPLY
    assert not caplog.text


def test_crash_is_logged_without_the_utterance(agent, monkeypatch, caplog):
    monkeypatch.setattr(agent, "answer_event", lambda event: int(event.data["text"]))
    [event] = exchange_events(agent, Transcript(KITCHEN_TEXT).event())
    assert event.data == {"text": "internal error", "code": "internal-error"}
    assert "ValueError" in caplog.text
    assert "kitchen" not in caplog.text


def test_concurrent_clients_get_their_own_replies_beside_a_stalled_one(agent):
    events = [Transcript(text).event() for text in (KITCHEN_TEXT, "set the heating to 21 degrees", "")]

    async def run_clients():
        async with start_server(agent) as uri:
            _, writer = await asyncio.open_connection(*parse_uri(uri))
            writer.write(b'{"type": "transcript", "data_length": 50}\n{')
            replies = await asyncio.gather(*(request_reply(uri, event) for event in events * 8))
            writer.close()
            return replies

    assert asyncio.run(run_clients()) == [agent.answer_event(event) for event in events] * 8


def test_idle_connection_is_closed(agent, monkeypatch):
    monkeypatch.setattr(wyoming_listener, "IO_TIMEOUT_SECONDS", 0.01)

    async def read_until_closed():
        async with start_server(agent) as uri, AsyncClient.from_uri(uri) as client:
            return await client.read_event()

    assert asyncio.run(read_until_closed()) is None


def test_shutdown_closes_idle_connections_and_finishes_replies(agent, monkeypatch):
    answer_event, started, released = agent.answer_event, threading.Event(), threading.Event()

    def answer_after_release(event):
        started.set()
        assert released.wait(60)
        return answer_event(event)

    async def release_after_close(client):
        assert await client.read_event() is None
        released.set()
        await client.disconnect()

    async def run_clients():
        async with start_server(agent) as uri:
            idle_client = AsyncClient.from_uri(uri)
            await idle_client.connect()
            tasks = asyncio.gather(
                request_reply(uri, Transcript(KITCHEN_TEXT).event()), release_after_close(idle_client)
            )
            await asyncio.to_thread(started.wait, 60)
        return (await tasks)[0]

    monkeypatch.setattr(agent, "answer_event", answer_after_release)
    assert summarize_events(asyncio.run(run_clients())) == KITCHEN_REPLY


def test_changed_entities_apply_to_the_next_request(home_parser, entities_path):
    agent = Agent(home_parser, entities_file=EntitiesFile(entities_path, home_parser))
    event = Transcript(KITCHEN_TEXT).event()
    assert summarize_events(exchange_events(agent, event)) == [("light_on", {"room": "Galley"})]
    write_room(entities_path, "Scullery")
    assert summarize_events(exchange_events(agent, event)) == [("light_on", {"room": "Scullery"})]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"entity": "room", "val', "entities.jsonl:1: invalid JSON"),
        ("", "contains no entities"),
        ('{"entity": "rooom", "values": ["den"]}', "the model has no slot 'rooom'"),
        (None, "no such file"),
    ],
)
def test_invalid_entities_keep_the_previous_values(home_parser, entities_path, caplog, content, cause):
    entities_file = EntitiesFile(entities_path, home_parser)
    entities_path.unlink()
    if content is not None:
        entities_path.write_text(content)
    for _ in range(2):
        assert entities_file.get_lexicon().lookup_value("room", "kitchen") == "Galley"
    [message] = caplog.messages
    assert cause in message
    with pytest.raises((DataError, OptionError), match=cause):
        EntitiesFile(entities_path, home_parser)
    write_room(entities_path, "Scullery")
    assert entities_file.get_lexicon().lookup_value("room", "kitchen") == "Scullery"


def test_entities_that_are_still_being_written_are_not_used(home_parser, entities_path, monkeypatch):
    entities_file = EntitiesFile(entities_path, home_parser)
    write_room(entities_path, "Scullery")
    with monkeypatch.context() as patch:
        patch.setattr(wyoming_entities.time, "sleep", lambda _: write_room(entities_path, "Cookhouse"))
        assert entities_file.get_lexicon().lookup_value("room", "kitchen") == "Galley"
    assert entities_file.get_lexicon().lookup_value("room", "kitchen") == "Cookhouse"


@pytest.mark.parametrize(
    ("uri", "address"),
    [("tcp://:10500", ("127.0.0.1", 10500)), ("tcp://0.0.0.0:1/", ("0.0.0.0", 1)), ("tcp://[::1]:0", ("::1", 0))],
)
def test_uri_defaults_to_loopback(uri, address):
    assert parse_uri(uri) == address


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(
            (["--wyoming", uri], f"got {uri!r}")
            for uri in ("10500", "tcp://localhost", "tcp://:99999", "tcp://[::1:5", "unix:///tmp/socket", "tcp://:1/x")
        ),
        (["--wyoming", "tcp://:0", "--port", "8000"], "--port applies only to HTTP"),
        (["--entities", "names.json"], "--entities requires --wyoming"),
        (["--wyoming", "tcp://:0", "--satellite-area", "den="], "must be ID=AREA or AREA; got 'den='"),
        (["--wyoming", "tcp://:0", "--satellite-area", "a", "--satellite-area", "b"], "conflicts with"),
    ],
)
def test_invalid_option_is_named(arguments, message):
    assert message in invoke_cli("serve", *arguments, status=1).output


def test_busy_port_is_named(agent):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(OptionError, match=f"cannot listen on tcp://127.0.0.1:{port}: .*address"):
            asyncio.run(serve_agent(agent, "127.0.0.1", port).__aenter__())


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "wyoming.asr", None)
    monkeypatch.delitem(sys.modules, "deixis.server.wyoming_agent")
    assert "requires the 'wyoming' extra" in invoke_cli("serve", "--wyoming", "tcp://:0", status=1).output


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
def test_command_serves_until_sigterm_and_logs_no_utterance(home_bundle, entities_path):
    options = ["--model", home_bundle, "--wyoming", "tcp://:0", "--entities", entities_path, "--language", "en-GB"]
    with subprocess.Popen([*DEIXIS_COMMAND, "serve", *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            uri = re.search(r"tcp://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            [info] = asyncio.run(request_reply(uri, Describe().event()))
            reply = asyncio.run(request_reply(uri, Transcript(KITCHEN_TEXT).event()))
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.stderr.read() == ""
    assert server.returncode == 0
    assert Info.from_event(info).intent[0].models[0].languages == ["en-GB"]
    assert summarize_events(reply) == [("light_on", {"room": "Galley"})]
