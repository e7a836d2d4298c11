"""The measurements of the latency benchmark on one corpus."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from benchmarks.baselines.shapes import Job, build_jobs, resize_jobs
from benchmarks.latency.system_ids import (
    CT2_PAPER,
    DEFAULT,
    DIET,
    ENCODER_ONLY,
    PIPED,
    SystemId,
    build_ct2_id,
    build_deixis_id,
)
from benchmarks.latency.systems import BEAMS, PAPER_CORPORA, BenchmarkSystems
from deixis.bench.machine import describe_machine
from deixis.bench.process import build_parse_arguments, measure_footprint, start_line_process
from deixis.bench.sweep import sample_items
from deixis.bench.timing import Call, Latency, bind_calls, time_interleaved
from deixis.core.options import DEFAULT_PRECISION

Row = dict[str, Any]

THROUGHPUT_THREADS = 2
THROUGHPUT_REPEATS = 2
COLD_START_COUNT = 9
WORD_COUNTS = (3, 60)  # the utterance lengths of the "lengths" section
PAPER_CORPUS_PACKAGES = ("optimum-onnx", "transformers", "torch")  # of the baselines that run only on `PAPER_CORPORA`


def measure_corpus(systems: BenchmarkSystems, utterance_count: int) -> dict[str, Any]:
    """Return the results for one corpus.

    Every system is timed on `utterance_count` utterances. Tail latency and throughput need larger samples, so they are
    measured only for the fast systems, on multiples of that count.
    """
    jobs = build_jobs(systems.examples)
    small_sample = sample_items(jobs, utterance_count)
    large_sample = sample_items(jobs, min(10 * utterance_count, len(jobs)))
    texts = [job.text for job in large_sample]
    machine = describe_machine(packages=["ctranslate2", *(PAPER_CORPUS_PACKAGES if systems.has_all_systems else ())])
    with ExitStack() as exit_stack:
        diet_process = systems.start_diet(exit_stack)
        workloads = _build_workloads(systems, systems.workload_factories, small_sample)
        if diet_process:
            machine["versions"]["rasa"] = json.loads(diet_process.send_request(texts[0]))["version"]
            workloads[DIET] = bind_calls(diet_process.send_request, [job.text for job in small_sample])
        latency_rows = _measure_latency(workloads)
    del workloads  # releases the loaded models

    preset_ids = [build_deixis_id(preset) for preset in systems.bundles]
    results = {
        "machine": machine,
        "examples": len(jobs),
        "shapes": {preset: str(shape) for preset, shape in systems.shapes.items()},
        "race": [
            row | {"exact_match": systems.exact_matches.get(system_id)} for system_id, row in latency_rows.items()
        ],
        "tails": list(_measure_latency(_build_workloads(systems, [*preset_ids, ENCODER_ONLY], large_sample)).values()),
        "stages": _measure_stages(systems, texts[: 5 * utterance_count]),
        "footprints": {
            preset: measure_footprint(bundle, "cpu", texts[: 2 * utterance_count], COLD_START_COUNT)._asdict()
            for preset, bundle in systems.bundles.items()
        },
    }
    if systems.corpus in PAPER_CORPORA:
        results["throughput"] = _measure_throughput(systems, sample_items(jobs, 6 * utterance_count))
        system_ids = [*preset_ids, CT2_PAPER, build_ct2_id("default")]
        results["lengths"] = _measure_lengths(systems, system_ids, jobs, max(utterance_count // 10, 1))
    return results


def run_soak_test(systems: BenchmarkSystems, preset: str, line_count: int) -> list[Row]:
    """Pipe `line_count` lines through one `deixis parse` process, and record its peak memory after each tenth."""
    # Most lines come from the shortest 5% of utterances: a leak grows with the lines, and the duration with the words.
    utterances = sorted((example.text for example in systems.examples), key=len)
    texts = sample_items(utterances[: len(utterances) // 20 + 1], line_count)
    # Every 20th line has any length, and ends in a unique word that misses the caches.
    texts[::20] = [f"{text} {index}" for index, text in enumerate(sample_items(utterances, len(texts[::20])))]
    rows = []
    with start_line_process(build_parse_arguments(systems.bundles[preset])) as process:
        for tenth in range(10):
            start, end = line_count * tenth // 10, line_count * (tenth + 1) // 10
            process.stream_requests(texts[start:end])
            rows.append({"lines": end, "peak_memory_mb": process.read_peak_memory_mb()})
    return rows


def _build_workloads(
    systems: BenchmarkSystems, system_ids: Iterable[SystemId], jobs: Sequence[Job]
) -> dict[SystemId, list[Call]]:
    return {system_id: systems.workload_factories[system_id](jobs) for system_id in system_ids}


def _measure_latency(workloads: Mapping[SystemId, list[Call]]) -> dict[SystemId, Row]:
    durations = time_interleaved(workloads)
    return {system_id: _build_row(system_id, seconds, len(seconds)) for system_id, seconds in durations.items()}


def _build_row(system_id: SystemId, seconds: list[float], utterance_count: int) -> Row:
    latency = Latency.from_seconds(seconds, utterance_count)
    return {**system_id._asdict(), "utterances": utterance_count, **latency._asdict()}


def _measure_stages(systems: BenchmarkSystems, texts: list[str]) -> list[Row]:
    """Beam search starts with the greedy pass, so its own decoder calls are the difference between the two rows."""
    return [
        {**system_id._asdict(), "utterances": len(texts), **config.measure_stages(texts)._asdict()}
        for system_id, config in systems.configs.items()
        if system_id.precision == DEFAULT_PRECISION
        and (system_id.paraphrase == "off" or system_id._replace(paraphrase="off") == DEFAULT)
    ]


def _measure_throughput(systems: BenchmarkSystems, jobs: list[Job]) -> list[Row]:
    """Pass all `jobs` in one call. The time of the pipe excludes the start of its process."""
    texts = [job.text for job in jobs]
    config = systems.configs[DEFAULT]._replace(threads=THROUGHPUT_THREADS, batch_size=len(texts))
    with start_line_process(build_parse_arguments(config.bundle, threads=THROUGHPUT_THREADS)) as process:
        [parse_batch_call] = config.build_calls(config.load_parser(), texts)
        calls: dict[SystemId, Call] = {DEFAULT: parse_batch_call, PIPED: partial(process.stream_requests, texts)}
        for beam in BEAMS:
            translator = systems.load_translator(systems.shapes["default"], beam, THROUGHPUT_THREADS)
            calls[build_ct2_id("default", beam)] = partial(translator.translate_batch, jobs)
        workloads = {system_id: [call] * THROUGHPUT_REPEATS for system_id, call in calls.items()}
        durations = time_interleaved(workloads, block_size=1)
    return [_build_row(system_id, seconds, THROUGHPUT_REPEATS * len(jobs)) for system_id, seconds in durations.items()]


def _measure_lengths(
    systems: BenchmarkSystems, system_ids: list[SystemId], jobs: list[Job], job_count: int
) -> list[Row]:
    rows = []
    for word_count in WORD_COUNTS:
        resized_jobs = resize_jobs(jobs, word_count, job_count)
        latency_rows = _measure_latency(_build_workloads(systems, system_ids, resized_jobs))
        rows += [row | {"words": word_count} for row in latency_rows.values()]
    return rows
