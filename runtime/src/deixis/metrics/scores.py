"""Evaluation metrics for parses against their references. Each is a percentage, or None if its denominator is 0."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from deixis.core.dataset import Example
from deixis.core.frame import COMBINE, Frame, Span, encode_value
from deixis.core.result import Parse

CALIBRATION_BIN_COUNT = 10
SCORE_NAMES = {  # the display name of each summary metric of `Scores`
    "exact_match": "Exact match",
    "intent_accuracy": "Intent accuracy",
    "slot_f1": "Slot F1",
    "bracket_f1": "Bracket F1",
    "in_scope_accuracy": "In-scope accuracy",
    "out_of_scope_recall": "Out-of-scope recall",
    "calibration_error": "Calibration error",
}


class IntentPair(NamedTuple):
    """A cell of the intent confusion matrix."""

    expected: str | None  # None if the reference is out of scope
    predicted: str | None  # None if the parse is declined


class Bracket(NamedTuple):
    """An intent or a slot, without its position in the tree."""

    kind: Literal["intent", "slot"]
    label: str
    spans: tuple[Span, ...]  # empty for the root
    role: str | None = None
    group: str | None = None
    constant: str | None = None  # the value of a constant slot, as JSON


class Outcome(NamedTuple):
    """An example, its parse, and whether the parse is an exact match."""

    example: Example
    parse: Parse
    is_correct: bool


class OperatingPoint(NamedTuple):
    """The metrics that result from declining every parse whose confidence is below `threshold`."""

    threshold: float
    coverage: float | None  # the percentage of all examples that are accepted
    accuracy: float | None  # the percentage of accepted parses that are exact matches
    exact_match: float | None  # over all examples; declining an out-of-scope example is correct


@dataclass(slots=True)
class Counts:
    """The occurrences of a label. Adding instances gives the counts for micro-averaged metrics."""

    expected: int = 0  # in the references
    predicted: int = 0  # in the parses
    true_positives: int = 0  # in both

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.expected + other.expected, self.predicted + other.predicted, self.true_positives + other.true_positives
        )

    @property
    def precision(self) -> float | None:
        """The percentage of predicted occurrences that are in the references."""
        return _compute_percentage(self.true_positives, self.predicted)

    @property
    def recall(self) -> float | None:
        """The percentage of expected occurrences that are in the parses."""
        return _compute_percentage(self.true_positives, self.expected)

    @property
    def f1(self) -> float | None:
        """The harmonic mean of precision and recall. It is 0 if only one of them is None."""
        return _compute_percentage(2 * self.true_positives, self.expected + self.predicted)

    def to_dict(self) -> dict[str, float | None]:
        """Return the label's entry in the JSON of `deixis evaluate`. `support` is the expected count."""
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, "support": self.expected}


@dataclass(frozen=True, slots=True)
class Scores:
    """The result of `score`: summary metrics, counts by label, and the incorrect parses."""

    examples: int
    exact_match: float | None
    intent_accuracy: float | None
    slot_f1: float | None  # micro-averaged over the slots at every depth
    bracket_f1: float | None  # micro-averaged over slots and intents
    in_scope_accuracy: float | None  # the intent accuracy on in-scope examples
    out_of_scope_recall: float | None
    calibration_error: float | None  # over the parses that are not declined
    intents: dict[str, Counts]
    slots: dict[str, Counts]
    confusion: Counter[IntentPair]
    thresholds: list[OperatingPoint]  # from 0 to 0.99, in steps of 0.01
    errors: list[Outcome]  # in descending order of confidence, with the declined parses last

    def get_summary(self) -> dict[str, float | None]:
        """Return the metrics that `SCORE_NAMES` lists, by attribute name."""
        return {name: getattr(self, name) for name in SCORE_NAMES}

    def to_dict(self, max_errors: int = 10) -> dict[str, Any]:
        """Return the JSON of `deixis evaluate`, with the first `max_errors` of `errors` as `worst_errors`."""
        return {
            "examples": self.examples,
            **self.get_summary(),
            "intents": {label: counts.to_dict() for label, counts in self.intents.items()},
            "slots": {label: counts.to_dict() for label, counts in self.slots.items()},
            "errors": len(self.errors),
            "worst_errors": [
                {"origin": error.example.origin, "reference": error.example.to_dict(), "parse": error.parse.to_dict()}
                for error in self.errors[:max_errors]
            ],
        }


def is_exact_match(reference: Frame | None, prediction: Frame | None) -> bool:
    """Return whether both frames are None, or have the same labels, spans and constants, in any slot order.

    Other values are ignored, unless the reference names a slot's list and the prediction takes another.
    """
    if reference is None or prediction is None:
        return reference is prediction
    return reference.get_structure() == prediction.get_structure() and all(
        any(
            (other.name, other.spans) == (slot.name, slot.spans)
            and (other.list_name == slot.list_name or other.value == slot.value)
            for other in prediction.all_slots()
        )
        for slot in reference.all_slots()
        if slot.list_name and slot.spans
    )


def score(examples: Iterable[Example], parses: Iterable[Parse]) -> Scores:
    """Compare each example with the parse at the same index. Raises `ValueError` if their lengths differ."""
    outcomes = [
        Outcome(example, parse, is_exact_match(example.frame, parse.frame))
        for example, parse in zip(examples, parses, strict=True)
    ]
    intent_pairs = [align_intents(outcome.example.frame, outcome.parse.frame) for outcome in outcomes]
    confusion = Counter(pair for pairs in intent_pairs for pair in pairs)
    intent_matches = [all(pair.expected == pair.predicted for pair in pairs) for pairs in intent_pairs]
    in_scope_matches = [match for match, outcome in zip(intent_matches, outcomes, strict=True) if outcome.example.frame]
    brackets = _count_brackets(outcomes)
    slots = {label: counts for (kind, label), counts in brackets.items() if kind == "slot" and label != COMBINE}
    return Scores(
        examples=len(outcomes),
        exact_match=_compute_accuracy([outcome.is_correct for outcome in outcomes]),
        intent_accuracy=_compute_accuracy(intent_matches),
        slot_f1=sum(slots.values(), Counts()).f1,
        bracket_f1=sum(brackets.values(), Counts()).f1,
        in_scope_accuracy=_compute_accuracy(in_scope_matches),
        out_of_scope_recall=_compute_accuracy(
            [outcome.is_correct for outcome in outcomes if not outcome.example.frame]
        ),
        calibration_error=compute_calibration_error(
            (outcome.parse.confidence, outcome.is_correct) for outcome in outcomes if outcome.parse.frame
        ),
        intents=_count_intents(confusion),
        slots=slots,
        confusion=confusion,
        thresholds=[_compute_operating_point(outcomes, step / 100) for step in range(100)],
        errors=sorted(
            (outcome for outcome in outcomes if not outcome.is_correct), key=lambda error: get_severity_key(error.parse)
        ),
    )


def get_severity_key(parse: Parse) -> tuple[bool, float]:
    """Return the key that sorts incorrect parses in descending order of confidence, with the declined ones last."""
    return parse.frame is None, -parse.confidence


def compute_calibration_error(predictions: Iterable[tuple[float, bool]]) -> float | None:
    """Return the expected calibration error of (confidence, is_correct) pairs, over bins of equal width."""
    residual_sums = [0.0] * CALIBRATION_BIN_COUNT
    prediction_count = 0
    for confidence, is_correct in predictions:
        bin_index = min(int(confidence * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)
        residual_sums[bin_index] += confidence - is_correct
        prediction_count += 1
    return _compute_percentage(sum(map(abs, residual_sums)), prediction_count)


def iterate_brackets(
    frame: Frame | None, parent_spans: tuple[Span, ...] = (), depth: int = 0
) -> Iterator[tuple[int, Bracket]]:
    """Yield each bracket of `frame` with its depth, in pre-order. An intent without spans takes `parent_spans`."""
    if frame is None:
        return
    yield depth, Bracket("intent", frame.intent, frame.spans or parent_spans)
    for slot in frame.slots:
        constant = encode_value(slot.value) if slot.is_constant else None
        yield depth + 1, Bracket("slot", slot.name, slot.spans, slot.role, slot.group, constant)
        for nested_frame in slot.intents:
            yield from iterate_brackets(nested_frame, slot.spans, depth + 2)


def align_intents(reference: Frame | None, prediction: Frame | None) -> list[IntentPair]:
    """Pair the intents of two frames command by command, so that a COMBINE root alone does not count as correct."""
    if reference and prediction:
        expected, predicted = reference.commands(), prediction.commands()
        if len(expected) == len(predicted):
            return [IntentPair(first.intent, second.intent) for first, second in zip(expected, predicted, strict=True)]
        if reference.intent == prediction.intent:
            return [IntentPair(f"{COMBINE} of {len(expected)}", f"{COMBINE} of {len(predicted)}")]
    return [IntentPair(reference.intent if reference else None, prediction.intent if prediction else None)]


def _count_intents(confusion: Mapping[IntentPair, int]) -> dict[str, Counts]:
    counts: defaultdict[str, Counts] = defaultdict(Counts)
    for (expected, predicted), pair_count in confusion.items():
        if expected is not None:
            counts[expected].expected += pair_count
            if expected == predicted:
                counts[expected].true_positives += pair_count
        if predicted is not None:
            counts[predicted].predicted += pair_count
    return dict(sorted(counts.items()))


def _count_brackets(outcomes: Iterable[Outcome]) -> dict[tuple[str, str], Counts]:
    """Return the counts by (kind, label)."""
    counts: defaultdict[tuple[str, str], Counts] = defaultdict(Counts)
    for outcome in outcomes:
        expected = Counter(bracket for _, bracket in iterate_brackets(outcome.example.frame))
        predicted = Counter(bracket for _, bracket in iterate_brackets(outcome.parse.frame))
        for bracket in expected.keys() | predicted.keys():
            true_positives = min(expected[bracket], predicted[bracket])
            counts[bracket.kind, bracket.label] += Counts(expected[bracket], predicted[bracket], true_positives)
    return dict(sorted(counts.items()))


def _compute_operating_point(outcomes: list[Outcome], threshold: float) -> OperatingPoint:
    accepted_count = correct_accepted_count = correct_declined_count = 0
    for example, parse, is_correct in outcomes:
        if parse.frame and parse.confidence >= threshold:
            accepted_count += 1
            correct_accepted_count += is_correct
        elif example.frame is None:
            correct_declined_count += 1
    return OperatingPoint(
        threshold,
        coverage=_compute_percentage(accepted_count, len(outcomes)),
        accuracy=_compute_percentage(correct_accepted_count, accepted_count),
        exact_match=_compute_percentage(correct_accepted_count + correct_declined_count, len(outcomes)),
    )


def _compute_accuracy(matches: list[bool]) -> float | None:
    return _compute_percentage(sum(matches), len(matches))


def _compute_percentage(numerator: float, denominator: int) -> float | None:
    return 100 * numerator / denominator if denominator else None
