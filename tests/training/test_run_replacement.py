"""Training onto the output of an earlier run, and what a bundle records of its run."""

import logging
import shutil
from pathlib import Path

import pytest

from deixis.core.errors import OptionError
from deixis.inference.bundle import Bundle
from deixis.training import export_bundle, train_bundle
from deixis_models.checkpoint import Checkpoint, strip_local_paths
from deixis_models.training.run import TrainingRun
from tests.support.legacy import LEGACY, write_legacy_training_data
from tests.support.paths import STORED


@pytest.fixture(autouse=True)
def finished_run(tmp_path, monkeypatch):
    """Work beside the finished run `bot`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "bundle-2", "bot")
    shutil.copytree(LEGACY / "tagger", "bot.checkpoint")
    write_legacy_training_data("train.jsonl")


@pytest.fixture
def exported_seeds(monkeypatch):
    """The seed of each checkpoint that is passed to `export_checkpoint`, which is replaced by a stub."""
    seeds = []
    monkeypatch.setattr(
        "deixis_export.bundle.export_checkpoint", lambda checkpoint, *_: seeds.append(get_seed(checkpoint))
    )
    return seeds


def get_seed(checkpoint):
    return checkpoint.training["recipe"]["seed"]


def train_tagger(seed):
    """With seed 0, repeat the run that wrote the stored checkpoint."""
    options = {"preset": "bilstm-crf", "epochs": 2.0, "settings": {"scratch_width": 4}}
    train_bundle("train.jsonl", output_directory="bot", seed=seed, **options)


def read_finished_run():
    return {file: file.read_bytes() for name in ("bot", "bot.checkpoint") for file in Path(name).iterdir()}


def raise_interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.slow
def test_other_run_replaces_finished_run_only_after_its_export(monkeypatch, caplog, exported_seeds):
    expected_files = read_finished_run()
    with monkeypatch.context() as patch:
        patch.setattr("deixis_export.bundle.export_checkpoint", raise_interrupt)
        for seed in (1, 2):
            with pytest.raises(KeyboardInterrupt):
                train_tagger(seed)
    assert "the bundle bot stay unchanged until this run has finished" in caplog.text
    assert caplog.text.count("which did not finish: this run replaces it") == 1

    monkeypatch.delattr(TrainingRun, "create_checkpoint")  # both remaining runs must be reused
    train_tagger(0)
    assert read_finished_run() == expected_files
    train_tagger(2)
    assert exported_seeds == [0, 2]
    assert get_seed(Checkpoint.load(Path("bot.checkpoint"))) == 2
    assert sorted(path.name for path in Path().iterdir()) == ["bot", "bot.checkpoint", "train.jsonl"]


def test_run_finds_checkpoint_after_interrupted_swap(monkeypatch, exported_seeds):
    Path("bot.checkpoint").rename(".bot.checkpoint.previous")
    monkeypatch.delattr(TrainingRun, "create_checkpoint")
    train_tagger(0)
    assert exported_seeds == [0]


def test_run_holds_lock_until_export_ends(monkeypatch):
    monkeypatch.setattr("deixis_export.bundle.export_checkpoint", lambda *_: train_tagger(0))
    with pytest.raises(OptionError, match="bot is locked"):
        train_tagger(0)


def test_train_bundle_logs_each_source_once(monkeypatch, caplog):
    Path("data").mkdir()
    for split in ("train", "dev", "test"):
        Path(f"data/{split}.csv").write_text(f"text,intent\ncall {split},call\n")
    monkeypatch.setattr("deixis_models.training.pipeline.run_job", lambda *_: None)
    with caplog.at_level(logging.INFO, "deixis"):
        train_bundle("data", output_directory="data/bundle")
    assert [message for message in caplog.messages if ".csv" in message] == [
        "Read data/train.csv (train): 1 example",
        "Read data/dev.csv (dev): 1 example",
        "Skipped data/test.csv: in the test split",
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, name) for name in ("scratch", "intfloat/e5-small-v2", None)),
        *((path, "bert") for path in ("/home/ana/bert/", "../bert", "a/b/bert", "models/bert", r"C:\Users\ana\bert")),
    ],
)
def test_strip_local_paths_keeps_only_model_names(name, expected):
    Path("models/bert").mkdir(parents=True)
    training = {"recipe": {"encoder": name, "other_languages": name, "seed": 1}, "examples": 2}
    expected_recipe = {"encoder": expected, "other_languages": expected, "seed": 1}
    assert strip_local_paths(training) == {"recipe": expected_recipe, "examples": 2}


@pytest.mark.slow
def test_exported_bundle_contains_no_local_path(tmp_path):
    checkpoint = Checkpoint.load(Path("bot.checkpoint"))
    checkpoint.training["recipe"]["encoder"] = str(tmp_path / "bert")
    checkpoint.save(Path("bot.checkpoint"))
    bundle = export_bundle(tmp_path / "bot.checkpoint", output_directory=tmp_path / "bot")
    assert Bundle.open(bundle).training["recipe"]["encoder"] == "bert"
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in bundle.iterdir())
