"""The export pipeline: build, quantize, verify and calibrate a checkpoint, and write its bundle."""

import json
import logging
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from deixis.core.options import DEFAULT_PRECISION
from deixis.decoding.schema import TOKENIZER_FILE
from deixis.inference.bundle import ENTITIES_FILE, Bundle, Calibration
from deixis.inference.network import DRAFT_GRAPH, ENCODER_GRAPH, PROJECTION_GRAPH, STEP_GRAPH, OnnxNetwork
from deixis.inference.session import get_graph_filename
from deixis_export.calibration.paraphrase_policy import fit_auto_policy
from deixis_export.calibration.thresholds import calibrate_bundle, fit_centroids
from deixis_export.graph.activation_ranges import measure_input_ranges
from deixis_export.graph.external_data import serialize_graphs
from deixis_export.graph.layers import FloatLayers
from deixis_export.graph.pointer import (
    build_draft_graph,
    build_encoder_graph,
    build_projection_graph,
    build_step_graph,
)
from deixis_export.graph.quantization import DequantizedLayers, Int8Layers
from deixis_export.recurrent.generators import export_generators
from deixis_export.recurrent.taggers import export_tagger
from deixis_export.verification.eager_network import EagerNetwork
from deixis_export.verification.parity import check_parity, encode_training_samples, score_sample
from deixis_models.checkpoint import (
    INHERITED_FILES,
    Checkpoint,
    build_tagger,
    is_tagger,
    strip_local_paths,
    unpack_files,
)

logger = logging.getLogger("deixis")

QUANTIZATION_SAMPLE_COUNT = 300  # training samples on which the activation ranges are measured
PARITY_SAMPLE_COUNT = 32
MAX_DEV_EXAMPLES = 6000

_GRAPH_BUILDERS = {ENCODER_GRAPH: build_encoder_graph, STEP_GRAPH: build_step_graph}
# The two parts of the encoder graph. On the CPU, the runtime runs the second only if it needs the decoder.
_SPLIT_GRAPH_BUILDERS = {DRAFT_GRAPH: build_draft_graph, PROJECTION_GRAPH: build_projection_graph}


def export_checkpoint(checkpoint: Checkpoint, output_directory: Path, precision: str = DEFAULT_PRECISION) -> Bundle:
    """Write a verified, calibrated bundle of `checkpoint` to `output_directory`, and return it.

    `precision` applies to the pointer network only: taggers and paraphrase generators are small, and stay in fp32.
    Raises `ExportError` if a graph's outputs differ from torch's.
    """
    precision = "fp32" if is_tagger(checkpoint) else precision
    logger.info("Exporting in %s", precision)
    entities_json = json.dumps([entity.to_stored() for entity in checkpoint.data["sample"].entities])
    training = strip_local_paths(checkpoint.training)  # a checkpoint of an earlier release may contain paths
    generator_files = export_generators(checkpoint.weights)
    common_files = {
        TOKENIZER_FILE: checkpoint.tokenizer_json.encode(),
        ENTITIES_FILE: entities_json.encode(),
        **unpack_files(checkpoint.weights.get(INHERITED_FILES, {})),
        **generator_files,
    }

    def build_uncalibrated_bundle(weights_name: str) -> Bundle:
        if is_tagger(checkpoint):
            graph_files = export_tagger(build_tagger(checkpoint))
        else:
            graph_files = _export_pointer_network(checkpoint, weights_name, precision)
        return Bundle(checkpoint.schema, precision, graph_files | common_files, training=training)

    bundle = build_uncalibrated_bundle("model")
    # Calibrate with the `held_out` weights if there are any, because the final weights were then trained on dev.
    held_out_bundle = build_uncalibrated_bundle("held_out") if "held_out" in checkpoint.weights else bundle
    dev_examples = checkpoint.data["dev"].examples
    calibration_examples = random.Random(0).sample(dev_examples, min(len(dev_examples), MAX_DEV_EXAMPLES))
    if "calibration" in training:  # an extension's, whose dev set does not represent the source's intents
        held_out_bundle = replace(bundle, calibration=Calibration.from_dict(training["calibration"]))
    else:
        held_out_bundle = calibrate_bundle(held_out_bundle, checkpoint.strict_grammar, calibration_examples)
    bundle = replace(bundle, schema=held_out_bundle.schema, calibration=held_out_bundle.calibration)
    if generator_files:
        bundle = fit_auto_policy(bundle, held_out_bundle, dev_examples)
    bundle.save(output_directory)
    logger.info("Wrote %s (%.1f MB)", output_directory, bundle.size / 1e6)
    return bundle


def _export_pointer_network(checkpoint: Checkpoint, weights_name: str, precision: str) -> dict[str, bytes]:
    """Return the graph and weight files, after checking each variant of the graphs against torch.

    The `held_out` weights are only used for calibration, so they get only the variant that runs on the CPU.
    """
    schema, network = checkpoint.schema, checkpoint.build_network(weights_name)
    samples = encode_training_samples(checkpoint)
    fit_centroids(network, samples, schema)
    parity_samples = [*samples[-PARITY_SAMPLE_COUNT:], max(samples, key=lambda sample: len(sample.steps))]
    expected_scores = [score_sample(EagerNetwork(network), sample, schema) for sample in parity_samples]

    def build_graphs(
        create_layers: Callable[[], FloatLayers],
        graph_precision: str,
        is_split: bool = False,
        dequantized: bool = False,
    ) -> dict[str, onnx.ModelProto]:
        builders = _GRAPH_BUILDERS | _SPLIT_GRAPH_BUILDERS if is_split else _GRAPH_BUILDERS
        graphs = {name: build_graph(create_layers(), network) for name, build_graph in builders.items()}
        files = serialize_graphs({get_graph_filename(name): graph for name, graph in graphs.items()})
        check_parity(expected_scores, OnnxNetwork(files, "cpu"), parity_samples, schema, graph_precision)
        return {get_graph_filename(name, dequantized): graph for name, graph in graphs.items()}

    if precision == "fp16":
        return serialize_graphs(build_graphs(partial(FloatLayers, np.float16), precision))
    if precision == "fp32":
        return serialize_graphs(build_graphs(FloatLayers, precision))
    ranges = measure_input_ranges(network, samples[:QUANTIZATION_SAMPLE_COUNT], schema)
    int8_graphs = build_graphs(partial(Int8Layers, ranges), precision, is_split=True)
    if weights_name == "held_out":
        return serialize_graphs(int8_graphs)
    build_graphs(FloatLayers, "fp32")  # the tolerance of int8 could hide a wrong graph
    return serialize_graphs(int8_graphs | build_graphs(partial(DequantizedLayers, ranges), precision, dequantized=True))
