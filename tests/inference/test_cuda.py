"""CUDA against the CPU. `python -m benchmarks.cuda` runs this file without conftest.py, which needs the dev extra."""

import pytest

import deixis
from benchmarks.float_parser import create_float_parser
from deixis.bench.sweep import read_built_in_utterances
from deixis.core.options import PARAPHRASE_MODES
from deixis.inference.network import ENCODER_GRAPH
from deixis.inference.session import CUDA_PROVIDER, get_graph_filename
from tests.support.devices import requires_cuda
from tests.support.parses import assert_parses_match
from tests.support.paths import STORED

pytestmark = requires_cuda

# CUDA runs the dequantized graphs, so its scores differ slightly from the CPU's. No intent here is a near tie.
TEXTS = [
    "turn on the kitchen lights",
    "turn off the kitchen lights",
    "switch off the lamp in the hall",
    "set the heating to 21 degrees",
    "pause the timer",
    "play some jazz",
    "text Ana that dinner is ready",
    "turn on the kitchen lights and pause the timer",
    "kindly play us a bit of jazz",
    "",
]
CUDA_OPTIONS = [
    {"beam": 1},
    {"beam": 8},
    {"n_best": 3},  # runs the decoder even if the draft is accepted
    *({"paraphrase": mode, "gate": 1.0} for mode in PARAPHRASE_MODES if mode != "off"),  # paraphrases every text
]


@pytest.fixture(scope="module")
def cpu_parser():
    return deixis.load(STORED / "home-bundle", device="cpu")


@pytest.fixture(scope="module")
def cuda_parser():
    return deixis.load(STORED / "home-bundle", device="cuda")


def list_intents(parses):
    """Return the intent of each command of each parse, or None for a declined parse."""
    return [parse.frame and [command.intent for command in parse.frame.commands()] for parse in parses]


def test_cuda_parser_loads_dequantized_graph(cuda_parser):
    assert cuda_parser.device == "cuda"
    assert cuda_parser.engine.network.encoder.filename == get_graph_filename(ENCODER_GRAPH, dequantized=True)


@pytest.mark.parametrize("options", CUDA_OPTIONS, ids=str)
def test_cuda_intents_match_cpu(cpu_parser, cuda_parser, options):
    assert cpu_parser.device == "cpu"
    expected = cpu_parser.parse_batch(TEXTS, **options)
    for actual in ([cuda_parser.parse(text, **options) for text in TEXTS], cuda_parser.parse_batch(TEXTS, **options)):
        assert list_intents(actual) == list_intents(expected)
        assert [len(parse.alternatives) for parse in actual] == [len(parse.alternatives) for parse in expected]


def test_cuda_auto_paraphrase_corrects_same_intents_as_cpu(cpu_parser, cuda_parser):
    misspelled_texts = ["trun up the heating in the bedroom", "w'ere out of foil"]
    for parser in (cpu_parser, cuda_parser):
        assert list_intents(parser.parse_batch(misspelled_texts, paraphrase="auto")) == [["heat_room"], ["add_to_list"]]


def test_cuda_session_disables_tf32_and_cudnn_attention(cuda_parser):
    options = cuda_parser.engine.network.encoder._session.get_provider_options()[CUDA_PROVIDER]
    assert (options["use_tf32"], options["sdpa_kernel"]) == ("0", "16")


@pytest.mark.parametrize("path", sorted(STORED.glob("bundle-*")), ids=lambda path: path.name)
def test_cuda_matches_float_graphs_on_cpu_in_every_format(path):
    parser = deixis.load(path, device="cuda")
    expected = create_float_parser(parser.bundle).parse_batch(TEXTS, n_best=2)
    assert_parses_match(parser.parse_batch(TEXTS, n_best=2), expected)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("options", [{}, {"n_best": 3}, {"entities": {"RECIPIENT": ["Mateo"]}}], ids=str)
def test_padded_cuda_batch_matches_float_graphs_on_cpu(options, threads):
    parser, texts = deixis.load(device="cuda", threads=threads), [*read_built_in_utterances(), "play some jazz " * 40]
    assert parser.engine.is_padded
    expected = create_float_parser(parser.bundle).parse_batch(texts, **options)
    assert_parses_match(parser.parse_batch(texts * 20, **options), expected * 20)
