"""Tests `deixis train --paraphrasers`."""

import shutil

import pytest

import deixis
from deixis.inference.bundle import Bundle
from deixis.paraphrase.generators import read_auto_tuning
from tests.support.commands import invoke_cli
from tests.support.paths import HOME_DATA


@pytest.mark.slow
def test_train_adds_generators_to_finished_run_without_changing_parser(trained_home_bundle, tmp_path):
    original_checkpoint, checkpoint = trained_home_bundle.with_suffix(".checkpoint"), tmp_path / "bundle.checkpoint"
    shutil.copytree(original_checkpoint, checkpoint)
    (tmp_path / "logs.txt").write_text("kindly heat the study\nkindly warm the attic\n\n" * 2, encoding="utf-8")
    data = HOME_DATA / "train.yml", HOME_DATA / "types.jsonl", "--dev", HOME_DATA / "test.yml"
    recipe = "--encoder", "scratch", "--epochs", Bundle.open(trained_home_bundle).training["recipe"]["epochs"]
    paraphrasers = "--paraphrasers", "lm,seq2seq", "--logs", tmp_path / "logs.txt"

    invoke_cli("train", *data, *recipe, *paraphrasers, "--precision", "fp32", "--out", tmp_path / "bundle")

    assert (checkpoint / "model.safetensors").read_bytes() == (original_checkpoint / "model.safetensors").read_bytes()
    parser = deixis.load(tmp_path / "bundle", "cpu")
    assert set(parser.generators.available_names) == {"lm", "nearest", "respell", "seq2seq"}
    assert "kindly" in parser.generators.template_filler.vocabulary.ids
    assert read_auto_tuning(parser.bundle.files)["dev_gain"] >= 0
    # "the" follows "turn off" in most training examples, so any trained language model ranks it highly.
    completions = parser.fill("turn off <?> Scullery lights", count=5)
    assert "turn off the Scullery lights" in [completion.text for completion in completions]


@pytest.mark.parametrize(
    ("options", "invalid_flag"),
    [(["--paraphrasers=lm,gpt"], "paraphrasers"), (["--paraphrasers=seq2seq", "--logs=x"], "logs")],
)
def test_train_rejects_invalid_paraphraser_options_before_training(tmp_path, options, invalid_flag):
    result = invoke_cli("train", HOME_DATA / "train.yml", "--out", tmp_path / "bundle", *options, status=1)
    assert invalid_flag in result.stderr
    assert "lm" in result.stderr
    assert not any(tmp_path.iterdir())
