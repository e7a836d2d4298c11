"""Search for the costliest text, and measure its time, its memory and its effect on the other clients of a server.

The texts are generated from the dev split of DATA. Memory is measured on Linux only.
"""

import json
import random
import re
import string
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import median
from threading import Event
from time import perf_counter, thread_time
from typing import Any

import click

import deixis
from benchmarks.paths import ANY_PATH, RESULTS_DIRECTORY, write_results
from benchmarks.server import open_connection, post_json, request_parse, start_server
from deixis import formats
from deixis.bench.machine import describe_machine
from deixis.core.limits import MAX_BEAM, MAX_WORDS
from deixis.inference.preprocessing import Rejection
from deixis.parsing.request import Options

WIDEST_OPTIONS: Options = {"beam": MAX_BEAM, "n_best": MAX_BEAM}
POPULATION_SIZE = 6  # the number of slowest texts that are mutated, and finally timed again
SAMPLE_SIZE = 300  # the number of ordinary utterances for each median
SERVER_SECONDS = 3.0  # the duration of each server measurement


class TextGenerator:
    """Generates texts within the limits of `parser` from the words of `utterances`."""

    def __init__(self, parser: deixis.Parser, utterances: list[str]) -> None:
        self._parser, self._utterances, self._rng = parser, utterances, random.Random(0)

    def generate_text(self) -> str:
        """Join up to 16 utterances, either distinct or repeated, and mutate the result."""
        utterances = self._rng.choices(self._utterances, k=self._rng.choice([1, 2, 4, 16]))
        return self.mutate_text(" ".join(utterances * self._rng.choice([1, 2, 4, 16])))

    def mutate_text(self, text: str) -> str:
        """Apply one random edit to a range of words, and then drop trailing words until the text is within limits."""
        rng, words = self._rng, text.split()[:MAX_WORDS]
        start = rng.randrange(len(words))
        end = rng.randint(start + 1, len(words))
        selection = words[start:end]
        words[start:end] = rng.choice(
            [
                selection * 2,
                selection[: 1 + len(selection) // 2],
                rng.sample(selection, len(selection)),
                rng.choice(self._utterances).split() + selection,
                [word + "".join(rng.choices(string.ascii_lowercase, k=3)) for word in selection],  # more tokens
                [*selection, *("".join(rng.choices("qxzéø", k=24)) for _ in range(rng.randint(1, 16)))],
            ]
        )
        del words[MAX_WORDS:]
        while len(words) > 1 and isinstance(self._parser.preprocessor.preprocess_text(" ".join(words)), Rejection):
            words.pop()
        return " ".join(words)


def time_parse(parser: deixis.Parser, text: str, options: Options) -> float:
    """Return the CPU seconds of one parse."""
    start = thread_time()
    parser.parse(text, **options)
    return thread_time() - start


def time_uncached_parse(parser: deixis.Parser, text: str, options: Options) -> float:
    """Return the CPU seconds of one parse of words that the tokenizer has not cached."""
    parser.preprocessor.tokenizer.clear_caches()
    return time_parse(parser, text, options)


def find_costliest_texts(
    generator: TextGenerator, measure_seconds: Callable[[str], float], initial_texts: list[str], duration_seconds: float
) -> list[str]:
    """Return the `POPULATION_SIZE` slowest texts of a search that generates new texts and mutates the slowest."""
    rng, start = random.Random(0), perf_counter()
    seconds_by_text = {text: measure_seconds(text) for text in initial_texts}
    while True:
        population = sorted(seconds_by_text, key=seconds_by_text.__getitem__)[-POPULATION_SIZE:]
        if (progress := (perf_counter() - start) / duration_seconds) >= 1:
            return population
        text = generator.mutate_text(rng.choice(population)) if rng.random() < progress else generator.generate_text()
        seconds_by_text[text] = measure_seconds(text)


def measure_added_memory(model: Path | None, warm_up_texts: list[str], texts: list[str], options: Options) -> float:
    """Return the MB by which parsing `texts` raises the peak resident size. Run this function in a new process."""

    def read_status_mb(field: str) -> float:
        match = re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
        assert match
        return int(match[1]) * 1024 / 1e6

    parser = deixis.load(model, device="cpu")
    for text in warm_up_texts:
        parser.parse(text)
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM, the peak resident size
    initial_mb = read_status_mb("VmRSS")
    for text in texts:
        parser.parse(text, **options)
    return read_status_mb("VmHWM") - initial_mb


def measure_costliest_text(
    parser: deixis.Parser, model: Path | None, sample: list[str], candidates: list[str], options: Options
) -> tuple[str, dict[str, Any]]:
    """Time `candidates` again, interleaved with `sample`. Return the slowest one and its table row."""
    sample_seconds: list[float] = []
    seconds_by_text: dict[str, list[float]] = {text: [] for text in candidates}
    for _ in range(3):
        for text, seconds in seconds_by_text.items():
            seconds.append(time_uncached_parse(parser, text, options))
        parser.parse_batch(sample)  # refills the tokenizer cache
        sample_seconds += [time_parse(parser, text, {}) for text in sample]
    text = max(candidates, key=lambda text: median(seconds_by_text[text]))
    worst_seconds, median_seconds = median(seconds_by_text[text]), median(sample_seconds)
    with ProcessPoolExecutor(1) as pool:
        added_mb = pool.submit(measure_added_memory, model, sample[:50], candidates, options).result()
    tokenized = parser.preprocessor.preprocess_text(text)
    assert not isinstance(tokenized, Rejection)
    return text, {
        "Options": ", ".join(f"`{name}={value}`" for name, value in options.items()) or "Default",
        "Words": len(tokenized.words),
        "Tokens": len(tokenized.tokens.ids),
        "Costliest, ms": round(1000 * worst_seconds, 2),
        "Median, ms": round(1000 * median_seconds, 2),
        "Ratio": round(worst_seconds / median_seconds, 2),
        "Added memory, MB": round(added_mb),
    }


def measure_median_latency(port: int, sample: list[str]) -> float:
    """Return the median milliseconds of sequential requests for `sample`, over `SERVER_SECONDS`."""
    seconds, texts, deadline = [], cycle(sample), perf_counter() + SERVER_SECONDS
    with open_connection(port) as connection:
        while (start := perf_counter()) < deadline:
            request_parse(connection, next(texts))
            seconds.append(perf_counter() - start)
    return 1000 * median(seconds)


def measure_interference(port: int, sample: list[str], path: str, bodies: list[dict[str, Any]]) -> dict[str, float]:
    """Return the median latency of `sample`, first alone and then while another client posts `bodies` to `path`."""
    stop_event, encoded_bodies = Event(), cycle([json.dumps(body).encode() for body in bodies])

    def send_costly_requests() -> None:
        with open_connection(port) as connection:
            while not stop_event.is_set():
                post_json(connection, path, next(encoded_bodies))

    idle_ms = measure_median_latency(port, sample)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(send_costly_requests)
        try:
            loaded_ms = measure_median_latency(port, sample)
        finally:
            stop_event.set()
        future.result()
    return {
        "Alone, ms": round(idle_ms, 2),
        "Beside it, ms": round(loaded_ms, 2),
        "Ratio": round(loaded_ms / idle_ms, 2),
    }


def generate_entity_lists(slot_name: str) -> Iterator[dict[str, list[str]]]:
    """Yield lists of nearly 1 MB each. There are more than the server caches, so each request rebuilds an index."""
    rng = random.Random(0)
    for _ in range(3):
        yield {slot_name: ["".join(rng.choices(string.ascii_lowercase, k=10)) for _ in range(70_000)]}


@click.command(help=__doc__)
@click.argument("data", nargs=-1, required=True, type=ANY_PATH)
@click.option("--model", type=ANY_PATH, metavar="BUNDLE", help="A trained bundle.  [default: the built-in model]")
@click.option(
    "--seconds",
    "duration_seconds",
    type=click.FloatRange(min=1),
    default=25.0,
    show_default=True,
    help="Duration of each of the two searches.",
)
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "worst_case.json")
def main(data: tuple[Path, ...], model: Path | None, duration_seconds: float, results_path: Path) -> None:
    """Print the results and write them to `results_path`. The texts derive from DATA, so they are not stored."""
    utterances = [example.text for example in formats.read(*data, split="dev").examples]
    sample = random.Random(0).sample(utterances, min(len(utterances), SAMPLE_SIZE))
    parser = deixis.load(model, device="cpu")
    generator, candidates = TextGenerator(parser, utterances), [max(utterances, key=len)]

    def search_with_options(options: Options) -> tuple[str, dict[str, Any]]:
        candidates[:] = find_costliest_texts(
            generator, lambda text: time_uncached_parse(parser, text, options), candidates, duration_seconds
        )
        text, row = measure_costliest_text(parser, model, sample, candidates, options)
        click.echo(f"{row}\n{text}", err=True)
        return text, row

    default_text, default_row = search_with_options({})
    widest_text, widest_row = search_with_options(WIDEST_OPTIONS)
    workloads: dict[str, tuple[str, list[dict[str, Any]]]] = {
        "The costliest text": ("/parse", [{"text": default_text}]),
        f"The same with {widest_row['Options']}": ("/parse", [{"text": widest_text, **WIDEST_OPTIONS}]),
        "Batches of 16 costliest texts": ("/parse/batch", [{"texts": [default_text] * 16}]),
        "70,000 new `entities`": (
            "/parse",
            [{"text": sample[0], "entities": entities} for entities in generate_entity_lists(parser.slot_names[0])],
        ),
    }
    with start_server(model) as port:
        server_rows = [
            {"The other client sends": title, **measure_interference(port, sample, *workload)}
            for title, workload in workloads.items()
        ]
    results = {
        "model": model.name if model else "built-in",
        "machine": describe_machine(packages=("fastapi", "uvicorn")),
        "parses": [default_row, widest_row],
        "server": server_rows,
    }
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results)


if __name__ == "__main__":
    main()
