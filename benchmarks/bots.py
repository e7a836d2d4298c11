"""Compare Deixis with Rasa's DIET on a seeded 80/20 split of the training files of two real bots.

DATA is the directory of public datasets. Each command updates only its own scores in benchmarks/results/bots.json.
"""

import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

import deixis
from benchmarks.baselines.diet import SystemOutput, train_and_parse
from benchmarks.paths import ANY_PATH, EXISTING_DIRECTORY, RESULTS_DIRECTORY, read_results, write_results
from deixis import formats, metrics
from deixis.core.dataset import Dataset, Example
from deixis.core.result import Parse

RESULTS_PATH = RESULTS_DIRECTORY / "bots.json"
BOT_LANGUAGES = {"financial-demo": "en", "pizza-bot": "it"}
SEED = 0
TEST_FRACTION = 0.2

# Takes the training file, the texts to parse, the language and a temporary directory.
SystemRunner = Callable[[Path, list[str], str, Path], SystemOutput]


def split_dataset(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Return train and test sets, stratified by intent. Texts that differ only in case or spacing stay together."""
    groups_by_text: defaultdict[str, list[Example]] = defaultdict(list)
    for example in dict.fromkeys(dataset.examples):  # Rasa's loader also removes exact duplicates
        groups_by_text[" ".join(example.text.casefold().split())].append(example)
    groups_by_intent: defaultdict[str, list[list[Example]]] = defaultdict(list)
    for group in groups_by_text.values():
        groups_by_intent[group[0].to_dict()["intent"]].append(group)

    train, test = Dataset(entities=dataset.entities), Dataset()
    rng = random.Random(SEED)
    for groups in groups_by_intent.values():
        rng.shuffle(groups)
        test_group_count = round(TEST_FRACTION * len(groups))
        for index, group in enumerate(groups):
            (test if index < test_group_count else train).examples += group
    return train, test


def score_parses(test: Dataset, parses: list[Parse]) -> dict[str, Any]:
    """Return accuracy percentages and error counts, under keys that call slots entities, as Rasa does."""
    scores = metrics.score(test.examples, parses)
    slot_counts = sum(scores.slots.values(), metrics.Counts())
    percentages = {
        "intent_accuracy": scores.intent_accuracy,
        "entity_f1": scores.slot_f1,
        "exact_match": scores.exact_match,
    }
    return {
        **{name: percentage and round(percentage, 2) for name, percentage in percentages.items()},
        "intent_errors": sum(count for (expected, actual), count in scores.confusion.items() if expected != actual),
        "entities_missed": slot_counts.expected - slot_counts.true_positives,
        "entities_spurious": slot_counts.predicted - slot_counts.true_positives,
        "utterances_wrong": len(scores.errors),
    }


def evaluate_system(name: str, run_system: SystemRunner, data_directory: Path, splits_directory: Path | None) -> None:
    """Train and score a system on each bot, and store the scores under `name`."""
    for bot, language in BOT_LANGUAGES.items():
        train, test = split_dataset(formats.read(data_directory / "rasa" / bot))
        with tempfile.TemporaryDirectory() as work_directory:
            bot_directory = (splits_directory or Path(work_directory)) / bot
            bot_directory.mkdir(parents=True, exist_ok=True)
            formats.write(train, bot_directory / "train.jsonl")
            formats.write(test, bot_directory / "test.jsonl")
            texts = [example.text for example in test.examples]
            output = run_system(bot_directory / "train.jsonl", texts, language, Path(work_directory))
        result = {"version": output.version, **score_parses(test, output.parses)}
        click.echo(f"{bot}: {result}")

        results = read_results(RESULTS_PATH)
        split_info = {"seed": SEED, "train_examples": len(train.examples), "test_examples": len(test.examples)}
        results[bot] = results.get(bot, {}) | split_info | {name: result}
        write_results(RESULTS_PATH, results, indent=2)


@click.group(help=__doc__)
def main() -> None:
    """Dispatch to the command of one system."""


data_argument = click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
splits_option = click.option("--splits", "splits_directory", type=ANY_PATH, help="Directory to save the splits in.")


@main.command("diet")
@data_argument
@click.argument("rasa_python", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@splits_option
def evaluate_diet(data_directory: Path, rasa_python: Path, splits_directory: Path | None) -> None:
    """Train and score DIET. RASA_PYTHON is an interpreter that has Rasa 3.6."""

    def run_diet(train_path: Path, texts: list[str], language: str, work_directory: Path) -> SystemOutput:
        return train_and_parse(formats.read(train_path), texts, language, rasa_python, work_directory)

    evaluate_system("diet", run_diet, data_directory, splits_directory)


@main.command("deixis")
@data_argument
@splits_option
def evaluate_deixis(data_directory: Path, splits_directory: Path | None) -> None:
    """Train Deixis with default options, and score it."""

    def run_deixis(train_path: Path, texts: list[str], language: str, work_directory: Path) -> SystemOutput:
        bundle = work_directory / "bundle"
        subprocess.run([sys.executable, "-m", "deixis", "train", train_path, "--out", bundle], check=True)
        return SystemOutput(version("deixis"), deixis.load(bundle).parse_batch(texts))

    evaluate_system("deixis", run_deixis, data_directory, splits_directory)


if __name__ == "__main__":
    main()
