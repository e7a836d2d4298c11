"""Measures the range of each linear layer's inputs, from which int8 quantization derives its scales."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from deixis.decoding.schema import Schema
from deixis_export.graph.layers import Array, to_array
from deixis_models.data.batching import EncodedSample, collate_samples
from deixis_models.networks.pointer import PointerNetwork


class ChannelRange(NamedTuple):
    """The extreme values of each channel of an activation. Every range includes zero."""

    minimum: Array
    maximum: Array


@torch.inference_mode()
def measure_input_ranges(
    network: PointerNetwork, samples: Sequence[EncodedSample], schema: Schema
) -> dict[nn.Linear, ChannelRange]:
    """Run `samples` through `network` with teacher forcing, and return the range of each linear layer's inputs."""
    layers = [module for module in network.modules() if isinstance(module, nn.Linear)]
    ranges = {layer: ChannelRange(*np.zeros((2, layer.in_features), np.float32)) for layer in layers}

    def update_range(layer: nn.Linear, arguments: tuple[Tensor]) -> None:
        rows, (minimum, maximum) = to_array(arguments[0]).reshape(-1, layer.in_features), ranges[layer]
        ranges[layer] = ChannelRange(np.minimum(minimum, rows.min(0)), np.maximum(maximum, rows.max(0)))

    # Padding tokens would widen the ranges. Padding words and steps do not: they repeat the first token and step.
    buckets = defaultdict(list)
    for sample in samples:
        buckets[len(sample.tokens.ids)].append(sample)
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(update_range))
        for bucket in buckets.values():
            batch = collate_samples(bucket, schema)
            memory, cross_cache, pooled_states = network.encode(
                batch["token_ids"], batch["word_starts"], batch["hints"]
            )
            network.apply_heads(pooled_states)
            network.decode(batch["steps"], memory, cross_cache, network.create_empty_cache(len(bucket)))
    return ranges
