import random
import re

from deixis.core.dataset import Example
from deixis.core.frame import Frame, Slot
from recipes.builtin_templates import POOL_SLOTS, generate_examples


def build_topv2_example(intent, slot_name):
    text = "go to my office"
    child = Frame("GET_LOCATION_WORK", (Slot.from_spans(text, "CONTACT", [(6, 8)]),))
    return Example(text, Frame(intent, (Slot.from_spans(text, slot_name, [(6, 15)], intents=[child]),)))


def test_templates_expand_fully_and_spans_match_their_text():
    pools = {name: ["Blue Moon"] for name in [*POOL_SLOTS, "name", "phrase", "grocery"]}
    topv2_examples = [
        build_topv2_example("GET_WEATHER", "DATE_TIME"),
        build_topv2_example("GET_ALARM", "ALARM_NAME"),
        build_topv2_example("SEND_MESSAGE", "RECIPIENT"),
        build_topv2_example("SEND_MESSAGE", "CONTENT_EXACT"),
        build_topv2_example("GET_DIRECTIONS", "DESTINATION"),
    ]
    examples = list(generate_examples(pools, topv2_examples, random.Random(0)))
    assert not [example.text for example in examples if re.search(r"[(){}<>|]|  ", example.text)]
    slots = [(example.text, slot) for example in examples if example.frame for slot in example.frame.all_slots()]
    assert all(text[slice(*slot.spans[0])] == slot.text for text, slot in slots)
    assert "CONTACT" in {slot.name for _, slot in slots}
    assert any(example.frame is None for example in examples)
