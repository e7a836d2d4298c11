"""The native JSON Lines format."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis import formats
from deixis.core import reasons
from deixis.core.dataset import Dataset, Entity, Example
from deixis.core.frame import Frame, Slot
from deixis.core.limits import MAX_DEPTH
from deixis.core.result import Parse

LABELS = st.sampled_from(["a", "faq/b", "to city", "房间"])
TEXTS = st.text('ab "\\\n\r\u2028\0\ud83c🎷', max_size=6)


@st.composite
def generate_example(draw):
    text = "x" + draw(TEXTS)
    starts = st.integers(0, len(text) - 1)
    spans = starts.flatmap(lambda start: st.tuples(st.just(start), st.integers(start + 1, len(text))))
    span_tuples = st.lists(spans, max_size=2).map(tuple)

    def draw_slots(depth):
        for _ in range(draw(st.integers(0, 2 - depth))):
            slot_spans = draw(span_tuples)
            frame_spans = draw(st.none() | span_tuples.filter(slot_spans.__ne__))
            is_nested = draw(st.booleans())
            nested_frames = [Frame(draw(LABELS), tuple(draw_slots(depth + 1)), frame_spans)] if is_nested else []
            field_strategies = {
                "value": st.none() | TEXTS | st.integers(),
                "role": st.none() | LABELS,
                "group": st.none() | LABELS,
            }
            fields = draw(st.fixed_dictionaries(field_strategies))
            yield Slot.from_spans(text, draw(LABELS), slot_spans, intents=nested_frames, **fields)

    return Example(text, Frame(draw(LABELS), tuple(draw_slots(0))) if draw(st.booleans()) else None)


ENTITIES = st.builds(
    Entity,
    st.none() | LABELS,
    st.lists(TEXTS, max_size=2),
    st.dictionaries(TEXTS, st.lists(TEXTS, max_size=2), max_size=2),
    st.lists(st.just(r"\d+"), max_size=1),
    st.sampled_from([None, "number", "datetime"]),
)


@settings(max_examples=60)
@given(st.builds(Dataset, st.lists(generate_example(), min_size=1, max_size=3), st.lists(ENTITIES, max_size=2)))
def test_write_and_read_round_trip_any_dataset(tmp_path_factory, dataset):
    path = tmp_path_factory.getbasetemp() / "round_trip.jsonl"
    formats.write(dataset, path)
    assert formats.read(path) == dataset


def test_read_accepts_parse_output(write_file):
    frame = Frame("call", (Slot.from_spans("call mum", "who", [(5, 8)], value="Ana"),))
    parses = [Parse("call mum", frame, 0.9, alternatives=(Parse("call mum", None),)), Parse("", None, reason="empty")]
    lines = "\n".join(json.dumps(parse.to_dict()) for parse in parses)
    assert formats.read(write_file("log", lines)).examples == [Example("call mum", frame), Example("", None)]


@pytest.mark.parametrize("slot", [{"text": "Ana"}, {"spans": [[5.0, 8.0]]}])
@pytest.mark.parametrize("name", ["d.json", "d.jsonl"])
def test_read_json_array_infers_or_converts_spans(read_rows, name, slot):
    rows = [{"text": "call Ana", "intent": "call", "slots": [{"name": "who", **slot}]}]
    assert read_rows(name, json.dumps(rows, indent=2)) == [("call Ana", "call", [("who", "Ana")])]


@pytest.mark.parametrize(
    "fields",
    [
        {"slot": [{"name": "room", "text": "hall"}]},
        {"Slots": [{"name": "room", "text": "hall"}]},
        {"solts": [{"name": "room", "text": "hall"}]},
        {"tags": ["O", "O", "B-room"]},
        {"slot_labels": "O O B-room"},
        {"text": "dim the [hall](room)"},
    ],
)
def test_read_accepts_other_slot_annotations(read_rows, fields):
    row = {"text": "dim the hall", "intent": "dim", **fields}
    assert read_rows("d.jsonl", json.dumps(row)) == [("dim the hall", "dim", [("room", "hall")])]


@pytest.mark.parametrize("fields", [{"text": "a [b](c)", "slots": []}, {"text": "open [this](https://a.b)"}])
def test_read_preserves_literal_brackets(read_rows, fields):
    assert read_rows("d.jsonl", json.dumps({"intent": "a", **fields})) == [(fields["text"], "a", [])]


def test_read_warns_once_about_ignored_annotation_key(read_rows, caplog):
    read_rows("d.jsonl", '{"text": "hi", "intent": "a", "tags": ["faq"]}\n' * 2)
    assert caplog.messages == ["d.jsonl:1: the key 'tags' is ignored: annotate slots in \"slots\""]


def test_read_accepts_parse_declined_as_out_of_scope(read_rows):
    parse = Parse("who won", None, reason=reasons.OUT_OF_SCOPE)
    assert read_rows("d.jsonl", json.dumps(parse.to_dict())) == [("who won", None, [])]


def test_failed_write_preserves_existing_file(tmp_path, monkeypatch):
    def fail_sync(descriptor):
        raise OSError("no space left")

    path = tmp_path / "d.jsonl"
    original_text = '{"text": "bye", "intent": null}'
    path.write_text(original_text)
    monkeypatch.setattr("os.fsync", fail_sync)
    with pytest.raises(OSError, match="no space left"):
        formats.write(Dataset([Example("hi", None)]), path)
    assert path.read_text() == original_text


def build_row_with_slot(**slot):
    return {"text": "ha ha", "intent": "a", "slots": [{"name": "s", **slot}]}


def build_nested_row(slot_depth):
    return build_row_with_slot(spans=[], intents=[build_nested_row(slot_depth - 1)] if slot_depth > 1 else [])


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ({"text": "hi"}, '"intent" is missing'),
        ({"text": 5, "intent": "a"}, '"text" must be a string'),
        ({"text": "hi", "intent": "a", "entities": [{}]}, '"entities" is not supported'),
        (build_row_with_slot(), '"spans" is missing'),
        (build_row_with_slot(spans=[0, 2]), "a span must be"),
        (build_row_with_slot(spans=[[3, 6]]), "a span must be"),
        (build_row_with_slot(spans=[[0, 2]], text="ho"), "the spans of slot 's' cover 'ha'"),
        (build_row_with_slot(text="ha"), "'ha' does not occur exactly once"),
        (build_nested_row(MAX_DEPTH // 2 + 1), "the frame exceeds the maximum depth"),
        ({"entity": "a", "synonym": {}}, "unknown entity key 'synonym'"),
        ({"entity": "a", "type": "colour"}, '"type" must be one of'),
        (Parse("hi", None, 0.4, reason=reasons.LOW_CONFIDENCE).to_dict(), "'hi' has no label"),
        (Parse("hi", None, reason=reasons.INTENT_NOT_ALLOWED).to_dict(), "'hi' has no label"),
        (build_row_with_slot(spans=[[0, 2]], Role="to"), "unknown slot key 'Role'"),
        (
            {**build_row_with_slot(spans=[[0, 4]]), "text": "cafe\u0301"},
            "the spans of slot 's' cover 'cafe', in a text",
        ),
        (3, "a row must be a mapping"),
    ],
)
def test_row_error_reports_line_number(get_read_error, row, expected_message):
    content = f"{json.dumps(build_nested_row(MAX_DEPTH // 2))}\n\n{json.dumps(row)}"
    assert get_read_error("d.jsonl", content).startswith(f"d.jsonl:3: {expected_message}")
