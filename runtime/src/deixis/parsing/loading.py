"""`deixis.load`. This module does not import onnxruntime, so that a bundle is verified during that import."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from deixis.core.background import call_concurrently
from deixis.inference.bundle import BUILT_IN_PATH, Bundle
from deixis.lexicon import KnownValues, Lexicon

if TYPE_CHECKING:
    from deixis.parsing.parser import Parser


def load(
    path: str | PathLike[str] | None = None,
    device: str = "auto",
    threads: int = 1,
    entities: KnownValues | Lexicon | None = None,
) -> "Parser":  # noqa: UP037 -- `inspect.signature` would fail to evaluate the name
    """Load the bundle directory `path`, or the built-in model if `path` is None.

    `device` is "auto", "cpu" or "cuda". `threads` applies to `parse_batch` only. `entities` maps slot names to known
    values for every parse. Raises `DeixisError` if the bundle is missing or corrupted, or an argument is invalid.
    """
    open_bundle = partial(Bundle.open, BUILT_IN_PATH if path is None else Path(path))
    bundle, parser_class = call_concurrently(open_bundle, _import_parser_class)  # reading and hashing release the GIL
    return parser_class(bundle, device, threads, entities)


def _import_parser_class() -> type[Parser]:
    from deixis.parsing.parser import Parser

    return Parser
