"""Evaluation metrics of one model, and the paired comparison of two models."""

from deixis.metrics.comparison import Change, Comparison, compare
from deixis.metrics.scores import (
    SCORE_NAMES,
    Counts,
    OperatingPoint,
    Outcome,
    Scores,
    align_intents,
    compute_calibration_error,
    is_exact_match,
    iterate_brackets,
    score,
)

__all__ = [
    "SCORE_NAMES",
    "Change",
    "Comparison",
    "Counts",
    "OperatingPoint",
    "Outcome",
    "Scores",
    "align_intents",
    "compare",
    "compute_calibration_error",
    "is_exact_match",
    "iterate_brackets",
    "score",
]
