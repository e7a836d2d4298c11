"""Reranks the hypotheses that differ only in the variant of an intent label.

Two variants can give the same frame, as two lists with the same value do, so their probabilities must be added. A
variant whose closed list lacks a slot's value gives way to a plausible one whose list has it.
"""

import math
from collections import Counter
from collections.abc import Sequence

from deixis.core.frame import encode_value
from deixis.decoding.search import Hypothesis
from deixis.decoding.vocabulary import Vocabulary
from deixis.inference.engine import InferenceEngine, Prediction
from deixis.inference.preprocessing import TokenizedInput
from deixis.lexicon import Lexicon
from deixis.parsing.slot_values import resolve_known_values
from deixis.parsing.span_repair import repair_slot_spans

POOL_SIZE = 8  # the number of hypotheses that are searched for when the variant is uncertain
# A hypothesis replaces a declined one only with this fraction of its probability. Otherwise "unlock the lamp" would
# fall back to the variant of "turn off the lamp".
MIN_PROBABILITY_RATIO = 0.15
MAX_SCORE_GAP = -math.log(0.05)  # a hypothesis that is further below the best adds little to any pool
_CERTAIN_SCORE = -math.log1p(MIN_PROBABILITY_RATIO)  # above it, no other variant can have that fraction


class VariantPooler:
    """Pools the predictions of `engine`, whose labels are those of `vocabulary`."""

    def __init__(self, vocabulary: Vocabulary, engine: InferenceEngine) -> None:
        self._vocabulary, self._engine = vocabulary, engine
        variant_counts = Counter(vocabulary.intents)
        self._shared_ids = {index for index, name in enumerate(vocabulary.intents) if variant_counts[name] > 1}

    def pool_predictions(
        self, batch: Sequence[TokenizedInput], predictions: list[Prediction], lexicon: Lexicon, n_best: int
    ) -> list[Prediction]:
        """Return each prediction with up to `n_best` pooled hypotheses, or unchanged if its variants are certain."""
        rows = [row for row, prediction in enumerate(predictions) if self._has_uncertain_variants(prediction)]
        predictions = predictions.copy()
        if rows and n_best < POOL_SIZE:
            score_gap = MAX_SCORE_GAP if n_best == 1 else math.inf
            wider_predictions = self._engine.predict_batch(
                [batch[row] for row in rows], POOL_SIZE, POOL_SIZE, score_gap
            )
            for row, wider_prediction in zip(rows, wider_predictions, strict=True):
                if wider_prediction.hypotheses:
                    predictions[row] = wider_prediction
        for row in rows:
            prediction = predictions[row]
            keys = [self._get_frame_key(each, batch[row], prediction, lexicon) for each in prediction.hypotheses]
            predictions[row] = prediction._replace(hypotheses=self._rank_pools(prediction.hypotheses, keys)[:n_best])
        return predictions

    def _has_uncertain_variants(self, prediction: Prediction) -> bool:
        if not prediction.hypotheses:
            return False
        best = prediction.hypotheses[0]
        scores = zip(best.symbols, best.symbol_scores, strict=False)
        return sum(score for symbol, score in scores if symbol in self._shared_ids) <= _CERTAIN_SCORE

    def _rank_pools(self, hypotheses: Sequence[Hypothesis], keys: Sequence[str | None]) -> list[Hypothesis]:
        """Return one hypothesis for each key, best first, or only the best of `hypotheses` if it stays declined."""
        pools: dict[str, Hypothesis] = {}
        for key, hypothesis in zip(keys, hypotheses, strict=True):
            if key is not None:
                pool = pools.get(key)
                pools[key] = pool._replace(score=_add_scores([pool.score, hypothesis.score])) if pool else hypothesis
        best, ranking = hypotheses[0], sorted(pools.values(), key=lambda pool: -pool.score)
        if keys[0] is None:
            # Any other frame could avoid the closed list by dropping the slot, and so widen the command's target.
            skeleton, min_score = self._get_skeleton(best), best.score + math.log(MIN_PROBABILITY_RATIO)
            ranking = [pool for pool in ranking if pool.score >= min_score and self._get_skeleton(pool) == skeleton]
        if not ranking:
            return [best]
        return [self._pool_intent_score(ranking[0], hypotheses), *ranking[1:]]

    def _pool_intent_score(self, best: Hypothesis, hypotheses: Sequence[Hypothesis]) -> Hypothesis:
        """Give the first symbol of `best` the probability of all its intent's variants among `hypotheses`."""
        intents = self._vocabulary.intents
        root_scores = {
            each.symbols[0]: each.symbol_scores[0]
            for each in hypotheses
            if intents[each.symbols[0]] == intents[best.symbols[0]]
        }
        return best._replace(symbol_scores=[_add_scores(list(root_scores.values())), *best.symbol_scores[1:]])

    def _get_frame_key(
        self, hypothesis: Hypothesis, tokenized: TokenizedInput, prediction: Prediction, lexicon: Lexicon
    ) -> str | None:
        """Return the labels, spans and values of the hypothesis's frame, or None if a closed list declines it."""
        frame = self._vocabulary.to_frame(
            hypothesis.symbols, tokenized.text, tokenized.words, prediction.disfluency_mask
        )
        if lexicon:
            frame = repair_slot_spans(frame, tokenized, lexicon, prediction.disfluency_mask)
        if (resolved_frame := resolve_known_values(frame, lexicon)) is None:
            return None
        values = [slot.value for slot in resolved_frame.all_slots()]
        return encode_value([resolved_frame.get_structure(), values, [each.context_slots for each in frame.commands()]])

    def _get_skeleton(self, hypothesis: Hypothesis) -> list[object]:
        """Return the opening symbols and pointers, with each intent label replaced by its name."""
        intents, first_close = self._vocabulary.intents, self._vocabulary.first_close
        return [
            intents[symbol] if symbol < len(intents) else None if first_close <= symbol < 2 * first_close else symbol
            for symbol in hypothesis.symbols
        ]


def _add_scores(log_probs: Sequence[float]) -> float:
    highest = max(log_probs)
    return min(highest + math.log(sum(math.exp(log_prob - highest) for log_prob in log_probs)), 0.0)
