"""The paraphrase fallback on ATIS: the paper's tables, the pointer parser on noisy text, and latency.

Each finished run is saved to benchmarks/results/paraphrase.json, and a saved run is not repeated.
"""

import json
import random
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

import deixis
from benchmarks import corpora
from benchmarks.paraphrase.paper_method import GENERATOR_BY_PAPER_NAME, parse_by_plain_vote, remove_intent_keywords
from benchmarks.paraphrase.rasa_server import run_rasa_server
from benchmarks.paraphrase.synthetic_log import generate_synthetic_log
from benchmarks.paraphrase.tables import PAPER_PRESET, SIZES
from benchmarks.paraphrase.timing import time_paraphrasing
from benchmarks.paths import RESULTS_DIRECTORY, read_results
from deixis import formats
from deixis.core.dataset import Dataset, Example
from deixis.core.options import PARAPHRASE_MODES
from deixis.core.result import Parse
from deixis.core.storage import get_checkpoint_path, write_file_atomically
from deixis.metrics import score
from deixis.paraphrase import BaseParser, Fallback, Generators, Policy
from deixis.paraphrase.generators import read_auto_tuning
from deixis.training import train_bundle

RESULTS_PATH = RESULTS_DIRECTORY / "paraphrase.json"
PAPER_SEEDS = tuple(range(10))
PARAPHRASERS = ("lm", "seq2seq")
METRIC_NAMES = ("intent_accuracy", "slot_f1", "exact_match")

EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
data_argument = click.argument("data_directory", type=EXISTING_DIRECTORY, metavar="DATA")
bundles_option = click.option(
    "--bundles", "bundles_directory", type=click.Path(path_type=Path), default="build/paraphrase"
)
seed_option = click.option("--seed", "seeds", type=int, multiple=True, default=PAPER_SEEDS, show_default=True)
size_option = click.option("--size", "sizes", type=int, multiple=True, default=SIZES[:1], show_default=True)


def sample_training_set(data_directory: Path, size: int, seed: int) -> Dataset:
    """Sample `size` examples from the ATIS training split, without replacement."""
    return Dataset(random.Random(seed).sample(corpora.load_corpus(data_directory, "atis", "train").examples, size))


def get_or_train_bundle(
    data_directory: Path, bundles_directory: Path, preset: str, size: int, seed: int, paraphrasers: Sequence[str] = ()
) -> Path:
    """Return the path of the bundle for one run, after training it if it does not exist."""
    bundle_path = bundles_directory / f"atis{size}-{preset}-seed{seed}"
    if not bundle_path.exists():
        with tempfile.TemporaryDirectory() as directory:
            train_path, dev_path = Path(directory, "train.jsonl"), Path(directory, "dev.jsonl")
            formats.write(sample_training_set(data_directory, size, seed), train_path)
            formats.write(corpora.load_corpus(data_directory, "atis", "dev"), dev_path)
            train_bundle(
                train_path,
                output_directory=bundle_path,
                dev=dev_path,
                preset=preset,
                seed=seed,
                paraphrasers=paraphrasers,
                device="cpu",
            )
    return bundle_path


def get_or_train_paper_models(
    data_directory: Path, bundles_directory: Path, size: int, seed: int
) -> tuple[Path, dict[str, bytes]]:
    """Return the path of the paper's BiRNN, and the files of both generators.

    The generators are added only to the checkpoint: exporting them in the bundle would also fit an `auto` policy.
    """
    from deixis_export.recurrent.generators import export_generators
    from deixis_models.training.paraphrase import train_paraphrasers

    bundle_path = get_or_train_bundle(data_directory, bundles_directory, PAPER_PRESET, size, seed)
    examples = sample_training_set(data_directory, size, seed).examples
    checkpoint = train_paraphrasers(get_checkpoint_path(bundle_path), PARAPHRASERS, examples, device="cpu")
    assert checkpoint
    return bundle_path, export_generators(checkpoint.weights)


def load_clean_sets(data_directory: Path) -> dict[str, list[Example]]:
    """Return the ATIS test split as "test", and the synthetic log generated from it as "log"."""
    test_examples = corpora.load_corpus(data_directory, "atis", "test").examples
    return {"test": test_examples, "log": generate_synthetic_log(test_examples)}


def load_noisy_sets(data_directory: Path) -> dict[str, list[Example]]:
    """Return each file of `atis_noisy` by its stem, and their concatenation as "noisy"."""
    paths = sorted((data_directory / "atis_noisy").glob("*.tsv"))
    test_sets = {path.stem: formats.read(path).examples for path in paths}
    return {**test_sets, "noisy": list(chain(*test_sets.values()))}


def evaluate_modes(
    test_sets: Mapping[str, Sequence[Example]], parse_by_mode: Mapping[str, Callable[[str], Parse]]
) -> dict[str, Any]:
    """Return the metrics and the number of overridden parses, by test set and then by mode."""
    results: dict[str, Any] = {name: {"examples": len(examples)} for name, examples in test_sets.items()}
    for mode, parse_text in parse_by_mode.items():
        parse_with_cache = cache(parse_text)
        for name, examples in test_sets.items():
            parses = [parse_with_cache(example.text) for example in examples]
            summary = score(examples, parses).get_summary()
            metrics = {key: round(summary[key] or 0, 2) for key in METRIC_NAMES}
            results[name][mode] = metrics | {"overturned": sum(parse.paraphrase is not None for parse in parses)}
    return results


def build_fallbacks(
    parser: BaseParser, generator_files: Mapping[str, bytes], generator_names: Collection[str]
) -> dict[str, Callable[[str], Parse]]:
    """Return `parser` alone as "off", and wrapped with each generator: as in Deixis, and as the paper's "A" or "B"."""
    base = SimpleNamespace(assess=cache(parser.assess))
    generators, paper_generators = Generators(generator_files), Generators(remove_intent_keywords(generator_files))
    return {
        "off": lambda text: base.assess(text).parse,
        **{
            paper_name: partial(parse_by_plain_vote, base, paper_generators, name)
            for paper_name, name in GENERATOR_BY_PAPER_NAME.items()
            if name in generator_names
        },
        **{name: Fallback(base, generators, Policy(name)).parse for name in generator_names},
    }


def load_results() -> dict[str, Any]:
    """Read the results file, or return its empty sections if it does not exist."""
    return read_results(RESULTS_PATH) or {"runs": {}, "timing": {}}


def save_result(section: str, key: str, result: object) -> None:
    """Set `key` in `section` of the results file, which has one line per result, sorted by key."""
    results = load_results()
    results[section][key] = result
    sections = [
        f'"{name}": {{\n' + ",\n".join(f'"{key}": {json.dumps(entries[key])}' for key in sorted(entries)) + "\n}"
        for name, entries in results.items()
    ]
    write_file_atomically(RESULTS_PATH, ("{" + ", ".join(sections) + "}\n").encode())


def run_missing_experiments(
    base_name: str, sizes: Iterable[int], seeds: Iterable[int], run_experiment: Callable[[int, int], dict[str, Any]]
) -> None:
    """Call `run_experiment(size, seed)` and save its result, for each combination that has no saved result."""
    for size, seed in product(sizes, seeds):
        if (key := f"{base_name}-{size}-seed{seed}") not in load_results()["runs"]:
            save_result("runs", key, {"base": base_name, "size": size, "seed": seed, **run_experiment(size, seed)})
            click.echo(f"Stored {key}", err=True)


@click.group(help=__doc__)
def main() -> None:
    """Dispatch to a subcommand."""


@main.command("accuracy")
@data_argument
@bundles_option
@click.option("--preset", default="default", show_default=True)
@size_option
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], show_default=True)
def measure_accuracy(
    data_directory: Path, bundles_directory: Path, preset: str, sizes: tuple[int, ...], seeds: tuple[int, ...]
) -> None:
    """Train a parser and its generators on samples of ATIS, and evaluate each paraphrase mode."""
    test_sets = load_clean_sets(data_directory) | load_noisy_sets(data_directory)

    def run_experiment(size: int, seed: int) -> dict[str, Any]:
        bundle_path = get_or_train_bundle(data_directory, bundles_directory, preset, size, seed, PARAPHRASERS)
        parser = deixis.load(bundle_path, "cpu")
        parse_by_mode = {mode: partial(parser.parse, paraphrase=mode) for mode in PARAPHRASE_MODES}
        return {"auto": read_auto_tuning(parser.bundle.files), "sets": evaluate_modes(test_sets, parse_by_mode)}

    run_missing_experiments(preset, sizes, seeds, run_experiment)


@main.command("paper")
@data_argument
@bundles_option
@size_option
@seed_option
def measure_paper_accuracy(
    data_directory: Path, bundles_directory: Path, sizes: tuple[int, ...], seeds: tuple[int, ...]
) -> None:
    """Train the paper's BiRNN and both generators on samples of ATIS, and evaluate its method and each mode."""
    test_sets = load_clean_sets(data_directory)

    def run_experiment(size: int, seed: int) -> dict[str, Any]:
        bundle_path, generator_files = get_or_train_paper_models(data_directory, bundles_directory, size, seed)
        fallbacks = build_fallbacks(deixis.load(bundle_path, "cpu"), generator_files, ("lm", "seq2seq", "nearest"))
        return {"sets": evaluate_modes(test_sets, fallbacks)}

    run_missing_experiments(PAPER_PRESET, sizes, seeds, run_experiment)


@main.command("rasa")
@data_argument
@click.argument("rasa_python", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@bundles_option
@seed_option
def measure_rasa_accuracy(
    data_directory: Path, rasa_python: Path, bundles_directory: Path, seeds: tuple[int, ...]
) -> None:
    """Wrap a Rasa server on loopback, trained on 500 examples. RASA_PYTHON is an interpreter with Rasa 3.6."""

    def run_experiment(size: int, seed: int) -> dict[str, Any]:
        _, generator_files = get_or_train_paper_models(data_directory, bundles_directory, size, seed)
        with run_rasa_server(sample_training_set(data_directory, size, seed), rasa_python) as (server, version):
            fallbacks = build_fallbacks(server, generator_files, ("seq2seq", "nearest"))
            return {"version": version, "sets": evaluate_modes(load_clean_sets(data_directory), fallbacks)}

    run_missing_experiments("rasa", SIZES[:1], seeds, run_experiment)


@main.command("timing")
@data_argument
@click.option(
    "--model",
    "bundle_path",
    type=EXISTING_DIRECTORY,
    required=True,
    help="A bundle with the lm generator, next to its checkpoint.",
)
@click.option("--corpus", type=click.Choice(list(corpora.SOURCES)), default="atis", show_default=True)
def measure_latency(data_directory: Path, bundle_path: Path, corpus: str) -> None:
    """Time the lm mode above and below the gate, and infilling on onnxruntime against torch eager."""
    texts = [example.text for example in corpora.load_corpus(data_directory, corpus, "test").examples]
    result = time_paraphrasing(bundle_path, texts)
    click.echo(json.dumps(result, indent=2))
    save_result("timing", corpus, result)


@main.command("log")
@data_argument
@click.argument("output_path", type=click.Path(dir_okay=False, path_type=Path), metavar="OUT")
def write_synthetic_log(data_directory: Path, output_path: Path) -> None:
    """Write the synthetic log, which is derived from the ATIS test utterances and falls under their license."""
    formats.write(Dataset(load_clean_sets(data_directory)["log"]), output_path)


if __name__ == "__main__":
    main()
