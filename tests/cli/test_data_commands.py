import json
import logging
from pathlib import Path

import pytest

from deixis import formats
from deixis.decoding.grammar import Grammar
from deixis.decoding.schema import Schema
from deixis.decoding.vocabulary import Label
from deixis.inference.bundle import ENTITIES_FILE, Bundle
from tests.support.commands import invoke_cli


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in `tmp_path`, so that messages contain short relative paths."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data_directory():
    """A dataset with a duplicate, two label conflicts, two rare intents, an overlong text and an unused entity."""
    rows = ["text,intent", "stop,pause", "stop,pause", "Stop,cancel", "\x1bwhy,oos", "\x1bwhy,pause"]
    rows += [f"{'la ' * 200},call", *(f"call [contact {number}](who),call" for number in range(10))]
    directory = Path("data")
    directory.mkdir()
    (directory / "a.csv").write_text("".join(f"{row}\n" for row in rows))
    (directory / "b.jsonl").write_text('{"entity": "whom", "values": ["Ana"]}')
    return directory


def test_inspect_json_has_counts_and_findings(data_directory):
    statistics = json.loads(invoke_cli("inspect", data_directory, "--format", "json").stdout)
    count_keys = ("examples", "distinct_texts", "repeats", "out_of_scope", "intents", "slots")
    assert [statistics[key] for key in count_keys] == [16, 14, 1, 1, 3, 1]
    origins = [[example["origin"] for example in conflict] for conflict in statistics["conflicts"]]
    assert origins == [["data/a.csv:2", "data/a.csv:4"], ["data/a.csv:5", "data/a.csv:6"]]
    assert statistics["rare_intents"] == {"cancel": 1, "pause": 2}
    assert statistics["unused_entities"] == ["whom"]
    assert statistics["too_long"] == ["data/a.csv:7"]


def test_inspect_lists_split_and_count_of_each_file(data_directory, caplog):
    (data_directory / "test.csv").write_text("text,intent\nhalt,pause\n")
    (data_directory / "FAQ.pdf").touch()
    files = json.loads(invoke_cli("inspect", data_directory, "--format", "json").stdout)["files"]
    assert [(file["path"], file["split"], file["example_count"], file["skip_reason"]) for file in files] == [
        ("data/FAQ.pdf", None, 0, "unknown format"),
        ("data/a.csv", None, 16, None),
        ("data/b.jsonl", None, 0, None),
        ("data/test.csv", "test", 1, None),
    ]
    lines = invoke_cli("inspect", data_directory).stdout.splitlines()
    assert {"  Read data/test.csv (test): 1 example", "  Skipped data/FAQ.pdf: unknown format"} <= set(lines)
    assert "FAQ.pdf" not in caplog.text


def test_inspect_table_aligns_counts(data_directory):
    lines = invoke_cli("inspect", data_directory).stdout.splitlines()
    assert lines[:2] == ["Examples               16", "Distinct texts         14"]


def test_inspect_table_escapes_control_characters_in_conflicts(data_directory):
    table = invoke_cli("inspect", data_directory).stdout
    assert "data/a.csv:4: [IN:cancel Stop ]" in table
    assert r"data/a.csv:5: \u001bwhy (out of scope)" in table


def test_inspect_describes_bundle(data_directory):
    labels = [Label("intent", "fly"), Label("slot", "city", "from"), Label("slot", "city", "to")]
    schema = Schema(labels, Grammar([[]], [0] * 4, [], max_depth=2), [], [0, 1, 2], max_tokens=64)
    files = {ENTITIES_FILE: b'[{"name": "city", "values": ["Oslo"]}]'}
    Bundle(schema, "int8", files, training={"recipe": {"seed": 7}}).save(Path("bundle"))
    metadata = json.loads(invoke_cli("inspect", "bundle", "--format", "json").stdout)
    assert (metadata["intent_names"], metadata["slot_names"], metadata["limits"]["tokens"]) == (["fly"], ["city"], 64)
    assert {"  city: values 1", "    seed: 7"} <= set(invoke_cli("inspect", "bundle").stdout.splitlines())
    assert "cannot be combined with other paths" in invoke_cli("inspect", "bundle", data_directory, status=1).stderr


@pytest.mark.parametrize(
    ("children", "training", "expected_lines", "expected_note"),
    [
        ([0, 0], {"intent_slots": {"fly": ["city", "day"]}}, ["  fly: city, day", "  stop: (no slots)"], ""),
        ([0, 1], {}, ["  fly: city, day", "  stop: day"], "the slots that its grammar allows"),
        ([0, 0], {}, ["  fly", "  stop"], "allows any slot in any intent"),
    ],
)
def test_inspect_shows_slots_of_each_intent(children, training, expected_lines, expected_note):
    labels = [Label("intent", "fly"), Label("intent", "stop"), Label("slot", "city"), Label("slot", "day")]
    grammar = Grammar([[2, 3], [3], [], [0, 1]], [*children, 2, 2, 3], [], max_depth=2)
    schema = Schema(labels, grammar, [], [0, 1, 2], max_tokens=64)
    Bundle(schema, "int8", {ENTITIES_FILE: b"[]"}, training=training).save(Path("bundle"))
    lines = invoke_cli("inspect", "bundle").stdout.splitlines()
    assert lines[3:5] == expected_lines
    assert expected_note in lines[5] if expected_note else not lines[5]
    metadata = json.loads(invoke_cli("inspect", "bundle", "--format", "json").stdout)
    assert metadata["intent_slots"] == ({"fly": ["city", "day"], "stop": []} if training else None)
    assert metadata["allowed_slots"]["stop"] == (["day"] if children[1] else ["city", "day"])


def test_inspect_reports_invalid_row_in_one_line():
    Path("table.csv").write_text("text,intent\n,a\n")
    [line] = invoke_cli("inspect", "table.csv", status=1).stderr.splitlines()
    assert line.startswith("Error: table.csv:2: ")
    assert "empty" in line


def test_train_holds_out_named_dev_and_test_files(data_directory, monkeypatch):
    for split in formats.SPLITS:
        Path(f"{split}.csv").write_text(f"text,intent\n{split} row,pause\n")
    (data_directory / "FAQ.pdf").touch()
    monkeypatch.setattr(logging.getLogger("deixis"), "handlers", [])  # restores those that the command replaces
    # The missing file ends the run after the data is read, and before torch is imported.
    arguments = "--out", "bot", "--paraphrasers", "lm", "--logs", "missing.txt"
    stderr = invoke_cli("train", "dev.csv", "test.csv", "train.csv", data_directory, *arguments, status=1).stderr
    expected_lines = {"Read train.csv (train): 1 example", "Read dev.csv (dev): 1 example"}
    assert expected_lines | {"Skipped test.csv: in the test split"} <= set(stderr.splitlines())
    assert stderr.count("FAQ.pdf") == 1


def test_convert_is_lossless(data_directory):
    invoke_cli("convert", data_directory, "--out", "all.jsonl")
    assert formats.read("all.jsonl") == formats.read(data_directory)
    assert invoke_cli("convert", data_directory).stdout_bytes == Path("all.jsonl").read_bytes()


def test_convert_warns_when_output_mixes_splits():
    Path("table.csv").write_text("text,intent,split\nhi,a,train\nho,a,test\n")
    assert "--split train" in invoke_cli("convert", "table.csv").stderr
    result = invoke_cli("convert", "table.csv", "--split", "test")
    assert (json.loads(result.stdout)["text"], "--split train" in result.stderr) == ("ho", False)


@pytest.mark.parametrize("filename", ["a.csv", "b.jsonl"])
def test_convert_does_not_overwrite_input(data_directory, filename):
    path = data_directory / filename
    original_content = path.read_bytes()
    invoke_cli("convert", path, "--out", path, status=1)
    assert path.read_bytes() == original_content
