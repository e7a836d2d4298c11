"""Readers of public corpora: MASSIVE, CLINC150, CoNLL and seq.in directories."""

import json

import pytest

from deixis import formats
from deixis.core.errors import DataError


def test_massive_spans_ignore_annotation_whitespace(read_rows):
    row = {"partition": "dev", "intent": "off", "utt": "把卧室的灯关掉", "annot_utt": "把 [room : 卧室] 的灯关掉"}
    assert read_rows("zh.jsonl", json.dumps(row)) == [("把卧室的灯关掉", "off", [("room", "卧室")])]


def test_massive_rejects_annotation_that_differs_from_utterance(get_read_error):
    row = {"intent": "wake", "utt": "at 7:30", "annot_utt": "at [time : 7:45]"}
    assert get_read_error("en.jsonl", "\n" + json.dumps(row)).startswith("en.jsonl:2: the annotation has '7:45'")


def test_clinc_assigns_out_of_scope_rows_to_their_split(write_file):
    document = {"train": [["hi", "greet"]], "oos_train": [["why", "oos"]], "val": [["yo", "greet"]]}
    examples = formats.read(write_file("full.json", json.dumps(document)), split="train").examples
    assert [(example.text, example.frame is None) for example in examples] == [("hi", False), ("why", True)]


def test_clinc_error_reports_line_number(get_read_error):
    assert get_read_error("c.json", '{"train": [\n["hi", "a"],\n["ho"]]}').startswith("c.json:3: a row must be")


def test_conll_index_column_and_text_comment_are_optional(read_rows):
    content = """
        # text = Play Björk!
        # intent = play
        1\tPlay\tplay\tO
        2\tBjörk\tplay\tB-artist
        3\t!\tplay\tO

        # checked twice
        #Intent: pick
        the O
        # B-rank
        1 I-rank
        # intent = greet
        hi O"""
    assert read_rows("en.txt", content) == [
        ("Play Björk!", "play", [("artist", "Björk")]),
        ("the # 1", "pick", [("rank", "# 1")]),
        ("hi", "greet", []),
    ]


@pytest.mark.parametrize(
    ("rows", "expected_text", "expected_slot"),
    [
        ("post\tO\n#monday\thashtag", "post #monday", ("hashtag", "#monday")),
        ("#monday hashtag\npost O", "#monday post", ("hashtag", "#monday")),
        ("#a=b\tB-hashtag", "#a=b", ("hashtag", "#a=b")),
        ("1\tplay\tO\n2\t \tO\n3\tjazz\tB-genre", "play jazz", ("genre", "jazz")),
        ("play\tO\n \tO\njazz\tB-genre", "play jazz", ("genre", "jazz")),
    ],
)
def test_conll_reads_hash_and_whitespace_tokens(read_rows, rows, expected_text, expected_slot):
    assert read_rows("c.conll", f"# intent = a\n{rows}\n") == [(expected_text, "a", [expected_slot])]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("# intent = a\nhi O\n\nho O\nyou O\n", "c.conll:4: the utterance has no"),
        ("# intent = a\nhi O\nyou\n", "c.conll:3: expected a word and its tag"),
        ("# intent = a\n\n# intent = b\nhi O\n", "c.conll:3: the previous intent, 'a', has no words"),
        ("# intent = a\n# text = hi you\nhi O\n", "c.conll:3: the annotation omits"),
    ],
)
def test_conll_error_reports_line_number(get_read_error, content, expected_message):
    assert get_read_error("c.conll", content).startswith(expected_message)


def test_seq_directory_tag_file_is_optional(write_file, read_rows):
    write_file("d/label", "fly\n\nfly#fare\n")
    texts = "to new  york \n\nfares\n"
    assert read_rows("d/seq.in", texts) == [("to new  york", "fly", []), ("fares", "fly#fare", [])]
    write_file("d/seq.out", "O B-city I-city\n\nO\n\n")
    assert formats.read("d").examples[0].frame.slots[0].spans == ((3, 12),)


@pytest.mark.parametrize(
    ("labels", "expected_message"),
    [
        ("a\n", "d/seq.in:2: this line is empty or missing in label"),
        ("a\nb\nc\n", "d/seq.in:2: label has more lines than seq.in"),
        (b"a\n\xff", "d/label:2: "),
    ],
)
def test_seq_directory_rejects_misaligned_or_invalid_files(write_file, labels, expected_message):
    write_file("d/seq.in", "hi\nho")
    write_file("d/label", labels)
    with pytest.raises(DataError, match=f"^{expected_message}"):
        formats.read("d")
