"""Small checkpoints with random weights, for the network variants that no stored checkpoint has."""

from dataclasses import replace

import torch

from deixis_export.calibration.thresholds import fit_centroids
from deixis_export.verification.parity import encode_training_samples
from deixis_models.checkpoint import Checkpoint
from deixis_models.networks.pointer import DecoderShape
from tests.support.paths import STORED


def create_random_checkpoint(has_speech_heads=True, cursor=True, **encoder_fields):
    """Return the stored checkpoint with a random network that has context hints and is large enough to quantize."""
    stored = Checkpoint.load(STORED / "checkpoint-2")
    checkpoint = replace(
        stored,
        schema=replace(stored.schema, has_speech_heads=has_speech_heads, has_context=True),
        encoder=replace(stored.encoder, width=96, layers=2, heads=3, feed_forward=64, **encoder_fields),
        decoder=DecoderShape(width=64, layers=2, feed_forward=64, cursor=cursor),
    )
    torch.manual_seed(0)
    network = checkpoint.build_network(None)
    for name, tensor in network.state_dict().items():
        if tensor.dtype == torch.uint8:
            tensor.random_()
        elif name != "hint_table.weight":
            tensor += 0.1 * torch.randn_like(tensor)  # no tensor keeps a neutral initial value
    network.hint_table.weight.data[1:].normal_()
    network.centroids.zero_()  # `fit_centroids` keeps those that are set
    fit_centroids(network, encode_training_samples(checkpoint), checkpoint.schema)
    checkpoint.weights = {"model": network.state_dict()}
    return checkpoint
