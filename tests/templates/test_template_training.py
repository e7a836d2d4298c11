"""Paraphrases of templates, and the samples that a run draws from them."""

import random
import re
from dataclasses import replace
from itertools import repeat
from types import SimpleNamespace

import pytest

from deixis import formats
from deixis.core.dataset import Dataset, Example
from deixis.core.frame import Frame
from deixis.core.speech_acts import SpeechAct
from deixis.core.template import DeviceList, ValueList, WildcardList
from deixis.lexicon.list_lexicon import collect_value_lists
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.list_hints import ListHintSampler
from deixis_models.data.mixture import SampleMixer
from deixis_models.data.paraphrasing.rules import load_rules
from deixis_models.data.samples import Sample
from deixis_models.data.scope.bank import load_bank
from deixis_models.data.template_source import TemplateSource
from deixis_models.recipe import Recipe
from deixis_models.training.pipeline import prepare_job
from deixis_models.training.run import TrainingRun
from tests.support.paths import ROOT
from tests.templates.test_sampling import build_template


def draw_examples(*templates, count=1500):
    source, rng = TemplateSource(templates, seed=0), random.Random(0)
    return [source.sample_example(rng) for _ in range(count)]


@pytest.mark.parametrize("file_stem", ["commands", "phrases", "order", "frames"])
def test_replacements_use_only_the_fields_of_their_patterns(file_stem):
    for rule in load_rules(file_stem):
        fields = {name for pattern in rule.patterns for name in pattern.groupindex}
        assert rule.replacements
        assert set(re.findall(r"\{(\w+)\}", " ".join(rule.replacements))) <= fields


def test_paraphrases_keep_each_slot_and_turn_a_reworded_value_into_a_constant():
    template = build_template("turn {state} the {name}", state=ValueList(("on", "off")), name=ValueList(("big fan",)))
    examples = draw_examples(template)
    assert all(sorted(slot.name for slot in example.frame.slots) == ["name", "state"] for example in examples)
    kill_examples = [example for example in examples if "kill" in example.text]
    assert kill_examples
    for example in kill_examples:
        assert [(slot.text, slot.value) for slot in example.frame.slots] == [("big fan", "big fan"), ("", "off")]


def test_paraphrase_is_not_a_wording_of_another_intent():
    examples = draw_examples(build_template("turn off the pump", "Off"), build_template("kill the pump", "Kill"))
    assert {example.frame.intent for example in examples if example.text == "kill the pump"} == {"Kill"}


def test_verbless_question_does_not_become_a_command():
    examples = draw_examples(build_template("all lights on", "GetState"), count=300)
    assert not any(re.search(r"\b(turn|switch|put|give)\b", example.text) for example in examples)


def test_free_text_does_not_bring_a_topic_into_scope():
    template = build_template("add {task} to {name} list", task=WildcardList(("email Ben",)), name=DeviceList())
    scope, bank = TemplateSource([template], seed=0).scope, load_bank()
    assert scope.lacks_topic(bank["email_send"])
    assert not scope.lacks_topic(bank["list_add"])


def test_negated_command_gets_the_hints_of_its_device_name(training_set):
    vocabulary, rng = training_set.vocabulary, random.Random(0)
    command = next(sample for sample in training_set.samples if sample.pieces[0] == "unlock ")
    schema = SimpleNamespace(vocabulary=vocabulary, hint_keys=["name.lock"])
    sampler = ListHintSampler(collect_value_lists(training_set.entities), schema, [command])
    negated = Sample(["never ", *command.pieces], (), SpeechAct.NEGATION)
    assert {key for _ in range(20) for *_, key in sampler.sample_hints(negated, rng)} == {"name", "name.lock"}


def test_other_languages_get_no_english_words():
    examples = draw_examples(build_template("mach das licht aus", language=None), count=50)
    assert {example.text for example in examples} == {"mach das licht aus"}


@pytest.fixture(scope="module")
def training_set():
    dataset = formats.read(ROOT / "examples" / "templates")
    dataset.examples += [Example(f"tell joke {index}", Frame("Joke")) for index in range(16)]
    return prepare_job(dataset, Recipe(negatives=0)).training_set


def test_dev_set_has_held_out_labelled_examples_and_new_template_examples(training_set):
    dev_examples = training_set.dev_split.examples
    assert (
        sum(example.frame.intent == "Joke" for example in dev_examples)
        == len(training_set.dev_split.held_out_indices)
        == 2
    )
    training_texts = {"".join(sample.pieces) for sample in training_set.samples}
    assert sum(example.text not in training_texts for example in dev_examples) > 100


def test_template_samples_are_drawn_anew_and_labelled_ones_are_kept(training_set):
    samples, vocabulary, rng = training_set.samples, training_set.vocabulary, random.Random(0)
    augmenter = Augmenter(samples, training_set.entities, vocabulary, [], is_english=True)
    recipe = replace(training_set.recipe, swap=0, noise=0, hints=0, combine=0, nonsense=0, context=0, disfluency=0)
    mixer = SampleMixer(recipe, augmenter, samples, vocabulary, resampler=training_set.resampler)
    drawn = [mixer.draw_sample(repeat(samples[-1]), rng).sample for _ in range(300)]
    assert len({tuple(sample.pieces) for sample in drawn} - {sample.pieces for sample in samples}) > 240
    assert any(sample.speech_act == SpeechAct.NEGATION and not sample.symbols for sample in drawn)
    assert training_set.resampler.resample(samples[0], rng) is None


def test_fingerprint_covers_a_rule_that_no_stored_example_shows(tmp_path):
    def compute_fingerprint(rule):
        templates = [build_template("open {name}", rules={"rare": rule}, name=DeviceList())]
        return TrainingRun(prepare_job(Dataset(templates=templates), Recipe()).training_set, tmp_path).fingerprint

    assert compute_fingerprint("a") == compute_fingerprint("a") != compute_fingerprint("b")
