import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deixis
from deixis import formats
from deixis.core.errors import DeviceError, OptionError
from deixis.core.limits import MAX_BEAM, MAX_CHARACTERS, MAX_WORDS
from deixis.core.tokenization import split_words
from deixis.core.top_notation import from_top
from deixis.inference.session import CUDA_PROVIDER
from tests.support.paths import HOME_DATA

TEXTS = [example.text for example in formats.read(HOME_DATA / "test.yml").examples]
EDGE_CASES = ["\0", "\ud800", "👨‍👩‍👧", "שלום", "\u202e", "[SEP]", "[IN:X", "]", "\\", "<?>", "\n", "é", "e\u0301"]
any_text = st.lists(st.sampled_from([*EDGE_CASES, *TEXTS, " "]) | st.text(max_size=5), max_size=5).map("".join)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no words"),
        (" \t\0 ", "no words"),
        ("play \udc80", "not valid UTF-8"),
        ("a" * 10_000, "too long"),
        ("tea " * (MAX_WORDS + 1), "too long"),
        ("play".ljust(MAX_CHARACTERS + 1), "too long"),
        ("qzvqzvqzv " * 60, "too long"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_parse_batch_declines_only_the_invalid_text(home_parser, text, reason):
    before, declined, after = home_parser.parse_batch(["pause the timer", text, "play jazz"])
    assert (before.intent, declined.intent, after.intent) == ("pause_timer", None, "play_music")
    assert reason in declined.reason
    assert declined == home_parser.parse(text)


@settings(max_examples=300)
@given(any_text)
def test_parse_returns_a_reason_or_consistent_spans(home_parser, text):
    parse = home_parser.parse(text)
    assert (parse.frame is None) == bool(parse.reason)
    if parse.frame:
        for slot in parse.frame.all_slots():
            assert slot.text == " ".join(text[start:end] for start, end in slot.spans) != ""
        original, restored = parse.frame.all_slots(), from_top(text, parse.to_top()).all_slots()
        assert [(slot.name, slot.spans) for slot in restored] == [(slot.name, slot.spans) for slot in original]


@given(any_text | st.text(" a,\t\u0301\u200d灯é", max_size=50))
def test_tokenize_text_matches_tokenizing_each_word(home_parser, text):
    text, tokenizer = text.replace("\ud800", ""), home_parser.preprocessor.tokenizer
    words = split_words(text)
    assert tokenizer.tokenize_text(text) == (words, tokenizer([text[start:end] for start, end in words]))


def test_parse_batch_matches_parse(home_parser):
    texts = ["pause", "play some jazz " * 20, *TEXTS]
    assert home_parser.parse_batch(texts) == [home_parser.parse(text) for text in texts]


def test_concurrent_parses_match_sequential_parses(home_parser):
    texts = TEXTS[::3]
    expected = home_parser.parse_batch(texts, n_best=2)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: home_parser.parse(text, n_best=2), texts * 8)) == expected * 8
    assert deixis.Parser(home_parser.bundle, threads=8).parse_batch(texts, n_best=2) == expected


def test_pickled_parser_keeps_its_bundle_and_entities(home_bundle):
    parser = deixis.load(home_bundle, entities={"room": {"conservatory": ["sunroom"]}})
    copy = pickle.loads(pickle.dumps(parser))
    assert copy.parse_batch(TEXTS) == parser.parse_batch(TEXTS)
    assert copy.parse("heat the sunroom").slots[0].value == "conservatory"


def test_alternatives_are_distinct_and_less_likely(home_parser):
    parse = home_parser.parse("turn on the kitchen lights", n_best=4)
    ranked = [parse, *parse.alternatives]
    assert len({str(p.frame.get_structure()) for p in ranked}) == 4
    assert [p.confidence for p in ranked] == sorted((p.confidence for p in ranked), reverse=True)
    assert sum(p.confidence for p in ranked) <= 1.0001


def test_threshold_declines_exactly_the_parses_below_it(home_parser):
    answered = [parse for parse in home_parser.parse_batch(TEXTS) if parse.frame]
    threshold = sorted(parse.confidence for parse in answered)[len(answered) // 2]
    for parse in answered:
        reason = home_parser.parse(parse.text, threshold=threshold).reason
        assert reason == ("the confidence is below the threshold" if parse.confidence < threshold else None)


@pytest.mark.parametrize(
    "options",
    [{"beam": 0}, {"beam": MAX_BEAM + 1}, {"n_best": 1.5}, {"threshold": 2}, {"intents": "a"}, {"intents": ["no"]}],
    ids=str,
)
def test_parse_rejects_an_invalid_option(home_parser, options):
    with pytest.raises(OptionError):
        home_parser.parse("pause", **options)


def test_parse_rejects_a_wrong_input_type(home_parser):
    with pytest.raises(OptionError, match="must be a str; got bytes"):
        home_parser.parse(b"pause")
    with pytest.raises(OptionError, match="iterable of str; got str"):
        home_parser.parse_batch("pause")


@pytest.mark.skipif(CUDA_PROVIDER in onnxruntime.get_available_providers(), reason="CUDA may work here")
@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize(("providers", "cause"), [([], "install onnxruntime-gpu"), ([CUDA_PROVIDER], "CUDA")])
def test_load_on_cuda_never_falls_back_to_the_cpu(home_bundle, monkeypatch, providers, cause):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [*providers, "CPUExecutionProvider"])
    with pytest.raises(DeviceError, match=cause):
        deixis.load(home_bundle, device="cuda")
    assert deixis.load(home_bundle).device == "cpu"


def test_gate_error_names_the_value_and_the_modes(home_parser):
    with pytest.raises(OptionError, match=r"gate=0\.5 requires paraphrase to be one of auto, lm, seq2seq, nearest"):
        home_parser.parse("pause", gate=0.5)


@pytest.mark.parametrize(
    ("text", "options", "expected_stages"),
    [
        ("", {}, ["tokenizer"]),
        ("turn on the kitchen lights", {"n_best": 2}, ["tokenizer", "encoder", "decoder"]),
        ("on kitchen the", {"paraphrase": "lm", "gate": 1}, ["tokenizer", "encoder", "decoder", "paraphrase"]),
    ],
)
def test_stage_hook_observes_each_stage_without_changing_the_parse(home_parser, text, options, expected_stages):
    stages = []
    parser = deixis.Parser(home_parser.bundle, stage_hook=lambda stage: nullcontext(stages.append(stage)))
    assert parser.parse(text, **options) == home_parser.parse(text, **options)
    assert list(dict.fromkeys(stages)) == expected_stages
