"""Dispatches utterances to Python functions, with their slots as typed arguments."""

from deixis.routing.router import DispatchResult, Router

__all__ = ["DispatchResult", "Router"]
