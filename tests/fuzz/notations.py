"""Coverage-guided fuzzing of the two notations that this project parses itself.

pip install atheris
python tests/fuzz/notations.py top|inline -max_total_time=600
"""

import json
import re
import sys

import atheris

with atheris.instrument_imports(include=["deixis"]):
    from deixis.core.errors import DataError
    from deixis.core.top_notation import from_top, to_top
    from deixis.formats.inline_annotations import parse_inline_annotations

# Low byte values map to whole tokens, which single-character mutations would rarely produce.
TOP_TOKENS = ["[IN:A ", "[SL:B ", "] ", "[in:", "\\[", "\\]", "\\\\", "\\ ", "\xa0", "\n", "🎷", "\ud800", "a "]
INLINE_TOKENS = ["[a]", "(b)", "(b:c)", '{"entity": "e"', "}", ', "value": ', ', "role": ', ', "group": ', '"x"']
INLINE_TOKENS += ["null", '"\\ud800"', "\\[", "\\]", "\xa0", "🎷", "\n", '[{"entity": "e"}', "1e9"]


def decode_input(data, tokens):
    """Decode `data` as UTF-8, replacing code point N with `tokens[N]`."""
    return data.decode(errors="replace").translate(dict(enumerate(tokens)))


def check_spans(text, slots):
    """Assert that each slot has in-range spans that match its text, and serializes to valid JSON."""
    for slot in slots:
        assert all(0 <= start < end <= len(text) for start, end in slot.spans)
        assert slot.text == " ".join(text[start:end] for start, end in slot.spans)
        json.dumps(slot.to_dict(), allow_nan=False)


def fuzz_top_notation(data):
    """Check that a tree is rejected with `DataError`, or has valid spans and round-trips through `to_top`."""
    tree, separator, text = decode_input(data, TOP_TOKENS).partition("|")
    if not separator:
        text = re.sub(r"(?is)\\(.)|\[(?:IN|SL):(?:[^\s\[\]\\]|\\.)+|\]", lambda match: match[1] or "", tree)
    try:
        frame = from_top(text, tree)
    except DataError:
        return
    check_spans(text, frame.all_slots())
    serialized_tree = to_top(text, frame)
    assert len(serialized_tree.splitlines()) == 1
    assert from_top(text, serialized_tree) == frame


def fuzz_inline_annotations(data):
    """Check that escaped text is unchanged, and that unescaped text is rejected or has valid spans."""
    annotated_text = decode_input(data, INLINE_TOKENS)
    escaped_text = re.sub(r"[\[\]\\]", r"\\\g<0>", annotated_text)
    assert parse_inline_annotations(escaped_text) == (annotated_text, [])
    try:
        text, slots = parse_inline_annotations(annotated_text)
    except DataError:
        return
    check_spans(text, slots)


TARGETS = {"top": fuzz_top_notation, "inline": fuzz_inline_annotations}

if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=5", *sys.argv[2:]], TARGETS[sys.argv[1]])
    atheris.Fuzz()
