"""Tests what is derived from labeled examples: pairs, keywords, templates, perturbations, `auto` and the log."""

import random
from dataclasses import asdict

import pytest

from benchmarks.paraphrase.synthetic_log import MIN_WORDS, generate_synthetic_log
from deixis.core.errors import DataError
from deixis.paraphrase import Policy
from deixis.paraphrase.alignment import TokenizedText
from deixis.paraphrase.nearest_template import TemplateIndex
from deixis_export.calibration.paraphrase_policy import FallbackOutcome, perturb_example, search_policy
from deixis_models.data.paraphrase_pairs import MAX_TARGETS_PER_TEMPLATE, build_pairs
from deixis_models.data.paraphrase_vocabulary import build_vocabulary, select_templates
from tests.support.examples import build_example

TRAVEL_EXAMPLES = [
    *(build_example("flight", f"{verb} flights to [Rome](to)") for verb in ["show", "list", "find"] * 6),
    *(build_example("fare", f"{verb} the fare from [Oslo](from) to [Lima](to)") for verb in ["show", "get"] * 2),
]


def test_build_pairs_crosses_templates_with_same_intent_and_slots():
    examples = [
        build_example("go", "fly to [Rome](to)"),
        build_example("go", "[Oslo](to) please"),
        build_example("x", "at [Lima](to)"),
    ]
    text_pairs = set()
    for pair in build_pairs(examples, seed=0):
        target_words = [part if isinstance(part, str) else pair.source[part] for part in pair.paraphrase]
        text_pairs.add((" ".join(pair.source), " ".join(target_words)))
    cross_pairs = {(f"fly to {city}", f"{city} please") for city in ("rome", "oslo")}
    identity_pairs = {(example.text.lower(),) * 2 for example in examples}
    assert text_pairs == cross_pairs | {(target, source) for source, target in cross_pairs} | identity_pairs


def test_build_pairs_is_linear_in_group_size():
    examples = [build_example("go", f"word{index} [Rome](to)") for index in range(300)]
    assert len(build_pairs(examples, seed=0)) == 300 * (1 + 2 * MAX_TARGETS_PER_TEMPLATE)


def test_build_vocabulary_finds_intent_keywords():
    vocabulary, _ = build_vocabulary(TRAVEL_EXAMPLES)
    assert "fare" in vocabulary.intent_keywords
    assert not {"show", "to", "rome"} & vocabulary.intent_keywords


def test_build_vocabulary_excludes_log_only_words_from_context_words():
    vocabulary, _ = build_vocabulary(TRAVEL_EXAMPLES, [["zanzibar"]])
    word_id = vocabulary.ids["zanzibar"]
    assert vocabulary.any_word_bias[word_id] == 0 > vocabulary.context_word_bias[word_id]


def test_template_index_preserves_slot_values_and_negations():
    vocabulary, _ = build_vocabulary(TRAVEL_EXAMPLES)
    index = TemplateIndex(vocabulary, select_templates(TRAVEL_EXAMPLES, vocabulary))
    example = build_example("flight", "um get me a fare into [São Paulo](to) not on [Friday](day)")
    best = next(index.generate_paraphrases(TokenizedText.from_text(example.text), example.frame))
    assert best.tokenized.text == "get the fare from into São Paulo not on Friday"


def test_perturb_example_preserves_labels():
    rng = random.Random(0)
    examples = [perturb_example(TRAVEL_EXAMPLES[-1], TRAVEL_EXAMPLES[0], rng) for _ in range(50)]
    assert len({example.text for example in examples}) > 25
    for example in examples:
        assert [(slot.name, slot.text[0].lower()) for slot in example.frame.slots] == [("from", "o"), ("to", "l")]


def build_outcomes(count, generator_name, *, confidence, delta, is_clean=False):
    return [FallbackOutcome(confidence, is_clean, {(generator_name, None): delta})] * count


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        pytest.param([], None, id="no outcomes"),
        pytest.param(build_outcomes(3, "lm", confidence=0.6, delta=1), None, id="insignificant gain"),
        pytest.param(
            build_outcomes(30, "lm", confidence=0.6, delta=1)
            + build_outcomes(1, "lm", confidence=0.6, delta=-1, is_clean=True),
            None,
            id="loss on clean dev",
        ),
        pytest.param(
            build_outcomes(9, "lm", confidence=0.6, delta=1) + build_outcomes(9, "lm", confidence=0.85, delta=-1),
            Policy("lm", 0.8, calibrated=True),
            id="best gate",
        ),
        pytest.param(
            build_outcomes(20, "seq2seq", confidence=0.85, delta=1)
            + build_outcomes(9, "lm", confidence=0.3, delta=1, is_clean=True),
            Policy("seq2seq", 0.9, then=Policy("lm", 0.5, calibrated=True), calibrated=True),
            id="two stages",
        ),
    ],
)
def test_search_policy_selects_stages_with_significant_gain(outcomes, expected):
    policy = search_policy(outcomes, ["lm", "seq2seq"]).policy
    assert policy == expected
    assert not policy or Policy.from_dict(asdict(policy)) == policy


@pytest.mark.parametrize(("loss_count", "expected"), [(1, Policy("lm", 0.8, calibrated=True)), (2, None)])
def test_search_policy_limits_loss_on_clean_examples(loss_count, expected):
    outcomes = build_outcomes(30, "lm", confidence=0.6, delta=1)
    outcomes += build_outcomes(loss_count, "lm", confidence=0.6, delta=-1, is_clean=True)
    assert search_policy(outcomes, ["lm"], max_clean_loss=1).policy == expected


def test_generate_synthetic_log_returns_deterministic_long_labeled_examples():
    suffixes = ["on [monday](day) in the early [morning](time)", "on [friday](day) with a free hot [lunch](meal)"]
    examples = [
        build_example("fare", "could you just tell me the fare to [Lima](to) please"),
        *(build_example("flight", f"flights to [Rome](to) {suffix}") for suffix in suffixes * 2),
    ]
    source_slots = {(slot.name, slot.text) for example in examples for slot in example.frame.slots}
    log = generate_synthetic_log(examples, size=2, seed=1)
    assert log == generate_synthetic_log(examples, size=2, seed=1)
    for example in log:
        assert len(example.text.split()) >= MIN_WORDS
        assert example.frame.intent == ("fare" if "fare" in example.text else "flight")
        assert {(slot.name, slot.text) for slot in example.frame.slots} <= source_slots
    with pytest.raises(DataError, match="size=20 is too large"):
        generate_synthetic_log(examples, size=20)
