"""The evaluation report: one HTML page that embeds its data, style sheet and script."""

from typing import Any, NamedTuple

from deixis.core.dataset import Example
from deixis.core.frame import Frame
from deixis.core.result import Parse
from deixis.metrics import (
    SCORE_NAMES,
    Comparison,
    OperatingPoint,
    Scores,
    align_intents,
    is_exact_match,
    iterate_brackets,
)
from deixis.report.html_page import render_page


class _BracketRow(NamedTuple):
    """One line of a displayed frame. It is serialized as an array, which report.js destructures in this order."""

    depth: int
    kind: str
    label: str
    text: str
    is_unmatched: bool  # the frame that it is compared with has no such bracket


def render_report(scores: Scores, title: str, *, threshold: float = 0.0, comparison: Comparison | None = None) -> str:
    """Return an HTML page that loads no other resource. It contains the text of every error and every fixed example.

    `threshold` is the option that the parses were made with. `comparison` compares the same parses with a baseline.
    """
    baseline_summary = comparison.baseline_scores.get_summary() if comparison else {}
    data = {
        **scores.to_dict(max_errors=0),
        "title": title,
        "summary": [
            (SCORE_NAMES[name], value, baseline_summary.get(name))
            for name, value in scores.get_summary().items()
            if value is not None or baseline_summary.get(name) is not None
        ],
        "confusion": [(pair.expected, pair.predicted, count) for pair, count in scores.confusion.items()],
        "thresholds": [point._asdict() for point in _select_operating_points(scores, threshold)],
        "errors": [_serialize_example(error.example, error.parse) for error in scores.errors],
        "comparison": _serialize_comparison(comparison) if comparison else None,
    }
    return render_page(__name__, "report", data).html


def _select_operating_points(scores: Scores, threshold: float) -> list[OperatingPoint]:
    """Start at `threshold`. The parses below it are already declined, so every lower point has its metrics."""
    higher_points = (point for point in scores.thresholds if point.threshold > threshold)
    return [scores.thresholds[0]._replace(threshold=threshold), *higher_points]


def _serialize_comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "result": comparison.describe_result(),
        "intents": comparison.count_changes_by_intent(),
        "fixed": [_serialize_example(*change) for change in comparison.fixed],
        "broken": [_serialize_example(*change) for change in comparison.broken],
    }


def _serialize_example(example: Example, parse: Parse, baseline_parse: Parse | None = None) -> dict[str, Any]:
    text, reference = example.text, example.frame
    incorrect_parse = baseline_parse if baseline_parse and is_exact_match(reference, parse.frame) else parse
    parses = {"parse": parse} | ({"baseline": baseline_parse} if baseline_parse else {})
    views = {"reference": _serialize_frame(text, reference, incorrect_parse.frame, "out of scope")}
    for name, candidate in parses.items():
        views[name] = _serialize_frame(text, candidate.frame, reference, f"declined: {candidate.reason}")
        views[name]["confidence"] = candidate.confidence
    return {
        "text": text,
        "origin": example.origin,
        "intent": reference.intent if reference else None,
        "intents": align_intents(reference, parse.frame),
        "views": views,
    }


def _serialize_frame(text: str, frame: Frame | None, other_frame: Frame | None, placeholder: str) -> dict[str, Any]:
    """Return the rows of `frame` as compared with `other_frame`. If `frame` is None, the one row is `placeholder`."""
    if frame is None:
        return {"rows": [_BracketRow(0, "placeholder", placeholder, "", is_unmatched=other_frame is not None)]}
    other_brackets = {bracket for _, bracket in iterate_brackets(other_frame)}
    rows = [
        _BracketRow(
            depth=depth,
            kind=bracket.kind,
            label=" · ".join(filter(None, (bracket.label, bracket.role, bracket.group))),
            text=bracket.constant or " … ".join(text[start:end] for start, end in bracket.spans),
            is_unmatched=bracket not in other_brackets,
        )
        for depth, bracket in iterate_brackets(frame)
    ]
    return {"rows": rows}
