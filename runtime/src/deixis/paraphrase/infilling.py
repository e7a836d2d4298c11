"""Fills a template's blanks by beam search with a forward and a backward language model."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis.paraphrase.vocabulary import BOUNDARY_ID, Bias, GraphRunner

Template = Sequence[int | Bias]  # the ID of each fixed word, and for each blank the bias on the words that may fill it
Filling = tuple[int, ...]  # a word ID for each blank


class ScoredFilling(NamedTuple):
    """A result of `fill_blanks`."""

    filling: Filling
    score: float  # the mean of the two models' log-probabilities of the whole utterance, plus the biases


class LanguageModel:
    """A unidirectional LSTM. One graph call reads a run of fixed words and proposes words for the next blank."""

    def __init__(self, graph: GraphRunner, state_width: int, vocabulary_size: int) -> None:
        self.graph, self.vocabulary_size = graph, vocabulary_size
        zero_state = np.zeros((1, 1, state_width), np.float32)  # [1, rows, state_width]
        self._initial_feeds: dict[str, Any] = {
            "parents": np.zeros(1, np.int64),
            "hidden": zero_state,
            "cell": zero_state,
            "scores": np.zeros(1, np.float32),
            "bias": np.zeros(vocabulary_size, np.float32),
            "count": np.ones(1, np.int64),
        }

    def search_fillings(self, template: Template, beam: int) -> dict[Filling, float]:
        """Return up to `beam` fillings, each with the log-probability of the whole utterance plus the biases."""
        vocabulary_size, feeds = self.vocabulary_size, self._initial_feeds.copy()
        fillings: list[Filling] = [()]
        previous_ids: Any = BOUNDARY_ID  # each hypothesis's word for the previous blank
        fixed_ids: list[int] = []  # the words since the previous blank
        for part in (*template, BOUNDARY_ID, None):
            if isinstance(part, int):
                fixed_ids.append(part)
                continue
            word_ids = feeds["words"] = np.empty((1 + len(fixed_ids), len(fillings)), np.int64)  # [steps, rows]
            word_ids.T[:] = [0, *fixed_ids]
            word_ids[0] = previous_ids
            if part is None:
                break
            feeds["bias"], feeds["count"] = part, np.array([min(beam, len(fillings) * vocabulary_size)], np.int64)
            outputs = self.graph.run(feeds)
            scores, flat_indices = outputs["best_scores"], outputs["best"]  # indices into [rows, vocabulary_size]
            feeds["hidden"], feeds["cell"] = outputs["next_hidden"], outputs["next_cell"]
            if scores[-1] == -math.inf:
                is_allowed = scores > -math.inf
                if not is_allowed.any():
                    return {}
                scores, flat_indices = scores[is_allowed], flat_indices[is_allowed]
            feeds["scores"] = scores
            feeds["parents"], previous_ids = np.divmod(flat_indices, vocabulary_size)
            fillings = [
                (*fillings[index // vocabulary_size], index % vocabulary_size) for index in flat_indices.tolist()
            ]
            fixed_ids = []
        feeds["count"] = self._initial_feeds["count"]
        return dict(zip(fillings, self.graph.run(feeds)["totals"].tolist(), strict=True))

    def score_sentences(self, sentences: list[list[int]]) -> list[float]:
        """Return the log-probability of each sentence. All of `sentences` must have the same length."""
        word_ids = np.array([[BOUNDARY_ID, *sentence, BOUNDARY_ID] for sentence in sentences], np.int64).T
        feeds = self._initial_feeds | {"words": word_ids, "parents": np.zeros(len(sentences), np.int64)}
        log_probs: list[float] = self.graph.run(feeds)["totals"].tolist()
        return log_probs


def fill_blanks(forward: LanguageModel, backward: LanguageModel, template: Template, beam: int) -> list[ScoredFilling]:
    """Return the union of both directions' final beams, scored by both models, best first."""
    forward_scores = forward.search_fillings(template, beam)
    reversed_scores = backward.search_fillings(template[::-1], beam)
    backward_scores = {filling[::-1]: score for filling, score in reversed_scores.items()}
    biases = [part for part in template if not isinstance(part, int)]
    for model, scores, other_scores, step in (
        (forward, forward_scores, backward_scores, 1),
        (backward, backward_scores, forward_scores, -1),
    ):
        if missing_fillings := [filling for filling in other_scores if filling not in scores]:
            sentences = [_apply_filling(template, filling)[::step] for filling in missing_fillings]
            for filling, log_prob in zip(missing_fillings, model.score_sentences(sentences), strict=True):
                total_bias = sum([bias.item(word_id) for bias, word_id in zip(biases, filling, strict=True)])
                scores[filling] = log_prob + total_bias
    results = [
        ScoredFilling(filling, (score + backward_scores[filling]) / 2) for filling, score in forward_scores.items()
    ]
    return sorted(results, key=lambda result: -result.score)


def _apply_filling(template: Template, filling: Filling) -> list[int]:
    word_ids = iter(filling)
    return [part if isinstance(part, int) else next(word_ids) for part in template]
