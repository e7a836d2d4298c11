"""Comparison of parses that may differ by floating-point rounding."""

import pytest


def assert_parses_match(actual_parses, expected_parses):
    for actual, expected in zip(actual_parses, expected_parses, strict=True):
        assert (actual.text, actual.frame, actual.reason) == (expected.text, expected.frame, expected.reason)
        assert actual.confidence == pytest.approx(expected.confidence, abs=0.002)
        assert_parses_match(actual.alternatives, expected.alternatives)
