"""Call order, statistics and sampling. No assertion depends on the speed of the machine."""

from functools import partial

from deixis.bench import timing
from deixis.bench.sweep import sample_items
from deixis.bench.timing import Latency, time_interleaved


def test_time_interleaved_rotates_workloads_and_times_each_call_once(monkeypatch):
    monkeypatch.setattr(timing, "WARM_UP_CALLS", 0)
    call_log = []
    call_counts = {"a": 4, "b": 4, "c": 1}
    workloads = {
        name: [partial(call_log.append, f"{name}{index}") for index in range(count)]
        for name, count in call_counts.items()
    }
    durations = time_interleaved(workloads, block_size=2)
    assert " ".join(call_log) == "a0 a1 b0 b1 b2 b3 c0 a2 a3"
    assert {name: len(seconds) for name, seconds in durations.items()} == call_counts


def test_time_interleaved_warms_up_on_calls_outside_the_block(monkeypatch):
    monkeypatch.setattr(timing, "WARM_UP_SECONDS", float("inf"))
    call_log = []
    time_interleaved({"a": [partial(call_log.append, index) for index in range(8)]}, block_size=4)
    assert call_log == [7, 6, 5, 0, 1, 2, 3, 3, 2, 1, 4, 5, 6, 7]


def test_latency_has_percentiles_per_call_and_throughput_in_utterances():
    seconds = [milliseconds / 1000 for milliseconds in range(101)]
    expected = Latency(p50_ms=50, p95_ms=95, p99_ms=99, per_second=100)
    assert Latency.from_seconds(seconds, utterance_count=505) == expected


def test_sample_items_is_deterministic_and_repeats_only_after_exhaustion():
    assert sample_items(range(50), 20) == sample_items(range(50), 20)
    assert len(set(sample_items(range(50), 20))) == 20
    assert sorted(sample_items("abc", 6)) == [*"aabbcc"]
