"""Parity of torch and the exported graphs, and the layout of the graphs."""

import numpy as np
import onnx
import pytest

import deixis
from deixis.core.errors import ExportError
from deixis.core.limits import MAX_WORDS
from deixis.core.options import PRECISIONS
from deixis.inference.bundle import Bundle
from deixis.inference.network import ENCODER_GRAPH, STEP_GRAPH, OnnxNetwork
from deixis.inference.session import get_graph_filename
from deixis_export.bundle import export_checkpoint
from deixis_export.calibration.thresholds import fit_centroids
from deixis_export.graph.external_data import WEIGHTS_FILE
from deixis_export.graph.quantization import MIN_QUANTIZED_ELEMENTS
from deixis_export.verification.eager_network import EagerNetwork
from deixis_export.verification.parity import check_parity, encode_training_samples, score_sample
from deixis_models.checkpoint import Checkpoint, get_checkpoint_path
from deixis_models.data.batching import collate_samples, encode_sample
from deixis_models.data.samples import Sample
from tests.support.devices import requires_cuda
from tests.support.paths import STORED


@pytest.fixture(scope="module")
def stored_checkpoint():
    return Checkpoint.load(STORED / "checkpoint-2")


@pytest.fixture(scope="module")
def stored_bundle():
    """The int8 export of `stored_checkpoint`."""
    return Bundle.open(STORED / "bundle-2")


@pytest.fixture(scope="module")
def trained_checkpoint(trained_home_bundle):
    return Checkpoint.load(get_checkpoint_path(trained_home_bundle))


@pytest.fixture(scope="module")
def exported_bundles(trained_checkpoint, trained_home_bundle, tmp_path_factory):
    """The exports of `trained_checkpoint`, by precision."""
    bundles = {"int8": Bundle.open(trained_home_bundle)}
    for precision in ("fp32", "fp16"):
        bundles[precision] = export_checkpoint(trained_checkpoint, tmp_path_factory.mktemp(precision), precision)
    return bundles


def build_sample(checkpoint, intent_name, word_count):
    """Encode an utterance of `word_count` words, the last of which is a slot."""
    schema, vocabulary = checkpoint.schema, checkpoint.schema.vocabulary
    words = (["turn", "on", "the", "kitchen"] * word_count)[:word_count]
    *pointers, last_pointer = range(vocabulary.first_pointer, vocabulary.first_pointer + word_count)
    intent, slot, first_close = vocabulary.intents.index(intent_name), len(schema.labels) - 1, vocabulary.first_close
    sample = Sample(words, [intent, *pointers, slot, last_pointer, first_close + slot, first_close + intent])
    return encode_sample(sample, checkpoint.create_tokenizer()(words), [], schema)


def load_graph(bundle, name, dequantized=False):
    return onnx.load_from_string(bundle.files[get_graph_filename(name, dequantized)]).graph


def list_large_tensors(graph):
    return [tensor for tensor in graph.initializer if np.prod(tensor.dims) >= MIN_QUANTIZED_ELEMENTS]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=requires_cuda)])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("fp16", 0.01), ("int8", 0.1)])
@pytest.mark.parametrize("word_count", [1, 2, 9, MAX_WORDS])
def test_graphs_match_torch_with_and_without_cache(
    trained_checkpoint, exported_bundles, word_count, precision, tolerance, device
):
    sample, schema = build_sample(trained_checkpoint, "light_on", word_count), trained_checkpoint.schema
    expected = score_sample(EagerNetwork(trained_checkpoint.build_network()), sample, schema).log_probs
    network = OnnxNetwork(exported_bundles[precision].files, device)
    for split_index in (0, 1, len(sample.steps) // 2, len(sample.steps) - 1):
        actual = score_sample(network, sample, schema, split_index).log_probs
        assert np.abs(np.exp(actual) - np.exp(expected)).max(1).mean() < tolerance


@pytest.mark.parametrize("precision", PRECISIONS)
def test_graphs_keep_stored_input_and_output_names(exported_bundles, precision):
    encoder, step = (load_graph(exported_bundles[precision], name) for name in (ENCODER_GRAPH, STEP_GRAPH))

    def join_names(values):
        return " ".join(value.name for value in values)

    assert join_names(encoder.input) == "token_ids word_starts hints"
    source_names = "memory cross_key_0 cross_value_0" + ("" if precision == "int8" else " token_mask word_mask")
    assert join_names(encoder.output) == f"guess scope {source_names} guess_scores disfluent"
    assert join_names(step.input) == f"steps source_rows cache_rows kept {source_names} past_key_0 past_value_0"
    assert join_names(step.output) == "log_probs present_key_0 present_value_0"


def test_padded_training_batch_matches_unpadded_inference(stored_checkpoint):
    schema, network = stored_checkpoint.schema, stored_checkpoint.build_network()
    short_sample, long_sample = (build_sample(stored_checkpoint, "call", word_count) for word_count in (2, 9))
    batch = collate_samples([short_sample, long_sample], schema)
    padding = batch["token_ids"] < 0
    memory, cross, _ = network.encode(batch["token_ids"].clamp(min=0), batch["word_starts"], batch["hints"], padding)
    logits, _ = network.decode(batch["steps"], memory, cross, network.create_empty_cache(2), padding)
    expected = score_sample(EagerNetwork(network), short_sample, schema).log_probs
    step_count, symbol_count = expected.shape
    actual = logits[0, :step_count, :symbol_count].log_softmax(-1).detach().numpy()
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_check_parity_rejects_graphs_that_differ_from_torch(stored_checkpoint, stored_bundle):
    schema, network = stored_checkpoint.schema, stored_checkpoint.build_network()
    samples, exported = encode_training_samples(stored_checkpoint), OnnxNetwork(stored_bundle.files, "cpu")
    fit_centroids(network, samples, schema)

    def check_network():
        expected_scores = [score_sample(EagerNetwork(network), sample, schema) for sample in samples]
        check_parity(expected_scores, exported, samples, schema, "int8")

    check_network()
    network.draft_head.weight.data *= -3
    with pytest.raises(ExportError, match="' draft probabilities differ from torch's"):
        check_network()
    network.output.weight.data = network.output.weight.data.roll(1, 0)
    with pytest.raises(ExportError, match="' probabilities differ from torch's"):
        check_network()


def test_dequantized_graphs_share_int8_weights(exported_bundles):
    int8_bundle, fp32_bundle = exported_bundles["int8"], exported_bundles["fp32"]
    for name in (ENCODER_GRAPH, STEP_GRAPH):
        int8_tensors = list_large_tensors(load_graph(int8_bundle, name))
        dequantized_tensors = list_large_tensors(load_graph(int8_bundle, name, dequantized=True))
        int8_locations = {str(tensor.external_data) for tensor in int8_tensors}
        assert int8_locations == {str(tensor.external_data) for tensor in dequantized_tensors}
        assert all(tensor.data_type == tensor.INT8 and not tensor.raw_data for tensor in int8_tensors)
    assert len(int8_bundle.files[WEIGHTS_FILE]) < 0.3 * len(fp32_bundle.files[WEIGHTS_FILE])


@requires_cuda
@pytest.mark.parametrize("precision", PRECISIONS)
def test_cuda_parser_runs_float_graph(trained_checkpoint, exported_bundles, precision):
    parser = deixis.Parser(exported_bundles[precision], "cuda")
    assert parser.engine.network.encoder.filename == get_graph_filename(ENCODER_GRAPH, precision == "int8")
    examples = [example for example in trained_checkpoint.data["sample"].examples if example.frame][:100]
    matches = [parser.parse(example.text, n_best=3).intent == example.frame.intent for example in examples]
    assert np.mean(matches) > 0.8
