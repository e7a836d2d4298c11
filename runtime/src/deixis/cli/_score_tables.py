"""The plain-text output of `deixis evaluate`."""

from collections.abc import Iterator, Sequence

from deixis.core.dataset import Example
from deixis.core.result import Parse
from deixis.core.table import format_plain_table
from deixis.core.top_notation import to_top
from deixis.metrics import SCORE_NAMES, Change, Comparison, Counts, Scores

_MAX_LABEL_ROWS = 15
_MAX_PRINTED_ERRORS = 5
_MAX_PRINTED_CHANGES = 10  # of the fixed examples, and of the broken ones
_SUMMARY_MIN_WIDTHS = (19, 7)
_LABEL_COLUMN_MIN_WIDTH = 9


def format_scores(scores: Scores, comparison: Comparison | None) -> Iterator[str]:
    """Yield the summary, the scores by label, and either the worst errors or the changes of `comparison`."""
    if comparison:
        yield from _format_paired_summary(scores, comparison.baseline_scores)
    else:
        summary = scores.get_summary()
        rows = [(SCORE_NAMES[name], _format_score(value)) for name, value in summary.items() if value is not None]
        yield from format_plain_table([("Examples", str(scores.examples)), *rows], _SUMMARY_MIN_WIDTHS)
    yield from _format_label_scores("Intent", scores.intents)
    yield from _format_label_scores("Slot", scores.slots)
    if comparison:
        yield from _format_comparison(comparison)
    elif scores.errors:
        yield from ("", f"Worst of {len(scores.errors)} errors")
        for error in scores.errors[:_MAX_PRINTED_ERRORS]:
            yield from _format_example(error.example, error.parse)


def _format_paired_summary(scores: Scores, baseline_scores: Scores) -> list[str]:
    rows = [["", "Model", "Baseline", "Change"], ["Examples", str(scores.examples), str(scores.examples), ""]]
    baseline_summary = baseline_scores.get_summary()
    for name, value in scores.get_summary().items():
        baseline_value = baseline_summary[name]
        if value is not None or baseline_value is not None:
            change = "-" if value is None or baseline_value is None else f"{value - baseline_value:+z.2f}"
            rows.append([SCORE_NAMES[name], _format_score(value), _format_score(baseline_value), change])
    return [line.rstrip() for line in format_plain_table(rows, (*_SUMMARY_MIN_WIDTHS, 0, 0))]


def _format_comparison(comparison: Comparison) -> Iterator[str]:
    rows = [
        [intent or "(out of scope)", str(fixed), str(broken)]
        for intent, fixed, broken in comparison.count_changes_by_intent()
    ]
    yield from _format_label_table(["Reference intent", "Fixed", "Broken"], rows)
    yield from _format_changes("Fixed", comparison.fixed)
    yield from _format_changes("Broken", comparison.broken)
    yield from ("", comparison.describe_result())


def _format_changes(heading: str, changes: Sequence[Change]) -> Iterator[str]:
    if changes:
        yield from ("", f"{heading} ({len(changes)})")
    for change in changes[:_MAX_PRINTED_CHANGES]:
        yield from _format_example(*change)
    yield from _format_omitted_count(len(changes) - _MAX_PRINTED_CHANGES)


def _format_example(example: Example, parse: Parse, baseline_parse: Parse | None = None) -> Iterator[str]:
    yield ""
    yield f"{example.origin}: {example.text}"
    yield f"  reference  {to_top(example.text, example.frame) if example.frame else 'out of scope'}"
    yield f"  parse      {_format_parse(parse)}"
    if baseline_parse:
        yield f"  baseline   {_format_parse(baseline_parse)}"


def _format_parse(parse: Parse) -> str:
    return f"{parse.to_top() or f'declined: {parse.reason}'}  ({parse.confidence:.2f})"


def _format_label_scores(heading: str, counts_by_label: dict[str, Counts]) -> Iterator[str]:
    """Yield a table of the labels that have the most false positives and false negatives."""
    rows = [
        [label, *map(_format_score, (counts.precision, counts.recall, counts.f1)), str(counts.expected)]
        for label, counts in sorted(counts_by_label.items(), key=lambda item: -_count_errors(item[1]))
    ]
    return _format_label_table([heading, "Precision", "Recall", "F1", "Support"], rows)


def _format_label_table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        min_widths = [0, *[_LABEL_COLUMN_MIN_WIDTH] * (len(headings) - 1)]
        yield ""
        yield from format_plain_table([headings, *rows[:_MAX_LABEL_ROWS]], min_widths)
        yield from _format_omitted_count(len(rows) - _MAX_LABEL_ROWS)


def _format_omitted_count(omitted_count: int) -> list[str]:
    return [f"and {omitted_count} more, in --format json and --report"] if omitted_count > 0 else []


def _format_score(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _count_errors(counts: Counts) -> int:
    return counts.expected + counts.predicted - 2 * counts.true_positives
