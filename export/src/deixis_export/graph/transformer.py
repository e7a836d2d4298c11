"""`Encoder` and `TransformerLayer` as ONNX nodes."""

from collections.abc import Sequence

import numpy as np

from deixis_export.graph.builder import Value
from deixis_export.graph.layers import Affine, FloatLayers, to_array
from deixis_models.networks.encoder import Encoder, PackedEmbedding
from deixis_models.networks.layers import AddNorm, TransformerLayer


def add_encoder(
    layers: FloatLayers,
    encoder: Encoder,
    token_ids: Value,
    hint_embeddings: Value | None = None,
    token_mask: Value | None = None,
) -> Value:
    """Mirror `Encoder.forward`. `token_mask` is int32 [batch, tokens], and 0 at padding."""
    op, words = layers.op, encoder.words
    position_table = layers.add_table(to_array(encoder.positions.weight))
    if isinstance(words, PackedEmbedding):
        embeddings = _add_packed_lookup(layers, words, token_ids)
        position_table += layers.add_floats(to_array(words.mean))
    else:
        embeddings = layers.add_lookup(to_array(words.get_parameter("weight")), token_ids)
    if hint_embeddings is not None:
        embeddings += hint_embeddings
    states = layers.add_norm(encoder.norm, embeddings, position_table[: op.Shape(token_ids, start=1)])
    for layer in encoder.layers:
        assert isinstance(layer, TransformerLayer)
        states, _ = add_transformer_layer(layers, layer, states, token_mask=token_mask)
    return states


def _add_packed_lookup(layers: FloatLayers, table: PackedEmbedding, token_ids: Value) -> Value:
    """Mirror `PackedEmbedding.forward`, without the mean row."""
    op, codebook = layers.op, to_array(table.codebook)
    codes = op.Reshape(op.Gather(to_array(table.codes), token_ids).cast(np.int32), [1, -1])
    # GatherElements on the transposed codebook takes half the time of Gather, which calls memcpy for each short row.
    columns = op.GatherElements(layers.add_floats(codebook.T), op.concatenate(*[codes] * codebook.shape[1]), axis=1)
    directions = op.Reshape(op.Transpose(columns), op.concatenate(op.Shape(token_ids), [len(table.mean)]))
    return directions * op.add_constant(to_array(table.lengths)).cast(layers.dtype)[token_ids]


def add_transformer_layer(
    layers: FloatLayers,
    layer: TransformerLayer,
    states: Value,
    past_cache: Sequence[Value] = (),
    cross_cache: Sequence[Value] = (),
    token_mask: Value | None = None,
) -> tuple[Value, list[Value]]:
    """Mirror `TransformerLayer.forward`. `token_mask` applies to the cross-attention, if there is one.

    Attention is linear in its values, so they carry the smoothing factors of the projection that follows it. The
    values in `cross_cache` must include those of `layer.cross_attended.linear`.
    """

    def add_residual(sublayer: AddNorm, inner_states: Value, residual: Value, is_smoothed: bool) -> Value:
        projection = layers.add_affine(Affine.from_layer(sublayer.linear), inner_states, is_smoothed)
        return layers.add_norm(sublayer.norm, projection, residual)

    value_factors = layers.get_smoothing_factors(layer.attended.linear)
    output_factors = np.pad(value_factors, (2 * len(value_factors), 0), constant_values=1)
    query_key_value = Affine.from_layer(layer.query_key_value).scale_outputs(output_factors)
    context, *present_cache = layers.add_self_attention(
        query_key_value, states, layer.head_count, past_cache, None if cross_cache else token_mask
    )
    states = add_residual(layer.attended, context, states, is_smoothed=True)
    if cross_cache:
        query = layers.add_affine(Affine.from_layer(layer.cross_query), states)
        (context,) = layers.add_attention([query, *cross_cache], layer.head_count, mask=token_mask)
        states = add_residual(layer.cross_attended, context, states, is_smoothed=True)
    inner_states = layers.op.Gelu(layers.add_affine(Affine.from_layer(layer.expand), states))
    return add_residual(layer.contract, inner_states, states, is_smoothed=False), present_cache
