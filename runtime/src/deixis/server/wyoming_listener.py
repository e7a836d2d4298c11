"""Serves an `Agent` over TCP, with a size limit, timeouts and graceful shutdown.

The wyoming library reads and writes the events. Its server classes are not used, because they buffer an event of any
declared length, have no timeouts, and drop the requests in progress when they stop.
"""

import asyncio
import logging
import signal
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import cast
from urllib.parse import urlsplit

from deixis.core.errors import OptionError, require_extra
from deixis.server.wyoming_agent import Agent

with require_extra("wyoming"):
    from wyoming.error import Error
    from wyoming.event import Event, async_read_event, async_write_event

DEFAULT_HOST = "127.0.0.1"
MAX_EVENT_BYTES = 1 << 20  # for each of an event's header, data and payload
IO_TIMEOUT_SECONDS = 60.0  # for receiving one event, including the idle time before it, and for sending one reply
SHUTDOWN_TIMEOUT_SECONDS = 5.0

logger = logging.getLogger(__name__)


def parse_uri(uri: str) -> tuple[str, int]:
    """Return the host and port of `tcp://[HOST]:PORT`, or raise `OptionError`. The default host is loopback."""
    with suppress(ValueError):
        parts = urlsplit(uri)
        has_other_parts = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
        if parts.scheme == "tcp" and parts.port is not None and not has_other_parts:
            return parts.hostname or DEFAULT_HOST, parts.port
    raise OptionError(f"--wyoming must be tcp://HOST:PORT or tcp://:PORT, with a port up to 65535; got {uri!r}")


@asynccontextmanager
async def serve_agent(agent: Agent, host: str, port: int) -> AsyncIterator[str]:
    """Serve `agent` during the block, and yield its URI. Raises `OptionError` if the address cannot be bound."""
    connections = _Connections(agent)
    try:
        server = await asyncio.start_server(connections.handle_connection, host, port, limit=MAX_EVENT_BYTES)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OptionError(f"--wyoming cannot listen on {_format_uri(host, port)}: {cause}") from None
    try:
        yield _format_uri(*server.sockets[0].getsockname()[:2])
    finally:
        server.close()
        await connections.shut_down()
        server.abort_clients()


def run_agent(agent: Agent, host: str, port: int, on_listening: Callable[[str], None]) -> None:
    """Run `serve_agent` until SIGINT or SIGTERM. `on_listening` receives the URI."""

    async def serve_until_signal() -> None:
        loop, stop_event = asyncio.get_running_loop(), asyncio.Event()
        for signal_number in (signal.SIGINT, signal.SIGTERM):  # Windows has no `loop.add_signal_handler`
            signal.signal(signal_number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop_event.set))
        async with serve_agent(agent, host, port) as uri:
            on_listening(uri)
            await stop_event.wait()

    asyncio.run(serve_until_signal())


class _InvalidEventError(Exception):
    """The stream cannot be read any further. The message quotes none of its content."""


class _LimitedReader:
    """The methods of `StreamReader` that `async_read_event` calls, which here enforce `MAX_EVENT_BYTES`."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self.is_at_end = False

    async def readline(self) -> bytes:
        """Read a header. The stream's own limit raises `ValueError` for one that is too long."""
        try:
            line = await self._reader.readline()
        except ValueError:
            raise _InvalidEventError(f"an event's header exceeds {MAX_EVENT_BYTES} bytes") from None
        self.is_at_end = not line
        return line

    async def readexactly(self, length: int) -> bytes:
        """Read the data or the payload."""
        if length > MAX_EVENT_BYTES:
            raise _InvalidEventError(f"an event's data_length or payload_length exceeds {MAX_EVENT_BYTES} bytes")
        return await self._reader.readexactly(length)


class _Connections:
    """The open connections. Each answers its events in order, in a thread pool that all of them share."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._tasks: set[asyncio.Task[None]] = set()
        self._read_timeouts: set[asyncio.Timeout] = set()
        self._is_shutting_down = False

    def handle_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Start the task that serves a new connection."""
        task = asyncio.create_task(self._serve_connection(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def shut_down(self) -> None:
        """Close the connections that are waiting for an event, and wait for the replies in progress."""
        self._is_shutting_down = True
        for timeout in self._read_timeouts:
            if not timeout.expired():
                timeout.reschedule(0)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=SHUTDOWN_TIMEOUT_SECONDS)

    async def _serve_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            try:
                while not self._is_shutting_down and (event := await self._receive_event(reader)):
                    await _write_events(writer, await asyncio.to_thread(self._agent.answer_event, event))
            except _InvalidEventError as error:
                await _write_events(writer, [Error(str(error), "invalid-event").event()])
            except OSError:
                raise
            except Exception as error:
                # The exception's message can quote the utterance, so only its type and traceback are logged.
                stack = "".join(traceback.format_tb(error.__traceback__))
                logger.error("%s while answering an event\n%s", type(error).__name__, stack)
                await _write_events(writer, [Error("internal error", "internal-error").event()])
        except OSError:  # a timeout, or the client has disconnected
            writer.transport.abort()
        finally:
            writer.close()

    async def _receive_event(self, reader: asyncio.StreamReader) -> Event | None:
        async with asyncio.timeout(IO_TIMEOUT_SECONDS) as timeout:
            self._read_timeouts.add(timeout)
            try:
                return await _read_event(_LimitedReader(reader))
            finally:
                self._read_timeouts.discard(timeout)


async def _read_event(reader: _LimitedReader) -> Event | None:
    """Return the next event, or None at the end of the stream."""
    # For malformed input, the library returns None, raises one of these, or returns fields of any type.
    with suppress(AttributeError, KeyError, RecursionError):
        event = await async_read_event(cast("asyncio.StreamReader", reader))
        if reader.is_at_end:
            return None
        if event and isinstance(event.type, str) and isinstance(event.data or {}, dict):
            return Event(event.type, event.data or {})
    raise _InvalidEventError('an event must be a line of JSON with a "type", followed by its complete data and payload')


async def _write_events(writer: asyncio.StreamWriter, events: list[Event]) -> None:
    async with asyncio.timeout(IO_TIMEOUT_SECONDS):
        for event in events:
            await async_write_event(event, writer)


def _format_uri(host: str, port: int) -> str:
    return f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"
