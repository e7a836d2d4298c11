"""Constants and lists from end to end, with the stored bundle of format 4."""

from typing import Literal

import pytest

import deixis
from deixis.core import reasons
from deixis.core.dataset import Example
from deixis.core.errors import OptionError
from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.tokenization import split_words
from deixis.metrics import is_exact_match, score
from deixis.parsing.postprocessing import Postprocessor
from deixis.server import schemas
from tests.support.paths import STORED


@pytest.fixture(scope="module")
def parser():
    return deixis.load(STORED / "bundle-4")


def get_arguments(parse):
    return [call["arguments"] for call in parse.to_tool_calls()]


def test_constants_have_no_words_and_intents_have_public_names(parser):
    parse = parser.parse("hall fans on", intents=["turn_on"])
    assert parse.slots[-1] == Slot.from_constant("domain", "fan")
    assert parser.intents == ["COMBINE", "call", "get_state", "turn_off", "turn_on", "volume"]
    assert "domain" in parser.slot_names


def test_each_command_has_its_own_constants(parser):
    text, vocabulary = "hall lights on and attic fans on", parser.bundle.schema.vocabulary
    slots = []
    for span, area_span, domain in ((0, 14), (0, 4), "light"), ((19, 32), (19, 24), "fan"):
        command = Frame("turn_on", (Slot.from_spans(text, "area", [area_span]), Slot.from_constant("domain", domain)))
        slots.append(Slot.from_spans(text, COMBINE, [span], intents=[command]))
    frame, words = Frame(COMBINE, tuple(slots)), split_words(text)
    parse = deixis.Parse(text, vocabulary.to_frame(vocabulary.to_symbols(frame, words), text, words))
    assert parse.frame == frame
    assert get_arguments(parse) == [{"area": "hall", "domain": "light"}, {"area": "attic", "domain": "fan"}]


@pytest.mark.parametrize(("text", "expected"), [("louder by ten", 10), ("quieter by fifty", -50)])
def test_wording_selects_the_range(parser, text, expected):
    parse = parser.parse(text)
    assert get_arguments(parse) == [{"step": expected}]
    assert schemas.Slot.model_validate(parse.slots[0].to_dict()).list_name in ("up", "down")


@pytest.mark.parametrize("text", ["unlock phone", "unlock lamp", "stop gate", "louder by fifty"])
def test_value_outside_its_list_is_declined(parser, text):
    parse = parser.parse(text, entities={"name.lock": ["Gate"], "name.light": ["Lamp"]}, n_best=3)
    assert (parse.intent, parse.reason, parse.alternatives) == (None, reasons.UNKNOWN_VALUE, ())


@pytest.mark.parametrize(("key", "expected"), [("name.cover", "closed"), ("name.binary_sensor", False)])
def test_domain_of_a_name_selects_the_list(parser, key, expected):
    parse = parser.parse("is gate shut", entities={key: ["Gate"]})
    assert get_arguments(parse) == [{"name": "Gate", "state": expected}]


def test_key_of_a_slot_without_lists_is_an_error(parser):
    with pytest.raises(OptionError, match=r"no slot 'contact\.lock'"):
        parser.parse("call ana", entities={"contact.lock": ["Ana"]})


def test_variants_with_the_same_frame_pool_their_confidence(parser):
    entities = {"state": {"ajar": ["open"]}}  # gives both lists the same value
    pooled, greedy = (parser.parse("is gate open", entities=entities, beam=beam) for beam in (4, 1))
    assert get_arguments(pooled) == get_arguments(greedy) == [{"name": "gate", "state": "ajar"}]
    assert pooled.confidence > greedy.confidence


def test_router_keeps_a_constant_in_a_follow_up(parser):
    router = deixis.Router(parser, threshold=0)

    @router.intent("turn_on")
    def turn_on(area: str, domain: Literal["light", "fan"]):
        return area, domain

    result = router.dispatch("hall fans on")
    assert get_arguments(parser.parse("what about attic", context=result.context)) == [{"area": "attic"}]
    assert router.dispatch("what about attic", context=result.context).values == (("attic", "fan"),)


def test_metrics_compare_constants_and_the_values_of_different_lists(parser):
    parse = parser.parse("hall fans on")
    reference = Frame("turn_on", (parse.slots[0], Slot.from_constant("domain", "light")))
    scores = score([Example(parse.text, reference)], [parse])
    assert (scores.exact_match, scores.slots["domain"].f1) == (0, 0)
    slot = Slot.from_spans("louder by ten", "step", [(10, 13)], value=-10, list_name="down")
    assert not is_exact_match(Frame("volume", (slot,)), parser.parse("louder by ten").frame)


def test_intent_that_names_a_device_list_is_declined_without_that_slot(parser, monkeypatch):
    text, vocabulary = "unlock my phone", parser.bundle.schema.vocabulary
    label_id = next(index for index, label in enumerate(vocabulary.labels) if "lock" in (label.variant or ""))
    pointers = range(vocabulary.first_pointer, vocabulary.first_pointer + 3)
    symbols = [label_id, *pointers, vocabulary.first_close + label_id]
    build_parse = Postprocessor.build_parse

    def build_slotless_parse(self, tokenized, prediction, request):
        hypotheses = [prediction.hypotheses[0]._replace(symbols=symbols)]
        return build_parse(self, tokenized, prediction._replace(hypotheses=hypotheses), request)

    monkeypatch.setattr(Postprocessor, "build_parse", build_slotless_parse)
    assert parser.parse(text).reason == reasons.UNKNOWN_VALUE
