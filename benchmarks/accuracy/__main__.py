"""Train and score the runs of one accuracy table, and store each result as soon as it is computed.

DATA is the directory of public datasets. BUNDLES caches the trained bundles, so an interrupted benchmark resumes.
"""

import random
import statistics
from pathlib import Path
from typing import Any

import click

import deixis
from benchmarks import corpora
from benchmarks.accuracy.tables import BUILT_IN, RUNS, THRESHOLD
from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, read_results, write_results
from benchmarks.runs.training_runs import get_or_train_bundle
from deixis import metrics
from deixis.core.dataset import Example
from deixis.formats import Split
from deixis_export.calibration.paraphrase_policy import perturb_example

RESULTS_PATH = RESULTS_DIRECTORY / "accuracy.json"
DEV_SPLIT_TABLES = "ablations", "memory"  # the other tables are scored on the test split


def score_bundle(bundle: Path | None, examples: list[Example]) -> dict[str, Any]:
    """Return the size of `bundle`, or of the built-in model if it is None, and its scores on `examples`.

    The "sure" keys describe the in-scope examples whose confidence is at least `THRESHOLD`.
    """
    parser = deixis.load(bundle)
    parses = parser.parse_batch(example.text for example in examples)
    scores = metrics.score(examples, parses).get_summary()
    in_scope = [(example, parse) for example, parse in zip(examples, parses, strict=True) if example.frame]
    if confident := [(example, parse) for example, parse in in_scope if parse.confidence >= THRESHOLD]:
        exact_matches = [metrics.is_exact_match(example.frame, parse.frame) for example, parse in confident]
        scores |= {
            "sure": 100 * len(confident) / len(in_scope),
            "sure_confidence": 100 * statistics.fmean(parse.confidence for _, parse in confident),
            "sure_right": 100 * statistics.fmean(exact_matches),
        }
    sizes = {"examples": len(examples), "intents": len(parser.intents), "megabytes": round(parser.bundle.size / 1e6, 2)}
    return sizes | {name: round(score, 2) for name, score in scores.items() if score is not None}


def perturb_examples(examples: list[Example]) -> list[Example]:
    """Return a perturbed copy of each in-scope example, with a fixed seed."""
    rng, in_scope = random.Random(0), [example for example in examples if example.frame]
    return [perturb_example(example, rng.choice(in_scope), rng) for example in in_scope]


@click.command(help=__doc__)
@click.argument("table", type=click.Choice(list(RUNS)))
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.argument("bundles_directory", metavar="BUNDLES", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", "run_names", multiple=True, metavar="RUN", help="A run name, such as atis-default. Repeatable.")
def main(table: str, data_directory: Path, bundles_directory: Path, run_names: tuple[str, ...]) -> None:
    """Merge the result of each run into the results file, which keeps the results of all other runs."""
    runs = {run.name: run for run in RUNS[table]}
    if unknown_names := set(run_names) - set(runs):
        raise click.BadParameter(f"must be one of {', '.join(runs)}; got {min(unknown_names)!r}", param_hint="--only")
    bundles_directory.mkdir(parents=True, exist_ok=True)
    split: Split = "dev" if table in DEV_SPLIT_TABLES else "test"
    for name in run_names or runs:
        run = runs[name]
        bundle, cost = (None, {}) if table == BUILT_IN else get_or_train_bundle(run, data_directory, bundles_directory)
        examples = corpora.load_corpus(data_directory, run.corpus, split).examples
        result = score_bundle(bundle, examples) | cost
        if table == "ablations":
            result["perturbed"] = score_bundle(bundle, perturb_examples(examples))["exact_match"]
        click.echo(f"{name}: {result}")
        results = read_results(RESULTS_PATH)
        results.setdefault(table, {})[name] = result
        write_results(RESULTS_PATH, results, sort_keys=True)


if __name__ == "__main__":
    main()
