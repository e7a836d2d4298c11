"""Inlines a bundle's encoder graph, and its step graph as the decoder of the greedy search."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from deixis.inference.bundle import Bundle
from deixis.inference.network import (
    DRAFT_GRAPH,
    DRAFT_OUTPUT,
    DRAFT_SCORES_OUTPUT,
    ENCODER_GRAPH,
    PAST_PREFIX,
    PRESENT_PREFIX,
    PROJECTION_GRAPH,
    STEP_GRAPH,
)
from deixis.inference.session import get_graph_filename
from deixis_export.graph.builder import Builder, Value
from deixis_export.graph.external_data import load_graph
from deixis_export.single_file.decoder.draft import DraftPlan
from deixis_export.single_file.decoder.hints import append_context_ids, build_hint_ids
from deixis_export.single_file.decoder.search import DecodeSteps, DraftAcceptance, GraphHypothesis, decode_greedily
from deixis_export.single_file.tokenizer.pipeline import TokenizedText

# The encoder's inputs for a batch of one utterance with one word.
_DUMMY_INPUTS = {"token_ids": [[0, 0, 0]], "word_starts": [[1, 2]], "hints": [[[0], [0], [0]]]}


def inline_encoder(
    op: Builder,
    bundle: Bundle,
    tokens: TokenizedText,
    entities: Value,
    matches: Value | None,
    context_ids: Value | None,
    is_invalid_input: Value,
) -> dict[str, Value]:
    """Add the encoder, or its draft part if the bundle has one, and return its inputs and outputs by name.

    If `is_invalid_input`, it runs on a dummy input: an encoder inside an `If` would take more time and memory.
    """

    def build_inputs() -> Sequence[Value]:
        hints = build_hint_ids(op, entities, tokens, bundle.schema, matches)
        if context_ids is not None:
            hints = append_context_ids(op, hints, context_ids)
        unbatched = {"token_ids": tokens.token_ids, "word_starts": tokens.word_starts, "hints": hints}
        return [op.Unsqueeze(unbatched[name], [0]) for name in _DUMMY_INPUTS]

    inputs = op.add_if(is_invalid_input, lambda: list(_DUMMY_INPUTS.values()), build_inputs)
    feeds = dict(zip(_DUMMY_INPUTS, inputs, strict=True))
    filename = get_graph_filename(DRAFT_GRAPH if _is_split(bundle) else ENCODER_GRAPH)
    return feeds | op.inline_model(load_graph(bundle.files, filename), feeds)


def inline_decoder(
    op: Builder,
    bundle: Bundle,
    encoder_outputs: Mapping[str, Value],
    word_count: Value,
    should_decode: Value,
    max_corrections: Value,
) -> GraphHypothesis:
    """Add the search, which accepts a draft above the bundle's `draft_threshold` and otherwise decodes greedily."""
    schema, step_model = bundle.schema, load_graph(bundle.files, get_graph_filename(STEP_GRAPH))
    draft_ids = encoder_outputs[
        DRAFT_OUTPUT
    ].flatten()  # the root intent, then each word's chain, then each word's depth
    plan = None
    if schema.chains:
        max_length = max(1, *map(len, schema.chains))
        chain_table = [chain + [-1] * (max_length - len(chain)) for chain in schema.chains]
        chain_ids, depths = op.add_node("Split", [draft_ids[1:]], 2, num_outputs=2)
        plan = DraftPlan.from_prediction(op, op.Gather(chain_table, chain_ids), depths, schema.grammar.label_count)
    past_inputs = {info.name: info for info in step_model.graph.input if info.name.startswith(PAST_PREFIX)}
    present_names = [PRESENT_PREFIX + name.removeprefix(PAST_PREFIX) for name in past_inputs]

    def create_decoder() -> DecodeSteps:
        if not _is_split(bundle):
            return partial(decode_steps, encoder_outputs)
        projection_model = load_graph(bundle.files, get_graph_filename(PROJECTION_GRAPH))
        return partial(decode_steps, op.inline_model(projection_model, encoder_outputs))

    def decode_steps(
        source: Mapping[str, Value], steps: Value, cache: Sequence[Value], cache_length: Value
    ) -> tuple[Value, Sequence[Value]]:
        feeds = {
            **source,
            **dict(zip(past_inputs, cache, strict=True)),
            "steps": op.Unsqueeze(steps, [0]),
            "source_rows": op.add_constant([0]),
            "cache_rows": op.add_constant([0]),
            "kept": op.Range(0, op.Squeeze(cache_length), 1),
        }
        outputs = op.inline_model(step_model, feeds)
        return op.Squeeze(outputs["log_probs"], [0]), [outputs[name] for name in present_names]

    empty_cache = list(map(_create_empty_cache, past_inputs.values()))
    acceptance = None
    if (threshold := bundle.calibration.draft_threshold) < 0:
        # In float64, as in the runtime: the threshold is the score of a dev utterance, whose draft must be refused.
        score = op.ReduceSum(encoder_outputs[DRAFT_SCORES_OUTPUT].cast(np.float64), [1], keepdims=0)
        exact_threshold = op.Constant(value=numpy_helper.from_array(np.array(threshold, np.float64)))
        acceptance = DraftAcceptance(score.cast(np.float32), op.Squeeze(score > exact_threshold))
    return decode_greedily(
        op,
        schema.grammar,
        word_count,
        draft_ids[:1],
        plan,
        create_decoder,
        empty_cache,
        should_decode,
        acceptance,
        max_corrections,
    )


def _is_split(bundle: Bundle) -> bool:
    return get_graph_filename(DRAFT_GRAPH) in bundle.files


def _create_empty_cache(past_input: onnx.ValueInfoProto) -> NDArray[Any]:
    tensor_type = past_input.type.tensor_type
    _, heads, _, head_dim = (axis.dim_value for axis in tensor_type.shape.dim)
    return np.zeros((1, heads, 0, head_dim), helper.tensor_dtype_to_np_dtype(tensor_type.elem_type))
