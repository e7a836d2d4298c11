"""An on-device semantic parser."""

import importlib
import os
from typing import TYPE_CHECKING

# onnxruntime reads this once, as it initializes, so it must be set before any module here imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from deixis import lexicon as lexicon  # `deixis.lexicon` is public
from deixis.core.context import Context
from deixis.core.errors import DeixisError
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse

__all__ = ["Context", "DeixisError", "DispatchResult", "Frame", "Parse", "Parser", "Router", "Slot", "load"]

if TYPE_CHECKING:
    from deixis.parsing.loading import load
    from deixis.parsing.parser import Parser
    from deixis.routing import DispatchResult, Router
else:
    _LAZY_MODULES = {
        "Parser": "parsing.parser",
        "load": "parsing.loading",
        "DispatchResult": "routing",
        "Router": "routing",
    }

    def __getattr__(name: str) -> object:
        """Import the parser, with onnxruntime, and the router on first use."""
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES})
