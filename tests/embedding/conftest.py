"""The single files of three models."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from deixis.core.limits import MAX_WORDS
from deixis.decoding.grammar import Grammar
from deixis.inference.bundle import BUILT_IN_PATH, Bundle, Calibration
from deixis.inference.network import ENCODER_GRAPH, STEP_GRAPH
from deixis.inference.session import get_graph_filename
from tests.embedding.reference import BOUNDARY_TEXTS, TEST_VECTORS, ExportedModel

LOGIT_ROW_COUNT = 211


@pytest.fixture(scope="session")
def home_model(home_bundle, tmp_path_factory):
    return ExportedModel.from_path(home_bundle, tmp_path_factory.mktemp("home-model"), TEST_VECTORS)


@pytest.fixture(scope="session")
def built_in_model(tmp_path_factory):
    """For assertions on texts that the home model does not parse correctly."""
    return ExportedModel.from_path(BUILT_IN_PATH, tmp_path_factory.mktemp("built-in-model"), TEST_VECTORS)


@pytest.fixture(scope="session")
def random_decoder_model(home_bundle, tmp_path_factory):
    """The home model with a decoder that gathers its logits from a random table, so they are equal on every machine.

    Unlike the home model's, its parses have nested, overlapping, discontinuous and empty slots. It rarely agrees
    with the draft, so long texts exceed the work budget; with this seed, the others still cover every structure.
    Its encoder marks some words as disfluent.
    """
    bundle = Bundle.open(home_bundle)
    label_count, intent_count = bundle.schema.grammar.label_count, len(bundle.schema.vocabulary.intents)
    intents, slots = list(range(intent_count)), list(range(intent_count, label_count))
    children = [1] * len(intents) + [0] * len(slots) + [0]
    grammar = Grammar([intents, slots], children, may_be_empty=slots[::2], max_depth=4, free_pointers=True)
    logit_bias = np.repeat([0, 1.4, 1.2], [label_count, label_count, MAX_WORDS])  # openings, closings, pointers
    logit_table = np.random.default_rng(9).normal(size=(LOGIT_ROW_COUNT, len(logit_bias))) + logit_bias
    step_filename = get_graph_filename(STEP_GRAPH)
    files = bundle.files | {step_filename: replace_step_logits(bundle.files[step_filename], logit_table)}
    encoder_filename = get_graph_filename(ENCODER_GRAPH)
    files[encoder_filename] = add_speech_outputs(files[encoder_filename])
    schema = replace(bundle.schema, grammar=grammar, has_speech_heads=True)
    bundle = replace(bundle, schema=schema, files=files, calibration=Calibration())
    texts = TEST_VECTORS + BOUNDARY_TEXTS[1:]
    return ExportedModel.from_bundle(bundle, tmp_path_factory.mktemp("random-decoder-model"), texts)


def add_speech_outputs(serialized_model):
    """Make an encoder graph call every text a command, and a word disfluent if 3 divides its first token's ID."""
    model = onnx.load_from_string(serialized_model)
    (output_node,) = [node for node in model.graph.node if "scope" in node.output]
    output_node.output[0] = "original_scope"
    (scope_output,) = [output for output in model.graph.output if output.name == "scope"]
    scope_output.type.tensor_type.shape.dim[1].dim_value = 6
    constants = {"scope_pads": [0, 0, 0, 4], "word_slice_start": [0], "word_slice_end": [-1], "word_axis": [1]}
    constants |= {"token_divisor": 3, "no_remainder": 0}
    model.graph.initializer.extend(numpy_helper.from_array(np.array(value), name) for name, value in constants.items())
    model.graph.node.extend(
        [
            helper.make_node("Pad", ["original_scope", "scope_pads"], ["scope"]),
            helper.make_node("Slice", ["word_starts", "word_slice_start", "word_slice_end", "word_axis"], ["starts"]),
            helper.make_node("GatherElements", ["token_ids", "starts"], ["first_token_ids"], axis=1),
            helper.make_node("Mod", ["first_token_ids", "token_divisor"], ["remainders"]),
            helper.make_node("Equal", ["remainders", "no_remainder"], ["disfluent"]),
        ]
    )
    model.graph.output.append(helper.make_tensor_value_info("disfluent", onnx.TensorProto.BOOL, ["batch", "words"]))
    return model.SerializeToString()


def replace_step_logits(serialized_model, logit_table):
    """Make a step graph take its logits from the row of `logit_table` that a hash of each step's fields selects."""
    model = onnx.load_from_string(serialized_model)
    (output_node,) = [node for node in model.graph.node if "log_probs" in node.output]
    output_node.output[0] = "original_log_probs"
    constants = {
        "logit_table": logit_table.astype(np.float32),
        "hash_weights": [3, 5, 7, 11, 13],
        "logit_row_count": len(logit_table),
        "last_axis": [2],
        "slice_start": [0],
    }
    model.graph.initializer.extend(numpy_helper.from_array(np.array(value), name) for name, value in constants.items())
    model.graph.node.extend(
        [
            helper.make_node("Mul", ["steps", "hash_weights"], ["weighted_steps"]),
            helper.make_node("ReduceSum", ["weighted_steps", "last_axis"], ["step_hashes"], keepdims=0),
            helper.make_node("Mod", ["step_hashes", "logit_row_count"], ["row_indices"]),
            helper.make_node("Gather", ["logit_table", "row_indices"], ["logit_rows"]),
            helper.make_node("Shape", ["original_log_probs"], ["symbol_count"], start=2),
            helper.make_node("Slice", ["logit_rows", "slice_start", "symbol_count", "last_axis"], ["random_logits"]),
            helper.make_node("LogSoftmax", ["random_logits"], ["log_probs"]),
        ]
    )
    return model.SerializeToString()


@pytest.fixture(scope="session", params=["home_model", "random_decoder_model"])
def any_model(request):
    return request.getfixturevalue(request.param)
