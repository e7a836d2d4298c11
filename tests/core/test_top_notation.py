import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.core.errors import DataError
from deixis.core.frame import Frame, Slot
from deixis.core.limits import MAX_DEPTH
from deixis.core.top_notation import from_top, to_top


def test_from_top_spans_index_the_original_text():
    text = "remind me to  text Ana at 5pm"
    frame = from_top(text, "[IN:REMIND remind me to [SL:TODO [IN:SEND text [SL:TO Ana ] ] ] [SL:TIME at 5 pm ] ]")
    send = Frame("SEND", (Slot.from_spans(text, "TO", [(19, 22)]),))
    assert frame == Frame(
        "REMIND", (Slot.from_spans(text, "TODO", [(14, 22)], intents=[send]), Slot.from_spans(text, "TIME", [(23, 29)]))
    )


def test_from_top_accepts_lower_case_and_missing_spaces():
    assert from_top("call Ana", "[in:call call[sl:who Ana]]") == Frame(
        "call", (Slot.from_spans("call Ana", "who", [(5, 8)]),)
    )


def test_empty_slot_round_trips_at_its_position():
    tree = "[IN:A wake [SL:WHO me ] [SL:TIME ] up ]"
    frame = from_top("wake me up", tree)
    assert frame.slots[1].spans == ()
    assert to_top("wake me up", frame) == tree


def test_from_top_sets_spans_on_an_intent_shorter_than_its_slot():
    tree = "[IN:A [SL:TODO [IN:B call Ana ] soon ] ]"
    frame = from_top("call Ana soon", tree)
    assert frame.slots[0].intents[0].spans == ((0, 8),)
    assert to_top("call Ana soon", frame) == tree


def test_to_top_escapes_brackets_and_backslashes():
    text = r"say [IN:X \ ]"
    frame = Frame("say it", (Slot.from_spans(text, "what", [(4, 13)]),))
    assert to_top(text, frame) == r"[IN:say\ it say [SL:what \[IN:X \\ \] ] ]"
    assert from_top(text, to_top(text, frame)) == frame


def test_to_top_repeats_a_word_that_two_slots_share():
    text = "left and right knee hurt"
    frame = Frame("pain", (Slot.from_spans(text, "site", [(0, 4), (15, 19)]), Slot.from_spans(text, "site", [(9, 19)])))
    assert to_top(text, frame) == "[IN:pain [SL:site left knee ] and [SL:site right knee ] hurt ]"


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("", "empty"),
        ("hi there", "must start with"),
        ("[SL:A hi there ]", "invalid nesting"),
        ("[IN:A [IN:B hi there ] ]", "invalid nesting"),
        ("[IN:A hi [SL:B there ]", "'A' is never closed"),
        ("[IN:A hi there ] ]", "text after the closing bracket"),
        ("[IN:A hi [there ]", "stray"),
        ("[IN:A hi [SL:B\\\nC there ] ]", "stray"),
        ("[IN:A hi [İN:B there ] ]", "stray"),
        ("[IN:A hi where ]", "where the text has"),
        ("[IN:A hi ]", "omits the end"),
        ("[IN:A [SL:B " * 10_000, f"more than {MAX_DEPTH} deep"),
    ],
    ids=lambda value: value[:24],
)
def test_from_top_error_names_the_cause(tree, cause):
    with pytest.raises(DataError, match=cause):
        from_top("hi there", tree)


@st.composite
def annotated_texts(draw):
    """A text of words that need escaping, and a frame whose slots nest without overlapping."""
    words = draw(st.lists(st.sampled_from(["a", "é", "🎷", "[", "]", "\\", "[IN:X", "[SL:", "\0"]), max_size=8))
    text, spans = "", []
    for word in words:
        text += draw(st.sampled_from(["", " ", "\n ", "\xa0"]))
        spans.append((len(text), len(text) + len(word)))
        text += word
    labels = st.text("aB.] \\[", min_size=1, max_size=3)

    def draw_frame(first, last, depth):
        slots = []
        while first < last:
            stop = draw(st.integers(first + 1, last))
            if draw(st.booleans()):
                nested = [draw_frame(first, stop, depth + 1)] if depth < 2 and draw(st.booleans()) else []
                slots.append(
                    Slot.from_spans(text, draw(labels), [(spans[first][0], spans[stop - 1][1])], intents=nested)
                )
            first = stop
        return Frame(draw(labels), tuple(slots))

    return text, draw_frame(0, len(words), 0)


@settings(max_examples=150)
@given(annotated_texts())
def test_generated_frame_round_trips_on_one_line(annotated):
    text, frame = annotated
    tree = to_top(text, frame)
    assert "\n" not in tree
    assert from_top(text, tree) == frame


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["[IN:A ", "[SL:B ", "]", "] ", "[", "\\", "a", "b", " "]), max_size=12))
def test_from_top_round_trips_or_raises_data_error(fragments):
    text = "".join(fragment for fragment in fragments if fragment in "a b")
    try:
        frame = from_top(text, "[IN:A " + "".join(fragments) + "]")
    except DataError:
        return
    assert from_top(text, to_top(text, frame)) == frame


def test_import_does_not_load_the_format_readers():
    code = (
        "import sys, deixis.core.top_notation; sys.exit(bool({'yaml', 'csv', 'deixis.formats'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
