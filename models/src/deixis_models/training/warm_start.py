"""Initialization of a pointer network from a trained one whose labels, draft classes and heads may differ."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from deixis.core.limits import MAX_WORDS
from deixis.core.speech_acts import SpeechAct
from deixis.decoding.schema import Schema
from deixis_models.checkpoint import Checkpoint
from deixis_models.networks.pointer import DECODER_POSITIONS, DecoderShape, PointerNetwork
from deixis_models.pretrained.initialization import InitialEncoder

_SUPPRESSION_LOGIT = 40.0  # subtracted from a logit to give its class no probability


class _RowKey(NamedTuple):
    """Identifies a row of a module's weights across schemas."""

    group: Hashable  # equal for the rows that have the same role
    name: Hashable = None


def load_source_encoder(source: Checkpoint) -> InitialEncoder:
    """Return a copy of the trained encoder of `source`, with its tokenizer."""
    encoder = source.build_network().encoder
    return InitialEncoder(source.training["recipe"]["encoder"], encoder, source.create_tokenizer())


@torch.no_grad()
def transfer_weights(
    source_weights: Mapping[str, Tensor], source_schema: Schema, network: PointerNetwork, schema: Schema
) -> None:
    """Copy `source_weights`, except the centroids, into `network`. Rows that the source lacks keep their values."""
    source_rows, rows = (_list_row_keys(each, network.decoder_shape) for each in (source_schema, schema))
    for name, target in network.state_dict().items():
        module_name = name.rpartition(".")[0]
        if module_name in rows:
            source_indices = {key: index for index, key in enumerate(source_rows[module_name])}
            indices = [index for index, key in enumerate(rows[module_name]) if key in source_indices]
            target[indices] = source_weights[name][[source_indices[rows[module_name][index]] for index in indices]]
        elif name != "centroids":
            target.copy_(source_weights[name])


@torch.no_grad()
def transfer_centroids(centroids: Tensor, source_schema: Schema, network: PointerNetwork, schema: Schema) -> None:
    """Copy the source's `centroids` into `network`, which must have every intent of the source."""
    network.centroids[:, [schema.vocabulary.ids[label] for label in source_schema.labels if label.kind == "intent"]] = (
        centroids
    )


@contextmanager
def initialize_new_rows(source_schema: Schema, network: PointerNetwork, schema: Schema) -> Iterator[None]:
    """Set each row that the source lacks to the mean of its group's rows, with their variance if it is an embedding.

    Inside the context, the new classes have no probability, so `network` computes the source's function.
    """
    source_rows, rows = (_list_row_keys(each, network.decoder_shape) for each in (source_schema, schema))
    tensors, new_biases = network.state_dict(), []
    for module_name, keys in rows.items():
        weight, bias = tensors[f"{module_name}.weight"], tensors.get(f"{module_name}.bias")
        source_keys = set(source_rows[module_name])
        for index, key in enumerate(keys):
            if key in source_keys:
                continue
            peers = [peer for peer, other in enumerate(keys) if other.group == key.group and other in source_keys]
            if peers:
                weight[index] = weight[peers].mean(0)
                if bias is None:
                    weight[index] += weight[peers].std(0, correction=0) * torch.randn_like(weight[index])
                else:
                    bias[index] = bias[peers].mean()
            if bias is not None:
                new_biases.append(bias[index])
    for bias in new_biases:
        bias -= _SUPPRESSION_LOGIT
    yield
    for bias in new_biases:
        bias += _SUPPRESSION_LOGIT


def _list_row_keys(schema: Schema, decoder: DecoderShape) -> dict[str, list[_RowKey]]:
    """Identify each row of the modules whose size depends on the training data."""
    labels, vocabulary = schema.labels, schema.vocabulary
    symbols = [_RowKey((side, label.kind), label) for side in ("open", "close") for label in labels]

    def list_keys(group: str, names: Iterable[Hashable]) -> list[_RowKey]:
        return [_RowKey(group, name) for name in names]

    return {
        "hint_table": [
            _RowKey("no hint"),
            *(_RowKey(part, name) for name in vocabulary.slot_names for part in ("first word", "later word")),
            *(_RowKey(part, key) for key in schema.hint_keys for part in ("first list word", "later list word")),
            *(_RowKey(*key) for key in schema.context_ids),
        ],
        "root_head": [
            *list_keys("intent", labels[: len(vocabulary.intents)]),
            _RowKey("in scope"),
            *list_keys("speech act", range(len(SpeechAct) * schema.has_speech_heads)),
        ],
        "draft_head": [
            *list_keys("chain", (tuple(labels[label_id] for label_id in chain) for chain in schema.chains or [[]])),
            *list_keys("depth", range(schema.grammar.max_depth + 1)),
            *list_keys("disfluency", range(schema.has_speech_heads)),
        ],
        "step_table": [
            _RowKey("no symbol"),
            *symbols,
            *list_keys("pointer", range(1 if decoder.cursor else MAX_WORDS)),
            _RowKey("no label"),
            *(_RowKey(label.kind, label) for label in labels),
            *list_keys("position", range(1 + DECODER_POSITIONS)),
        ],
        "output": [*symbols, *list_keys("query", range(decoder.width + 3))],
    }
