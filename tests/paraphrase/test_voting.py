"""Tests the gate, the constraints on paraphrases and the vote, with a stub parser and a stub generator."""

import math
from typing import NamedTuple

import pytest

from deixis.core.dataset import Example
from deixis.core.errors import OptionError
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse
from deixis.decoding.search import Hypothesis
from deixis.paraphrase import Assessment, Fallback, Generators, Policy
from deixis.paraphrase.alignment import Respelling, TokenizedText
from deixis.paraphrase.generators import get_vocabulary_filename
from deixis.paraphrase.voting import Candidate, align_candidate, discount_overridden_parse, select_parse
from deixis.paraphrase.word_probabilities import build_assessment
from tests.support.examples import build_example


class StubParaphrase(NamedTuple):
    parts: list[int | str]  # the argument of `build_paraphrase`
    example: Example  # the resulting text, and the frame that the stub parser returns for it


class StubPipeline:
    """Acts as both the base parser and the seq2seq generator. Paraphrases parse with `paraphrase_score`."""

    def __init__(self, original, *paraphrases, original_score=0.3, paraphrase_score=0.9, **assessment_fields):
        self.original, self.paraphrases, self.original_score = original, paraphrases, original_score
        self.paraphrase_score, self.assessment_fields = paraphrase_score, assessment_fields
        self.assessed_texts = []

    def assess(self, text):
        self.assessed_texts.append(text)
        if text == self.original.text:
            assessment = Assessment(Parse(text, self.original.frame, self.original_score), self.original_score)
            return assessment._replace(**self.assessment_fields)
        frame = next(paraphrase.example.frame for paraphrase in self.paraphrases if paraphrase.example.text == text)
        return Assessment(Parse(text, frame, self.paraphrase_score), self.paraphrase_score)

    def generate_paraphrases(self, source, value_indices):
        return (source.build_paraphrase(paraphrase.parts) for paraphrase in self.paraphrases)

    def run_fallback(self, **policy_fields):
        generators = Generators({get_vocabulary_filename("seq2seq"): b""})
        generators.seq2seq_generator = self
        return Fallback(self, generators, Policy("seq2seq", **policy_fields)).parse(self.original.text)


MISPARSED = build_example("weather", "🎷 gimme [Björk](place)")
PLAY = StubParaphrase(["play", 2], build_example("play", "play [Björk](artist)"))
PLAY_SOME = StubParaphrase(["play", "some", 2], build_example("play", "play some [Björk](artist)"))
CALL = StubParaphrase(["call", 2], build_example("call", "call [Björk](person)"))
HEAR_SONG = StubParaphrase(["hear", 2], build_example("play", "hear [Björk](song)"))


def test_majority_vote_overrides_original_with_spans_in_original_text():
    assert StubPipeline(MISPARSED, PLAY, PLAY_SOME).run_fallback().to_dict() == {
        "text": "🎷 gimme Björk",
        "intent": "play",
        "confidence": 0.863,  # 0.9 * (1 - 0.3) / (1 - 0.9 * 0.3)
        "slots": [{"name": "artist", "text": "Björk", "spans": [[8, 13]], "value": "Björk"}],
        "paraphrase": {"text": "play Björk", "generator": "seq2seq"},
    }


@pytest.mark.parametrize("paraphrases", [[PLAY], [PLAY, CALL]], ids=["one candidate", "disagreement"])
def test_majority_vote_keeps_original_on_tie(paraphrases):
    parse = StubPipeline(MISPARSED, *paraphrases).run_fallback()
    assert (parse.frame, parse.paraphrase) == (MISPARSED.frame, None)


def test_majority_vote_decides_intent_and_slots_separately():
    parse = StubPipeline(MISPARSED, PLAY, HEAR_SONG).run_fallback()
    assert (parse.intent, parse.slots) == ("play", MISPARSED.frame.slots)


@pytest.mark.parametrize(("margin", "expected_intent"), [(0.5, "play"), (0.7, "weather")])
def test_fallback_with_margin_accepts_single_more_confident_candidate(margin, expected_intent):
    assert StubPipeline(MISPARSED, PLAY).run_fallback(margin=margin).intent == expected_intent


@pytest.mark.parametrize(("gate", "expected_intent"), [(0.2, "weather"), (0.4, "play")])
def test_fallback_applies_gate_of_later_stage(gate, expected_intent):
    assert StubPipeline(MISPARSED, PLAY).run_fallback(then=Policy("seq2seq", gate, 0.0)).intent == expected_intent


def test_fallback_does_not_paraphrase_at_or_above_gate():
    pipeline = StubPipeline(MISPARSED, PLAY, PLAY_SOME, original_score=0.8, paraphrase_score=0.99)
    assert (pipeline.run_fallback().intent, pipeline.assessed_texts) == ("weather", [MISPARSED.text])
    assert pipeline.run_fallback(gate=0.81).intent == "play"


@pytest.mark.parametrize(("calibrated", "expected_intent"), [(False, "weather"), (True, "play")])
def test_calibrated_policy_gates_on_confidence(calibrated, expected_intent):
    pipeline = StubPipeline(MISPARSED, PLAY, PLAY_SOME, intent_probability=0.99)
    assert pipeline.run_fallback(calibrated=calibrated).intent == expected_intent


def test_policy_from_dict_reads_stored_policy_as_uncalibrated():
    policy = Policy.from_dict({"generator": "respell", "gate": 0.99, "margin": -1.0, "then": None})
    assert policy == Policy("respell", 0.99, -1.0, calibrated=False)


@pytest.mark.parametrize("margin", [None, 0, -1])
@pytest.mark.parametrize(
    ("original_score", "paraphrase_score"), [(1, 1), (0.97, 0.99), (0.97, 0.5), (0.3, 0.2), (0.3, 0.3)]
)
def test_fallback_keeps_original_if_result_is_less_confident(margin, original_score, paraphrase_score):
    pipeline = StubPipeline(
        MISPARSED,
        PLAY,
        PLAY_SOME,
        original_score=original_score,
        paraphrase_score=paraphrase_score,
        intent_probability=0.1,
    )
    parse = pipeline.run_fallback(gate=1, margin=margin)
    assert (parse.frame, parse.confidence) == (MISPARSED.frame, original_score)


@pytest.mark.parametrize(("generator_name", "expected"), [("respell", ("play", 0.6)), ("lm", ("weather", 0.5))])
def test_select_parse_discounts_paraphrase_but_not_respelling(generator_name, expected):
    candidate = Candidate(Frame("play"), 0.6, "play", generator_name)
    parse = select_parse(Parse("plya", Frame("weather"), 0.5), [candidate], margin=0)
    assert (parse.intent, parse.confidence) == expected


def test_discount_overridden_parse_keeps_total_confidence_at_most_one():
    original = Parse("a", None, 0.6, alternatives=(Parse("a", None, 0.4),))
    discounted = discount_overridden_parse(original, Parse("a", None, 0.75))
    assert (discounted.confidence, discounted.alternatives[0].confidence) == pytest.approx((0.15, 0.1), abs=2e-4)


@pytest.mark.parametrize(
    ("text", "parts", "paraphrase_text", "disfluency_mask"),
    [
        ("do not call", [2, 1], "call not", ()),
        ("call scratch that", [0], "call", ()),
        ("call anyone but him", [0, 3, 2, 1], "call him but anyone", ()),
        ("call correction text", [0], "call", [True, True, False]),
    ],
    ids=["negation", "retraction", "exclusion", "self-correction"],
)
def test_fallback_does_not_reorder_text_that_cancels_words(text, parts, paraphrase_text, disfluency_mask):
    paraphrase = StubParaphrase(parts, build_example("call", paraphrase_text))
    pipeline = StubPipeline(build_example("chat", text), paraphrase, disfluency_mask=disfluency_mask)
    assert pipeline.run_fallback(margin=0).intent == "chat"


@pytest.mark.parametrize(
    ("paraphrase_spans", "expected_name"),
    [([(10, 13), (17, 21)], "destination"), ([(10, 21)], "origin")],
    ids=["same gap", "filler in slot"],
)
def test_align_candidate_keeps_filler_out_of_slot(paraphrase_spans, expected_name):
    source = TokenizedText.from_text("flyy to new um york")
    paraphrase = source.replace_words({0: Respelling(0, "flight")})
    frame = Frame("fly", (Slot.from_spans(source.text, "origin", [(8, 11), (15, 19)]),))
    original = Assessment(Parse(source.text, frame), 0.3, disfluency_mask=[False, False, False, True, False])
    paraphrase_frame = Frame("fly", (Slot.from_spans(paraphrase.tokenized.text, "destination", paraphrase_spans),))
    [slot] = align_candidate(paraphrase_frame, paraphrase, original, source).slots
    assert (slot.name, slot.text, slot.spans) == (expected_name, "new york", ((8, 11), (15, 19)))


def test_align_candidate_removes_respelled_word_from_slot():
    example = build_example("play", "play [Björk pleese](artist)")
    source = TokenizedText.from_text(example.text)
    paraphrase = source.replace_words({2: Respelling(2, "please")})
    paraphrase_frame = build_example("play", "play [Björk](artist) please").frame
    frame = align_candidate(paraphrase_frame, paraphrase, Assessment(Parse(example.text, example.frame), 0.3), source)
    assert [slot.text for slot in frame.slots] == ["Björk"]


@pytest.mark.parametrize(
    ("parts", "annotated_text"),
    [
        (["play", "jazz", 2], "play [jazz](genre) [Björk](artist)"),
        (["play", "some", 2], "play [some Björk](artist)"),
        (["play", 2], "play Björk"),
    ],
    ids=["inserted value", "modified value", "deleted value"],
)
def test_fallback_ignores_slots_that_change_values(parts, annotated_text):
    paraphrase = StubParaphrase(parts, build_example("play", annotated_text))
    assert StubPipeline(MISPARSED, paraphrase).run_fallback(margin=0).slots == MISPARSED.frame.slots


@pytest.mark.parametrize(
    ("original", "parts", "paraphrase_example"),
    [
        (build_example("chat", "lamp off"), [0, "on"], build_example("switch", "lamp on")),
        (build_example("chat", "never call"), [1], build_example("call", "call")),
        (build_example("chat", "call"), ["never", 0], build_example("block", "never call")),
        (build_example("light_off", "kill it"), ["light", 1], build_example("light_on", "light it")),
        (build_example("UNSUPPORTED", "fly it"), ["play", 1], build_example("play", "play it")),
    ],
    ids=["antonym", "deleted negation", "inserted negation", "opposite intent", "rejection intent"],
)
def test_fallback_preserves_polarity_and_rejection_intents(original, parts, paraphrase_example):
    pipeline = StubPipeline(original, StubParaphrase(parts, paraphrase_example))
    assert pipeline.run_fallback(margin=0).frame == original.frame


def test_fallback_does_not_paraphrase_declined_utterance():
    pipeline = StubPipeline(Example(MISPARSED.text, None), PLAY, PLAY_SOME)
    assert (pipeline.run_fallback().intent, pipeline.assessed_texts) == (None, [MISPARSED.text])


@pytest.mark.parametrize(
    ("intent_probability", "word_probabilities", "expected"),
    [(0.9, [1, 0.25], 0.5), (0.4, [1, 0.25], 0.4), (0.7, None, 0.7)],
)
def test_gate_score_is_minimum_of_intent_and_geometric_word_mean(intent_probability, word_probabilities, expected):
    assert Assessment(Parse("a b", None), intent_probability, word_probabilities).gate_score == pytest.approx(expected)


def test_build_assessment_assigns_pointer_and_preceding_brackets_to_each_word():
    # [intent @0 [slot @1 slot] intent]
    log_probs = [*map(math.log, (0.9, 0.8, 0.5, 0.6, 0.7, 1.0))]
    hypothesis = Hypothesis([0, 4, 1, 5, 3, 2], sum(log_probs), log_probs)
    assessment = build_assessment(Parse("a b", None), hypothesis, first_pointer=4, word_count=2)
    assert assessment.intent_probability == pytest.approx(0.9)
    assert assessment.word_probabilities == pytest.approx([0.8, 0.5 * 0.6 * 0.7])


@pytest.mark.parametrize(
    "arguments",
    [
        ("gpt",),
        (["lm"],),
        ("lm", 1.5),
        ("lm", math.nan),
        ("lm", True),
        *(("lm", 0.8, margin) for margin in ("x", "", [], False)),
        ("lm", 0.8, None, "lm"),
        ("lm", 0.8, None, None, "no"),
    ],
)
def test_policy_rejects_invalid_fields(arguments):
    with pytest.raises(OptionError):
        Policy(*arguments)
