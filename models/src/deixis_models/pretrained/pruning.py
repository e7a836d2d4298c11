"""Structured pruning of an encoder's attention heads and feed-forward units, by Optimal Brain Surgeon."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.networks.encoder import Encoder
from deixis_models.networks.layers import TransformerLayer

CALIBRATION_TOKEN_COUNT = 12000
_MAX_COLUMNS_PER_STEP = 128


def sample_calibration_batches(utterances: Sequence[Sequence[int]], vocabulary_size: int, seed: int) -> list[Tensor]:
    """Batch the token IDs of random `utterances` by length. Some are replaced at random, to simulate unseen words."""
    rng = random.Random(seed)
    rows_by_length = defaultdict(list)
    token_count = 0
    while token_count < CALIBRATION_TOKEN_COUNT:
        first_id, *inner_ids, last_id = rng.choice(utterances)[:64]
        inner_ids = [rng.randrange(vocabulary_size) if rng.random() < 0.15 else token_id for token_id in inner_ids]
        rows_by_length[len(inner_ids)].append([first_id, *inner_ids, last_id])
        token_count += len(inner_ids) + 2
    return [torch.tensor(rows) for rows in rows_by_length.values()]


@torch.no_grad()
def prune_encoder(encoder: Encoder, head_count: int, unit_count: int, batches: list[Tensor]) -> None:
    """Keep `head_count` heads and `unit_count` feed-forward units in each layer, at most as many as it has.

    The output projections are refitted to reproduce their outputs on `batches` of token IDs.
    """
    shape = encoder.shape
    head_width = (shape.attention_width or shape.width) // shape.heads
    layers = [layer for layer in encoder.layers if isinstance(layer, TransformerLayer)]
    projections = [projection for layer in layers for projection in (layer.attended.linear, layer.contract.linear)]
    moments = _measure_input_moments(encoder, projections, batches)
    for layer in layers:
        attention_width = layer.attended.linear.in_features
        columns = _prune_inputs(layer.attended.linear, moments[layer.attended.linear], head_count, head_width)
        _select_outputs(layer.query_key_value, torch.cat([columns + part * attention_width for part in range(3)]))
        layer.head_count = head_count
        _select_outputs(layer.expand, _prune_inputs(layer.contract.linear, moments[layer.contract.linear], unit_count))
    encoder.shape = replace(shape, heads=head_count, attention_width=head_count * head_width, feed_forward=unit_count)


def _measure_input_moments(
    encoder: Encoder, linears: list[nn.Linear], batches: list[Tensor]
) -> dict[nn.Module, Tensor]:
    """Return the second moments of each linear layer's input, extended with a constant 1 for the bias."""
    moments: dict[nn.Module, Tensor] = {linear: torch.zeros([linear.in_features + 1] * 2) for linear in linears}

    def accumulate_moments(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        activations = functional.pad(inputs[0].flatten(0, 1), (0, 1), value=1).numpy()
        moments[module] += torch.from_numpy(activations.T @ activations)

    hooks = [linear.register_forward_pre_hook(accumulate_moments) for linear in linears]
    for token_ids in batches:
        encoder(token_ids)
    for hook in hooks:
        hook.remove()
    return moments


def _prune_inputs(linear: nn.Linear, moments: Tensor, group_count: int, group_size: int = 1) -> Tensor:
    """Reduce `linear` to `group_count` groups of consecutive inputs, and return the indices of the kept inputs."""
    inverse = torch.linalg.inv(moments + torch.eye(len(moments)) * moments.diagonal()[:-1].mean() * 0.02)
    weights = torch.cat([linear.weight, linear.bias[:, None]], 1)  # the last column is never removed
    input_ids = torch.arange(len(moments))
    while (excess_count := (len(input_ids) - 1) // group_size - group_count) > 0:
        groups = torch.arange(len(input_ids) - 1).reshape(-1, group_size)
        group_weights = weights[:, groups].permute(1, 2, 0)  # [group, input, output]
        blocks = inverse[groups[:, :, None], groups[:, None]]
        order = (torch.linalg.inv(blocks) @ group_weights * group_weights).sum((1, 2)).argsort()
        drop_count = min(excess_count, _MAX_COLUMNS_PER_STEP if group_size == 1 else 1)
        dropped = groups[order[:drop_count]].flatten()
        kept = torch.cat([groups[order[drop_count:].sort().values].flatten(), torch.tensor([len(input_ids) - 1])])
        update = torch.linalg.solve(inverse[dropped][:, dropped], inverse[dropped][:, kept])
        weights = weights[:, kept] - weights[:, dropped] @ update
        inverse = inverse[kept][:, kept] - inverse[kept][:, dropped] @ update
        input_ids = input_ids[kept]
    linear.weight, linear.bias = nn.Parameter(weights[:, :-1].clone()), nn.Parameter(weights[:, -1].clone())
    linear.in_features = len(input_ids) - 1
    return input_ids[:-1]


def _select_outputs(linear: nn.Linear, indices: Tensor) -> None:
    linear.weight, linear.bias = nn.Parameter(linear.weight[indices]), nn.Parameter(linear.bias[indices])
    linear.out_features = len(indices)
