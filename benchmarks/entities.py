"""Measure the accuracy that `entities=` gains on unseen slot values, and the time and memory of a long value list.

DATA is the directory of SNIPS 2017 files. MODEL is a bundle trained on the first 70 rows of each training file.
"""

import json
import os
import platform
import random
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import click

import deixis
from benchmarks.paths import ANY_PATH, RESULTS_DIRECTORY, write_results
from deixis import formats
from deixis.core.dataset import Example
from deixis.core.frame import Slot
from deixis.lexicon import Lexicon
from deixis.metrics import score

TRAINING_EXAMPLES_PER_INTENT = 70
LONG_LIST_SLOT = "artist"


def list_slots(example: Example) -> list[Slot]:
    """Return the slots of `example` at every depth. An out-of-scope example has none."""
    return list(example.frame.all_slots()) if example.frame else []


def find_unseen_values(train: list[Example], test: list[Example]) -> dict[str, set[str]]:
    """Return the test values, by slot name, that are absent from the model's training examples, ignoring case."""
    example_counts: Counter[str | None] = Counter()
    training_values = set()
    for example in train:
        intent = example.frame.intent if example.frame else None
        example_counts[intent] += 1
        if example_counts[intent] <= TRAINING_EXAMPLES_PER_INTENT:
            training_values |= {(slot.name, slot.text.casefold()) for slot in list_slots(example)}
    unseen_values = defaultdict(set)
    for example in test:
        for slot in list_slots(example):
            if (slot.name, slot.text.casefold()) not in training_values:
                unseen_values[slot.name].add(slot.text)
    return unseen_values


def count_errors(parser: deixis.Parser, test: list[Example], unseen_values: dict[str, set[str]]) -> dict[str, Any]:
    """Count the labelled slots that have no predicted slot of the same name and spans, for seen and unseen values."""
    parses = [parser.parse(example.text, threshold=0) for example in test]  # confidence must not affect the counts
    counts = dict.fromkeys(["unseen_slots", "unseen_errors", "seen_slots", "seen_errors"], 0)
    for example, parse in zip(test, parses, strict=True):
        predicted_slots = {(slot.name, slot.spans) for slot in parse.frame.all_slots()} if parse.frame else set()
        for slot in list_slots(example):
            category = "unseen" if slot.text in unseen_values.get(slot.name, ()) else "seen"
            counts[f"{category}_slots"] += 1
            counts[f"{category}_errors"] += (slot.name, slot.spans) not in predicted_slots
    scores = score(test, parses)
    return {**counts, "slot_f1": scores.slot_f1, "exact_match": scores.exact_match}


def measure_accuracy(model: Path, train: list[Example], test: list[Example]) -> dict[str, Any]:
    """Score `model` on `test` without and with the unseen values as `entities`."""
    unseen_values = find_unseen_values(train, test)
    baseline = count_errors(deixis.load(model, device="cpu"), test, unseen_values)
    with_entities = count_errors(deixis.load(model, device="cpu", entities=unseen_values), test, unseen_values)
    error_count = baseline["unseen_errors"]
    removed_count = error_count - with_entities["unseen_errors"]
    return {
        "values_given": sum(map(len, unseen_values.values())),
        "without": baseline,
        "with": with_entities,
        "percent_of_unseen_errors_removed": 100 * removed_count / max(error_count, 1),
    }


def generate_values(train: list[Example], value_count: int) -> list[str]:
    """Return the real values of `LONG_LIST_SLOT`, followed by synthetic names of two or three words.

    Half of the synthetic words come from real slot values, and the other half are spliced from two such words.
    """
    rng = random.Random(0)
    slots = [slot for example in train for slot in list_slots(example)]
    words = [word for slot in slots for word in slot.text.split()]
    distinct_words = sorted(set(words))

    def sample_word() -> str:
        if rng.random() < 0.5:
            return rng.choice(words)
        return rng.choice(distinct_words)[:4] + rng.choice(distinct_words)[-4:].lower()

    values = dict.fromkeys(slot.text for slot in slots if slot.name == LONG_LIST_SLOT)
    while len(values) < value_count:
        values[" ".join(sample_word() for _ in range(rng.choice([2, 2, 3])))] = None
    return list(values)[:value_count]


def measure_lexicon_build(values: list[str]) -> dict[str, float]:
    """Return the build time and retained memory of a lexicon, from separate builds because tracemalloc is slow."""
    start = perf_counter()
    Lexicon.of({LONG_LIST_SLOT: values})
    seconds = perf_counter() - start
    tracemalloc.start()
    lexicon = Lexicon.of({LONG_LIST_SLOT: values})
    retained_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del lexicon
    return {"seconds": seconds, "megabytes": retained_bytes / 1e6}


def measure_latency(model: Path, values: list[str], texts: list[str]) -> dict[str, dict[str, float]]:
    """Time each method of passing `values`. Each has its own parser and parses each text once, so none is cached."""
    load_parser = partial(deixis.load, model, device="cpu")
    variants: dict[str, Callable[[str], object]] = {
        "no_list": load_parser().parse,
        "at_load": load_parser(entities={LONG_LIST_SLOT: values}).parse,
        "per_call_lexicon": partial(load_parser().parse, entities=Lexicon.of({LONG_LIST_SLOT: values})),
        "per_call_tuple": partial(load_parser().parse, entities={LONG_LIST_SLOT: tuple(values)}),
        "per_call_list": partial(load_parser().parse, entities={LONG_LIST_SLOT: values}),
    }
    for parse_text in variants.values():
        parse_text("play something to warm up with")
    rng = random.Random(0)
    durations_ms = defaultdict(list)
    for text in texts:
        for name in rng.sample(list(variants), len(variants)):  # interleaved, so machine load affects all equally
            start = perf_counter()
            variants[name](text)
            durations_ms[name].append(1000 * (perf_counter() - start))
    medians_ms = {name: median(durations_ms[name]) for name in variants}
    return {
        name: {"median_ms": median_ms, "percent_added": 100 * (median_ms / medians_ms["no_list"] - 1)}
        for name, median_ms in medians_ms.items()
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=ANY_PATH)
@click.argument("model", type=ANY_PATH)
@click.option(
    "--values",
    "value_count",
    type=click.IntRange(min=1),
    default=100_000,
    show_default=True,
    help="Number of values in the long list.",
)
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "entities.json")
def main(data_directory: Path, model: Path, value_count: int, results_path: Path) -> None:
    """Print the results and write them to `results_path`."""
    train = formats.read(data_directory, split="train").examples
    test = formats.read(data_directory, split="test").examples
    values = generate_values(train, value_count)
    accuracy = measure_accuracy(model, train, test)
    latency = measure_latency(model, values, [example.text for example in test])
    results = {
        "model": model.name,
        "utterances": len(test),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "versions": {name: version(name) for name in ("deixis", "onnxruntime", "rapidfuzz")},
        "unseen_values": accuracy,
        "long_list": {"values": value_count, "building": measure_lexicon_build(values), "latency": latency},
    }
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results, indent=2)


if __name__ == "__main__":
    main()
