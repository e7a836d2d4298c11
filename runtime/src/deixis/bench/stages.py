"""Per-stage timing of a parse, through the parser's stage hook."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple, get_args

from deixis.bench.timing import Call
from deixis.core.profiling import Stage

STAGES: tuple[str, ...] = (*get_args(Stage), "python")


class StageTimings(NamedTuple):
    """Means per utterance. The field names are JSON keys."""

    stages_ms: dict[str, float]  # "python" is the time outside every other stage
    decoder_calls: float


class StageTimer:
    """A single-threaded `StageHook`. A nested stage counts towards the outer one, as the parse of a paraphrase does."""

    def __init__(self) -> None:
        self._seconds = dict.fromkeys(STAGES, 0.0)
        self._call_counts: Counter[str] = Counter()
        self._is_in_stage = False

    @contextmanager
    def __call__(self, stage: Stage) -> Iterator[None]:
        """Add the duration of the context to the total of `stage`, unless another stage is being timed."""
        if self._is_in_stage:
            yield
            return
        self._is_in_stage, start = True, perf_counter()
        try:
            yield
        finally:
            self._seconds[stage] += perf_counter() - start
            self._call_counts[stage] += 1
            self._is_in_stage = False

    def measure_calls(self, calls: Sequence[Call], utterance_count: int) -> StageTimings:
        """Reset the timer and run `calls`, which use a parser that has this timer as its `stage_hook`."""
        self._seconds, self._call_counts = dict.fromkeys(STAGES, 0.0), Counter()
        start = perf_counter()
        for call in calls:
            call()
        self._seconds["python"] = perf_counter() - start - sum(self._seconds.values())
        means_ms = {stage: round(1000 * seconds / utterance_count, 4) for stage, seconds in self._seconds.items()}
        return StageTimings(means_ms, round(self._call_counts["decoder"] / utterance_count, 3))
