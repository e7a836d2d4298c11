"""Augmentation, grammar and `--init` with constants and lists."""

import random

import pytest

from deixis.core.dataset import Entity
from deixis.lexicon.list_lexicon import collect_value_lists
from deixis_models.checkpoint import Checkpoint
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.list_hints import ListHintSampler
from deixis_models.data.samples import build_samples
from deixis_models.data.source_model import merge_entities
from tests.support.paths import STORED


@pytest.fixture(scope="module")
def checkpoint():
    return Checkpoint.load(STORED / "checkpoint-4")


def select_samples(checkpoint, prefix):
    examples = [e for e in checkpoint.data["dev"].examples if e.text.startswith(prefix)]
    return build_samples(examples, checkpoint.schema.vocabulary, every_word=True)


def test_augmentation_keeps_a_value_in_its_range(checkpoint):
    samples, rng = select_samples(checkpoint, ("louder", "quieter")), random.Random(0)
    augmenter = Augmenter(samples, checkpoint.data["sample"].entities, checkpoint.schema.vocabulary, [], True)
    edited = [augmenter.randomize_value(augmenter.swap_values(samples[0], rng), rng) for _ in range(100)]
    assert {sample.pieces[-1] for sample in edited} == {"5", "20", "ten"}


def test_hints_mostly_name_the_true_domain(checkpoint):
    sampler = ListHintSampler(collect_value_lists(checkpoint.data["sample"].entities), checkpoint.schema)
    sample, rng = select_samples(checkpoint, "unlock")[0], random.Random(0)
    keys = [key for _ in range(300) for *_, key in sampler.sample_hints(sample, rng)]
    assert keys.count("name") > keys.count("name.lock") > 5 * keys.count("name.light") > 0


def test_listed_slot_opens_only_in_a_variant_that_names_its_list(checkpoint):
    slots_by_intent = checkpoint.schema.vocabulary.list_intent_slots(checkpoint.schema.grammar)
    assert [intent for intent, slots in slots_by_intent.items() if "name" in slots] == ["get_state", "turn_off"]


def test_extension_redefines_an_output_in_its_own_list_only():
    source = [Entity("state", list_name=name, outputs={"open": name}) for name in "ab"]
    merged = merge_entities(source, [Entity("state", list_name="a", outputs={"open": 1})])
    assert [entity.outputs for entity in merged] == [{}, {"open": "b"}, {"open": 1}]
