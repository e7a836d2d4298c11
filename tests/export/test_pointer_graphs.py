"""The pointer network's graphs against torch and against each other, on batches and for each network variant."""

from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest

from deixis.decoding.grammar import Step
from deixis.inference.network import OnnxNetwork
from deixis.inference.session import OnnxSession, get_graph_filename
from deixis_export.graph import pointer
from deixis_export.graph.activation_ranges import ChannelRange, measure_input_ranges
from deixis_export.graph.external_data import serialize_graphs
from deixis_export.graph.layers import FloatLayers
from deixis_export.graph.quantization import DequantizedLayers, Int8Layers
from deixis_export.verification.eager_network import EagerNetwork
from deixis_export.verification.parity import encode_training_samples
from tests.support.devices import requires_cuda
from tests.support.random_checkpoint import create_random_checkpoint

VARIANTS = {
    "packed": {"weights_per_byte": 3, "attention_width": 48},
    "paper": {"has_speech_heads": False, "cursor": False},
}
TOKEN_IDS = [[2, 9, 30, 41, 17, 3], [2, 55, 8, 61, 12, 3]]
WORD_STARTS = [[1, 2, 4, 5], [1, 3, 4, 5]]
HINTS = np.array([[[0, 0], [1, 0], [2, 3], [0, 0], [0, 0], [0, 0]], [[0, 0]] * 6])


@pytest.fixture(scope="module", params=VARIANTS)
def network_and_ranges(request):
    checkpoint = create_random_checkpoint(**VARIANTS[request.param])
    network = checkpoint.build_network()
    ranges = measure_input_ranges(network, encode_training_samples(checkpoint), checkpoint.schema)
    # The checkpoint's few samples do not cover the arbitrary inputs of `run_network`, which would be clipped.
    return network, {layer: ChannelRange(*2 * np.array(channel_range)) for layer, channel_range in ranges.items()}


def build_files(create_layers, network, *names):
    builders = {name: getattr(pointer, f"build_{name}_graph") for name in names}
    return serialize_graphs(
        {get_graph_filename(name): build(create_layers(), network) for name, build in builders.items()}
    )


def run_network(network):
    """Return the encoder's result, and the log-probabilities of a call that reorders and truncates the cache."""
    encoded = network.encode(TOKEN_IDS, WORD_STARTS, HINTS)
    first_steps = [[Step(-1, -1, 0, -1, 0), Step(intent, intent, 1, -1, 0), Step(0, 0, 2, 0, 1)] for intent in (0, 1)]
    _, cache = network.decode(encoded.encoder_outputs, [0, 1], first_steps, None, [0, 0])
    next_steps = [[Step(500, 1, 2, word, word + 1), Step(2, 0, 3, 2, 3)] for word in range(3)]
    log_probs, _ = network.decode(encoded.encoder_outputs, [1, 0, 1], next_steps, cache, [1, 0, 0])
    return encoded, log_probs


@pytest.mark.parametrize(
    ("variant", "tolerance"), [("fp32", 1e-5), ("fp16", 0.01), ("dequantized", 0.11), ("int8", 0.11)]
)
def test_graphs_match_torch_on_a_batch(network_and_ranges, variant, tolerance):
    network, ranges = network_and_ranges
    create_layers = {
        "fp32": FloatLayers,
        "fp16": partial(FloatLayers, np.float16),
        "dequantized": partial(DequantizedLayers, ranges),
        "int8": partial(Int8Layers, ranges),
    }[variant]
    expected, expected_log_probs = run_network(EagerNetwork(network))
    actual, log_probs = run_network(OnnxNetwork(build_files(create_layers, network, "encoder", "step"), "cpu"))
    assert np.abs(log_probs - expected_log_probs).mean() < tolerance
    assert np.abs(np.subtract(actual.draft_scores, expected.draft_scores)).mean() < tolerance
    assert np.abs(np.subtract(actual.scope_scores, expected.scope_scores)).mean() < tolerance
    if variant == "fp32":
        assert (actual.draft_ids, actual.disfluency_masks) == (expected.draft_ids, expected.disfluency_masks)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=requires_cuda)])
@pytest.mark.parametrize(("variant", "tolerance"), [("fp32", 1e-4), ("fp16", 0.05), ("dequantized", 1e-4)])
def test_padded_batch_matches_unpadded_utterances(network_and_ranges, variant, tolerance, device):
    network, ranges = network_and_ranges
    dtype = np.float16 if variant == "fp16" else np.float32
    create_layers = partial(DequantizedLayers, ranges) if variant == "dequantized" else partial(FloatLayers, dtype)
    exported = OnnxNetwork(build_files(create_layers, network, "encoder", "step"), device)
    # The longest utterance in tokens is not the longest in words.
    token_ids, word_starts = [[2, 9, 3], [2, 55, 8, 61, 12, 7, 3], [2, 4, 5, 6, 3]], [[1, 2], [1, 3, 6], [1, 2, 3, 4]]
    steps = [[Step(-1, -1, 0, -1, 0), Step(0, 0, 1, 0, 1), Step(2, 2, 2, 0, 1)][:length] for length in (2, 3, 1)]
    padded = exported.encode(token_ids, word_starts, np.zeros((3, 7, 1), np.int64))
    padded_log_probs, _ = exported.decode(padded.encoder_outputs, [2, 0, 1], steps, None, [0, 0, 0])
    for row, row_steps, log_probs in zip([2, 0, 1], steps, padded_log_probs, strict=True):
        single = exported.encode([token_ids[row]], [word_starts[row]], np.zeros((1, len(token_ids[row]), 1), np.int64))
        [expected], _ = exported.decode(single.encoder_outputs, [0], [row_steps], None, [0])
        np.testing.assert_allclose(log_probs[: len(expected), : expected.shape[1]], expected, atol=tolerance)
        np.testing.assert_allclose(padded.scope_scores[row], single.scope_scores[0], atol=tolerance)
        draft_scores = padded.draft_scores[row][: len(word_starts[row])]
        np.testing.assert_allclose(draft_scores, single.draft_scores[0], atol=tolerance)


def test_dequantized_weights_are_computed_on_load(network_and_ranges, tmp_path):
    network, ranges = network_and_ranges
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # precedes any provider
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    for build_graph in (pointer.build_encoder_graph, pointer.build_step_graph):
        model = build_graph(DequantizedLayers(ranges), network)
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        assert "Cast" in list_int8_consumers(model.graph)
        assert list_int8_consumers(onnx.load(options.optimized_model_filepath).graph) <= {"Gather"}


def test_int8_graph_smooths_only_inputs_with_outlier_channels(network_and_ranges):
    network, ranges = network_and_ranges
    flat_ranges = {layer: ChannelRange(-np.ones(layer.in_features), np.ones(layer.in_features)) for layer in ranges}

    def count_multiplications():
        graph = pointer.build_draft_graph(Int8Layers(flat_ranges), network).graph
        return sum(node.op_type == "Mul" for node in graph.node)

    flat_count = count_multiplications()
    flat_ranges[network.encoder.layers[0].expand].maximum[0] = 10
    assert count_multiplications() == flat_count + 1


def list_int8_consumers(graph):
    names = {tensor.name for tensor in graph.initializer if tensor.data_type == tensor.INT8}
    return {node.op_type for node in graph.node if names.intersection(node.input)}


def test_int8_encoder_equals_its_two_parts_and_is_independent_of_the_batch(network_and_ranges):
    network, ranges = network_and_ranges
    names = "encoder", "draft", "projection"
    files = build_files(partial(Int8Layers, ranges), network, *names)
    encoder, draft, projection = (OnnxSession(files, name, "cpu") for name in names)
    feeds = {"token_ids": np.array(TOKEN_IDS), "word_starts": np.array(WORD_STARTS), "hints": HINTS}
    expected = encoder.run(feeds)
    outputs = draft.run({name: value[1:] for name, value in feeds.items()})
    outputs |= projection.run({"states": outputs.pop("states"), "word_starts": feeds["word_starts"][1:]})
    assert outputs.keys() == expected.keys()
    for name, value in outputs.items():
        np.testing.assert_allclose(value, expected[name][1:], atol=1e-5)
