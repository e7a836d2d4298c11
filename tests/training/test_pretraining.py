"""Pretraining, with a random teacher and a synthetic task."""

import logging
from itertools import product

import pytest
import torch

from deixis.core.dataset import Dataset
from deixis_models.pretrained.base_encoder import BaseEncoder
from deixis_models.pretraining.optimizer import orthogonalize_matrices
from deixis_models.pretraining.pipeline import Pretraining
from deixis_models.pretraining.settings import Settings, Student, TaskSource, TextSource
from deixis_models.recipe import build_recipe
from deixis_models.training.pipeline import prepare_job, run_job
from tests.support.encoders import save_bert_with_words
from tests.support.examples import build_example

ROOMS = ["porch", "hall", "garden", "attic", "cellar", "study"]
WORDS = [*ROOMS, "heat", "clean", "the", *map("".join, product("bcdfg", "aeiou", "t"))]
EXAMPLES = [build_example(verb, f"{verb} the [{room}](room)") for verb, room in product(["heat", "clean"], ROOMS)]


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_orthogonalize_matrix_moves_singular_values_towards_one(shape):
    matrix = 50 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    torch.testing.assert_close(
        left.T @ orthogonalize_matrices(matrix[None])[0] @ right.T, torch.eye(8), atol=0.35, rtol=0
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
def test_students_learn_labels_without_task_teacher_and_continue_from_base_encoder(tmp_path):
    teacher = save_bert_with_words(tmp_path / "teacher", WORDS)

    def train_student(name, source, step_count):
        settings = Settings(teacher, 0, step_count, batch_tokens=256, checkpoint_steps=60, batch_repeats=3)
        student = Student(source, 1, 1, 16, weights_per_byte=2, learning_rate=1e-2, trains_word_table=False)
        pretraining = Pretraining({"home": TaskSource(EXAMPLES, EXAMPLES, 500, 0)}, settings, tmp_path, "cpu")
        pretraining.train_students({name: student}, {"text": TextSource(["the cat"], 2)}, tmp_path)
        return BaseEncoder.load(tmp_path / name)

    first = train_student("first", teacher, 120)
    assert first.training["dev"]["home"] > 75
    second = train_student("second", str(tmp_path / "first"), 1)
    assert torch.equal(second.encoder.words.codes, first.encoder.words.codes)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
def test_pretraining_resumes_and_yields_encoder_that_training_accepts(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("deixis_models.pretraining.pipeline.TEACHER_RATE", 3e-3)
    monkeypatch.setattr("deixis_models.pretraining.pipeline.TEACHER_HEAD_RATE", 2e-2)
    teacher = save_bert_with_words(tmp_path / "teacher", WORDS)
    settings = Settings(teacher, teacher_steps=200, student_steps=20, batch_tokens=256, checkpoint_steps=100)
    students = {"small": Student(teacher, layers=1, heads=1, feed_forward=16, weights_per_byte=2, learning_rate=1e-3)}

    def run_pretraining():
        pretraining = Pretraining({"home": TaskSource(EXAMPLES, EXAMPLES, 500, 100)}, settings, tmp_path, "cpu")
        pretraining.train_teacher()
        [(example, _)] = pretraining.label_texts("home", ["clean the attic"])
        assert example.frame == EXAMPLES[9].frame
        pretraining.train_students(students, {"text": TextSource(["the cat"], sample_count=2)}, tmp_path)
        return BaseEncoder.load(tmp_path / "small")

    base = run_pretraining()
    caplog.clear()
    with caplog.at_level(logging.INFO, "deixis"):
        resumed_base = run_pretraining()
    assert (caplog.text.count("Resuming"), caplog.text.count("Training the")) == (2, 0)
    assert torch.equal(base.speech_heads.speech_act.weight, resumed_base.speech_heads.speech_act.weight)

    recipe = build_recipe(encoder=str(tmp_path / "small"), weights_per_byte=2, epochs=1, decoder_rate=0, negatives=0)
    network = run_job(prepare_job(Dataset(EXAMPLES), recipe), tmp_path / "run", "cpu").build_network()
    assert (network.encoder.shape.layers, network.encoder.shape.attention_width) == (1, 12)
    assert torch.equal(network.encoder.words.codebook, base.encoder.words.codebook)
    torch.testing.assert_close(network.draft_head.weight[-1:], base.speech_heads.disfluency.weight)
