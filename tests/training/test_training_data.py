"""The training set and pseudo-labeling."""

import gc
from dataclasses import replace

import pytest

from deixis import formats
from deixis.core.dataset import Dataset, Example
from deixis.core.frame import COMBINE, Frame
from deixis_models.data import pseudo_labeling
from deixis_models.data.pseudo_labeling import generate_pseudo_labels
from deixis_models.data.splits import create_dev_split
from deixis_models.data.training_set import TrainingSet
from deixis_models.recipe import build_recipe
from deixis_models.training.pipeline import prepare_job
from tests.support.examples import build_example
from tests.support.paths import HOME_DATA


@pytest.fixture(scope="module")
def home_dataset():
    return formats.read(HOME_DATA / "train.yml")


@pytest.fixture(autouse=True)
def one_recombination_per_example(monkeypatch):
    monkeypatch.setattr(pseudo_labeling, "TARGET_RECOMBINED_COUNT", 0)


def build_call_examples(count):
    return [build_example("call", f"call [contact{index}](contact)") for index in range(count)]


def test_prepare_job_keeps_no_reference_to_examples():
    examples = build_call_examples(5)
    training_set = (job := prepare_job(Dataset(examples), build_recipe())).training_set
    assert training_set.dev_split.examples and training_set.calibration_examples
    assert not job.paraphraser_examples
    assert [gc.get_referrers(example) for example in examples] == [[examples]] * len(examples)


@pytest.mark.parametrize(("preset", "example_count", "has_combine"), [("default", 41, True), ("birnn", 36, False)])
def test_training_set_adapts_recipe_to_examples_that_network_trains_on(preset, example_count, has_combine):
    examples, recipe = build_call_examples(40), build_recipe(preset, combine=0.1)
    pseudo_labeled = [build_example("call", "ring [Ana](contact)")]
    training_set = TrainingSet(Dataset(examples), recipe, create_dev_split(examples, [], seed=0), pseudo_labeled)
    assert (len(training_set.samples), len(training_set.samples_without_dev)) == (41, 36)
    assert training_set.recipe == recipe.adapt_to_data(example_count)
    assert (COMBINE in training_set.vocabulary.intents) == has_combine


def test_pseudo_labels_cover_logs_and_new_utterances(home_bundle, home_dataset):
    dev_split = create_dev_split(home_dataset.examples, [], seed=0)
    examples = generate_pseudo_labels(home_bundle, home_dataset, dev_split, ["warm up the kitchen", "qzv"], seed=0)
    frames = {example.text: example.frame for example in examples}
    assert frames["warm up the kitchen"].intent == "heat_room"
    assert "qzv" not in frames
    assert len(frames) > 50
    assert not frames.keys() & {example.text for example in home_dataset.examples}


def test_pseudo_labels_leak_no_dev_text(home_bundle, home_dataset):
    held_out_indices = create_dev_split(home_dataset.examples, [], seed=0).held_out_indices
    marked_examples = [
        replace(example, text=f"{example.text} kindly") if index in held_out_indices else example
        for index, example in enumerate(home_dataset.examples)
    ]

    def generate_texts(dev_examples):
        dev_split = create_dev_split(marked_examples, dev_examples, seed=0)
        examples = generate_pseudo_labels(home_bundle, Dataset(marked_examples), dev_split, ["warm up the kitchen"], 0)
        return [example.text for example in examples]

    assert not any("kindly" in text for text in generate_texts([]))
    texts = generate_texts([Example("warm up the kitchen", Frame("heat_room"))])
    assert any("kindly" in text for text in texts)
    assert "warm up the kitchen" not in texts
