"""Which existing checkpoints a run reuses, including those of release 0.3.0."""

import hashlib
import logging
import shutil

import pytest

from deixis import formats
from deixis.core.dataset import Dataset, Entity
from deixis.training import train_bundle
from deixis_models.checkpoint import Checkpoint
from deixis_models.fingerprint import compute_fingerprint
from deixis_models.recipe import build_recipe
from deixis_models.training.legacy_fingerprint import compute_legacy_paraphraser_fingerprint
from deixis_models.training.pipeline import prepare_job
from deixis_models.training.run import TrainingRun
from tests.support.legacy import LEGACY, write_legacy_training_data

# The options of the `deixis train train.yml` commands that wrote the checkpoints in LEGACY.
POINTER_SETTINGS = {
    **dict.fromkeys(["context", "speech", "disfluency", "negatives"], 0),  # 0.3.0 had none of these augmentations
    "layers": 1,
    "scratch_width": 4,
    "scratch_heads": 1,
    "feed_forward": 4,
    "decoder.width": 4,
    "decoder.heads": 1,
    "decoder.feed_forward": 4,
}
LEGACY_OPTIONS = {
    "pointer-finished": {"encoder": "scratch", "epochs": 2.0, "settings": POINTER_SETTINGS, "dev": "dev.yml"},
    "pointer-interrupted": {"encoder": "scratch", "epochs": 2.0, "settings": POINTER_SETTINGS},
    "tagger": {"preset": "bilstm-crf", "epochs": 2.0, "settings": {"scratch_width": 4}},
}


class NewRunError(Exception):
    """Stops a run that did not match the existing checkpoint."""


@pytest.fixture(autouse=True)
def legacy_directory(tmp_path, monkeypatch):
    """Work in a copy of LEGACY, with export disabled."""
    for source in LEGACY.iterdir():
        if source.is_dir():
            shutil.copytree(source, tmp_path / f"{source.name}.checkpoint")
        else:
            shutil.copy(source, tmp_path)
    monkeypatch.chdir(tmp_path)
    write_legacy_training_data("train.jsonl")
    monkeypatch.setattr("deixis_export.bundle.export_checkpoint", lambda *_: None)


@pytest.fixture
def new_runs_forbidden(monkeypatch):
    def raise_new_run_error(*_):
        raise NewRunError

    monkeypatch.setattr(TrainingRun, "create_checkpoint", raise_new_run_error)


def repeat_legacy_run(name, **overrides):
    train_bundle("train.jsonl", output_directory=name, **LEGACY_OPTIONS[name] | overrides)


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def test_compute_fingerprint_hashes_canonical_json_lines():
    records = iter([{"b": (100.0, 0.5, "1.0"), "a": None}, "é", 1e22])
    expected_text = '{"a":null,"b":[100,0.5,"1.0"]}\n"\\u00e9"\n10000000000000000000000\n'
    assert compute_fingerprint(records) == hashlib.sha256(expected_text.encode()).hexdigest()


@pytest.mark.parametrize("preset", ["default", "birnn"])
def test_run_fingerprint_changes_only_with_data_or_settings(tmp_path, preset):
    examples, dev_examples = formats.read("train.yml").examples, formats.read("dev.yml").examples

    def compute_run_fingerprint(examples=examples, dev_examples=(), synonyms="ab", **settings):
        dataset = Dataset(examples, [Entity("contact", synonyms={value: [value * 2] for value in synonyms})])
        job = prepare_job(dataset, build_recipe(preset, **{"epochs": 100} | settings), dev_examples)
        return TrainingRun(job.training_set, tmp_path / "run").fingerprint

    assert compute_run_fingerprint() == compute_run_fingerprint(epochs=100.0)
    fingerprints = [
        compute_run_fingerprint(),
        compute_run_fingerprint(epochs=100.5),
        compute_run_fingerprint(seed=1),
        compute_run_fingerprint(synonyms="ba"),
        compute_run_fingerprint(examples=examples[::-1]),
        compute_run_fingerprint(dev_examples=dev_examples),
        compute_run_fingerprint(dev_examples=dev_examples[:1]),
    ]
    assert len(set(fingerprints)) == len(fingerprints)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pointer-finished", "tagger"])
def test_current_checkpoint_is_reused_without_legacy_fingerprint(name, tmp_path, monkeypatch):
    checkpoint_path = tmp_path / f"{name}.checkpoint"
    shutil.rmtree(checkpoint_path)
    repeat_legacy_run(name)
    expected_files = read_files(checkpoint_path)
    monkeypatch.delattr("deixis_models.training.run.has_legacy_fingerprint")
    monkeypatch.delattr(TrainingRun, "create_checkpoint")
    repeat_legacy_run(name)
    assert read_files(checkpoint_path) == expected_files


@pytest.mark.parametrize("epochs", [2.0, 2])
@pytest.mark.parametrize("name", ["pointer-finished", "tagger"])
def test_finished_legacy_checkpoint_is_reused_unchanged(name, epochs, tmp_path, new_runs_forbidden):
    repeat_legacy_run(name, epochs=epochs)
    assert read_files(tmp_path / f"{name}.checkpoint") == read_files(LEGACY / name)


@pytest.mark.slow
def test_interrupted_legacy_checkpoint_is_resumed(tmp_path, caplog, new_runs_forbidden):
    with caplog.at_level(logging.INFO, "deixis"):
        repeat_legacy_run("pointer-interrupted")
        repeat_legacy_run("pointer-interrupted")  # now finished
    assert "after evaluation interval 3" in caplog.text
    assert caplog.text.count("Training, evaluation interval") == 5
    checkpoint = Checkpoint.load(tmp_path / "pointer-interrupted.checkpoint")
    assert checkpoint.training["rounds_done"] == 8
    assert checkpoint.weights.keys() == {"model", "held_out"}


@pytest.mark.parametrize("name", LEGACY_OPTIONS)
@pytest.mark.parametrize("overrides", [{"seed": 1}, {"epochs": 2.5}, {"dev": "train.yml"}], ids=str)
def test_legacy_checkpoint_does_not_match_other_options(name, overrides, new_runs_forbidden):
    with pytest.raises(NewRunError):
        repeat_legacy_run(name, **overrides)


@pytest.mark.parametrize("name", LEGACY_OPTIONS)
@pytest.mark.parametrize(("old", "new"), [("hang up", "hang on"), ('"Di"', '"Do"'), ("callee", "caller")])
def test_legacy_checkpoint_does_not_match_other_data(name, old, new, tmp_path, new_runs_forbidden):
    data_file = tmp_path / "train.jsonl"
    data_file.write_text(data_file.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(NewRunError):
        repeat_legacy_run(name)


def test_legacy_checkpoint_does_not_match_data_with_lookup_table(new_runs_forbidden):
    dataset = formats.read("train.jsonl")
    dataset.entities[0].lookup.append("Flo")
    formats.write(dataset, "train.jsonl")
    with pytest.raises(NewRunError):
        repeat_legacy_run("tagger")


def test_legacy_paraphraser_fingerprint_matches_the_stored_one(home_parser):
    records = home_parser.bundle.training["paraphrasers"]
    logs = [line.split() for line in ["kindly heat the study", "kindly warm the attic"] * 2]
    assert compute_legacy_paraphraser_fingerprint(logs) == records["lm"]["fingerprint"]
    assert compute_legacy_paraphraser_fingerprint([]) == records["seq2seq"]["fingerprint"]
