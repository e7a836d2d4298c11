"""The inference engine of the recurrent taggers, which predict an intent and a BIO tag for each word.

Tag 0 is outside every slot. For slot label `s`, tag `1 + 2s` begins a value and tag `2 + 2s` continues it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.core.profiling import StageHook
from deixis.decoding.schema import Schema
from deixis.decoding.search import Hypothesis, LogProbs
from deixis.inference.bundle import TAGGER_GRAPH
from deixis.inference.engine import InferenceEngine, Prediction
from deixis.inference.preprocessing import TokenizedInput
from deixis.inference.session import OnnxSession

_HOST_OUTPUTS = ("intents", "tags", "scope", "transitions")  # only a CRF has `transitions`


class TagSequence(NamedTuple):
    """The most probable tags of an utterance."""

    tags: list[int]
    score: float  # joint log-probability
    word_scores: list[float]  # the marginal log-probability of each tag


class TaggerEngine(InferenceEngine):
    """Converts a tagger's output into the symbol sequences that the pointer network would produce."""

    def __init__(self, schema: Schema, files: Mapping[str, bytes], device: str, stage_hook: StageHook) -> None:
        self._vocabulary, self._stage_hook = schema.vocabulary, stage_hook
        self._session = OnnxSession(files, TAGGER_GRAPH, device, _HOST_OUTPUTS)

    def predict_batch(
        self, batch: Sequence[TokenizedInput], beam: int, n_best: int, max_score_gap: float = math.inf
    ) -> list[Prediction]:
        """Decode the tags exactly, ignoring `beam`. The `n_best` hypotheses differ only in their intent."""
        with self._stage_hook("encoder"):  # a tagger has no decoder stage
            word_ids = np.array([tokenized.tokens.ids[1:-1] for tokenized in batch], np.int64)
            outputs = self._session.run({"word_ids": word_ids})
            transitions = outputs.get("transitions")
            rows = zip(outputs["intents"], outputs["tags"], outputs["scope"].tolist(), strict=True)
            return [
                Prediction(self._build_hypotheses(intent_scores, decode_tags(emissions, transitions), n_best), scope)
                for intent_scores, emissions, scope in rows
            ]

    def _build_hypotheses(self, intent_scores: LogProbs, sequence: TagSequence, n_best: int) -> list[Hypothesis]:
        symbols, symbol_scores = self._tags_to_symbols(sequence)
        hypotheses = []
        for intent in (-intent_scores).argsort()[:n_best].tolist():
            score, closing = intent_scores.item(intent), self._vocabulary.first_close + intent
            hypotheses.append(
                Hypothesis([intent, *symbols, closing], score + sequence.score, [score, *symbol_scores, 0.0])
            )
        return hypotheses

    def _tags_to_symbols(self, sequence: TagSequence) -> tuple[list[int], list[float]]:
        """Return the symbols inside the root, and their scores. Each word's score is assigned to its pointer."""
        vocabulary = self._vocabulary
        scored_symbols: list[tuple[int, float]] = []
        open_label = None
        for index, tag in enumerate([*sequence.tags, 0]):
            label = len(vocabulary.intents) + (tag - 1) // 2 if tag else None
            if label != open_label or tag % 2:
                if open_label is not None:
                    scored_symbols.append((vocabulary.first_close + open_label, 0.0))
                if label is not None:
                    scored_symbols.append((label, 0.0))
            open_label = label
            if index < len(sequence.tags):
                scored_symbols.append((vocabulary.first_pointer + index, sequence.word_scores[index]))
        return [symbol for symbol, _ in scored_symbols], [score for _, score in scored_symbols]


def decode_tags(emissions: LogProbs, transitions: LogProbs | None) -> TagSequence:
    """Decode `emissions` [word, tag] as a CRF, or each word independently if `transitions` is None."""
    if transitions is not None:
        return decode_viterbi(emissions, transitions)
    word_scores = emissions.max(1).tolist()
    return TagSequence(emissions.argmax(1).tolist(), sum(word_scores), word_scores)


def decode_viterbi(emissions: LogProbs, transitions: LogProbs) -> TagSequence:
    """Find the best CRF path with Viterbi, and its marginals with forward-backward.

    `transitions` is indexed [from, to]. The positions before and after the utterance have tag 0.
    """
    best_scores, backpointers = transitions[0] + emissions[0], []
    for emission_scores in emissions[1:]:
        path_scores = best_scores[:, None] + transitions
        backpointers.append(path_scores.argmax(0))
        best_scores = path_scores.max(0) + emission_scores
    best_scores += transitions[:, 0]
    tags = [int(best_scores.argmax())]
    for previous_tags in reversed(backpointers):
        tags.append(previous_tags.item(tags[-1]))
    tags.reverse()

    transition_weights, emission_weights = np.exp(transitions, dtype=np.float64), np.exp(emissions, dtype=np.float64)
    forward, log_partition = _run_forward_pass(emission_weights, transition_weights)
    backward, _ = _run_forward_pass(emission_weights[::-1], transition_weights.T)
    marginals = forward * emission_weights * backward[::-1]
    word_scores = np.log(marginals[np.arange(len(tags)), tags] / marginals.sum(1))
    return TagSequence(tags, min(float(best_scores.max()) - log_partition, 0.0), word_scores.tolist())


def _run_forward_pass(
    emission_weights: NDArray[np.float64], transition_weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """Return the incoming path weights [word, tag], rescaled at each word, and the log partition function."""
    incoming, log_partition = [transition_weights[0]], 0.0
    for row in emission_weights:
        path_weights = incoming[-1] * row
        log_partition += np.log(scale := path_weights.sum())
        incoming.append(path_weights / scale @ transition_weights)
    return np.array(incoming[:-1]), float(log_partition + np.log(incoming[-1][0]))
