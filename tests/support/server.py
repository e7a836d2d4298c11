"""Runs an ASGI application in a thread, on a free loopback port."""

import socket
import threading
from contextlib import contextmanager

from deixis.server import listener

SHUTDOWN_TIMEOUT_SECONDS = 30


@contextmanager
def serve_app(app):
    """Yield the server, its thread and its URL."""
    server = listener.create_server(app, "127.0.0.1", 0)
    with socket.create_server(("127.0.0.1", 0)) as listening_socket:
        thread = threading.Thread(target=server.run, args=([listening_socket],), daemon=True)
        thread.start()
        try:
            yield server, thread, f"http://127.0.0.1:{listening_socket.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(SHUTDOWN_TIMEOUT_SECONDS)
