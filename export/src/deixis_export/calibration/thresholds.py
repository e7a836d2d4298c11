"""Fits the intent centroids, and then on dev: the grammar, the draft and scope thresholds, and the confidence."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from deixis.core.dataset import Example
from deixis.core.options import DEFAULT_BEAM
from deixis.decoding.grammar import Grammar
from deixis.decoding.schema import Schema
from deixis.inference.bundle import Bundle, Calibration, compute_log_odds
from deixis.inference.preprocessing import Rejection, bucket_by_shape
from deixis.lexicon import build_model_lexicon
from deixis.metrics import is_exact_match
from deixis.parsing.parser import Parser
from deixis.parsing.slot_values import resolve_known_values
from deixis_models.data.batching import EncodedSample, collate_samples
from deixis_models.networks.pointer import PointerNetwork
from deixis_models.training.trainer import has_cpu_bfloat16

CENTROID_BATCH_SIZE = 32

# Dev can lower the scope thresholds but not raise them: real input is further from the training data than dev is.
MAX_LOGIT_THRESHOLD, MAX_COSINE_THRESHOLD = 4.0, 0.65
FALSE_REJECTION_RATE = 0.002  # the fraction of correct parses that each scope threshold may decline
# With many intents, most text gets a high in-scope logit, so the cosine threshold must decline more. Its false
# rejection rate is interpolated between these two intent counts.
INTENT_COUNT_RANGE, COSINE_REJECTION_RATE_RANGE = (30, 150), (FALSE_REJECTION_RATE, 0.01)
# A network that trained on hard negatives separates them by its logit. A negative threshold would accept them, and
# unless it has many intents, a high cosine threshold would only decline short or unusual commands.
HARD_NEGATIVE_MIN_LOGIT_THRESHOLD, HARD_NEGATIVE_MAX_COSINE_RANGE = 0.5, (0.35, MAX_COSINE_THRESHOLD)
LOGIT_MARGIN_SCALE = 30  # the logit threshold's margin, as a multiple of the cosine threshold's

MAX_DRAFT_ERROR_PROBABILITY = 0.1  # the upper bound on 1 - p for an accepted draft of probability p
FULL_DEV_SIZE = 1000  # with fewer dev examples, MAX_DRAFT_ERROR_PROBABILITY is scaled down in proportion
MAX_ACCURACY_DROP = 0.0005  # the fraction of dev that may become incorrect because accepted drafts skip the decoder


class DevPrediction(NamedTuple):
    """The uncalibrated scores of the best hypothesis for a dev example, and whether it is an exact match."""

    score: float  # the log-probability; -inf if the search exceeded its work budget
    scope_scores: list[float]  # the in-scope logit and the cosine similarity
    is_correct: bool


class PredictionPair(NamedTuple):
    """The predictions for one dev example with and without draft acceptance."""

    draft: DevPrediction
    decoder: DevPrediction


@torch.no_grad()
def fit_centroids(network: PointerNetwork, samples: Sequence[EncodedSample], schema: Schema) -> None:
    """Set `network.centroids` in place to the mean direction of each root intent's utterance embeddings.

    A centroid that is not zero, as an extension inherits them, stays unchanged.
    """
    is_fitted = network.centroids.any(0).tolist()
    samples = [sample for sample in samples if not is_fitted[sample.symbols[0]]]
    samples = sorted(samples, key=lambda sample: len(sample.tokens.ids))
    sums = torch.zeros_like(network.centroids.T)
    for start in range(0, len(samples), CENTROID_BATCH_SIZE):
        batch = collate_samples(samples[start : start + CENTROID_BATCH_SIZE], schema)
        token_ids, root_intents = batch["token_ids"], batch["symbols"][:, 0]
        with torch.autocast("cpu", enabled=has_cpu_bfloat16()):
            encoded = network.encode(token_ids.clamp(min=0), batch["word_starts"], batch["hints"], token_ids < 0)
        utterance_embeddings = encoded.pooled_states[:, 0]
        sums.index_add_(0, root_intents, functional.normalize(utterance_embeddings))
    network.centroids.add_(functional.normalize(sums).T)


def predict_dev_set(bundle: Bundle, examples: Sequence[Example]) -> list[DevPrediction]:
    """Run `bundle` on the CPU, skipping the examples that preprocessing rejects.

    The bundle's scope thresholds are ignored. The predictions are in bucket order, which is the same for any two
    bundles that share a tokenizer.
    """
    bundle = replace(bundle, calibration=Calibration(draft_threshold=bundle.calibration.draft_threshold))
    parser, lexicon = Parser(bundle, "cpu"), build_model_lexicon(bundle.entities)
    results = enumerate(parser.preprocessor.preprocess_text(example.text, lexicon) for example in examples)
    inputs = {index: result for index, result in results if not isinstance(result, Rejection)}
    dev_predictions = []
    for bucket in bucket_by_shape(inputs):
        predictions = parser.predict_bucket([inputs[index] for index in bucket], lexicon, DEFAULT_BEAM, n_best=1)
        for index, prediction in zip(bucket, predictions, strict=True):
            if not prediction.hypotheses:
                dev_predictions.append(DevPrediction(-math.inf, prediction.scope_scores, is_correct=False))
                continue
            example, [best] = examples[index], prediction.hypotheses
            frame = bundle.schema.vocabulary.to_frame(
                best.symbols, example.text, inputs[index].words, prediction.disfluency_mask
            )
            is_correct = is_exact_match(example.frame, resolve_known_values(frame, lexicon) or frame)
            dev_predictions.append(DevPrediction(best.score, prediction.scope_scores, is_correct))
    return dev_predictions


def calibrate_bundle(bundle: Bundle, strict_grammar: Grammar, dev_examples: Sequence[Example]) -> Bundle:
    """Return `bundle` with a fitted `Calibration`, and with `strict_grammar` if that is significantly more accurate."""
    predictions = predict_dev_set(bundle, dev_examples)
    strict_bundle = replace(bundle, schema=replace(bundle.schema, grammar=strict_grammar))
    strict_predictions = predict_dev_set(strict_bundle, dev_examples)
    gains = [strict.is_correct - base.is_correct for base, strict in zip(predictions, strict_predictions, strict=True)]
    if sum(gains) > 2 * math.sqrt(sum(map(abs, gains))):  # a sign test at two standard deviations
        bundle, predictions = strict_bundle, strict_predictions

    draft_threshold, predictions = _fit_draft_threshold(bundle, dev_examples, predictions)
    intent_count = len(bundle.schema.vocabulary.intent_names)
    logit_threshold, cosine_threshold = _fit_scope_thresholds(predictions, intent_count)
    if bundle.training.get("recipe", {}).get("negatives"):
        max_cosine = float(np.interp(intent_count, INTENT_COUNT_RANGE, HARD_NEGATIVE_MAX_COSINE_RANGE))
        logit_threshold = max(logit_threshold, HARD_NEGATIVE_MIN_LOGIT_THRESHOLD)
        cosine_threshold = min(cosine_threshold, max_cosine)
    calibration = Calibration(scope_thresholds=(logit_threshold, cosine_threshold), draft_threshold=draft_threshold)
    in_scope = [prediction for prediction in predictions if calibration.is_in_scope(prediction.scope_scores)]
    slope, bias = _fit_platt_scaling([prediction for prediction in in_scope if prediction.score > -math.inf])
    return replace(bundle, calibration=replace(calibration, slope=slope, bias=bias))


def find_draft_cutoff(pairs: Sequence[PredictionPair]) -> float:
    """Return the highest draft score at which accepting drafts loses more than `MAX_ACCURACY_DROP`, or -inf."""
    net_error_count = 0
    for pair in sorted(pairs, key=lambda pair: -pair.draft.score):
        net_error_count += pair.decoder.is_correct - pair.draft.is_correct
        if net_error_count > MAX_ACCURACY_DROP * len(pairs):
            return pair.draft.score
    return -math.inf


def _fit_draft_threshold(
    bundle: Bundle, dev_examples: Sequence[Example], decoder_predictions: list[DevPrediction]
) -> tuple[float, list[DevPrediction]]:
    """Return the score above which drafts are as accurate as the decoder, and the predictions at that threshold."""
    if not bundle.schema.chains or bundle.schema.grammar.free_pointers:  # a draft cannot overlap or skip words
        return 0.0, decoder_predictions
    min_threshold = math.log1p(-MAX_DRAFT_ERROR_PROBABILITY * min(len(decoder_predictions) / FULL_DEV_SIZE, 1))
    draft_bundle = replace(bundle, calibration=Calibration(draft_threshold=min_threshold))
    pairs = list(map(PredictionPair, predict_dev_set(draft_bundle, dev_examples), decoder_predictions, strict=True))
    threshold = max(min_threshold, find_draft_cutoff(pairs))
    return threshold, [pair.draft if pair.draft.score > threshold else pair.decoder for pair in pairs]


def _fit_scope_thresholds(predictions: Sequence[DevPrediction], intent_count: int) -> tuple[float, float]:
    """Return the logit and cosine thresholds, from low quantiles of the scope scores of the correct predictions."""
    scope_scores = [prediction.scope_scores[:2] for prediction in predictions if prediction.is_correct]
    if not scope_scores:
        return 0.0, -1.0
    logits, cosines = np.array(scope_scores).T
    logit_quantile = float(np.quantile(logits, FALSE_REJECTION_RATE))
    cosine_quantile = np.quantile(cosines, np.interp(intent_count, INTENT_COUNT_RANGE, COSINE_REJECTION_RATE_RANGE))
    # The minimum of a few scores overestimates a low quantile, so the margin grows as dev shrinks.
    margin = 1 / math.sqrt(len(scope_scores))
    logit_threshold = min(logit_quantile - LOGIT_MARGIN_SCALE * margin, MAX_LOGIT_THRESHOLD)
    return max(min(logit_quantile, 0.0), logit_threshold), min(float(cosine_quantile - margin), MAX_COSINE_THRESHOLD)


def _fit_platt_scaling(predictions: Sequence[DevPrediction]) -> tuple[float, float]:
    """Return the slope and bias. On a small dev set, a Gaussian prior keeps the confidence mildly discounted."""
    log_odds = torch.tensor([compute_log_odds(prediction.score) for prediction in predictions])
    targets = torch.tensor([prediction.is_correct for prediction in predictions], dtype=torch.float32)
    prior_mean, prior_precision = torch.tensor([math.log(0.6), -0.3]), torch.tensor([4.0, 1.0])
    parameters = prior_mean.clone().requires_grad_()  # [log(slope), bias]
    optimizer = torch.optim.LBFGS([parameters], max_iter=100, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        log_slope, bias = parameters
        loss = functional.binary_cross_entropy_with_logits(log_slope.exp() * log_odds + bias, targets, reduction="sum")
        loss = loss + (prior_precision * (parameters - prior_mean).square()).sum() / 2
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    log_slope, bias = parameters.tolist()
    return math.exp(log_slope), bias
