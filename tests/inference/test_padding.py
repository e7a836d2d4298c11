"""The padded batches that CUDA gets, on the CPU provider."""

import gc
import random

import onnxruntime
import pytest
from click.testing import CliRunner

import deixis
from benchmarks import cuda
from benchmarks.float_parser import create_float_parser
from deixis.bench.sweep import read_built_in_utterances
from deixis.core.limits import MAX_TOKENS
from deixis.inference import engine_factory, search_scheduling
from deixis.inference.bundle import Bundle
from deixis.inference.engine import MAX_PADDED_TOKENS
from deixis.inference.padding import group_by_length
from tests.support.parses import assert_parses_match
from tests.support.paths import STORED

TEXTS = [
    *read_built_in_utterances()[::2],
    "",
    "don't set an alarm",
    "play Miles um Davis",
    "alarm my for text the jazz",
]


@pytest.fixture(scope="module")
def unpadded_parser(built_in_parser):
    return create_float_parser(built_in_parser.bundle)


@pytest.fixture(scope="module")
def padded_parser(built_in_parser):
    return create_float_parser(built_in_parser.bundle, is_padded=True)


@pytest.mark.parametrize(
    "options",
    [{}, {"n_best": 3}, {"entities": {"RECIPIENT": ["Noor", "Mateo"]}, "context": deixis.Context("SEND_MESSAGE")}],
    ids=["default", "n_best", "hints"],
)
def test_padded_batch_matches_unpadded_batch(padded_parser, unpadded_parser, options):
    assert_parses_match(padded_parser.parse_batch(TEXTS, **options), unpadded_parser.parse_batch(TEXTS, **options))


def test_padded_batch_is_unchanged_by_the_limits_of_a_decoder_call(padded_parser, monkeypatch):
    expected = padded_parser.parse_batch(TEXTS[:8], n_best=2)
    monkeypatch.setattr(search_scheduling, "MAX_PADDED_STEPS", 40)
    monkeypatch.setattr(search_scheduling, "MAX_CONCURRENT_PREFIXES", 12)
    assert_parses_match(padded_parser.parse_batch(TEXTS[:8], n_best=2), expected)


def test_padded_batch_scores_all_first_drafts_in_one_call(padded_parser, monkeypatch):
    network, source_rows = padded_parser.engine.network, []
    decode = network.decode
    monkeypatch.setattr(network, "decode", lambda *arguments: source_rows.append(arguments[1]) or decode(*arguments))
    monkeypatch.setattr(padded_parser.engine, "draft_threshold", 0.0)
    parses = padded_parser.parse_batch(TEXTS[:10])
    assert len(set(source_rows[0])) == sum(parse.frame is not None for parse in parses) > 5


@pytest.mark.parametrize("is_enabled", [True, False])
def test_padded_batch_restores_the_garbage_collector_after_an_error(padded_parser, is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        with pytest.raises(deixis.DeixisError, match="must be a str"):
            padded_parser.parse_batch([None])
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_long_text_does_not_pad_short_texts():
    lengths = dict.fromkeys(range(2000), 12) | {2000: MAX_TOKENS}
    assert group_by_length(lengths, MAX_PADDED_TOKENS) == [list(range(2000)), [2000]]


def test_group_by_length_keeps_every_key_and_bounds_elements_and_attention_scores():
    rng = random.Random(0)
    lengths = {key: min(int(rng.paretovariate(1.2) * 3), MAX_TOKENS) for key in range(3000)}
    batches = group_by_length(lengths, 5000)
    assert sorted(key for batch in batches for key in batch) == list(lengths)
    for batch in batches:
        length = max(lengths[key] for key in batch)
        assert len(batch) * length <= 5000
        assert len(batch) * length**2 <= 5000 * 32


@pytest.mark.parametrize(("name", "is_padded"), [(None, True), *((f"bundle-{n}", False) for n in (1, 2, 3, 4))])
def test_only_cuda_pads_and_only_graphs_with_masks(built_in_parser, monkeypatch, name, is_padded):
    bundle = Bundle.open(STORED / name) if name else built_in_parser.bundle
    float_parser = create_float_parser(bundle)
    network = float_parser.engine.network
    monkeypatch.setattr(engine_factory, "OnnxNetwork", lambda *_: network)
    assert not deixis.Parser(bundle, "cpu").engine.is_padded
    parser = deixis.Parser(bundle, "cuda")
    assert parser.engine.is_padded == is_padded
    assert_parses_match(parser.parse_batch(TEXTS[:4]), float_parser.parse_batch(TEXTS[:4]))


def test_cuda_benchmark_names_the_missing_provider(monkeypatch, tmp_path):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    result = CliRunner().invoke(cuda.main, [str(tmp_path)])
    assert result.exit_code == 1
    assert (
        result.output
        == "Error: this onnxruntime has no CUDA provider: install onnxruntime-gpu instead of onnxruntime\n"
    )
