"""Times several workloads in interleaved blocks, so that changes in machine load affect all of them equally."""

import gc
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

# Consecutive calls of one workload. With 1, a large model would evict a small one from the CPU caches before each call.
DEFAULT_BLOCK_SIZE = 20
# The warm-up before a block ends at whichever of these limits it reaches first.
WARM_UP_CALLS = 3
WARM_UP_SECONDS = 0.005

Call = Callable[[], object]


class Latency(NamedTuple):
    """Percentiles of the duration of one call, and throughput. The field names are JSON keys."""

    p50_ms: float
    p95_ms: float
    p99_ms: float
    per_second: float  # utterances, not calls

    @classmethod
    def from_seconds(cls, seconds: Sequence[float], utterance_count: int) -> Latency:
        """Summarize the durations of calls that together processed `utterance_count` utterances."""
        p50_ms, p95_ms, p99_ms = (1000 * np.percentile(seconds, [50, 95, 99])).round(4).tolist()
        return cls(p50_ms, p95_ms, p99_ms, per_second=round(utterance_count / sum(seconds), 1))


def bind_calls[Input](function: Callable[[Input], object], inputs: Iterable[Input]) -> list[Call]:
    """Return a zero-argument call of `function` for each item of `inputs`."""
    return [partial(function, argument) for argument in inputs]


def time_interleaved[Key](
    workloads: Mapping[Key, Sequence[Call]], block_size: int = DEFAULT_BLOCK_SIZE
) -> dict[Key, list[float]]:
    """Return the duration of every call in seconds, running the workloads round-robin in a rotating order.

    The longest workload runs in blocks of up to `block_size` calls. The others are split into as many blocks.
    """
    keys = list(workloads)
    seconds: dict[Key, list[float]] = {key: [] for key in keys}
    block_count = math.ceil(max(map(len, workloads.values())) / block_size)
    gc.freeze()  # the collector still runs, but does not scan the dataset or the other workloads during a timed call
    try:
        for block_index in range(block_count):
            rotation = block_index * len(keys) // block_count
            for key in keys[rotation:] + keys[:rotation]:
                calls = workloads[key]
                start, end = (len(calls) * index // block_count for index in (block_index, block_index + 1))
                if start < end:
                    _run_warm_up(calls, start)
                    seconds[key] += map(_time_call, calls[start:end])
    finally:
        gc.unfreeze()
    return seconds


def _run_warm_up(calls: Sequence[Call], block_start: int) -> None:
    """Run the calls before `block_start`: the block's own calls would leave their words in the tokenizer cache."""
    elapsed_seconds = 0.0
    for offset in range(1, WARM_UP_CALLS + 1):
        elapsed_seconds += _time_call(calls[(block_start - offset) % len(calls)])
        if elapsed_seconds > WARM_UP_SECONDS:
            break


def _time_call(call: Call) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start
