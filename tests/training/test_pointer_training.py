"""Training of the pointer network, on small synthetic data with a random encoder."""

import errno
import math
import os
import subprocess
import sys
from itertools import product
from statistics import fmean

import pytest
import torch

import deixis
from deixis import formats
from deixis.core.dataset import Dataset, Example
from deixis.core.errors import BundleError, DataError
from deixis.core.frame import Frame, Slot
from deixis.inference.engine import PointerEngine
from deixis.inference.preprocessing import Preprocessor
from deixis.metrics import is_exact_match
from deixis_export.verification.eager_network import EagerNetwork
from deixis_models.checkpoint import Checkpoint
from deixis_models.recipe import build_recipe
from deixis_models.training.loss import PointerLoss
from deixis_models.training.pipeline import prepare_job, run_job
from deixis_models.training.trainer import Schedule, Trainer, create_accelerator
from tests.support.paths import HOME_DATA

SMALL_SETTINGS = {"layers": 1, "scratch_width": 64, "feed_forward": 128, "combine": 0, "nonsense": 0}


def build_switch_example(location, device, state):
    """Build an example whose `action` slot is discontinuous, and whose `location` slot overlaps `device`."""
    text = f"turn the {location} {device} {state}"
    state_start = len(text) - len(state)
    slots = [
        Slot.from_spans(text, "action", [(0, 4), (state_start, len(text))]),
        Slot.from_spans(text, "device", [(9, state_start - 1)]),
        Slot.from_spans(text, "location", [(9, 9 + len(location))]),
    ]
    return Example(text, Frame(f"switch_{state}", tuple(slots)))


LOCATIONS = ["porch", "hall", "back room", "garden", "top floor"]
ALL_EXAMPLES = [build_switch_example(*words) for words in product(LOCATIONS, ["light", "fan", "heater"], ["off", "on"])]
TRAIN_EXAMPLES = ALL_EXAMPLES[1:]


def train_small_model(path, seed=0, dev_examples=()):
    recipe = build_recipe(encoder="scratch", epochs=8, seed=seed, average=1, **SMALL_SETTINGS)
    return run_job(prepare_job(Dataset(TRAIN_EXAMPLES), recipe, dev_examples), path)


def has_equal_weights(checkpoint, other):
    return all(torch.equal(tensor, other.weights["model"][key]) for key, tensor in checkpoint.weights["model"].items())


@pytest.mark.slow
def test_train_command_learns_discontinuous_and_overlapping_slots_in_two_processes(tmp_path):
    formats.write(Dataset(TRAIN_EXAMPLES), tmp_path / "data.jsonl")
    settings = [f"--set={name}={value}" for name, value in SMALL_SETTINGS.items()]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = ["-m", "deixis", "train", "data.jsonl", "--out=bundle", "--encoder=scratch", "--device=cpu", *settings]
    result = subprocess.run([*torchrun, *command, "--epochs=200"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Wrote bundle") == 1
    parses = deixis.load(tmp_path / "bundle").parse_batch([example.text for example in ALL_EXAMPLES])
    outcomes = [is_exact_match(example.frame, parse.frame) for example, parse in zip(ALL_EXAMPLES, parses, strict=True)]
    assert fmean(outcomes) > 0.7


@pytest.mark.slow
def test_training_weights_depend_only_on_seed(tmp_path):
    checkpoint = train_small_model(tmp_path / "first")
    assert has_equal_weights(checkpoint, train_small_model(tmp_path / "same_seed"))
    assert not has_equal_weights(checkpoint, train_small_model(tmp_path / "other_seed", seed=1))


@pytest.mark.slow
def test_training_resumes_to_same_weights_after_disk_full_error(tmp_path, monkeypatch):
    expected, original_fsync, descriptors = train_small_model(tmp_path / "uninterrupted"), os.fsync, []

    def fail_after_20_calls(descriptor):
        descriptors.append(descriptor)
        if len(descriptors) > 20:
            raise OSError(errno.ENOSPC, "No space left on device")
        original_fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr("deixis_models.training.pointer.MIN_SAVE_PERIOD_SECONDS", 0)
        patch.setattr(os, "fsync", fail_after_20_calls)
        with pytest.raises(OSError, match="No space"):
            train_small_model(tmp_path / "interrupted")
    assert 0 < Checkpoint.load(tmp_path / "interrupted").training["rounds_done"] < expected.training["rounds_done"]
    assert has_equal_weights(expected, train_small_model(tmp_path / "interrupted"))


@pytest.mark.slow
def test_save_period_does_not_change_checkpoint(tmp_path, monkeypatch):
    recipe = build_recipe(encoder="scratch", epochs=1, negatives=0, **SMALL_SETTINGS)
    dataset, saved_intervals = formats.read(HOME_DATA / "train.yml"), []
    monkeypatch.setattr(Checkpoint, "save", lambda self, _: saved_intervals.append(self.training["rounds_done"]))

    def train_with_save_period(seconds):
        monkeypatch.setattr("deixis_models.training.pointer.MIN_SAVE_PERIOD_SECONDS", seconds)
        return run_job(prepare_job(dataset, recipe), tmp_path / "run", "cpu")

    expected, actual = map(train_with_save_period, (0, math.inf))
    assert saved_intervals == [*range(1, 9), 8]
    assert actual.schema.has_speech_heads
    assert actual.weights.keys() == {"model", "held_out"}
    torch.testing.assert_close(actual.weights, expected.weights, rtol=0, atol=0)
    assert actual.training["best_dev_exact_match"] == expected.training["best_dev_exact_match"]


@pytest.mark.parametrize(("fraction", "averaged_steps"), [(0.25, [32]), (0.5, [24, 32]), (1, [8, 16, 24, 32])])
def test_trainer_averages_weights_over_final_fraction(fraction, averaged_steps):
    module, weight_history = torch.nn.Linear(1, 1, bias=False), []
    groups = [{"params": [module.weight], "lr": 0.1}]
    trainer = Trainer(create_accelerator(), module, groups, Schedule(2, 16, seed=0, average_fraction=fraction))
    trainer.optimizer.optimizer.register_step_post_hook(lambda *_: weight_history.append(module.weight.item()))
    trainer.run_intervals(lambda _: [torch.ones(1)] * 16, str)
    trainer.load_averaged_weights()
    assert module.weight.item() == pytest.approx(fmean(weight_history[step - 1] for step in averaged_steps), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("last_score", "average_score", "expected_index"), [(3, 2, -2), (2, 3, -1), (0, 0, 6)])
def test_training_selects_best_interval_or_average_on_dev(
    tmp_path, monkeypatch, last_score, average_score, expected_index
):
    scores, candidates = iter([1] * 7 + [last_score, average_score]), []

    def get_next_score(loss, batch):
        candidates.append(loss.network.output.weight.detach().cpu().clone())
        return next(scores)

    monkeypatch.setattr(PointerLoss, "count_exact_matches", get_next_score)
    selected = train_small_model(tmp_path / "run", dev_examples=TRAIN_EXAMPLES).weights["model"]["output.weight"]
    matching_indices = [index for index, weights in enumerate(candidates) if torch.equal(weights, selected)]
    assert matching_indices == [expected_index % len(candidates)]


def test_trainer_scores_averaged_weights_under_mixed_precision(monkeypatch):
    module, accelerator, outputs = torch.nn.Linear(1, 1, bias=False), create_accelerator("cpu"), []
    monkeypatch.setattr(accelerator, "autocast", lambda: torch.autocast("cpu"))
    groups = [{"params": [module.weight], "lr": 0.1}]
    trainer = Trainer(accelerator, module, groups, Schedule(1, 32, seed=0, average_fraction=1))

    def score_both_weights(_):
        for load_weights in (lambda: None, trainer.load_averaged_weights):
            load_weights()
            with trainer.autocast():
                outputs.append(torch.nn.functional.linear(torch.ones(1, 1), module.weight).item())

    trainer.run_intervals(lambda _: [torch.ones(1)] * 32, score_both_weights)
    assert outputs[0] != outputs[1] == module.weight.bfloat16().item()


def test_training_rejects_example_over_token_limit_with_its_origin(tmp_path):
    long_example = Example(" ".join(f"qzvqzv{index}" for index in range(60)), Frame("switch_on"), "data.jsonl:30")
    job = prepare_job(Dataset([*TRAIN_EXAMPLES, long_example]), build_recipe(encoder="scratch", **SMALL_SETTINGS))
    with pytest.raises(DataError, match=r"data\.jsonl:30: the example is too long"):
        run_job(job, tmp_path / "run")


def test_training_never_replaces_unrelated_directory(tmp_path):
    (tmp_path / "notes.txt").write_text("unrelated")
    with pytest.raises(BundleError, match="is not a checkpoint"):
        train_small_model(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.slow
def test_paper_preset_learns_without_pointing_at_words_outside_slots(tmp_path):
    recipe = build_recipe("paper-scratch", "scratch", epochs=100, **SMALL_SETTINGS, **{"decoder.layers": 2})
    checkpoint = run_job(prepare_job(Dataset(TRAIN_EXAMPLES), recipe, TRAIN_EXAMPLES), tmp_path / "run")
    schema = checkpoint.schema
    preprocessor = Preprocessor(schema, checkpoint.create_tokenizer())
    engine = PointerEngine(schema, EagerNetwork(checkpoint.build_network()))
    article_pointer, outcomes = schema.vocabulary.first_pointer + 1, []  # "the" is in no slot
    for example in ALL_EXAMPLES:
        tokenized = preprocessor.preprocess_text(example.text)
        symbols = engine.predict_batch([tokenized], beam=4, n_best=1)[0].hypotheses[0].symbols
        frame = schema.vocabulary.to_frame(symbols, example.text, tokenized.words)
        outcomes.append(article_pointer not in symbols and is_exact_match(example.frame, frame))
    assert fmean(outcomes) > 0.7
