import math

import numpy as np
import pytest

from deixis import Frame, Parse, Slot
from deixis.core import reasons
from deixis.core.errors import OptionError
from deixis.parsing.transcripts import rank_pooled_parses


def build_parse(value, confidence=1.0):
    return Parse(value, Frame("call", (Slot.from_spans(value, "name", [(0, len(value))]),)), confidence)


def test_transcripts_with_equal_frames_are_pooled():
    parses = [build_parse("Joan"), build_parse("John."), build_parse("john", 0.5)]
    ranking = rank_pooled_parses(parses, [0.4, 0.35, 0.25])
    assert [(parse.text, parse.confidence) for parse in ranking] == [("John.", 0.475), ("Joan", 0.4)]


def test_numbers_that_differ_in_punctuation_are_not_pooled():
    assert len(rank_pooled_parses([build_parse("1.5"), build_parse("15")], [0.5, 0.5])) == 2


@pytest.mark.parametrize(
    ("reason", "probability", "is_declined"),
    [
        (reasons.NEGATED, 0.5, True),
        (reasons.RETRACTED, 0.9, True),
        (reasons.INTENT_NOT_ALLOWED, 0.6, True),
        (reasons.NEGATED, 0.1, False),
        (reasons.OUT_OF_SCOPE, 0.7, False),
        (reasons.OUT_OF_SCOPE, 0.95, True),
    ],
)
def test_declined_transcript_prevails_by_reason_and_probability(reason, probability, is_declined):
    declined = Parse("declined", None, reason=reason)
    [parse] = rank_pooled_parses([build_parse("John"), declined], [1 - probability, probability])
    assert parse == (declined if is_declined else build_parse("John", round(1 - probability, 4)))


@pytest.mark.parametrize("text", ["turn on the kitchen light", "", "zxq vbn"])
@pytest.mark.parametrize("options", [{}, {"threshold": 1.0}])
def test_single_transcript_equals_parse(home_parser, text, options):
    assert home_parser.parse_transcripts([[text, np.float32(-900)]], **options) == home_parser.parse(text, **options)


def test_options_apply_to_the_pooled_result(home_parser):
    transcripts = [("turn off the kitchen light", -0.8), ("turn on the kitchen light", -0.6), ("", -math.inf)]
    parse = home_parser.parse_transcripts(iter(transcripts), n_best=2)
    assert [parse.intent, *(other.intent for other in parse.alternatives)] == ["light_on", "light_off"]
    assert home_parser.parse_transcripts(transcripts, threshold=0.7).reason == reasons.LOW_CONFIDENCE


def test_empty_list_is_declined(home_parser):
    assert home_parser.parse_transcripts([]).reason == reasons.NO_WORDS


@pytest.mark.parametrize(
    "transcripts", ["stop", None, ["stop"], [("stop", 0.9)], [("stop", math.nan)], [(-1, "stop")], [("a", -math.inf)]]
)
def test_invalid_transcripts_raise_option_error(home_parser, transcripts):
    with pytest.raises(OptionError, match="transcripts"):
        home_parser.parse_transcripts(transcripts)
