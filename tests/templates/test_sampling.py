"""Examples and entities of the template type."""

from collections import Counter
from dataclasses import replace

import pytest

from deixis.core.dataset import Dataset, Entity
from deixis.core.errors import DataError
from deixis.core.number_range import NumberRange
from deixis.core.template import (
    Concatenation,
    DeviceList,
    ListReference,
    RangeList,
    Substitution,
    TaggedSlot,
    Template,
    ValueList,
    WildcardList,
)
from deixis.formats.hassil.syntax import parse_template
from deixis.lexicon import Lexicon
from deixis.lexicon.list_lexicon import build_model_lexicon
from deixis.templates.compilation import compile_templates
from deixis.templates.languages import infer_language
from deixis.templates.sampling import sample_examples

DIGITS = "(0|1|2|3|4|5|6|7|8|9)"


def build_template(text, intent="Do", rules=None, language="en", **lists):
    rules = {name: parse_template(rule) for name, rule in (rules or {}).items()}
    return Template(intent, parse_template(text), {}, rules, lists, language, origin="file:1")


def sample_slots(template, count=300):
    return [slot for example in sample_examples([template], count) for slot in example.frame.slots]


def resolve_text(lexicon, slot):
    resolved = lexicon.resolve_slot(replace(slot, value=slot.text))
    return resolved and resolved.value


def test_spans_cover_the_slots_whatever_the_whitespace():
    template = build_template(
        "  [please]  paint ({color};[the] {area} )  ", color=ValueList((" sky  blue ",)), area=DeviceList()
    )
    for example in sample_examples([template], 50):
        assert example.text == " ".join(example.text.split())
        assert all(example.text[slice(*slot.spans[0])] == slot.value for slot in example.frame.slots)
        assert "sky blue" in [slot.text for slot in example.frame.slots]


def test_examples_depend_only_on_the_seed():
    templates = [build_template("open {name}", name=DeviceList())]
    assert sample_examples(templates, 20, 1) == sample_examples(templates, 20, 1) != sample_examples(templates, 20, 2)


def test_a_billion_expansions_are_as_likely_as_one():
    templates = [build_template(" ".join([DIGITS] * 9), "Huge"), build_template("hi", "Tiny")]
    examples = sample_examples(templates, 1000)
    assert 440 < Counter(example.frame.intent for example in examples)["Tiny"] < 560
    assert len({example.text for example in examples}) > 440


def test_every_template_is_shown_even_if_fewer_examples_are_requested():
    examples = sample_examples([build_template(f"word{index}") for index in range(30)], 1)
    assert len({example.text for example in examples}) == 30


@pytest.mark.parametrize("leaf", ["a ", "[ ]"])
def test_exponential_rules_raise(leaf):
    rules = {f"r{index}": f"<r{index + 1}><r{index + 1}>" for index in range(30)} | {"r30": f"({leaf})"}
    with pytest.raises(DataError, match="file:1: in Do, none of 200 random expansions"):
        sample_examples([build_template("<r0>", rules=rules)], 10)


def test_long_rule_chain_raises():
    rules = {f"r{index}": f"<r{index + 1}>" for index in range(2000)}
    with pytest.raises(DataError, match="maximum depth of 100"):
        compile_templates([build_template("<r0>", rules=rules)])


def test_list_value_with_a_billion_expansions_raises():
    with pytest.raises(DataError, match="the values of the slot 'code' have too many expansions"):
        compile_templates([build_template("{code}", code=ValueList((parse_template(DIGITS * 9),)))])


def test_nested_slot_raises():
    with pytest.raises(DataError, match="the slot 'outer' contains the slot 'inner'"):
        compile_templates([Template("Do", TaggedSlot("outer", TaggedSlot("inner", "x")))])


def test_each_list_of_a_slot_keeps_its_own_outputs():
    lists = {"doors": ValueList((Substitution("open", "on"),)), "covers": ValueList(("open",))}
    templates = [build_template("door {doors:state}", **lists), build_template("blind {covers:state}", **lists)]
    lexicon = build_model_lexicon(compile_templates(templates).entities)
    values = {example.text: resolve_text(lexicon, example.frame.slots[0]) for example in sample_examples(templates, 2)}
    assert values == {"door open": "on", "blind open": "open"}


def test_tagged_slot_has_its_substituted_text_or_becomes_a_constant():
    room = TaggedSlot("room", Concatenation((Substitution("the", ""), " ", Substitution("big", "main"), " hall")))
    template = Template("Do", Concatenation((room, TaggedSlot("power", Substitution("", 1)))))
    [example] = sample_examples([template], 1)
    assert [(slot.text, slot.value) for slot in example.frame.slots] == [("the big hall", "main hall"), ("", 1)]
    assert Entity("room", outputs={"the big hall": "main hall"}, closed=True) in compile_templates([template]).entities


@pytest.mark.parametrize(
    ("language", "expected_texts"),
    [("en", {"21.5", "twenty-one point five", "twenty one and a half"}), ("de", {"21,5", "21.5", "einundzwanzig"})],
)
def test_range_is_sampled_in_every_form_that_the_parser_resolves(language, expected_texts):
    number_range = NumberRange(21, 22, fractions="halves", multiplier=-2, language=language)
    template = build_template("{n}", language=language, n=RangeList(number_range))
    slots, lexicon = sample_slots(template, 1000), build_model_lexicon(compile_templates([template]).entities)
    assert {slot.value for slot in slots} == {-42, -43, -44}
    assert expected_texts <= {slot.text for slot in slots}
    assert all(resolve_text(lexicon, slot) == slot.value for slot in set(slots))


def test_huge_range_is_not_enumerated():
    slots = sample_slots(build_template("{n}", n=RangeList(NumberRange(0, 10**14))), 20)
    assert max(slot.value for slot in slots) > 10**9


@pytest.mark.parametrize(
    ("language", "text"), [("en", "turn on {name}"), ("de", "öffne {name}"), ("ru", "включи лампу {name}")]
)
def test_invented_names_are_varied_and_stay_out_of_the_entities(language, text):
    template = build_template(text, language=language, name=DeviceList(("light",)))
    examples, entities = sample_examples([template], 300), compile_templates([template]).entities
    assert len({example.frame.slots[0].text for example in examples}) > 180
    assert Dataset(examples, entities).collect_entities() == [Entity("name", closed=True, domains=["light"])]


def test_command_wildcard_holds_other_templates():
    templates = [
        build_template("{timer_command} later", timer_command=WildcardList()),
        build_template("stop it", "Stop"),
    ]
    assert {example.text for example in sample_examples(templates, 20)} == {"stop it later", "stop it"}


def test_letters_joined_to_a_slot_are_in_its_span_but_not_in_its_value():
    lists = {"area": DeviceList(), "n": RangeList(NumberRange(7, 7)), "label": WildcardList(("Reis",))}
    template = build_template(
        "im{area}(s|[en]licht) {n}<unit> {label}timer", rules={"unit": "k"}, language="de", **lists
    )
    entities = compile_templates([template]).entities
    assert (entities[0].prefixes, entities[0].suffixes) == (["im"], ["enlicht", "licht", "s"])
    examples = sample_examples([template], 20)
    assert Dataset(examples, entities).collect_entities() == entities
    for example in examples:
        area, number, label = example.frame.slots
        lexicon = build_model_lexicon(entities) + Lexicon.of({"area": [area.value]})
        assert example.text == f"{area.text} {number.text} Reistimer"
        assert [resolve_text(lexicon, slot) for slot in (area, number, label)] == [area.value, 7, "Reis"]


def test_adjacent_slots_do_not_share_a_word():
    lists = {"a": ValueList(("x",))}
    [example] = sample_examples(
        [Template("Do", Concatenation((ListReference("a", "p"), ListReference("a", "q"))), lists=lists)], 1
    )
    assert [slot.spans for slot in example.frame.slots] == [((0, 1),), ((2, 3),)]


@pytest.mark.parametrize(
    ("text", "expected_language"), [("turn on the lamp", "en"), ("mach das Licht aus", "de"), ("включи свет", "und")]
)
def test_language_is_inferred_from_common_words(text, expected_language):
    assert infer_language([text]) == expected_language
