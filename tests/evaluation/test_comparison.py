import pytest
from scipy.stats import binomtest

from deixis.core.dataset import Example
from deixis.core.frame import Frame
from deixis.core.result import Parse
from deixis.metrics import compare
from deixis.metrics.comparison import compute_mcnemar_p_value


def compare_intents(*cases):
    """Compare (reference intent, parsed intent, baseline intent) triples. The confidence increases with the index."""
    rows = []
    for index, intents in enumerate(cases):
        reference, *frames = (intent and Frame(intent) for intent in intents)
        rows.append([Example(str(index), reference), *(Parse(str(index), frame, index / 100) for frame in frames)])
    return compare(*map(iter, zip(*rows, strict=True)))


@pytest.mark.parametrize(
    ("fixed_count", "broken_count"), [(4, 15), (15, 4), (0, 5), (6, 0), (7, 7), (1, 0), (900, 1000)]
)
def test_mcnemar_p_value_matches_scipy(fixed_count, broken_count):
    expected = binomtest(fixed_count, fixed_count + broken_count).pvalue
    assert compute_mcnemar_p_value(fixed_count, broken_count) == pytest.approx(expected)


def test_compare_lists_discordant_examples_with_confident_errors_first():
    comparison = compare_intents(
        ("a", "a", "a"), ("a", "b", "c"), ("a", "a", "b"), (None, None, "a"), ("b", "a", "b"), ("b", None, "b")
    )
    assert [change.example.text for change in comparison.fixed] == ["3", "2"]
    assert [change.example.text for change in comparison.broken] == ["4", "5"]
    assert comparison.count_changes_by_intent() == [("b", 0, 2), (None, 1, 0), ("a", 1, 0)]
    assert comparison.baseline_scores.exact_match == 50


@pytest.mark.parametrize(
    ("fixed_count", "broken_count", "expected"),
    [
        (0, 0, "no significant difference from the baseline (exact McNemar test, p = 1)"),
        (5, 0, "no significant difference from the baseline (exact McNemar test, p = 0.0625)"),
        (4, 15, "significantly worse than the baseline (exact McNemar test, p = 0.0192)"),
        (20, 0, "significantly better than the baseline (exact McNemar test, p < 0.0001)"),
    ],
)
def test_describe_result_states_direction_and_p_value(fixed_count, broken_count, expected):
    cases = [("a", "a", "a"), *[("a", "a", "b")] * fixed_count, *[("a", "b", "a")] * broken_count]
    assert compare_intents(*cases).describe_result() == f"{fixed_count} fixed, {broken_count} broken: {expected}"


def test_compare_rejects_different_lengths():
    with pytest.raises(ValueError, match="shorter"):
        compare([Example("hi", None)], [Parse("hi", None)], [])
