"""The speech augmentation: declined speech acts, look-alikes, disfluencies and non-commands."""

import pickle
import random
import re

import pytest

from deixis import formats
from deixis.core.limits import MAX_WORDS
from deixis.core.speech_acts import SpeechAct
from deixis.decoding.vocabulary import Label, Vocabulary, collect_labels
from deixis_models.data.augmentation import COMBINE_LABELS, Augmenter
from deixis_models.data.samples import Sample, build_samples, has_sequential_pointers, split_pieces
from deixis_models.data.speech.augmenter import SpeechAugmenter
from deixis_models.data.speech.english import inflect_verb, normalize_text
from deixis_models.data.speech.templates import enumerate_section
from tests.support.examples import build_example
from tests.support.paths import HOME_DATA


def build_augmenter(examples):
    vocabulary = Vocabulary(collect_labels([example.frame for example in examples if example.frame], COMBINE_LABELS))
    samples = build_samples(examples, vocabulary, every_word=True)
    return (
        SpeechAugmenter(Augmenter(samples, [], vocabulary, [], is_english=True), samples, vocabulary),
        samples,
        vocabulary,
    )


def generate_texts(generate_sample, count=1500):
    rng = random.Random(0)
    return [normalize_text("".join(remove_disfluent_words(generate_sample(rng)))) for _ in range(count)]


def remove_disfluent_words(sample):
    return [piece for index, piece in enumerate(sample.pieces) if index not in sample.disfluent_words]


def list_fluent_slots(sample, vocabulary):
    """Return the label symbols, with the fluent words inside slots, as one sorted list of top-level slots."""
    slots, depth = [], 0
    for symbol in sample.symbols[1:-1]:
        if symbol < vocabulary.first_close:
            slots += [[]] * (depth == 0)
            slots[-1].append(str(symbol))
            depth += 1
        elif symbol < vocabulary.first_pointer:
            slots[-1].append(str(symbol))
            depth -= 1
        elif depth and (index := symbol - vocabulary.first_pointer) not in sample.disfluent_words:
            slots[-1].append(sample.pieces[index].strip().lower())
    assert depth == 0
    return sorted(slots)


@pytest.fixture(scope="module")
def home():
    return build_augmenter(formats.read(HOME_DATA / "train.yml").examples)


@pytest.mark.parametrize(
    "forms",
    [
        "delete deleting deleted deleted",
        "skip skipping skipped skipped",
        "play playing played played",
        "notify notifying notified notified",
        "wake waking woke woken",
        "reset resetting reset reset",
        "open opening opened opened",
        "see seeing saw seen",
    ],
)
def test_inflect_verb(forms):
    verb, *expected = forms.split()
    assert list(inflect_verb(verb)) == expected


def test_enumerate_section_expands_alternations_and_references():
    assert {"hey Jarvis", "Jarvis", "okay Zabo"} <= set(enumerate_section("lone_wake_word"))


def test_declined_samples_cover_each_speech_act_without_symbols(home):
    rng = random.Random(0)
    samples = [home[0].sample_declined(rng) for _ in range(2000)]
    assert {sample.speech_act for sample in samples} == set(SpeechAct) - {SpeechAct.COMMAND}
    assert not any(sample.symbols or re.search(r"[{}<>|\[\]]", "".join(sample.pieces)) for sample in samples)


def test_disfluency_keeps_intent_and_slot_values(home):
    speech, samples, vocabulary = home
    rng = random.Random(0)
    for sample in samples * 10:
        edited = speech.add_disfluency(sample, rng)
        assert list(edited.symbols[:1]) == list(sample.symbols[:1])
        assert list_fluent_slots(edited, vocabulary) == list_fluent_slots(sample, vocabulary)
        if sample.symbols and has_sequential_pointers(sample, vocabulary):
            assert has_sequential_pointers(edited, vocabulary)


def test_disfluency_keeps_nested_intents():
    labels = [Label("intent", "go"), Label("intent", "find"), Label("slot", "destination"), Label("slot", "name")]
    vocabulary = Vocabulary(labels)
    symbols = (0, 8, 9, 2, 1, 3, 10, 7, 11, 5, 6, 12, 4)
    samples = [Sample(split_pieces(f"drive to {name} house now"), symbols) for name in ("Ana", "Bo")]
    speech, rng = (
        SpeechAugmenter(Augmenter(samples, [], vocabulary, [], is_english=True), samples, vocabulary),
        random.Random(0),
    )
    for _ in range(300):
        edited = speech.add_disfluency(samples[0], rng)
        assert edited.disfluent_words and has_sequential_pointers(edited, vocabulary)
        assert list_fluent_slots(edited, vocabulary) == list_fluent_slots(samples[0], vocabulary)


def test_disfluency_keeps_speech_act_and_word_limit(home):
    sample, rng = Sample(split_pieces("do not call"), (), SpeechAct.NEGATION), random.Random(0)
    edited = home[0].add_disfluency(sample, rng)
    assert edited.speech_act == SpeechAct.NEGATION and edited.disfluent_words
    assert normalize_text("".join(remove_disfluent_words(edited))) == "do not call"
    longest = Sample(["word "] * MAX_WORDS, ())
    assert home[0].add_disfluency(longest, rng) == longest


def test_look_alikes_are_commands_with_cues_in_messages(home):
    speech, _, vocabulary = home
    rng = random.Random(0)
    samples = [speech.sample_look_alike(rng) for _ in range(1500)]
    assert all(sample.speech_act == SpeechAct.COMMAND for sample in samples)
    assert all(has_sequential_pointers(sample, vocabulary) for sample in samples)
    slots = [slot for sample in samples for slot in sample.to_example(vocabulary).frame.slots]
    assert {slot.name for slot in slots if normalize_text(slot.text) in ("never mind", "nevermind")} == {"message"}


def test_labeled_cue_is_not_declined_for_its_verb_only():
    examples = [
        build_example("play", "play this song"),
        build_example("dislike", "don't play this song again"),
        build_example("delete", "delete my alarms"),
    ]
    texts = generate_texts(build_augmenter(examples)[0].sample_declined)
    assert "dont delete my alarms" in texts
    assert not [text for text in texts if re.search(r"\b(dont|do not|never) play this\b", text)]


def test_non_commands_skip_group_that_data_labels():
    examples = [build_example("call", "call my sister")]
    assert "thank you" in generate_texts(build_augmenter(examples)[0].sample_non_command)
    texts = generate_texts(build_augmenter([*examples, build_example("gratitude", "Thanks!")])[0].sample_non_command)
    assert not {"thanks", "thank you", "cheers"}.intersection(texts)


def test_data_without_editable_commands_yields_non_commands():
    speech = build_augmenter([build_example("light_on", "开灯")])[0]
    assert not speech.sample_declined(random.Random(0)).symbols
    assert not speech.sample_look_alike(random.Random(0)).symbols


def test_pickled_augmenter_generates_same_samples(home):
    restored = pickle.loads(pickle.dumps(home[0]))
    assert generate_texts(restored.sample_declined, 100) == generate_texts(home[0].sample_declined, 100)


def test_labeled_past_question_covers_synonyms_and_no_other_intent():
    examples = [
        build_example("create", "set an alarm"),
        build_example("create", "create an alarm"),
        build_example("list", "did I set an alarm"),
        build_example("delete", "delete my alarm"),
    ]
    texts = generate_texts(build_augmenter(examples)[0].sample_declined, 4000)
    assert "did i delete my alarm" in texts
    assert not [text for text in texts if "did i create an alarm" in text]


def test_labeled_prohibition_leaves_other_negations_of_verb_declined():
    examples = [build_example("snooze", "snooze the alarm"), build_example("silence", "don't snooze")]
    texts = generate_texts(build_augmenter(examples)[0].sample_declined)
    assert [text for text in texts if "you not snooze the alarm" in text]
    assert "dont snooze the alarm" not in texts


def test_withdrawal_after_recipient_is_retraction_only_with_marker():
    examples = [
        build_example("send", "text [Ana](recipient)"),
        build_example("send", "text [Ana](recipient) that [I am late](message)"),
    ]
    texts = generate_texts(build_augmenter(examples)[0].sample_declined, 6000)
    assert {"text ana actually never mind", "text ana that i am late never mind"} <= set(texts)
    assert "text ana never mind" not in texts


def generate_slot_values(examples, count=1500):
    """Return the normalized text of each look-alike, with the normalized texts of its slots."""
    speech, _, vocabulary = build_augmenter(examples)
    rng = random.Random(0)
    samples = [speech.sample_look_alike(rng) for _ in range(count)]
    assert all(has_sequential_pointers(sample, vocabulary) for sample in samples)
    generated = [sample.to_example(vocabulary) for sample in samples if not sample.disfluent_words]
    return {normalize_text(e.text): [normalize_text(slot.text) for slot in e.frame.slots] for e in generated}


@pytest.mark.parametrize(
    ("annotated_text", "pattern", "expected"),
    [
        ("add [tea](item) to the list", r"ran out of tea .*add it to the list$", ["tea"]),
        ("turn off the light in the [den](room)", r"nobody is in the den .*turn off the light", ["den"]),
        ("wake me [at 5 pm](time)", r"^wake me no later than 5 pm$", ["5 pm"]),
        ("weather in [Oslo](city)", r"^weather in walla walla$", ["walla walla"]),
        ("remind [me](person) to [pay rent](todo)", r"^remind me not to pay rent$", ["me", "not to pay rent"]),
        ("remind [me](person) to [pay rent](todo)", r"^make sure i dont forget to pay rent$", ["i", "pay rent"]),
    ],
)
def test_look_alike_labels_slots(annotated_text, pattern, expected):
    slot_values = generate_slot_values([build_example("command", annotated_text)])
    matches = [values for text, values in slot_values.items() if re.search(pattern, text)]
    assert matches and all(values == expected for values in matches)


def test_remarks_precede_commands_and_declined_samples(home):
    for generate_sample in (home[0].sample_look_alike, home[0].sample_declined):
        assert [text for text in generate_texts(generate_sample) if re.match(r"i (cant|cannot) (see|hear|sleep)", text)]
