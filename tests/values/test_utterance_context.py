"""Numbers whose value depends on words outside their slot."""

import re
from datetime import UTC, datetime

import pytest

from deixis.core.top_notation import from_top
from deixis.lexicon import Lexicon
from deixis.parsing.slot_values import apply_utterance_context, resolve_slot_values

ARGUMENTS = Lexicon([]), {"COUNT": "number", "LENGTH": "time"}, datetime(2027, 6, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("slots", "expected"),
    [
        ("a [SL:COUNT two ] and a [SL:LENGTH half minute ] timer", [("two and a half minute", {"seconds": 150})]),
        ("[SL:COUNT two ] timers for [SL:LENGTH half an hour ]", [("two", 2), ("half an hour", {"seconds": 1800})]),
        ("pon el volumen al [SL:COUNT tres ]", [("tres", 3)]),
        ("sæt lyset til [SL:COUNT tres ]", [("tres", 60)]),
        ("stell die Drehzahl auf [SL:COUNT 1.200 ]", [("1.200", 1200)]),
        ("set the speed to [SL:COUNT 1.200 ]", [("1.200", 1.2)]),
        ("play la vie en rose [SL:COUNT once ]", [("once", "once")]),
        ("play la bamba de los lobos [SL:COUNT 1,200 ] times", [("1,200", 1200)]),
    ],
)
def test_number_depends_on_utterance(slots, expected):
    text = " ".join(re.sub(r"\[\S+|\]", " ", slots).split())
    frame = resolve_slot_values(from_top(text, f"[IN:DO {slots} ]"), *ARGUMENTS)
    slots = apply_utterance_context(frame, text, *ARGUMENTS).slots
    assert [(slot.text, slot.value) for slot in slots] == expected
