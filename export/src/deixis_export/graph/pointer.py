"""The graphs of a `PointerNetwork`, built from its weights. Each `build_` function takes a new `FloatLayers`.

If `layers.supports_padding`, the utterances of a batch may differ in length. A row of `token_ids` is then padded with
any token, and a row of `word_starts` by repeating its last index, from which the encoder derives the masks.
"""

from typing import NamedTuple, cast

import numpy as np
import onnx

from deixis.decoding.grammar import Step
from deixis.inference.network import (
    DISFLUENCY_OUTPUT,
    DRAFT_OUTPUT,
    DRAFT_SCORES_OUTPUT,
    PAST_PREFIX,
    PRESENT_PREFIX,
    STATES_OUTPUT,
    TOKEN_MASK,
    WORD_MASK,
)
from deixis_export.graph.builder import Builder, Value
from deixis_export.graph.layers import Affine, FloatLayers, to_array
from deixis_export.graph.transformer import add_encoder, add_transformer_layer
from deixis_models.networks.layers import TransformerLayer
from deixis_models.networks.pointer import PointerNetwork

CROSS_PREFIX = "cross_"
_MASKED_LOGIT = -1e4  # finite in fp16, and its probability is 0 in fp32

_Shape = list[int | str]
_Outputs = dict[str, tuple[Value, type, _Shape]]  # the arguments of `Builder.add_output`, by name


class _Words(NamedTuple):
    """The positions of the words among the tokens."""

    starts: Value  # the input `word_starts`
    token_mask: Value | None  # int32 [batch, tokens], 0 at padding; None unless `FloatLayers.supports_padding`


def list_key_value_names(network: PointerNetwork, prefix: str) -> list[str]:
    """Return the graph's names for each decoder layer's keys and values, in the order of the network's lists."""
    return [f"{prefix}{kind}_{layer}" for layer in range(network.decoder_shape.layers) for kind in ("key", "value")]


def build_encoder_graph(layers: FloatLayers, network: PointerNetwork) -> onnx.ModelProto:
    """Build `encoder.onnx`, which is the draft graph followed by the projection graph."""
    states, words = _add_states(layers, network)
    outputs = _add_heads(layers, network, states, words)
    leading_outputs = {name: outputs.pop(name) for name in (DRAFT_OUTPUT, "scope")}  # the order is stored
    return _build_model(layers.op, leading_outputs | _add_projections(layers, network, states, words) | outputs)


def build_draft_graph(layers: FloatLayers, network: PointerNetwork) -> onnx.ModelProto:
    """Build `draft.onnx`, which returns the token states instead of the decoder's inputs."""
    states, words = _add_states(layers, network)
    outputs = _add_heads(layers, network, states, words)
    outputs[STATES_OUTPUT] = states, layers.dtype, ["batch", "tokens", network.encoder.shape.width]
    return _build_model(layers.op, outputs)


def build_projection_graph(layers: FloatLayers, network: PointerNetwork) -> onnx.ModelProto:
    """Build `projection.onnx`, which computes the decoder's inputs from the token states."""
    states = layers.op.add_input(STATES_OUTPUT, layers.dtype, ["batch", "tokens", network.encoder.shape.width])
    return _build_model(layers.op, _add_projections(layers, network, states, _add_words(layers, states)))


def build_step_graph(layers: FloatLayers, network: PointerNetwork) -> onnx.ModelProto:
    """Build `step.onnx`, which mirrors `PointerNetwork.decode`.

    The graph gathers its own rows, so that on CUDA neither the encoder outputs nor the cache leaves the device.
    """
    op, shape = layers.op, network.decoder_shape
    head_dim = shape.width // shape.heads
    steps = op.add_input("steps", np.int64, ["rows", "steps", len(Step._fields)])
    source_rows, cache_rows = (op.add_input(name, np.int64, ["rows"]) for name in ("source_rows", "cache_rows"))
    kept_positions = op.add_input("kept", np.int64, ["kept"])
    sources = {
        name: op.add_input(name, *tensor_type)[source_rows]
        for name, tensor_type in _get_source_types(layers, network).items()
    }
    token_mask, word_mask = sources.pop(TOKEN_MASK, None), sources.pop(WORD_MASK, None)
    memory, *cross_cache = sources.values()
    past_shape: _Shape = ["past_rows", shape.heads, "past_steps", head_dim]
    past_cache = [
        op.Gather(op.add_input(name, layers.dtype, past_shape), kept_positions, axis=2)[cache_rows]
        for name in list_key_value_names(network, PAST_PREFIX)
    ]
    states = _add_step_embeddings(layers, network, steps, memory)
    present_cache = []
    for index, layer in enumerate(_get_decoder_layers(network)):
        key_and_value = slice(2 * index, 2 * index + 2)
        states, cache = add_transformer_layer(
            layers, layer, states, past_cache[key_and_value], cross_cache[key_and_value], token_mask
        )
        present_cache += cache
    log_probs = op.LogSoftmax(layers.to_float32(_add_symbol_logits(layers, network, states, steps, memory, word_mask)))
    outputs: _Outputs = {"log_probs": (log_probs, np.float32, ["rows", "steps", "symbols"])}
    for name, value in zip(list_key_value_names(network, PRESENT_PREFIX), present_cache, strict=True):
        outputs[name] = value, layers.dtype, ["rows", shape.heads, "present_steps", head_dim]
    return _build_model(op, outputs)


def _build_model(op: Builder, outputs: _Outputs) -> onnx.ModelProto:
    for name, arguments in outputs.items():
        op.add_output(name, *arguments)
    return op.to_model()


def _get_decoder_layers(network: PointerNetwork) -> list[TransformerLayer]:
    return cast("list[TransformerLayer]", list(network.layers))


def _get_source_types(layers: FloatLayers, network: PointerNetwork) -> dict[str, tuple[type, _Shape]]:
    """Return the element type and the shape of each encoder output that the step graph reads."""
    width = network.decoder_shape.width
    types: dict[str, tuple[type, _Shape]] = {"memory": (layers.dtype, ["batch", "words_plus_2", width])}
    for name in list_key_value_names(network, CROSS_PREFIX):
        types[name] = layers.dtype, ["batch", "tokens", width]
    if layers.supports_padding:
        types |= {TOKEN_MASK: (np.int32, ["batch", "tokens"]), WORD_MASK: (np.bool_, ["batch", "words"])}
    return types


def _gather_rows(op: Builder, table: Value, indices: Value) -> Value:
    """Return `table[b, indices[b, ...]]` for each row `b` of the batch."""
    return op.GatherND(table, op.Unsqueeze(indices, [-1]), batch_dims=1)


def _add_words(layers: FloatLayers, tokens: Value) -> _Words:
    """Declare the input `word_starts`. `tokens` is any value whose second axis is that of the tokens."""
    op = layers.op
    word_starts = op.add_input("word_starts", np.int64, ["batch", "words_plus_1"])
    if not layers.supports_padding:
        return _Words(word_starts, None)
    token_indices = op.Range(0, op.Shape(tokens)[1], 1)
    return _Words(word_starts, (token_indices <= op.Gather(word_starts, [-1], axis=1)).cast(np.int32))


def _add_token_mean(layers: FloatLayers, states: Value, token_mask: Value | None, keepdims: int) -> Value:
    """Return the mean of `states` [batch, tokens, width] over the tokens that are not padding."""
    op = layers.op
    if token_mask is None:
        return op.ReduceMean(states, [1], keepdims=keepdims)
    weights = op.Unsqueeze(token_mask.cast(layers.dtype), [1])
    mean = op.Div(op.MatMul(weights, states), op.ReduceSum(weights, [2]))
    return mean if keepdims else op.Squeeze(mean, [1])


def _add_states(layers: FloatLayers, network: PointerNetwork) -> tuple[Value, _Words]:
    """Declare the encoder's inputs. Return the token states and the positions of the words."""
    op = layers.op
    token_ids = op.add_input("token_ids", np.int64, ["batch", "tokens"])
    words = _add_words(layers, token_ids)
    hints = op.add_input("hints", np.int64, ["batch", "tokens", "hints"])
    hint_embeddings = op.ReduceSum(layers.add_table(to_array(network.hint_table.weight))[hints], [2], keepdims=0)
    return add_encoder(layers, network.encoder, token_ids, hint_embeddings, words.token_mask), words


def _add_heads(layers: FloatLayers, network: PointerNetwork, states: Value, words: _Words) -> _Outputs:
    """Return the draft, the scope scores and the disfluency mask. `EncoderResult` describes them."""
    op = layers.op
    mean_state = _add_token_mean(layers, states, words.token_mask, keepdims=0)
    root_logits, scope_scores = _add_root_head(layers, network, mean_state)
    word_states = _gather_rows(op, states, op.Slice(words.starts, [0], [-1], [1]))
    word_logits = layers.to_float32(layers.add_affine(Affine.from_layer(network.draft_head), word_states))
    chain_logits, depth_logits, *disfluency_logits = word_logits.split([*filter(None, network.word_output_sizes)])
    # `root_logits` has no word axis, so its reductions keep the class axis instead.
    logits_and_keepdims = (root_logits, 1), (chain_logits, 0), (depth_logits, 0)
    draft_ids = [op.ArgMax(logits, axis=-1, keepdims=keepdims) for logits, keepdims in logits_and_keepdims]
    root_score, chain_scores, depth_scores = (
        op.ReduceMax(op.LogSoftmax(logits), [-1], keepdims=keepdims) for logits, keepdims in logits_and_keepdims
    )
    draft_scores = op.concatenate(root_score, chain_scores + depth_scores, axis=1)
    outputs: _Outputs = {
        DRAFT_OUTPUT: (op.concatenate(*draft_ids, axis=1), np.int64, ["batch", "draft_ids"]),
        "scope": (scope_scores, np.float32, ["batch", 1 + max(network.root_output_sizes[2], 1)]),
        DRAFT_SCORES_OUTPUT: (draft_scores, np.float32, ["batch", "words_plus_1"]),
    }
    if disfluency_logits:
        outputs[DISFLUENCY_OUTPUT] = op.Squeeze(disfluency_logits[0], [2]) > 0.0, np.bool_, ["batch", "words"]
    return outputs


def _add_root_head(layers: FloatLayers, network: PointerNetwork, mean_state: Value) -> tuple[Value, Value]:
    """Return the root's logits and the scope scores, which all come from one matrix product."""
    op, intent_count = layers.op, network.counts.intent_count
    head = Affine.from_layer(network.root_head)
    # The speech act logits become the log-odds of a command, which is the first speech act, against each other one.
    command_index = intent_count + 1
    weights, bias = (
        np.hstack([array[..., :command_index], array[..., command_index:][..., :1] - array[..., command_index + 1 :]])
        for array in (head.weights, head.bias)
    )
    head = Affine(weights, bias, head.layer).append_outputs(
        to_array(network.centroids), np.zeros(intent_count, np.float32)
    )
    sizes = [*filter(None, [intent_count, 1, len(bias) - command_index, intent_count])]
    outputs = layers.to_float32(layers.add_affine(head, mean_state))
    root_logits, in_scope_logit, *command_log_odds, centroid_products = outputs.split(sizes)
    cosine = op.Div(op.ReduceMax(centroid_products, [1]), op.ReduceL2(layers.to_float32(mean_state), [1]))
    return root_logits, op.concatenate(in_scope_logit, cosine, *command_log_odds, axis=1)


def _add_projections(layers: FloatLayers, network: PointerNetwork, states: Value, words: _Words) -> _Outputs:
    """Return the decoder's inputs. Pooling commutes with `to_memory`, so they all come from one matrix product."""
    op, width, types = layers.op, network.decoder_shape.width, _get_source_types(layers, network)
    output_factors = []
    for layer in _get_decoder_layers(network):  # see `add_transformer_layer`
        output_factors += [np.ones(width, np.float32), layers.get_smoothing_factors(layer.cross_attended.linear)]
    to_cross = Affine.from_layer(network.to_cross).scale_outputs(np.hstack(output_factors))
    to_memory = Affine.from_layer(network.to_memory)
    projections = layers.add_affine(to_cross.append_outputs(to_memory.weights, to_memory.bias), states)
    *cross_cache, token_memory = projections.split([width] * (len(output_factors) + 1))
    mean_memory = _add_token_mean(layers, token_memory, words.token_mask, keepdims=1)
    values = [op.concatenate(mean_memory, _gather_rows(op, token_memory, words.starts), axis=1), *cross_cache]
    if words.token_mask:
        word_mask = op.Slice(words.starts, [0], [-1], [1]) < op.Gather(words.starts, [-1], axis=1)
        values += [words.token_mask, word_mask]
    return {name: (value, *tensor_type) for (name, tensor_type), value in zip(types.items(), values, strict=True)}


def _add_step_embeddings(layers: FloatLayers, network: PointerNetwork, steps: Value, memory: Value) -> Value:
    op, has_cursor, section_sizes = layers.op, network.decoder_shape.cursor, np.array(network.section_sizes)
    section_indices, memory_indices = (steps + 1).split([3, 2])
    max_indices = (section_sizes - 1) * [1, has_cursor, 1]
    table_rows = op.Min(section_indices, max_indices) + (section_sizes.cumsum() - section_sizes)
    states = op.ReduceSum(layers.add_table(to_array(network.step_table.weight))[table_rows], [2], keepdims=0)
    if not has_cursor:
        return states
    word_states = op.Reshape(_gather_rows(op, memory, memory_indices), [0, 0, network.word_feed.in_features])
    return states + layers.add_affine(Affine.from_layer(network.word_feed), word_states)


def _add_symbol_logits(
    layers: FloatLayers, network: PointerNetwork, states: Value, steps: Value, memory: Value, word_mask: Value | None
) -> Value:
    op, sizes = layers.op, network.output_sizes
    output_factors = np.repeat(np.array([1, network.decoder_shape.width**-0.5, 4], np.float32), sizes)
    outputs = layers.add_affine(Affine.from_layer(network.output).scale_outputs(output_factors), states)
    label_logits, query, cursor_bias = outputs.split(sizes)
    pointer_logits = op.MatMul(query, op.Transpose(op.Slice(memory, [1], [-1], [1]), perm=[0, 2, 1]))
    if network.decoder_shape.cursor:
        word_numbers = op.Range(0, op.Squeeze(op.Shape(pointer_logits, start=2)), 1) + 1
        bias_indices = op.Clip(word_numbers - op.Gather(steps, [4], axis=2), 0, 2)
        pointer_logits += op.GatherElements(cursor_bias, bias_indices, axis=2)
    if word_mask:
        masked_logit = layers.add_floats(np.array(_MASKED_LOGIT))
        pointer_logits = op.Where(op.Unsqueeze(word_mask, [1]), pointer_logits, masked_logit)
    return op.concatenate(label_logits, pointer_logits, axis=2)
