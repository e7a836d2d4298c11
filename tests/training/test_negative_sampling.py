import pickle
import random
import re
import zlib
from itertools import islice

import pytest
import torch

from deixis.core.dataset import Example
from deixis.core.frame import Frame
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis.formats.inline_annotations import parse_inline_annotations
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.samples import build_samples
from deixis_models.data.scope.bank import generate_bank_commands, load_bank
from deixis_models.data.scope.negatives import NegativeSampler
from deixis_models.data.scope.shortening import CommandShortener

TEXTS_BY_INTENT = {
    "light_on": ["turn on the [kitchen](room) lights", "switch the [hall](room) light on", "turn the lights on"],
    "light_off": ["turn off the [bedroom](room) lights", "switch the [hall](room) light off", "lights off"],
    "heat_room": ["heat the [bedroom](room)", "turn the heating on in the [study](room)"],
    "pause_timer": ["pause the timer", "can you pause my timer"],
    "add_item": [f"add [{item}](item) to my shopping list" for item in ("milk", "bread", "rice", "olive oil")],
    "send_message": ["text [Ana](recipient) that [I am on my way](body)", "text [Bo](recipient) [we are late](body)"],
}


def embed_bag_of_words(word_lists):
    vectors = torch.zeros(len(word_lists), 256)
    for vector, words in zip(vectors.numpy(), word_lists, strict=True):
        for word in words:
            vector[zlib.crc32(word.encode()) % 256] += 1
    return torch.nn.functional.normalize(vectors)


def build_arguments(texts_by_intent, is_english=True):
    examples = []
    for intent, annotated_texts in texts_by_intent.items():
        for text, slots in map(parse_inline_annotations, annotated_texts):
            examples.append(Example(text, Frame(intent, tuple(slots))))
    vocabulary = Vocabulary(collect_labels(example.frame for example in examples))
    samples = build_samples(examples, vocabulary, every_word=True)
    return Augmenter(samples, [], vocabulary, [], is_english), samples, vocabulary


def build_sampler(texts_by_intent):
    return NegativeSampler(*build_arguments(texts_by_intent), embed_bag_of_words)


def collect_texts(sample_function, count=1000):
    rng = random.Random(0)
    return {"".join(sample.pieces).strip() for _ in range(count) if (sample := sample_function(rng))}


def collect_edits(method_name, text):
    augmenter, samples, vocabulary = build_arguments(TEXTS_BY_INTENT)
    edit_sample = getattr(CommandShortener(augmenter, samples, vocabulary), method_name)
    sample = next(sample for sample in samples if "".join(sample.pieces) == text)
    rng = random.Random(0)
    examples = [edit_sample(sample, rng).to_example(vocabulary) for _ in range(100)]
    return {
        example.text.strip(): [example.text[slice(*slot.spans[0])] for slot in example.frame.all_slots()]
        for example in examples
    }


@pytest.fixture(scope="module")
def sampler():
    return build_sampler(TEXTS_BY_INTENT)


def test_bank_commands_are_fully_expanded():
    commands = list(islice(generate_bank_commands(random.Random(0)), 5000))
    assert {name for name, _ in commands} == set(load_bank())
    assert not [text for _, text in commands if not text or re.search(r"[()|]", text)]


def test_covered_groups_are_dropped_and_others_kept(sampler):
    assert {"lights_power", "list_add", "timer_control"}.isdisjoint(sampler.group_names)
    assert {"bank_balance", "flight_search", "translation"} <= set(sampler.group_names)


def test_opposites_are_generated_only_without_an_intent(sampler):
    texts = collect_texts(sampler.sample_opposite, 5000)
    assert {"turn the heating off in the study", "unpause the timer", "take milk off my shopping list"} <= texts
    assert not [text for text in texts if "light" in text]


def test_opposites_include_antonyms_and_prefixed_verbs():
    texts_by_intent = {
        "heat_room": ["heat the [den](room)"],
        "delete_note": ["delete my note"],
        "pin_chat": ["pin the chat"],
        "shuffle": ["shuffle my queue"],
    }
    texts = collect_texts(build_sampler(texts_by_intent).sample_opposite, 3000)
    assert {"make the den colder", "restore my note", "undelete my note", "unpin the chat"} <= texts
    assert "take my queue off shuffle" in texts
    texts_by_intent["other"] = ["cool the [den](room)", "recover my note", "unpin that chat"]
    texts = collect_texts(build_sampler(texts_by_intent).sample_opposite, 3000)
    assert not [text for text in texts if re.search("colder|restore|unpin", text)]


def test_rare_wording_in_a_large_intent_does_not_suppress_the_opposite():
    texts = [f"loop song {index}" for index in range(200)] + ["continue the timer"]
    sampler = build_sampler({"loop": texts, "pause_timer": ["pause the timer"]})
    assert "unpause the timer" in collect_texts(sampler.sample_opposite)


def test_room_commands_are_of_other_domains(sampler):
    texts = collect_texts(sampler.sample_room_command)
    assert {"paint the study", "turn on the fan in the study"} <= texts
    assert not [text for text in texts if re.search(r"(turn|switch) .*(light|lamp)", text)]


def test_a_device_slot_disables_room_commands():
    sampler = build_sampler({"turn_on": ["turn on the [radio](device) in the [study](room)"]})
    assert not collect_texts(sampler.sample_room_command)


def test_a_synonym_in_another_intent_suppresses_the_opposite():
    sampler = build_sampler({**TEXTS_BY_INTENT, "other": ["continue the timer", "erase [tea](item) from my list"]})
    assert not [text for text in collect_texts(sampler.sample_opposite) if re.search("timer|list", text)]


def test_an_action_that_is_a_slot_value_has_no_opposite():
    texts = ["turn [on](state) the fan", "turn the fan [off](state)", "start the fan"]
    assert not collect_texts(build_sampler({"fan": texts}).sample_opposite)


def test_questions_are_generated_only_without_a_question_intent(sampler):
    assert {"is the hall light on", "is milk on my shopping list"} <= collect_texts(sampler.sample_question, 3000)
    texts = collect_texts(build_sampler({**TEXTS_BY_INTENT, "other": ["which lights are on"]}).sample_question)
    assert not [text for text in texts if "light" in text]
    assert [text for text in texts if "timer" in text]  # "can you pause my timer" is not a question


def test_commands_with_free_text_are_not_joined(sampler):
    texts = collect_texts(sampler.sample_half_in_scope)
    assert [text for text in texts if text.startswith("pause the timer and ")]
    assert [text for text in texts if text.endswith(" and pause the timer")]
    assert not [text for text in texts if re.search(r"text (Ana|Bo)", text)]


def test_unpickled_sampler_draws_the_same_negatives(sampler):
    assert collect_texts(pickle.loads(pickle.dumps(sampler)).sample_negative) == collect_texts(sampler.sample_negative)


def test_other_languages_have_no_negatives():
    arguments = build_arguments({"light_on": ["mach das Licht an"]}, is_english=False)
    assert NegativeSampler(*arguments, embed_bag_of_words).sample_negative(random.Random(0)) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("can you pause my timer", {"pause my timer": []}),
        ("heat the bedroom", {"heat bedroom": ["bedroom"]}),
        (
            "text Ana that I am on my way",
            {"text Ana": ["Ana"], "text Ana that I am on my way": ["Ana", "I am on my way"]},
        ),
    ],
)
def test_shortening_keeps_the_frame_right(text, expected):
    assert collect_edits("shorten_command", text) == expected


def test_rewording_keeps_the_slots():
    values_by_text = collect_edits("reword_command", "text Ana that I am on my way")
    assert [text for text in values_by_text if re.fullmatch(r"\w+ Ana a \w+ that I am on my way", text)]
    assert all(values == ["Ana", "I am on my way"] for values in values_by_text.values())


def test_rewording_never_uses_the_start_of_another_intent():
    augmenter, samples, vocabulary = build_arguments({"light_on": ["turn on the light"], "scene": ["activate a scene"]})
    shortener = CommandShortener(augmenter, samples, vocabulary)
    texts = collect_texts(lambda rng: shortener.reword_command(samples[0], rng))
    assert "flip on the light" in texts
    assert "activate the light" not in texts


def test_modifier_is_inside_the_slot():
    values_by_text = collect_edits("lengthen_value", "add milk to my shopping list")
    assert values_by_text["add almond milk to my shopping list"] == ["almond milk"]
    assert collect_edits("lengthen_value", "heat the bedroom") == {"heat the bedroom": ["bedroom"]}
