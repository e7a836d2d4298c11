"""Runs parses outside the event loop, so that a slow request does not delay the others."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import Any

from deixis.decoding.budget import compute_budget_factor
from deixis.parsing.parser import Parser

THREAD_COUNT = 4  # in each of the two pools
CHUNK_SIZE = 64  # the texts of a batch that one job parses under the default work budget

_COSTLY_OPTIONS = frozenset({"beam", "n_best", "entities", "paraphrase"})


def encode_json(content: Any) -> bytes:
    """Serialize with ASCII escapes, which can echo a lone surrogate in a request. UTF-8 cannot encode one."""
    return json.dumps(content, separators=(",", ":")).encode()


class Scheduler:
    """Parses and serializes in two thread pools. A request's options override `default_options`.

    Batches and requests with `_COSTLY_OPTIONS` have their own pool, so no number of them can occupy the other one.
    """

    def __init__(self, parser: Parser, default_options: dict[str, Any]) -> None:
        self._parser, self._default_options = parser, default_options
        self._default_pool, self._costly_pool = ThreadPoolExecutor(THREAD_COUNT), ThreadPoolExecutor(THREAD_COUNT)

    async def parse_text(self, text: str, options: dict[str, Any]) -> bytes:
        """Return the parse of `text` as JSON."""
        pool = self._default_pool if _COSTLY_OPTIONS.isdisjoint(options) else self._costly_pool
        return await asyncio.get_running_loop().run_in_executor(
            pool, lambda: encode_json(self._parser.parse(text, **(self._default_options | options)).to_dict())
        )

    async def parse_batch(
        self, texts: list[str], options: dict[str, Any], is_disconnected: Callable[[], Awaitable[bool]]
    ) -> bytes:
        """Return the parses of `texts` as a JSON array, or no bytes if the client disconnects first.

        Each chunk is a separate job, so other requests run between chunks, and cancellation takes effect there.
        """
        options = self._default_options | options
        if options.get("resolve") and "now" not in options:
            from deixis.values import get_local_now

            options["now"] = get_local_now()  # one reference time for all chunks

        def parse_chunk(indices: tuple[int, ...]) -> dict[int, bytes]:
            parses = self._parser.parse_batch([texts[index] for index in indices], **options)
            return {index: encode_json(parse.to_dict()) for index, parse in zip(indices, parses, strict=True)}

        # Texts of similar length often have equal shapes, which share network calls within a chunk.
        indices = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        chunk_size = CHUNK_SIZE // compute_budget_factor(options["beam"], options.get("n_best", 1))
        chunks = list(batched(indices, chunk_size, strict=False)) or [()]  # an empty batch still validates `options`
        bodies: dict[int, bytes] = {}
        for chunk in chunks:
            if await is_disconnected():
                return b""
            bodies |= await asyncio.get_running_loop().run_in_executor(self._costly_pool, parse_chunk, chunk)
        return b"[%b]" % b",".join(bodies[index] for index in range(len(texts)))
