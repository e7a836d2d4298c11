"""Derives per-word probabilities from the symbol probabilities of a parse."""

import math

from deixis.core.result import Parse
from deixis.decoding.search import Hypothesis
from deixis.paraphrase.assessment import Assessment


def build_assessment(parse: Parse, hypothesis: Hypothesis, first_pointer: int, word_count: int) -> Assessment:
    """Assign each word the log-probability of its pointer and the preceding brackets, the equivalent of a BIO tag.

    The last word also receives the final brackets. If a step skips words, its log-probability is divided equally
    among them and the word that it points at.
    """
    intent_log_prob, *symbol_log_probs = hypothesis.symbol_scores
    word_log_probs = [0.0] * word_count

    def distribute_log_prob(log_prob: float, start: int, end: int) -> None:
        for index in range(start, end):
            word_log_probs[index] += log_prob / (end - start)

    cursor, pending_log_prob = 0, 0.0
    for symbol, symbol_log_prob in zip(hypothesis.symbols[1:], symbol_log_probs, strict=True):
        pending_log_prob += symbol_log_prob
        if (word_index := symbol - first_pointer) >= 0:
            distribute_log_prob(pending_log_prob, min(cursor, word_index), word_index + 1)
            cursor, pending_log_prob = max(cursor, word_index + 1), 0.0
    distribute_log_prob(pending_log_prob, min(cursor, word_count - 1), word_count)
    return Assessment(parse, math.exp(intent_log_prob), [*map(math.exp, word_log_probs)])
