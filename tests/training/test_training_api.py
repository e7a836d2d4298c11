"""The public functions of `deixis.training`."""

import gc
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import deixis
from deixis.cli.export import export as export_command
from deixis.cli.train import train as train_command
from deixis.core.dataset import Example
from deixis.core.errors import BundleError, DataError, OptionError
from deixis.inference.bundle import Bundle
from deixis.training import export_bundle, export_in_precision, train_bundle
from tests.support.commands import invoke_cli
from tests.support.paths import STORED

TRAIN_FILE = STORED / "checkpoints-0.3.0" / "train.yml"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def jobs(monkeypatch):
    """The arguments of each `run_job` call, which is replaced by a stub that trains nothing."""
    calls = []
    monkeypatch.setattr("deixis_models.training.pipeline.run_job", lambda *arguments: calls.append(arguments))
    return calls


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": "int4"}, "precision must be one of int8, fp16, fp32; got 'int4'"),
        ({"device": "tpu"}, "device must be one of auto, cpu, cuda; got 'tpu'"),
        *(({"seed": seed}, "seed must be an integer") for seed in (-1, 1.5, "0", True, 2**32)),
        *(({"epochs": epochs}, "epochs must be") for epochs in (0, -1, "2", True, float("nan"), float("inf"))),
        ({"settings": ["swap=0"]}, "settings must be a mapping"),
        ({"settings": {1: 0}}, "settings must be a mapping"),
        ({"paraphrasers": ["lm", "gpt"]}, "must be one of lm, seq2seq; got 'gpt'"),
        ({"paraphrasers": "seq2seq", "logs": "logs.txt"}, "logs (--logs) requires"),
        ({"data": []}, "data must name at least one"),
        ({"data": [1]}, "each item of data must be a path; got 1"),
        ({"output_directory": None}, "output_directory must be a path"),
    ],
)
def test_train_bundle_rejects_invalid_option_before_reading_data(options, message, tmp_path):
    with pytest.raises(OptionError, match=re.escape(message)):
        train_bundle(**{"data": "missing.yml", "output_directory": "bundle"} | options)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "requires output_directory (--out), single_file (--single-file) or both"),
        ({"output_directory": "bundle", "require_inputs": True}, "requires single_file"),
        ({"output_directory": "bundle", "precision": "int4"}, "precision must be one of"),
    ],
)
def test_export_bundle_rejects_invalid_option(options, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        export_bundle("missing", **options)


def test_train_and_export_never_replace_unrelated_directory(tmp_path):
    (tmp_path / "notes.txt").write_text("unrelated")
    for function, source in [(train_bundle, TRAIN_FILE), (export_bundle, STORED / "checkpoint-2")]:
        with pytest.raises(BundleError, match="is not a bundle"):
            function(source, output_directory=tmp_path)


@pytest.mark.parametrize("logs", ["missing.txt", "latin1.txt"])
def test_train_bundle_rejects_unreadable_logs(logs):
    Path("latin1.txt").write_bytes(b"caf\xe9")
    with pytest.raises(DataError, match=logs):
        train_bundle(TRAIN_FILE, output_directory="bundle", paraphrasers="lm", logs=logs)


def test_train_bundle_reports_data_error_without_importing_torch():
    program = """
import sys
from deixis.core.errors import DataError
from deixis.training import train_bundle
try:
    train_bundle("missing.yml", output_directory="bundle")
except DataError:
    print(sys.modules.keys() & {"torch", "deixis_models", "deixis_export"})
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("data", [TRAIN_FILE, str(TRAIN_FILE), [TRAIN_FILE]], ids=["path", "str", "list"])
def test_train_bundle_passes_options_to_pipeline(data, jobs, tmp_path):
    Path("logs.txt").write_text("call Di\n\n")
    options = {"preset": "tiny", "seed": 3, "epochs": 2, "settings": {"decoder.layers": 2, "seed": 4}, "device": "cpu"}
    assert train_bundle(data, output_directory="bot", paraphrasers="lm", logs="logs.txt", **options) == Path("bot")
    [(job, checkpoint_path, device)] = jobs
    recipe = job.training_set.recipe
    assert (recipe.preset, recipe.seed, recipe.epochs, recipe.decoder.layers) == ("tiny", 4, 2, 2)
    assert (job.training_set.example_count, job.paraphrasers, job.logs) == (11, ["lm"], ["call Di"])
    assert (checkpoint_path, device) == (tmp_path.resolve() / "bot.checkpoint", "cpu")


def test_train_bundle_frees_examples_before_training(monkeypatch):
    text, live_counts = "an utterance that no other test uses", []

    def count_live_examples(job, *_):
        live_count = sum(type(item) is Example and item.text == text for item in gc.get_objects())
        live_counts.append(live_count - len(job.training_set.calibration_examples))  # those are copies

    monkeypatch.setattr("deixis_models.training.pipeline.run_job", count_live_examples)
    Path("data.jsonl").write_text(json.dumps({"text": text, "intent": "test", "slots": []}))
    train_bundle("data.jsonl", output_directory="bundle")
    assert live_counts == [0]


@pytest.mark.parametrize(("command", "function"), [(train_command, train_bundle), (export_command, export_bundle)])
def test_api_has_keyword_for_each_command_option(command, function):
    names = {"settings" if parameter.name == "assignments" else parameter.name for parameter in command.params}
    assert names == function.__annotations__.keys() - {"return"}


def test_train_command_parses_settings_and_paraphrasers(jobs):
    options = "--set=swap=0.5", "--set=other_languages=name", "--paraphrasers=seq2seq, lm,lm"
    invoke_cli("train", TRAIN_FILE, "--out=bundle", *options)
    [(job, _, _)] = jobs
    assert (job.training_set.recipe.swap, job.training_set.recipe.other_languages) == (0.5, "name")
    assert job.paraphrasers == ["seq2seq", "lm"]


def test_export_in_precision_delegates_to_export_package(monkeypatch):
    calls = []
    monkeypatch.setattr("deixis_export.precision.export_in_precision", lambda *arguments: calls.append(arguments))
    export_in_precision(Path("bundle"), "fp16", Path("copy"))
    assert calls == [(Path("bundle"), "fp16", Path("copy"))]


@pytest.mark.slow
def test_export_bundle_reproduces_result_of_train_bundle():
    bundle = train_bundle(TRAIN_FILE, output_directory="bot", preset="birnn", epochs=2, settings={"scratch_width": 8})
    assert deixis.load(bundle).parse("call Ana").text == "call Ana"
    assert export_bundle("bot.checkpoint", output_directory="copy") == Path("copy")
    assert Bundle.open(Path("copy")).files == Bundle.open(bundle).files


@pytest.mark.slow
def test_export_bundle_writes_only_single_file_from_checkpoint(tmp_path):
    assert export_bundle(STORED / "checkpoint-2", single_file="parser.onnx", precision="fp32") == Path("parser.onnx")
    assert [file.name for file in tmp_path.iterdir()] == ["parser.onnx"]
