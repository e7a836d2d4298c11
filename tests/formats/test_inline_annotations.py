"""Parsing of Rasa's inline slot annotations."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.core.errors import DataError
from deixis.core.frame import Slot
from deixis.formats.inline_annotations import parse_inline_annotations


def test_parse_annotations_supports_every_syntax():
    text, slots = parse_inline_annotations(
        '🎷 [tea](drink) [cuppa](drink:tea) [Oslo]{"entity": "city", "role": "to", "group": 1, "value": {"id": 7}} '
        '[May][{"entity": "month"}, {"entity": "name"}]'
    )
    assert text == "🎷 tea cuppa Oslo May"
    assert slots == [
        Slot("drink", "tea", ((2, 5),), "tea"),
        Slot("drink", "cuppa", ((6, 11),), "tea"),
        Slot("city", "Oslo", ((12, 16),), {"id": 7}, role="to", group="1"),
        Slot("month", "May", ((17, 20),), "May"),
        Slot("name", "May", ((17, 20),), "May"),
    ]


def test_parse_annotations_trims_whitespace_from_spans():
    assert parse_inline_annotations("a[ tea ]( drink )now") == ("a tea now", [Slot("drink", "tea", ((2, 5),), "tea")])


@pytest.mark.parametrize("text", ["play it [live]", "sad :( [really (no)]", "a [1][2] b", r"C:\temp"])
def test_parse_annotations_preserves_literal_brackets(text):
    assert parse_inline_annotations(text) == (text, [])


@pytest.mark.parametrize(
    ("annotated_text", "expected_message"),
    [
        ("a [tea](drink", "malformed"),
        ("a tea](drink)", "malformed"),
        ("a [tea(drink)", "malformed"),
        ("a [tea] (drink)", "malformed"),
        ("[a [tea](drink)](order)", "malformed"),
        ("a [ ](drink)", "at least one word"),
        ("a [tea]()", "name is empty"),
        ("a [tea]{entity: drink}", "invalid JSON"),
        ('a [tea]{"entity": "x", "value": NaN}', "not a finite number"),
        ('a [tea]{"entity": "x", "value": 1e999}', "not a finite number"),
        ('a [tea]{"role": "x"}', '"entity" is missing'),
        ('a [tea][{"entity": "x"}, 3]', "must be a mapping"),
        ('a [tea]{"entity": "x", "value": ' + "[" * 100_000, "too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_parse_annotations_rejects_malformed_input(annotated_text, expected_message):
    with pytest.raises(DataError, match=expected_message):
        parse_inline_annotations(annotated_text)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.text("a[]\\(){é", min_size=1, max_size=5), st.booleans()), max_size=5))
def test_parse_annotations_round_trips_escaped_text(chunks):
    def format_chunk(chunk_text, is_slot):
        escaped_text = chunk_text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
        return f"[{escaped_text}](s)" if is_slot else escaped_text

    text, slots = parse_inline_annotations(" ".join(format_chunk(*chunk) for chunk in chunks))
    assert text == " ".join(chunk_text for chunk_text, _ in chunks)
    assert [text[slice(*slot.spans[0])] for slot in slots] == [chunk_text for chunk_text, is_slot in chunks if is_slot]
