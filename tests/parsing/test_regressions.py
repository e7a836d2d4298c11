"""Classes of error that users of other parsers report. None of these sentences is in the training data."""

import unicodedata
from itertools import permutations

import pytest


@pytest.fixture(params=["built_in_parser", "home_parser"])
def any_parser(request):
    return request.getfixturevalue(request.param)


def list_slots(parse):
    return [(slot.name, slot.text) for slot in parse.slots]


@pytest.mark.parametrize("text", ["qzv plorkt", "k", "???", ""])
def test_parse_declines_gibberish(any_parser, text):
    parse = any_parser.parse(text)
    assert parse.intent is None
    assert parse.reason


@pytest.mark.parametrize("text", ["who composed the national anthem of Brazil", "how do I patch a bicycle tyre"])
def test_parse_declines_off_topic_text(built_in_parser, text):
    assert built_in_parser.parse(text).reason == "the text is out of scope"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("🎷🎷 play Björk", [("MUSIC_ARTIST_NAME", "Björk")]),
        ("weather in Ouagadougou", [("LOCATION", "Ouagadougou")]),
    ],
)
def test_slot_span_covers_the_whole_word(built_in_parser, text, expected):
    assert list_slots(built_in_parser.parse(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("把卧室的Hue灯关掉", ("room", "卧室")),
        ("directions to 9 St. Ann's Rd.", ("address", "9 St. Ann's Rd.")),
        ("heat the scullery", ("room", "scullery")),
    ],
)
def test_parse_handles_unspaced_text_punctuation_and_lookups(home_parser, text, expected):
    assert expected in list_slots(home_parser.parse(text))


def test_adjacent_values_are_separate_slots(home_parser):
    """Trained from scratch, the model cannot know whether two unknown words are one item, like "dish soap"."""
    lists = list(permutations(["leeks", "tofu", "rice", "miso", "yams", "tuna", "figs", "quinoa"], 3))
    parses = home_parser.parse_batch(f"add {' '.join(items)}" for items in lists)
    correct_count = sum(
        list_slots(parse) == [("item", item) for item in items] for parse, items in zip(parses, lists, strict=True)
    )
    assert correct_count > 0.6 * len(lists)


def test_runtime_entity_is_matched_and_resolved(built_in_parser):
    parse = built_in_parser.parse("text oyelaren that I am late", entities={"RECIPIENT": ["Oyelaran"]})
    assert [(slot.name, slot.value) for slot in parse.slots] == [
        ("RECIPIENT", "Oyelaran"),
        ("CONTENT_EXACT", "I am late"),
    ]


def test_slots_keep_their_groups(home_parser):
    parse = home_parser.parse("two big teas and one small latte")
    assert [slot.text for slot in parse.slots if slot.group == "1"] == ["two", "big", "teas"]
    assert [slot.text for slot in parse.slots if slot.group == "2"] == ["one", "small", "latte"]


def test_parse_returns_both_commands_of_a_multi_intent_utterance(any_parser):
    commands = any_parser.parse("pause the timer and play some jazz").frame.commands()
    assert [command.intent.lower() for command in commands] == ["pause_timer", "play_music"]


def test_parse_ignores_capitals_and_commas(any_parser):
    transcribed, plain = any_parser.parse("Pause, the timer."), any_parser.parse("pause the timer")
    assert transcribed.intent.lower() == plain.intent.lower() == "pause_timer"
    assert list_slots(transcribed) == list_slots(plain)


@pytest.mark.parametrize(("text", "number"), [("oven to 180 point 5", 180.5), ("freezer to -18.5", -18.5)])
def test_parse_resolves_spoken_and_signed_numbers(home_parser, text, number):
    assert home_parser.parse(text, resolve=True).slots[-1].value == number


def test_parse_is_equal_for_nfc_and_nfd(built_in_parser):
    composed, decomposed = (
        built_in_parser.parse(unicodedata.normalize(form, "text Đoković İzmir café")) for form in ("NFC", "NFD")
    )
    assert composed.frame
    assert unicodedata.normalize("NFD", composed.to_top()) == decomposed.to_top()
    assert composed.confidence == decomposed.confidence
