"""The servers of a parser. The HTTP API requires the `serve` extra, and the Wyoming modules the `wyoming` extra."""

from importlib import import_module
from typing import TYPE_CHECKING

from deixis.core.errors import require_extra

__all__ = ["create_app", "run_server"]

if TYPE_CHECKING:
    from deixis.server.app import create_app
    from deixis.server.listener import run_server
else:

    def __getattr__(name: str) -> object:
        """Import the HTTP API on first use, so that the Wyoming server does not require FastAPI."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with require_extra("serve"):
            return getattr(import_module(f"{__name__}.{'app' if name == 'create_app' else 'listener'}"), name)
