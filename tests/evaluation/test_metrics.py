import random
from itertools import groupby

import pytest
from seqeval.metrics import classification_report

from deixis.core.dataset import Example
from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.result import Parse
from deixis.metrics import OperatingPoint, compute_calibration_error, is_exact_match, score

TEXT = "dim the hall lamp and lock the back door"


def build_slot(name, slot_text, **fields):
    start = TEXT.index(slot_text)
    return Slot.from_spans(TEXT, name, [(start, start + len(slot_text))], **fields)


def combine_commands(*commands):
    """Build a COMBINE frame from (intent, command text) pairs."""
    return Frame(COMBINE, tuple(build_slot(COMBINE, text, intents=[Frame(intent)]) for intent, text in commands))


def score_frames(*cases):
    """Score (reference frame, predicted frame, confidence) triples."""
    examples = [Example(TEXT, reference) for reference, _, _ in cases]
    return score(examples, [Parse(TEXT, prediction, confidence) for _, prediction, confidence in cases])


ROOM, DEVICE = build_slot("room", "hall"), build_slot("device", "lamp")
DIM = Frame("dim", (ROOM, DEVICE))
LOCK = Frame("lock")


def test_is_exact_match_ignores_values_and_slot_order():
    assert is_exact_match(DIM, Frame("dim", (DEVICE, build_slot("room", "hall", value="hallway"))))


@pytest.mark.parametrize(
    "room", [build_slot("room", "the hall"), build_slot("area", "hall"), build_slot("room", "hall", role="from")]
)
def test_slot_match_requires_equal_span_name_and_role(room):
    scores = score_frames((DIM, Frame("dim", (room, DEVICE)), 1.0))
    assert (scores.exact_match, scores.intent_accuracy, scores.slot_f1) == (0, 100, 50)
    assert scores.bracket_f1 == pytest.approx(200 / 3)


def test_declined_parse_is_correct_only_out_of_scope():
    scores = score_frames((DIM, DIM, 0.9), (DIM, None, 0), (None, None, 0), (None, None, 0), (None, LOCK, 0.4))
    assert (scores.exact_match, scores.intent_accuracy, scores.in_scope_accuracy) == (60, 60, 50)
    assert scores.out_of_scope_recall == pytest.approx(200 / 3)
    assert scores.intents["dim"].to_dict() == pytest.approx(
        {"precision": 100, "recall": 50, "f1": 200 / 3, "support": 2}
    )
    assert scores.confusion == {("dim", "dim"): 1, ("dim", None): 1, (None, None): 2, (None, "lock"): 1}


def test_metric_with_zero_denominator_is_none():
    scores = score_frames((LOCK, None, 0))
    assert (scores.slot_f1, scores.out_of_scope_recall, scores.calibration_error) == (None, None, None)


def test_nested_intent_counts_as_bracket_and_nested_slot_as_slot():
    def build_nested_frame(intent):
        return Frame("dim", (build_slot("target", "hall lamp", intents=[Frame(intent, (ROOM,))]),))

    scores = score_frames((build_nested_frame("find"), build_nested_frame("list"), 1.0))
    assert (scores.exact_match, scores.slot_f1, scores.bracket_f1) == (0, 100, 75)
    assert list(scores.slots) == ["room", "target"]


@pytest.mark.parametrize(
    ("commands", "expected_accuracy"),
    [
        ([("dim", "dim the hall lamp"), ("lock", "lock the back door")], 100),
        ([("dim", "dim the hall lamp"), ("open", "lock the back door")], 0),
        ([("dim", "dim the hall lamp"), ("lock", "lock"), ("lock", "door")], 0),
    ],
)
def test_intent_accuracy_requires_every_command_to_match(commands, expected_accuracy):
    reference = combine_commands(("dim", "dim the hall lamp"), ("lock", "lock the back door"))
    scores = score_frames((reference, combine_commands(*commands), 1.0))
    assert (scores.intent_accuracy, scores.slot_f1) == (expected_accuracy, None)


def test_errors_are_sorted_by_confidence_with_declined_last():
    scores = score_frames((DIM, None, 0.95), (DIM, LOCK, 0.3), (DIM, DIM, 1.0), (DIM, LOCK, 0.8))
    assert [error.parse.confidence for error in scores.errors] == [0.8, 0.3, 0.95]


def test_operating_points_trade_coverage_for_accuracy():
    points = score_frames((DIM, DIM, 0.9), (DIM, DIM, 0.5), (DIM, LOCK, 0.2), (None, LOCK, 0.3)).thresholds
    assert points[0] == OperatingPoint(threshold=0.0, coverage=100, accuracy=50, exact_match=50)
    assert points[50] == OperatingPoint(threshold=0.5, coverage=50, accuracy=100, exact_match=75)
    assert points[99] == OperatingPoint(threshold=0.99, coverage=0, accuracy=None, exact_match=25)


def test_calibration_residuals_cancel_only_within_bin():
    assert compute_calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == 0
    assert compute_calibration_error([(1.0, False), (0.0, True)]) == 100
    assert compute_calibration_error([(0.95, True), (0.95, False), (0.25, False), (0.25, False)]) == pytest.approx(35)


def test_slot_metrics_match_seqeval():
    rng, word_count = random.Random(0), 12
    text = " ".join("x" * word_count)

    def build_tags_and_frame(word_labels):
        tags, slots = [], []
        for (name, _), segment in groupby(word_labels):
            start, length = len(tags), len(list(segment))
            tags += [f"B-{name}", *[f"I-{name}"] * (length - 1)] if name else ["O"] * length
            if name:
                slots.append(Slot.from_spans(text, name, [(2 * start, 2 * len(tags) - 1)]))
        return tags, Frame("any", tuple(slots))

    def sample_word_label():
        # The second element separates adjacent slots that have the same name.
        return rng.choice([None, None, "room", "device", "color"]), rng.randrange(2)

    labels = [[sample_word_label() for _ in range(word_count)] for _ in range(200)]
    noisy_labels = [[sample_word_label() if rng.random() < 0.2 else label for label in row] for row in labels]
    reference_tags, references = zip(*map(build_tags_and_frame, labels), strict=True)
    predicted_tags, predictions = zip(*map(build_tags_and_frame, noisy_labels), strict=True)

    scores = score([Example(text, frame) for frame in references], [Parse(text, frame) for frame in predictions])
    seqeval_report = classification_report(list(reference_tags), list(predicted_tags), output_dict=True)
    assert scores.slot_f1 == pytest.approx(100 * seqeval_report["micro avg"]["f1-score"])
    for name in ("room", "device", "color"):
        counts, expected = scores.slots[name], seqeval_report[name]
        assert counts.precision == pytest.approx(100 * expected["precision"])
        assert counts.recall == pytest.approx(100 * expected["recall"])
        assert counts.expected == expected["support"]
