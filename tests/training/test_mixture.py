"""The sample mixture, dialogue samples, and the batches that they form."""

import random
from itertools import cycle

import pytest
import torch

from deixis.core.speech_acts import SpeechAct
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis_models.data.augmentation import COMBINE_LABELS, Augmenter
from deixis_models.data.dialogue import DialogueSampler
from deixis_models.data.mixture import SampleMixer
from deixis_models.data.samples import build_samples, has_sequential_pointers
from deixis_models.data.workers import map_in_workers
from deixis_models.recipe import Recipe
from tests.support.examples import build_example

EXAMPLES = [
    build_example("timer", "set a timer [for ten minutes](duration)"),
    build_example("send", "send [the photo](item) to [Ingrid](contact)"),
]
VOCABULARY = Vocabulary(collect_labels((example.frame for example in EXAMPLES), COMBINE_LABELS))
SAMPLES = build_samples(EXAMPLES, VOCABULARY, every_word=True)


def sample_turns(is_english):
    sampler, rng = DialogueSampler(SAMPLES, VOCABULARY, is_english), random.Random(0)
    return [sampler.sample_turn(rng) for _ in range(600)]


def test_sample_turn_has_context_intent_and_only_one_slot():
    slots_by_text = {}
    for turn in sample_turns(is_english=True):
        if not turn.symbols:
            assert turn.speech_act == SpeechAct.RETRACTION
            continue
        assert has_sequential_pointers(turn, VOCABULARY)
        example = turn.to_example(VOCABULARY)
        [slot] = example.frame.slots
        assert turn.context == [("intent", example.frame.intent), ("slot", slot.name)][: len(turn.context)]
        slots_by_text[example.text.strip()] = slot.text
    assert slots_by_text["ten minutes"] == slots_by_text["what about ten minutes"] == "ten minutes"
    assert slots_by_text["for ten minutes"] == "for ten minutes"
    assert slots_by_text["to Ingrid"] == "Ingrid"


def test_sample_turn_adds_no_english_words_to_other_languages():
    texts = {"".join(turn.pieces).strip(" .?") for turn in sample_turns(is_english=False)}
    assert texts == {"for ten minutes", "the photo", "Ingrid"}


@pytest.mark.parametrize("is_english", [True, False])
def test_mixer_generates_speech_acts_only_for_english(is_english):
    recipe = Recipe(negatives=0) if is_english else Recipe().disable_english_augmentation()
    mixer = SampleMixer(recipe, Augmenter(SAMPLES, [], VOCABULARY, [], is_english), SAMPLES, VOCABULARY)
    rng, originals = random.Random(0), cycle(SAMPLES)
    samples = [mixer.draw_sample(originals, rng).sample for _ in range(2000)]
    assert any(sample.speech_act == SpeechAct.NEGATION for sample in samples) == is_english
    assert any(sample.disfluent_words for sample in samples) == is_english
    assert not any(sample.symbols for sample in samples if sample.speech_act)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("worker_count", [0, 2])
def test_map_in_workers_keeps_order(worker_count):
    results = map_in_workers(lambda size: torch.ones(size), range(7), worker_count)
    assert [len(result) for result in results] == list(range(7))
