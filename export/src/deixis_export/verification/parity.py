"""Runs training samples through the graphs, to check their parity with torch."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis.core.errors import ExportError
from deixis.decoding.schema import Schema
from deixis.decoding.search import LogProbs
from deixis.inference.network import Network
from deixis.lexicon.hints import build_hint_ids
from deixis_models.checkpoint import Checkpoint
from deixis_models.data.batching import EncodedSample, encode_sample
from deixis_models.data.samples import build_samples, find_leaf_slots

HINT_INTERVAL = 8  # one sample in this many has lexicon hints


class Tolerance(NamedTuple):
    """The largest differences from torch that a graph may have, as means over samples."""

    total_variation: float  # between next-symbol distributions; also bounds the error of the draft's probabilities
    scope_error: float  # the largest absolute error of the scope scores


TOLERANCES = {"fp32": Tolerance(1e-4, 1e-3), "fp16": Tolerance(5e-3, 0.05), "int8": Tolerance(0.03, 0.5)}


class SampleScores(NamedTuple):
    """A network's outputs for one sample under teacher forcing."""

    scope_scores: list[float]
    draft_scores: list[float]
    log_probs: LogProbs  # [step, symbol]


def encode_training_samples(checkpoint: Checkpoint) -> list[EncodedSample]:
    """Encode the checkpoint's in-scope training examples in a seeded random order, some with their slots as hints."""
    schema = checkpoint.schema
    tokenizer = checkpoint.create_tokenizer()
    examples = [example for example in checkpoint.data["sample"].examples if example.frame]
    samples = build_samples(examples, schema.vocabulary, schema.grammar.every_word, quiet=True)
    random.Random(0).shuffle(samples)
    encoded_samples = []
    for number, sample in enumerate(samples, 1):
        leaf_slots = find_leaf_slots(sample, schema.vocabulary) if number % HINT_INTERVAL == 0 else []
        hints = [(start, end, label.name) for label, start, end, _ in leaf_slots]
        if encoded_sample := encode_sample(sample, tokenizer(sample.get_words()), hints, schema):
            encoded_samples.append(encoded_sample)
    return encoded_samples


def score_sample(network: Network, sample: EncodedSample, schema: Schema, split_index: int = 0) -> SampleScores:
    """Run `network` on the sample's reference steps. Those from `split_index` on continue the first call's cache."""
    token_ids, word_starts = sample.tokens.ids, sample.tokens.word_starts
    hints = build_hint_ids([sample.hints], [word_starts], len(token_ids), schema.slot_ids)
    encoded = network.encode([token_ids], [word_starts], hints)
    segment_log_probs, cache = [], None
    for steps in filter(None, [sample.steps[:split_index], sample.steps[split_index:]]):
        [log_probs], cache = network.decode(encoded.encoder_outputs, [0], [steps], cache, [0])
        segment_log_probs.append(log_probs)
    return SampleScores(encoded.scope_scores[0], encoded.draft_scores[0], np.concatenate(segment_log_probs))


def check_parity(
    expected_scores: Sequence[SampleScores],
    exported: Network,
    samples: Sequence[EncodedSample],
    schema: Schema,
    precision: str,
) -> None:
    """Raise `ExportError` unless `exported` gives `expected_scores` for `samples` within `TOLERANCES[precision]`.

    `exported` splits each sample's steps at a different index, so the check covers its KV cache.
    """
    total_variations, draft_errors, scope_errors = [], [], []
    for index, (sample, expected) in enumerate(zip(samples, expected_scores, strict=True)):
        actual = score_sample(exported, sample, schema, split_index=index % len(sample.steps))
        total_variations.append(np.abs(np.exp(actual.log_probs) - np.exp(expected.log_probs)).sum(1).mean() / 2)
        draft_errors.append(np.abs(np.exp(actual.draft_scores) - np.exp(expected.draft_scores)).mean())
        scope_errors.append(np.abs(np.subtract(actual.scope_scores, expected.scope_scores)).max())
    for quantity, errors, tolerance in (
        ("probabilities", total_variations, TOLERANCES[precision].total_variation),
        ("draft probabilities", draft_errors, TOLERANCES[precision].total_variation),
        ("scope scores", scope_errors, TOLERANCES[precision].scope_error),
    ):
        if not (mean_error := np.mean(errors)) <= tolerance:  # also true for NaN
            raise ExportError(
                f"the {precision} graphs' {quantity} differ from torch's by {mean_error:.2g}; "
                f"the tolerance is {tolerance:g}"
            )
