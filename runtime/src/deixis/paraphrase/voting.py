"""Aligns the parses of paraphrases to the original text, and selects among them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from deixis.core.frame import COMBINE, Frame
from deixis.core.result import Parse
from deixis.paraphrase.alignment import Paraphrase, TokenizedText, find_value_indices, project_frame
from deixis.paraphrase.assessment import Assessment
from deixis.paraphrase.polarity import has_opposite_polarity, is_rejection_intent


class Candidate(NamedTuple):
    """The parse of one paraphrase, as an alternative to the original parse."""

    frame: Frame  # its spans refer to the original text
    confidence: float
    paraphrase: str
    generator: str


def align_candidate(
    paraphrase_frame: Frame | None, paraphrase: Paraphrase, original: Assessment, source: TokenizedText
) -> Frame | None:
    """Convert the frame of `paraphrase` to a frame over `source`, or return None if the paraphrase abstains.

    Only its intent is used if its slots include an inserted or disfluent word, or omit a value word of `original` that
    was not respelled.
    """
    original_frame = original.parse.frame
    assert original_frame
    if paraphrase_frame is None or is_rejection_intent(paraphrase_frame.intent):
        return None
    if len(paraphrase_frame.commands()) != len(original_frame.commands()):
        return None
    frame = None
    if not paraphrase.intent_only:
        frame = project_frame(paraphrase_frame, paraphrase.tokenized, paraphrase.source_indices, source)
    required_indices = _find_command_values(original_frame, source) - paraphrase.find_respelled_indices(source)
    value_indices = _find_command_values(frame, source) if frame else set()
    if frame is None or not value_indices >= required_indices or value_indices & original.disfluent_indices:
        if COMBINE in (paraphrase_frame.intent, original_frame.intent):
            return None
        frame = Frame(paraphrase_frame.intent, original_frame.slots, None, original_frame.context_slots)
    if any(has_opposite_polarity(*intents) for intents in _find_intent_changes(original_frame, frame)):
        return None
    return frame


def _find_command_values(frame: Frame, source: TokenizedText) -> set[int]:
    """Return the indices of the value words of every command in `frame`."""
    return {index for command in frame.commands() for index in find_value_indices(command, source.word_spans)}


def _find_intent_changes(old_frame: Frame, new_frame: Frame) -> list[tuple[str, str]]:
    """Return the (old, new) intents that differ at the root, in the same command, or nested over the same spans."""
    new_nested_frames = {slot.spans: slot.intents for slot in new_frame.all_slots()}
    old_nested_frames = {slot.spans: slot.intents for slot in old_frame.all_slots()}
    frame_pairs = [(old_frame, new_frame), *zip(old_frame.commands(), new_frame.commands(), strict=True)]
    for spans, nested_frames in old_nested_frames.items():
        frame_pairs += zip(nested_frames, new_nested_frames.get(spans, ()), strict=False)
    return [(old.intent, new.intent) for old, new in frame_pairs if old.intent != new.intent]


def _has_same_slots(frame: Frame, other_frame: Frame) -> bool:
    return frame.get_structure() == replace(frame, slots=other_frame.slots).get_structure()


def select_by_majority(original_frame: Frame, candidates: Iterable[Candidate | None]) -> Candidate | None:
    """Apply the paper's vote, separately to the intent and the slots. The original wins ties, so two must agree.

    `candidates` is consumed lazily: if the first abstains or equals `original_frame`, the second is never generated.
    """
    iterator = iter(candidates)
    first = next(iterator, None)
    if first is None or first.frame.get_structure() == original_frame.get_structure():
        return None
    second = next(iterator, None)
    if second is None:
        return None
    intent = first.frame.intent if first.frame.intent == second.frame.intent else original_frame.intent
    slot_source = first.frame if _has_same_slots(first.frame, second.frame) else original_frame
    frame = Frame(intent, slot_source.slots, None, slot_source.context_slots)
    return first._replace(frame=frame, confidence=min(first.confidence, second.confidence))


def select_most_confident(original: Parse, candidates: Iterable[Candidate | None], margin: float) -> Candidate | None:
    """Return the most confident candidate, if its confidence exceeds that of `original` by more than `margin`."""
    best = max(filter(None, candidates), key=lambda candidate: candidate.confidence, default=None)
    return best if best and best.confidence > original.confidence + margin else None


def select_parse(original: Parse, candidates: Iterable[Candidate | None], margin: float | None) -> Parse:
    """Return the winning candidate as a parse, or `original` itself if no different frame wins. See `Policy.margin`.

    The result is never less confident than `original`.
    """
    assert original.frame
    if margin is None:
        winner = select_by_majority(original.frame, candidates)
    else:
        winner = select_most_confident(original, candidates, margin)
    if winner is None or winner.frame.get_structure() == original.frame.get_structure():
        return original
    if original.confidence >= 1:
        return original
    confidence = winner.confidence
    # A respelling corrects the text, so the parse of the misspelled text is no evidence against it. For a paraphrase,
    # use the probability that `winner` is correct, given that the two parses are not both correct.
    if winner.generator != "respell":
        confidence = round(confidence * (1 - original.confidence) / (1 - confidence * original.confidence), 4)
    if confidence < original.confidence:
        return original
    return Parse(original.text, winner.frame, confidence, paraphrase=winner.paraphrase, generator=winner.generator)


def discount_overridden_parse(original: Parse, winner: Parse) -> Parse:
    """Scale the confidences of `original` and its alternatives, so that with that of `winner` they sum to at most 1."""

    def discount_parse(parse: Parse) -> Parse:
        confidence = math.floor(parse.confidence * (1 - winner.confidence) * 1e4) / 1e4
        return replace(parse, confidence=confidence, alternatives=tuple(map(discount_parse, parse.alternatives)))

    return discount_parse(original)
