"""Timeouts, the Host check and scheduling, on a server in a thread of the test process."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from fastapi.testclient import TestClient

from deixis.core.errors import OptionError
from deixis.core.result import Parse
from deixis.server import create_app, listener, scheduling
from tests.support.server import serve_app

TIMEOUT_SECONDS = 30  # reached only if a test fails
HEADERS = b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 13\r\n"


class BlockingParser:
    """Blocks on the text "slow" until `release_event` is set."""

    intents = ()

    def __init__(self):
        self.started_calls, self.release_event, self.batch_options = threading.Semaphore(0), threading.Event(), []

    def parse(self, text, **options):
        if text == "slow":
            self.started_calls.release()
            assert self.release_event.wait(TIMEOUT_SECONDS)
        return Parse(text, None)

    def parse_batch(self, texts, **options):
        self.batch_options.append(options)
        return list(map(self.parse, texts))


@contextmanager
def start_server(parser):
    """Yield the server, its thread, and a client of it."""
    with serve_app(create_app(parser)) as (server, thread, url):
        try:
            with httpx2.Client(base_url=url, trust_env=False, timeout=TIMEOUT_SECONDS) as client:
                yield server, thread, client
        finally:
            parser.release_event.set()


def open_socket(client, data):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), TIMEOUT_SECONDS)
    connection.sendall(data)
    return connection


def read_until_closed(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def test_read_timeout_closes_incomplete_requests_but_not_a_slow_parse(monkeypatch):
    monkeypatch.setattr(listener, "READ_TIMEOUT_SECONDS", 0.3)
    parser = BlockingParser()
    with start_server(parser) as (_, _, client):
        slow_connection = open_socket(client, HEADERS.replace(b"13", b"15") + b'\r\n{"text":"slow"}')
        assert parser.started_calls.acquire(timeout=TIMEOUT_SECONDS)
        complete_request = HEADERS + b'\r\n{"text": "a"}'
        connections = [open_socket(client, data) for data in (b"", HEADERS, HEADERS + b"\r\n{")]
        reused_connection = open_socket(client, complete_request + HEADERS + b"\r\n{")
        assert list(map(read_until_closed, connections)) == [b""] * 3
        assert read_until_closed(reused_connection).count(b"HTTP/1.1 200") == 1
        parser.release_event.set()
        assert read_until_closed(slow_connection).startswith(b"HTTP/1.1 200")


def test_shutdown_waits_for_neither_an_incomplete_request_nor_a_slow_parse(monkeypatch):
    monkeypatch.setattr(listener, "READ_TIMEOUT_SECONDS", 10 * TIMEOUT_SECONDS)
    monkeypatch.setattr(listener, "SHUTDOWN_TIMEOUT_SECONDS", 0.1)
    parser = BlockingParser()
    with (
        start_server(parser) as (server, thread, client),
        open_socket(client, HEADERS + b"\r\n{"),
        open_socket(client, HEADERS.replace(b"13", b"15") + b'\r\n{"text":"slow"}'),
    ):
        assert parser.started_calls.acquire(timeout=TIMEOUT_SECONDS)
        server.should_exit = True
        thread.join(TIMEOUT_SECONDS / 2)
        assert not thread.is_alive()


def test_slow_requests_do_not_block_a_default_request():
    parser = BlockingParser()
    costly_requests = [("/parse", {"text": "slow", "beam": 64}), ("/parse/batch", {"texts": ["slow"]})]
    requests = [("/parse", {"text": "slow"}), *costly_requests * scheduling.THREAD_COUNT]
    with ThreadPoolExecutor(len(requests)) as pool, start_server(parser) as (_, _, client):
        futures = [pool.submit(client.post, path, json=body) for path, body in requests]
        for _ in range(1 + scheduling.THREAD_COUNT):
            assert parser.started_calls.acquire(timeout=TIMEOUT_SECONDS)
        assert client.post("/parse", json={"text": "fast"}).json()["text"] == "fast"
        assert not any(future.done() for future in futures)
        parser.release_event.set()
        assert {future.result().status_code for future in futures} == {200}


def test_chunked_batch_keeps_its_order_and_one_reference_time():
    parser, texts = BlockingParser(), ["a" * (index * 7 % 11) + str(index) for index in range(150)]
    response = TestClient(create_app(parser)).post("/parse/batch", json={"texts": texts, "resolve": True})
    assert [parse["text"] for parse in response.json()] == texts
    assert len(parser.batch_options) == 3
    assert len({options["now"] for options in parser.batch_options}) == 1


@pytest.mark.parametrize(
    ("host", "allowed_hosts", "header", "expected_status"),
    [
        ("127.0.0.1", [], "rebound.example", 400),
        ("localhost", [], "localhost.example:8000", 400),
        ("127.0.0.1", [], "LOCALHOST:8000", 200),
        ("::1", [], "[::1]:8000", 200),
        ("127.0.0.2", [], "127.0.0.2:8000", 200),
        ("127.0.0.1", ["nlu.example"], "nlu.example", 200),
        ("0.0.0.0", [], "nlu.example", 200),
        ("0.0.0.0", ["nlu.example"], "rebound.example", 400),
    ],
)
def test_host_check(host, allowed_hosts, header, expected_status):
    app = listener.create_server(create_app(BlockingParser()), host, 0, allowed_hosts).config.app  # opens no socket
    assert TestClient(app).get("/health", headers={"Host": header}).status_code == expected_status


@pytest.mark.parametrize("name", ["nlu.example:8000", "http://nlu.example", "a*", ""])
def test_invalid_allowed_host_is_option_error(name):
    with pytest.raises(OptionError, match="--allow-host"):
        listener.create_server(None, "127.0.0.1", 0, [name])
