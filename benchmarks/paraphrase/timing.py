"""Measures the latency of the lm generator, as ratios between interleaved variants."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from time import thread_time
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import deixis
from deixis.bench.machine import describe_machine
from deixis.bench.timing import bind_calls, time_interleaved
from deixis.paraphrase import Assessment
from deixis.paraphrase.alignment import Paraphrase, TokenizedText, find_value_indices
from deixis.paraphrase.fallback import is_below_gate
from deixis.paraphrase.lm_generator import TemplateFiller
from deixis.paraphrase.policy import DEFAULT_GATE
from deixis.paraphrase.vocabulary import WordList

MAX_ASSESSED_TEXTS = 3000
MAX_TIMED_TEXTS = 120  # on each side of the gate
REPETITION_COUNT = 7
BLOCK_SIZE = 5  # consecutive calls per variant; it can be small because all variants use the same model


def time_paraphrasing(bundle_path: Path, texts: Sequence[str]) -> dict[str, Any]:
    """Return a `timing` entry of the results file, measured on a sample of `texts`.

    `confident` and `unsure` compare the lm mode with a plain parse, above and below the gate. `eager_fill` compares
    infilling in torch eager with onnxruntime.
    """
    parser = deixis.load(bundle_path, "cpu")
    filler = parser.generators.template_filler
    sample = random.Random(0).sample(texts, min(len(texts), MAX_ASSESSED_TEXTS))
    assessments = [assessment for assessment in map(parser.assess, sample) if assessment.parse.frame]
    above_gate = [assessment for assessment in assessments if assessment.gate_score >= DEFAULT_GATE][:MAX_TIMED_TEXTS]
    below_gate = [
        assessment
        for assessment in assessments
        if is_below_gate(assessment, DEFAULT_GATE) and _generate_first_paraphrase(filler, assessment)
    ][:MAX_TIMED_TEXTS]
    if not above_gate or not below_gate:
        raise click.ClickException(
            f"the corpus must have utterances on both sides of gate={DEFAULT_GATE}; "
            f"got {len(above_gate)} above and {len(below_gate)} below"
        )

    parse_variants: dict[str, Callable[[str], object]] = {
        "off": parser.parse,
        "lm": partial(parser.parse, paraphrase="lm"),
    }
    above_gate_ms = _measure_minimum_ms(parse_variants, [assessment.parse.text for assessment in above_gate])
    below_gate_ms = _measure_minimum_ms(parse_variants, [assessment.parse.text for assessment in below_gate])
    infilling_variants = {
        "onnx": partial(_generate_first_paraphrase, filler),
        "eager": partial(_generate_first_paraphrase, _load_eager_filler(bundle_path, filler.vocabulary)),
    }
    infilling_ms = _measure_minimum_ms(infilling_variants, below_gate)
    return {
        "machine": describe_machine(packages=["torch"]),
        "preset": parser.bundle.training["recipe"]["preset"],
        "examples": parser.bundle.training["examples"],
        "words": len(filler.vocabulary.words),
        "confident": _compare_times(above_gate_ms["lm"], above_gate_ms["off"]),
        "unsure": _compare_times(below_gate_ms["lm"], below_gate_ms["off"]),
        "eager_fill": _compare_times(infilling_ms["eager"], infilling_ms["onnx"]),
    }


def _generate_first_paraphrase(filler: TemplateFiller, assessment: Assessment) -> Paraphrase | None:
    """Return the best paraphrase, or None if the utterance has no blank to fill."""
    assert assessment.word_probabilities is not None
    source = TokenizedText.from_text(assessment.parse.text)
    value_indices = find_value_indices(assessment.parse.frame, source.word_spans)
    return next(filler.generate_paraphrases(source, value_indices, assessment.word_probabilities), None)


def _load_eager_filler(bundle_path: Path, vocabulary: WordList) -> TemplateFiller:
    import torch

    from deixis_models.checkpoint import Checkpoint, get_checkpoint_path
    from deixis_models.networks.language_models import LanguageModels
    from deixis_models.training.paraphrase import load_paraphraser

    torch.set_num_threads(1)
    models, _ = load_paraphraser("lm", Checkpoint.load(get_checkpoint_path(bundle_path)).weights["lm"], LanguageModels)
    return models.build_eager_generator(vocabulary)


def _measure_minimum_ms[Input](
    variants: Mapping[str, Callable[[Input], object]], inputs: Sequence[Input]
) -> dict[str, NDArray[np.float64]]:
    """Return each input's minimum CPU time over the repetitions: a single one cannot resolve a 2% difference."""
    minimum_ms = {name: np.full(len(inputs), np.inf) for name in variants}

    def time_call(name: str, index: int) -> None:
        function, argument, start = variants[name], inputs[index], thread_time()
        function(argument)
        minimum_ms[name][index] = min(1000 * (thread_time() - start), minimum_ms[name][index])

    calls = {name: bind_calls(partial(time_call, name), range(len(inputs))) * REPETITION_COUNT for name in variants}
    time_interleaved(calls, BLOCK_SIZE)
    return minimum_ms


def _compare_times(times_ms: NDArray[np.float64], baseline_ms: NDArray[np.float64]) -> dict[str, float]:
    series = {"ms": times_ms, "baseline_ms": baseline_ms, "ratio": times_ms / baseline_ms}
    medians = {name: round(float(np.median(values)), 3) for name, values in series.items()}
    return {"utterances": len(times_ms), **medians}
