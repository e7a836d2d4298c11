"""Add an intent of a few examples to a model, and measure what it learns and how much TOPv2 accuracy it loses.

DATA has topv2/, clinc150/ and snips/. Each intent is added in its own run of `deixis train --init`.
"""

import json
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import click

import deixis
from benchmarks.corpora import load_corpus
from benchmarks.paths import ANY_PATH, EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from deixis import formats
from deixis.bench.machine import describe_machine
from deixis.core.dataset import Dataset, Example
from deixis.formats import Split
from deixis.inference.bundle import BUILT_IN_PATH
from deixis.metrics import compute_calibration_error, is_exact_match

# Intents that TOPv2 lacks, as CORPUS:INTENT. Those of SNIPS have slots.
INTENTS = "clinc150:order_status", "clinc150:translate", "snips:RateBook", "snips:BookRestaurant"
EXAMPLE_COUNT = 20


def load_intent(data_directory: Path, name: str, split: Split) -> list[Example]:
    """Return the examples of the intent `name`, which has the form CORPUS:INTENT."""
    corpus, _, intent = name.partition(":")
    examples = load_corpus(data_directory, corpus, split).examples
    return [example for example in examples if example.frame and example.frame.intent == intent]


def score_model(model: Path, examples: Sequence[Example]) -> dict[str, float | None]:
    """Return percentages of `examples`, which must be in scope, and the calibration of the accepted parses."""
    parses = deixis.load(model).parse_batch(example.text for example in examples)
    pairs = list(zip(examples, parses, strict=True))
    accepted = [
        (parse.confidence, is_exact_match(example.frame, parse.frame)) for example, parse in pairs if parse.frame
    ]
    return {
        "intent_accuracy": round(100 * mean(bool(e.frame and e.frame.intent == parse.intent) for e, parse in pairs), 2),
        "exact_match": round(100 * sum(is_correct for _, is_correct in accepted) / len(examples), 2),
        "declined": round(100 - 100 * len(accepted) / len(examples), 2),
        "mean_confidence": round(100 * mean(confidence for confidence, _ in accepted), 2) if accepted else None,
        "calibration_error": compute_calibration_error(accepted),
    }


def measure_extension(
    model: Path, examples: list[Example], unseen_examples: Sequence[Example], topv2_examples: Sequence[Example]
) -> dict[str, Any]:
    """Extend `model` with `examples` in a new process, and score the result."""
    with TemporaryDirectory() as directory:
        data_path, bundle = Path(directory, "train.jsonl"), Path(directory, "bundle")
        formats.write(Dataset(examples), data_path)
        command = [sys.executable, "-m", "deixis", "train", data_path, "--init", model, "--out", bundle]
        start_time = time.perf_counter()
        subprocess.run([*map(str, command), "--device", "cpu"], check=True)
        return {
            "seconds": round(time.perf_counter() - start_time),
            "new_intent": {"examples": len(unseen_examples), **score_model(bundle, unseen_examples)},
            "topv2": score_model(bundle, topv2_examples),
        }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.option("--model", type=EXISTING_DIRECTORY, default=BUILT_IN_PATH, help="[default: the built-in model]")
@click.option("--intent", "intents", multiple=True, default=INTENTS, metavar="CORPUS:INTENT", show_default=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--limit", type=click.IntRange(min=1), help="The number of TOPv2 utterances.  [default: all]")
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "extension.json")
def main(
    data_directory: Path, model: Path, intents: Sequence[str], split: Split, limit: int | None, results_path: Path
) -> None:
    """Print the results and write them to `results_path`."""
    topv2_examples = load_corpus(data_directory, "topv2", split).examples
    topv2_examples = random.Random(0).sample(topv2_examples, min(len(topv2_examples), limit or len(topv2_examples)))
    results: dict[str, Any] = {
        "machine": describe_machine(),
        "split": split,
        "topv2_examples": len(topv2_examples),
        "source": score_model(model, topv2_examples),
        "extensions": {},
    }
    for name in intents:
        examples = random.Random(0).sample(load_intent(data_directory, name, "train"), EXAMPLE_COUNT)
        texts = {example.text for example in examples}
        unseen_examples = [example for example in load_intent(data_directory, name, split) if example.text not in texts]
        results["extensions"][name] = measure_extension(model, examples, unseen_examples, topv2_examples)
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results, indent=2)


if __name__ == "__main__":
    main()
