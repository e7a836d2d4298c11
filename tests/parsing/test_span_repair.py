"""Repair of slot spans from known values. The cases are model-labelled."""

import pytest

from deixis.core.dataset import Entity
from deixis.core.frame import Frame, Slot
from deixis.core.tokenization import Tokens, split_words
from deixis.inference.preprocessing import TokenizedInput
from deixis.lexicon import Lexicon
from deixis.parsing.span_repair import repair_slot_spans

LEXICON = Lexicon([Entity("item", lookup=["ice cream"])]) + Lexicon.of(
    {
        "item": ["oat milk"],
        "room": ["bedroom", "bedroom 2"],
        "artist": ["Simon & Garfunkel", "Duran Duran", "Sean Paul", "Daniel Powter"],
        "contact": ["Ann", "Ann Marie", "Priya Raman"],
    }
)


def build_slot(text, name, slot_text, **fields):
    start = text.index(slot_text)
    return Slot.from_spans(text, name, [(start, start + len(slot_text))], **fields)


def repair_frame(text, slots, disfluency_mask=()):
    words = split_words(text)
    tokenized = TokenizedInput(text, words, Tokens([], []), LEXICON.find_matches(text, words))
    return repair_slot_spans(Frame("do", tuple(slots)), tokenized, LEXICON, disfluency_mask)


def repair_labels(text, labels, disfluency_mask=()):
    """Repair the slots that `labels` gives as "name=text|name=text", and return the result in the same notation."""
    slots = [build_slot(text, *label.split("=")) for label in labels.split("|")]
    return "|".join(f"{slot.name}={slot.text}" for slot in repair_frame(text, slots, disfluency_mask).slots)


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("add oat milk bagels", "item=oat|item=milk|item=bagels", "item=oat milk|item=bagels"),
        ("add oat milk bagels", "item=oat|item=milk bagels", "item=oat milk|item=bagels"),
        ("add oat milk", "item=milk", "item=oat milk"),
        ("heat bedroom two", "room=bedroom|temperature=two", "room=bedroom two"),
        ("play simon and garfunkel", "artist=simon|artist=garfunkel", "artist=simon and garfunkel"),
        ("play shawn paul", "artist=shawn|artist=paul", "artist=shawn paul"),
        ("tell priya raman I left", "contact=priya|message=raman I left", "contact=priya raman|message=I left"),
    ],
)
def test_split_or_truncated_value_becomes_one_slot(text, labels, expected):
    assert repair_labels(text, labels) == expected


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("add oat, milk", "item=oat|item=milk"),
        ("add oat milk yogurt", "item=oat milk yogurt"),
        ("add ice cream", "item=ice|item=cream"),
        ("heat the bedroom two degrees", "room=bedroom|temperature=two"),
        ("say buy oat milk", "message=milk"),
        ("play daniela powter", "artist=daniela"),
        ("tell ann marie is late", "contact=ann|message=marie is late"),
    ],
)
def test_slots_are_unchanged_without_sufficient_evidence(text, labels):
    assert repair_labels(text, labels) == labels


def test_value_can_span_filler():
    assert repair_labels("add oat um milk", "item=oat|item=milk", [False, False, True, False]) == "item=oat milk"


def test_repeated_word_of_value_is_restored():
    assert repair_labels("play duran duran", "artist=duran", [False, False, True]) == "artist=duran duran"


@pytest.mark.parametrize(("parent_text", "expected"), [("buy oat milk", "oat milk"), ("buy oat", "oat")])
def test_nested_slot_grows_only_within_its_parent(parent_text, expected):
    text = "remind me to buy oat milk"
    nested = Frame("buy", (build_slot(text, "item", "oat", role="first"),))
    _, slot = repair_frame(text, [build_slot(text, "todo", parent_text, intents=[nested])]).all_slots()
    assert (slot.text, slot.role) == (expected, "first")
