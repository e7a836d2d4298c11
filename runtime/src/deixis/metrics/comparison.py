"""The paired comparison of a model's parses with those of a baseline model."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from deixis.core.dataset import Example
from deixis.core.result import Parse
from deixis.metrics.scores import Scores, get_severity_key, is_exact_match, score

SIGNIFICANCE_LEVEL = 0.05
_MIN_PRINTED_P_VALUE = 0.0001


class Change(NamedTuple):
    """An example for which exactly one of the two parses is an exact match."""

    example: Example
    parse: Parse
    baseline_parse: Parse

    def to_dict(self) -> dict[str, Any]:
        """Return an item of `fixed` or `broken` in the JSON of `deixis evaluate`."""
        return {
            "origin": self.example.origin,
            "reference": self.example.to_dict(),
            "parse": self.parse.to_dict(),
            "baseline_parse": self.baseline_parse.to_dict(),
        }


class IntentChanges(NamedTuple):
    """The numbers of changed examples whose reference has the root intent `intent`."""

    intent: str | None  # None for the out-of-scope examples
    fixed: int
    broken: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """The result of `compare`. `fixed` and `broken` are sorted by their incorrect parse, as `Scores.errors` is."""

    baseline_scores: Scores
    fixed: list[Change]  # only the model's parse is an exact match
    broken: list[Change]  # only the baseline's parse is an exact match
    p_value: float  # of the two-sided exact McNemar test

    @property
    def is_significant(self) -> bool:
        """Whether the difference in exact match has a `p_value` below `SIGNIFICANCE_LEVEL`."""
        return self.p_value < SIGNIFICANCE_LEVEL

    def count_changes_by_intent(self) -> list[IntentChanges]:
        """Return the counts of each reference intent that has a change, in descending order of `broken`."""
        fixed, broken = (
            Counter(example.frame.intent if example.frame else None for example, _, _ in changes)
            for changes in (self.fixed, self.broken)
        )
        rows = (IntentChanges(intent, fixed[intent], broken[intent]) for intent in fixed | broken)
        return sorted(rows, key=lambda row: (-row.broken, -row.fixed, row.intent or ""))

    def describe_result(self) -> str:
        """Return one sentence with the numbers of changes and the result of the significance test."""
        if not self.is_significant:
            conclusion = "no significant difference from"
        else:
            conclusion = f"significantly {'better' if len(self.fixed) > len(self.broken) else 'worse'} than"
        p_value = f"< {_MIN_PRINTED_P_VALUE}" if self.p_value < _MIN_PRINTED_P_VALUE else f"= {self.p_value:.3g}"
        counts = f"{len(self.fixed):,} fixed, {len(self.broken):,} broken"
        return f"{counts}: {conclusion} the baseline (exact McNemar test, p {p_value})"

    def to_dict(self) -> dict[str, Any]:
        """Return the `baseline` entry in the JSON of `deixis evaluate`, which lists every change."""
        return {
            **self.baseline_scores.get_summary(),
            "errors": len(self.baseline_scores.errors),
            "p_value": self.p_value,
            "is_significant": self.is_significant,
            "changes_by_intent": [row._asdict() for row in self.count_changes_by_intent()],
            "fixed": [change.to_dict() for change in self.fixed],
            "broken": [change.to_dict() for change in self.broken],
        }


def compare(examples: Iterable[Example], parses: Iterable[Parse], baseline_parses: Iterable[Parse]) -> Comparison:
    """Compare two models' parses of `examples` by exact match. Raises `ValueError` if the lengths differ."""
    examples, baseline_parses = list(examples), list(baseline_parses)
    fixed: list[Change] = []
    broken: list[Change] = []
    for example, parse, baseline_parse in zip(examples, parses, baseline_parses, strict=True):
        is_correct = is_exact_match(example.frame, parse.frame)
        if is_correct != is_exact_match(example.frame, baseline_parse.frame):
            (fixed if is_correct else broken).append(Change(example, parse, baseline_parse))
    fixed.sort(key=lambda change: get_severity_key(change.baseline_parse))
    broken.sort(key=lambda change: get_severity_key(change.parse))
    return Comparison(score(examples, baseline_parses), fixed, broken, compute_mcnemar_p_value(len(fixed), len(broken)))


def compute_mcnemar_p_value(fixed_count: int, broken_count: int) -> float:
    """Return the two-sided p-value of the discordant pair counts under Binomial(fixed_count + broken_count, 0.5)."""
    pair_count = fixed_count + broken_count
    tail_sum, coefficient = 0, 1  # integers, because 2 ** pair_count overflows a float from 1,024 pairs
    for index in range(min(fixed_count, broken_count) + 1):
        tail_sum += coefficient
        coefficient = coefficient * (pair_count - index) // (index + 1)
    return min(1.0, 2 * tail_sum / (1 << pair_count))
