"""An ordered parallel map over forked processes, which inherit the function and its data without pickling."""

import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from torch.utils.data import DataLoader


def map_in_workers[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], worker_count: int
) -> Iterator[Result]:
    """Yield `function(item)` for each item. It runs in this process if `worker_count` is 0, or outside Linux."""
    if not worker_count or sys.platform != "linux":
        return map(function, items)

    def compute_result(index: Any) -> bytes:
        return pickle.dumps(function(items[index]))  # torch would pass each tensor through shared memory

    indices: Any = range(len(items))
    loader = DataLoader(
        indices, batch_size=None, collate_fn=compute_result, num_workers=worker_count, multiprocessing_context="fork"
    )
    return map(pickle.loads, loader)
