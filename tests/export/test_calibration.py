import math
from dataclasses import replace

import pytest

from deixis import formats
from deixis_export.calibration.thresholds import DevPrediction, PredictionPair, calibrate_bundle, find_draft_cutoff
from tests.support.paths import HOME_DATA


def build_pair(draft_score, is_draft_correct, is_decoder_correct):
    draft = DevPrediction(draft_score, [], is_draft_correct)
    return PredictionPair(draft, decoder=DevPrediction(-0.01, [], is_decoder_correct))


def test_find_draft_cutoff_returns_score_of_first_net_error():
    balanced_pairs = [
        build_pair(-0.01, True, True),
        build_pair(-0.02, True, False),
        build_pair(-0.03, False, True),
        build_pair(-0.04, False, False),
    ]
    assert find_draft_cutoff(balanced_pairs) == -math.inf
    assert find_draft_cutoff([build_pair(-0.06, False, True), build_pair(-0.05, False, True), *balanced_pairs]) == -0.05


@pytest.mark.parametrize(
    ("free_pointers", "dev_size", "expected_probability"), [(False, 20, 0.998), (False, 0, 1), (True, 20, 1)]
)
def test_calibrate_bundle_bounds_draft_threshold_by_dev_size(
    home_parser, free_pointers, dev_size, expected_probability
):
    schema, dev_examples = home_parser.bundle.schema, formats.read(HOME_DATA / "test.yml").examples[:dev_size]
    grammar = replace(schema.grammar, free_pointers=free_pointers)
    bundle = replace(home_parser.bundle, schema=replace(schema, grammar=grammar))
    calibration = calibrate_bundle(bundle, grammar, dev_examples).calibration
    assert math.exp(calibration.draft_threshold) == pytest.approx(expected_probability)
