"""Runs an application on uvicorn, with read and shutdown timeouts and a check of the Host header."""

import asyncio
import ipaddress
import socket
import sys
from collections.abc import Sequence

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from deixis.core.errors import OptionError

READ_TIMEOUT_SECONDS = 10.0  # for the headers and body of one request
SHUTDOWN_TIMEOUT_SECONDS = 5
# A request acquires the GIL several times, and waits this long each time if a slow parse holds it. The default is 5 ms.
SWITCH_INTERVAL_SECONDS = 0.0001

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


class ReadTimeoutProtocol(HttpToolsProtocol):
    """Closes a connection whose request is incomplete after `READ_TIMEOUT_SECONDS`. uvicorn has no such setting."""

    _read_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start the timer, because a client may send nothing."""
        super().connection_made(transport)
        self._restart_read_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        """Cancel the timer."""
        self._cancel_read_timer()
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        """Give each request on a connection the full timeout."""
        super().on_message_begin()
        self._restart_read_timer()

    def on_response_complete(self) -> None:
        """Restart the timer, because any byte, even one that starts no request, cancels uvicorn's keep-alive timer."""
        super().on_response_complete()
        self._restart_read_timer()

    def shutdown(self) -> None:
        """Close the connection immediately if its request is incomplete, and otherwise after the response."""
        if self._is_reading_body():
            self.transport.abort()
        else:
            super().shutdown()

    def _is_reading_body(self) -> bool:
        return bool(self.cycle and self.cycle.more_body and not self.cycle.response_complete and not self.pipeline)

    def _restart_read_timer(self) -> None:
        self._cancel_read_timer()
        self._read_timer = self.loop.call_later(READ_TIMEOUT_SECONDS, self._handle_read_timeout)

    def _cancel_read_timer(self) -> None:
        if self._read_timer:
            self._read_timer.cancel()

    def _handle_read_timeout(self) -> None:
        is_responding = self.cycle and not self.cycle.response_complete and not self._is_reading_body()
        if not is_responding:
            self.transport.close()


def create_server(app: ASGIApp, host: str, port: int, allowed_hosts: Sequence[str] = ()) -> uvicorn.Server:
    """Configure a server. If `host` is loopback or `allowed_hosts` is not empty, a foreign Host header gets status 400.

    The check stops DNS rebinding, by which a web page could read the responses of a loopback server.
    """
    for name in allowed_hosts:
        if not name or "*" in name or "/" in name or ":" in name.rpartition("]")[2]:
            raise OptionError(f"--allow-host must be a host name without a scheme, port or wildcard; got {name!r}")
    if allowed_hosts or _is_loopback(host):
        own_name = f"[{host}]" if ":" in host else host
        app = TrustedHostMiddleware(app, [*_LOOPBACK_HOSTS, own_name, *allowed_hosts], www_redirect=False)
    config = uvicorn.Config(
        app,
        host=host,
        port=port,
        http=ReadTimeoutProtocol,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        # The access log and the log line of a rejected WebSocket both contain the URL, which can contain an utterance.
        access_log=False,
        ws="none",
        workers=1,
        proxy_headers=False,
    )
    return uvicorn.Server(config)


def run_server(app: ASGIApp, host: str, port: int, allowed_hosts: Sequence[str] = ()) -> None:
    """Run the server of `create_server` until SIGINT or SIGTERM. Lowers the process's thread switch interval."""
    server = create_server(app, host, port, allowed_hosts)
    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    try:
        server.run()
    except KeyboardInterrupt:  # uvicorn raises the signal again after its shutdown
        return


def _is_loopback(host: str) -> bool:
    try:
        addresses = socket.getaddrinfo(host or None, 0, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError) as error:
        raise OptionError(f"--host must be an IP address or a resolvable name; got {host!r} ({error})") from None
    return all(ipaddress.ip_address(address[0]).is_loopback for *_, address in addresses)
