"""The threads that run the batches of `Parser.parse_batch`."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


class ThreadPool:
    """Up to `thread_count` threads, which start on demand and end when the pool is garbage-collected.

    They are kept between calls, because the CUDA provider caches handles for each thread.
    """

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count
        self._executors: dict[int, ThreadPoolExecutor] = {}  # by process ID, since a forked child inherits no thread

    def map[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterable[Result]:
        """Return `function(item)` for each item, in order. One item, or a pool of one, runs on the calling thread."""
        if self._thread_count == 1 or len(items) <= 1:
            return map(function, items)
        from concurrent.futures import ThreadPoolExecutor

        process_id = os.getpid()
        if process_id not in self._executors:
            self._executors.setdefault(process_id, ThreadPoolExecutor(self._thread_count, "deixis"))
        return self._executors[process_id].map(function, items)
