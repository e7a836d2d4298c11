"""The networks that are recovered from bundles, against the graphs that they were read from."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pytest

from deixis.inference.bundle import Bundle
from deixis.inference.network import OnnxNetwork
from deixis.inference.session import get_graph_filename
from deixis_export.graph.activation_ranges import measure_input_ranges
from deixis_export.graph.external_data import serialize_graphs
from deixis_export.graph.layers import FloatLayers
from deixis_export.graph.pointer import build_encoder_graph, build_step_graph
from deixis_export.graph.quantization import DequantizedLayers
from deixis_export.source import recover_checkpoint
from deixis_export.verification.eager_network import EagerNetwork
from deixis_export.verification.parity import check_parity, encode_training_samples, score_sample
from deixis_models.checkpoint import Checkpoint
from tests.support.paths import STORED
from tests.support.random_checkpoint import create_random_checkpoint

VARIANTS = {"packed": {"weights_per_byte": 3, "attention_width": 48}, "plain": {"has_speech_heads": False}}


def load_float_network(bundle):
    """Run the graphs that recovery reads: the dequantized ones if the bundle is int8."""
    is_int8 = bundle.precision == "int8"
    graphs = {get_graph_filename(name): bundle.files[get_graph_filename(name, is_int8)] for name in ("encoder", "step")}
    return OnnxNetwork(graphs | {"weights.bin": bundle.files["weights.bin"]}, "cpu")


@pytest.mark.parametrize("precision", ["int8", "fp16", "fp32"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_recovered_network_has_parity_with_built_graphs(variant, precision):
    checkpoint = create_random_checkpoint(**VARIANTS[variant])
    network, schema, samples = checkpoint.build_network(), checkpoint.schema, encode_training_samples(checkpoint)[:4]
    create_layers = partial(FloatLayers, np.float16 if precision == "fp16" else np.float32)
    if precision == "int8":
        create_layers = partial(DequantizedLayers, measure_input_ranges(network, samples, schema))
    graphs = {
        get_graph_filename(name, precision == "int8"): build_graph(create_layers(), network)
        for name, build_graph in (("encoder", build_encoder_graph), ("step", build_step_graph))
    }
    files = serialize_graphs(graphs) | {"tokenizer.json": checkpoint.tokenizer_json.encode(), "entities.json": b"[]"}
    bundle = Bundle(schema, precision, files, training={"recipe": {"decoder": asdict(checkpoint.decoder)}})

    recovered = recover_checkpoint(bundle)

    assert asdict(recovered.encoder) == pytest.approx(asdict(checkpoint.encoder))
    scores = [score_sample(EagerNetwork(recovered.build_network()), sample, schema) for sample in samples]
    check_parity(scores, load_float_network(bundle), samples, schema, "fp16" if precision == "fp16" else "fp32")


@pytest.mark.parametrize("name", ["bundle-1", "bundle-2"])
def test_recovered_network_has_parity_with_traced_graphs(name):
    bundle = Bundle.open(STORED / name)
    networks = EagerNetwork(recover_checkpoint(bundle).build_network()), load_float_network(bundle)
    for sample in encode_training_samples(Checkpoint.load(STORED / "checkpoint-2"))[:4]:
        inputs = [sample.tokens.ids], [sample.tokens.word_starts], np.zeros((1, len(sample.tokens.ids), 1), np.int64)
        outputs = []
        for network in networks:  # `score_sample` needs draft scores, which format 1 lacks
            encoded = network.encode(*inputs)
            log_probs, _ = network.decode(encoded.encoder_outputs, [0], [sample.steps], None, [0])
            outputs.append([*encoded.draft_ids[0], *encoded.scope_scores[0], *np.ravel(log_probs)])
        np.testing.assert_allclose(*outputs, atol=1e-3)
