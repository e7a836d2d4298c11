"""Random edits to a valid file of each format."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis import formats
from deixis.core.errors import DataError

VALID_FILES = {
    "a.jsonl": '{"text": "hi Al", "intent": "a", "slots": [{"name": "s", "spans": [[3, 5]]}]}\n{"entity": "s"}',
    "b.jsonl": '{"utt": "hi Al", "annot_utt": "hi [s : Al]", "intent": "a", "partition": "dev"}',
    "c.json": '{"intents": {"a": {"utterances": [{"data": [{"text": "Al", "entity": "s"}]}]}}, "entities": {"s": {}}}',
    "d.json": '{"train": [["hi", "a"]]}',
    "e.yml": "nlu:\n- intent: a\n  examples: |\n    - hi [Al](s)\n- regex: s\n  examples: [a+]\n",
    "f.yml": "name: a\nutterances:\n- hi [s:e](Al) [s]\n---\nname: e\nvalues: [[Al, Bo]]\n",
    "g.csv": 'text,intent,split\n"hi [Al](s)",a,dev\n',
    "h.tsv": "hi Al\thi Al\t[IN:a hi [SL:s Al ] ]\n",
    "i.conll": "# intent = a\n1\thi\tO\n2\tAl\tB-s\n",
}


@pytest.mark.parametrize("name", VALID_FILES)
@settings(max_examples=60)
@given(st.integers(0, 120), st.integers(0, 6), st.text('[]{}():,"\\ \t\n-#&*1a', max_size=3))
def test_read_corrupted_file_succeeds_or_raises_one_line_error(
    tmp_path_factory, name, position, deletion_length, insertion
):
    path, content = tmp_path_factory.getbasetemp() / name, VALID_FILES[name]
    position %= len(content)
    path.write_text(content[:position] + insertion + content[position + deletion_length :])
    try:
        formats.read(path)
    except DataError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
