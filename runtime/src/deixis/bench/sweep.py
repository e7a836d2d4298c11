"""Prepares the inputs of a parameter sweep, and measures all its configurations in one interleaved run."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from deixis.bench.config import BenchmarkConfig
from deixis.bench.machine import describe_machine
from deixis.bench.process import measure_footprint
from deixis.bench.timing import Latency, time_interleaved
from deixis.core.dataset import Example
from deixis.core.escaping import escape_control_characters
from deixis.inference.bundle import BUILT_IN_PATH, Bundle


def read_built_in_utterances() -> list[str]:
    """Return the unlabelled utterances that are timed when no data is passed."""
    return Path(__file__).with_name("utterances.txt").read_text(encoding="utf-8").splitlines()


def sample_items[Item](items: Sequence[Item], count: int) -> list[Item]:
    """Draw `count` items with a fixed seed. Items repeat only if `count` exceeds `len(items)`."""
    return list(islice(cycle(random.Random(0).sample(items, len(items))), count))


def prepare_bundles(
    models: Sequence[Path],
    precisions: Sequence[str],
    export_directory: Path,
    export_precision: Callable[[Path, str, Path], object],
) -> dict[Path, str]:
    """Map the bundle of each model in each precision to the model's display name.

    `models` defaults to the built-in model, and `precisions` to each model's stored precision. Any other precision is
    written under `export_directory` by `export_precision(model, precision, output_path)`.
    """
    model_names: dict[Path, str] = {}
    for model in dict.fromkeys(models or [BUILT_IN_PATH]):
        stored_precision = Bundle.open(model).precision
        for precision in dict.fromkeys(precisions or [stored_precision]):
            bundle = model
            if precision != stored_precision:
                bundle = export_directory / str(len(model_names))
                export_precision(model, precision, bundle)
            model_names[bundle] = escape_control_characters(str(model)) if models else "built-in"
    return model_names


def run_sweep(
    configs: Sequence[BenchmarkConfig],
    model_names: Mapping[Path, str],
    texts: Sequence[str],
    examples: Sequence[Example],
    start_count: int,
) -> dict[str, Any]:
    """Time `texts` and score `examples`, which may be empty, and return the JSON object of `deixis bench`.

    `model_names` maps each bundle to its display name. `start_count` cold starts are timed for each bundle and device.
    """
    parsers = {config: config.load_parser() for config in configs}
    seconds = time_interleaved({config: config.build_calls(parser, texts) for config, parser in parsers.items()})
    measure_exact_match = cache(partial(BenchmarkConfig.measure_exact_match, examples=examples))
    measure_stages = cache(partial(BenchmarkConfig.measure_stages, texts=texts))

    runs, bundles = [], {}
    for config, parser in parsers.items():
        identity = {"model": model_names[config.bundle], "precision": parser.bundle.precision, "device": parser.device}
        if (config.bundle, parser.device) not in bundles:
            footprint = measure_footprint(config.bundle, parser.device, texts, start_count)
            bundles[config.bundle, parser.device] = identity | footprint._asdict()
        runs.append(
            {
                **identity,
                "beam": config.beam,
                "paraphrase": config.paraphrase,
                "threads": config.threads,
                "batch_size": config.batch_size,
                **Latency.from_seconds(seconds[config], len(texts))._asdict(),
                # A parse depends on neither `threads` nor `batch_size`, so one cached score serves all their values.
                "exact_match": measure_exact_match(config._replace(threads=1, batch_size=1)) if examples else None,
                **measure_stages(config._replace(threads=1))._asdict(),
            }
        )
    return {
        "machine": describe_machine(cuda=any(parser.device == "cuda" for parser in parsers.values())),
        "utterances_timed": len(texts),
        "examples_scored": len(examples),
        "bundles": list(bundles.values()),
        "runs": runs,
    }
