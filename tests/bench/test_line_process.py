"""The line protocol between a benchmark and its subprocess."""

import pytest

from deixis.bench.process import start_line_process
from deixis.core.errors import DeixisError


def test_stream_requests_does_not_deadlock_beyond_the_pipe_capacity():
    with start_line_process(["-u", "-c", "while True: print(input())"]) as process:
        process.stream_requests(["x" * 100] * 3000)
        assert process.send_request("two\nlines").strip() == b"two lines"


def test_send_request_raises_if_the_process_exits():
    arguments = ["-c", "input(); raise SystemExit(3)"]
    with start_line_process(arguments) as process, pytest.raises(DeixisError, match="status 3"):
        process.send_request("hello")
