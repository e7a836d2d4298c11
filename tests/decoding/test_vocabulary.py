from hypothesis import given
from hypothesis import strategies as st

from deixis.core.frame import Frame, Slot
from deixis.core.tokenization import split_words
from deixis.decoding.vocabulary import Vocabulary, collect_labels, merge_word_spans

WORDS = st.sampled_from(["play", "Björk", "5pm", ",", "🎷", "卧", "[IN:X", "St.", "שלום"])


@st.composite
def annotated_texts(draw):
    """Frames that nest, overlap, skip words and leave slots empty."""
    text = " ".join(draw(st.lists(WORDS, min_size=1, max_size=7)))
    words = split_words(text)

    def draw_subset(covered):
        return sorted(draw(st.sets(st.sampled_from(covered)))) if covered else []

    def draw_slots(covered, depth):
        slots = []
        for name in draw(st.lists(st.sampled_from("abc"), max_size=3 - depth)):
            slot_words, intents = draw_subset(covered), []
            if slot_words and draw(st.booleans()):
                intent_words = draw_subset(slot_words) or slot_words
                spans = None if intent_words == slot_words else merge_word_spans(intent_words, words)
                intents = [Frame("INNER", draw_slots(intent_words, depth + 1), spans)]
            group = draw(st.sampled_from([None, "1"]))
            slots.append(Slot.from_spans(text, name, merge_word_spans(slot_words, words), intents=intents, group=group))
        return tuple(slots)

    return text, Frame("ROOT", draw_slots(list(range(len(words))), 0))


@given(annotated_texts(), st.booleans())
def test_frame_round_trips_through_symbols(annotated, every_word):
    text, frame = annotated
    vocabulary, words = Vocabulary(collect_labels([frame])), split_words(text)
    restored = vocabulary.to_frame(vocabulary.to_symbols(frame, words, every_word), text, words)
    assert restored.get_structure() == frame.get_structure()


@given(st.text())
def test_split_words_is_ordered_and_covers_every_alphanumeric_character(text):
    spans = split_words(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    covered = {index for start, end in spans for index in range(start, end)}
    assert covered >= {index for index, char in enumerate(text) if char.isalnum()}
