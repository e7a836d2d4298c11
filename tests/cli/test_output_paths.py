"""The rule for output paths, through each command."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from deixis import formats
from deixis.core.errors import OptionError
from deixis.core.locking import lock_output
from deixis.formats.outputs import check_dataset_output
from tests.support.commands import invoke_cli
from tests.support.paths import STORED


def write_example(path, text):
    Path(path).write_text(json.dumps({"text": text, "intent": "call", "slots": []}) + "\n")


def read_tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    write_example("data/train.jsonl", "call Ana")
    write_example("data/test.jsonl", "call Bo")
    for name in ("a.tsv", "b.tsv"):
        Path(name).write_text("text\tintent\ncall Di\tcall\n")
    Path("symlink.jsonl").symlink_to("data/train.jsonl")
    Path("hardlink.jsonl").hardlink_to("data/train.jsonl")
    Path("alias").symlink_to("data")
    Path("index.html").write_text("<!doctype html>\n<title>Home</title>")
    Path("settings.json").write_text('{"debug": true}')
    Path("parses.jsonl").write_text('{"text": "hi", "intent": null, "confidence": 0}\n')
    Path("photo.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    shutil.copytree(STORED / "bundle-2", "bot")
    shutil.copytree(STORED / "checkpoint-2", "bot.checkpoint")
    shutil.copy("bot/encoder.onnx", "other.onnx")
    Path("weights.onnx").hardlink_to("bot/weights.bin")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate --report a.tsv b.tsv", "--report a.tsv exists and is not a report"),
        ("evaluate a.tsv --report a.tsv", "--report a.tsv is also an input"),
        ("evaluate a.tsv --report index.html", "is not a report"),
        ("evaluate data --report data/report.txt", "inputs of the next run"),
        ("evaluate a.tsv --model bot --report bot/manifest.json", "is also an input"),
        ("evaluate a.tsv --baseline bot --report weights.onnx", "is also an input"),
        ("evaluate a.tsv --report bot/report.html", "is inside the bundle"),
        ("evaluate a.tsv --report b.tsv/report.html", "b.tsv is not a directory"),
        ("convert data --split test --out data/train.jsonl", "is also an input"),
        ("convert data --out data/all.jsonl", "inputs of the next run"),
        ("convert data --out alias/new/all.jsonl", "inputs of the next run"),
        ("convert data --out symlink.jsonl", "is also an input"),
        ("convert data --out hardlink.jsonl", "is also an input"),
        ("convert data --out settings.json", "is not a dataset"),
        ("convert data --out parses.jsonl", "is not a dataset"),
        ("convert data --out bot.checkpoint/dev.jsonl", "is inside the checkpoint"),
        ("bench a.tsv --plot photo.png", "--plot photo.png exists and is not a plot"),
        ("export bot --single-file bot/encoder.onnx", "is also an input"),
        ("export bot --single-file weights.onnx", "is also an input"),
        ("export bot --single-file other.onnx", "is not a single file"),
        ("export bot --single-file a.tsv", "is not a single file"),
        ("export bot --single-file data", "is a directory"),
        ("export bot.checkpoint --out new --single-file new/parser.onnx", "inputs of the next run"),
        ("export bot.checkpoint --out bot.checkpoint/bundle", "is inside the checkpoint"),
        ("train a.tsv --teacher bot --out bot", "(--out) bot is also an input"),
        ("train a.tsv --dev bot.checkpoint/dev.jsonl --out bot", "bot.checkpoint is also an input"),
        ("train a.tsv --paraphrasers lm --logs weights.onnx --out bot", "a link to one"),
        ("train a.tsv --out b.tsv/bot", "b.tsv is not a directory"),
    ],
)
def test_command_refuses_output_path_before_any_work(command, message):
    expected_tree = read_tree()
    result = invoke_cli(*command.split(), status=1)
    [line] = result.output.splitlines()  # reading the data would have printed its sources
    assert message in line
    assert read_tree() == expected_tree


def test_convert_refuses_read_only_output(monkeypatch):
    write_example("all.jsonl", "call Di")
    # The superuser ignores file modes, so chmod would have no effect.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or Path(path).name != "all.jsonl")
    assert "all.jsonl is read-only" in invoke_cli("convert", "data", "--out", "all.jsonl", status=1).stderr


@pytest.mark.parametrize(
    "command", ["convert data --out new/all.jsonl", "evaluate data --model bot --report data/a.html"]
)
def test_command_replaces_its_own_output(command):
    arguments = command.split()
    assert "Read data/test.jsonl (test): 1 example" in invoke_cli(*arguments).stderr
    output = Path(arguments[-1])
    expected_content = output.read_bytes()
    output.write_bytes(expected_content + b"\n")
    invoke_cli(*arguments)
    assert output.read_bytes() == expected_content


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_plot_of_each_format_is_replaceable(suffix):
    from deixis.bench.plot import PLOT_FILE, Point, plot_panels

    plot_panels({"title": [Point("label", 1.0, 90.0)]}, Path(f"plot.{suffix}"))
    assert PLOT_FILE.matches(Path(f"plot.{suffix}"))


def test_failed_convert_keeps_existing_file(monkeypatch):
    def fail_fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_example("all.jsonl", "call Di")
    expected_tree = read_tree()
    monkeypatch.setattr(os, "fsync", fail_fsync)
    assert "No space left on device: 'all.jsonl'" in invoke_cli("convert", "data", "--out=all.jsonl", status=1).stderr
    assert read_tree() == expected_tree


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="requires named pipes")
def test_convert_writes_to_named_pipe():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        invoke_cli("convert", "a.tsv", "--out", "pipe")
        assert json.loads(reader.read())["text"] == "call Di"


@pytest.mark.parametrize(
    "command", ["train a.tsv --out bot", "export bot.checkpoint --out bot", "export bot --single-file parser.onnx"]
)
def test_second_run_on_locked_output_is_refused(command):
    arguments, expected_tree = command.split(), read_tree()
    with lock_output(Path(arguments[-1]).resolve()):
        for _ in range(2):  # a refused run must not release the lock
            assert "is locked by another training run or export" in invoke_cli(*arguments, status=1).stderr
    assert read_tree() == expected_tree


def test_lock_output_removes_partial_writes_of_its_path_only():
    own_partial, other_partial = Path(".bot.0123abcd.partial"), Path(".bot.v2.0123abcd.partial")
    own_partial.mkdir()
    other_partial.mkdir()
    with lock_output(Path("bot")):
        assert (own_partial.exists(), other_partial.exists()) == (False, True)


@pytest.mark.parametrize("filename", ["train.jsonl", "unmarked.jsonl"])
def test_dataset_output_replaces_only_source_that_was_read_in_full(filename):
    path = Path("data/train.jsonl").rename(Path("data", filename))
    check_dataset_output(formats.read(path), path)
    with pytest.raises(OptionError, match="is also an input"):
        check_dataset_output(formats.read("data", split="test"), path)
