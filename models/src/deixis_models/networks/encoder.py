"""A BERT-style encoder with a hint input and an optionally vector-quantized word embedding table."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.networks.layers import Dropout, TransformerLayer

CODEBOOK_SIZE = 256


@dataclass(frozen=True)
class EncoderShape:
    """The encoder's dimensions. The field names are the keys of `encoder` in a checkpoint's manifest."""

    vocabulary: int
    positions: int
    width: int
    layers: int
    heads: int
    feed_forward: int
    epsilon: float = 1e-5
    weights_per_byte: int = 0  # of a packed, frozen word table; 0 leaves the table float and trainable
    attention_width: int | None = None  # the total width of a layer's heads, if pruning made it less than `width`


class PackedEmbedding(nn.Module):
    """A frozen embedding table in which each byte indexes a codebook vector of `weights_per_byte` weights.

    The network trains on the quantized values that the bundle will contain.
    """

    codes: Tensor
    codebook: Tensor
    lengths: Tensor
    mean: Tensor

    def __init__(self, row_count: int, width: int, weights_per_byte: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.zeros(row_count, width // weights_per_byte, dtype=torch.uint8))
        self.register_buffer("codebook", torch.zeros(CODEBOOK_SIZE, weights_per_byte))
        self.register_buffer("lengths", torch.zeros(row_count, 1, dtype=torch.float16))
        self.register_buffer("mean", torch.zeros(width))

    def forward(self, ids: Tensor) -> Tensor:
        """Reconstruct each row as its quantized direction times its length, plus the mean row."""
        codes = functional.embedding(ids, self.codes).long()
        directions = functional.embedding(codes, self.codebook).flatten(-2)
        return directions * functional.embedding(ids, self.lengths).to(directions) + self.mean


class Encoder(nn.Module):
    """A stack of transformer layers over word and absolute position embeddings."""

    def __init__(self, shape: EncoderShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.words: nn.Module = (
            PackedEmbedding(shape.vocabulary, shape.width, shape.weights_per_byte)
            if shape.weights_per_byte
            else nn.Embedding(shape.vocabulary, shape.width)
        )
        self.positions = nn.Embedding(shape.positions, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(
            TransformerLayer(
                shape.width,
                shape.heads,
                shape.feed_forward,
                dropout,
                shape.epsilon,
                attention_width=shape.attention_width,
            )
            for _ in range(shape.layers)
        )

    def forward(
        self, token_ids: Tensor, hint_embeddings: Tensor | None = None, padding_mask: Tensor | None = None
    ) -> Tensor:
        """Return the states [batch, tokens, width]. `hint_embeddings` is added to the token embeddings."""
        *_, states = self.iterate_states(token_ids, hint_embeddings, padding_mask)
        return states

    def iterate_states(
        self, token_ids: Tensor, hint_embeddings: Tensor | None = None, padding_mask: Tensor | None = None
    ) -> Iterator[Tensor]:
        """Yield the output of each layer. The arguments are those of `forward`."""
        states = self.embed_tokens(token_ids, hint_embeddings)
        for layer in self.layers:
            states, _ = layer(states, padding_mask)
            yield states

    def embed_tokens(self, token_ids: Tensor, hint_embeddings: Tensor | None = None) -> Tensor:
        """Return the input of the first layer."""
        positions = torch.arange(token_ids.shape[1], device=token_ids.device)
        states = self.words(token_ids) + self.positions(positions)
        if hint_embeddings is not None:
            states = states + hint_embeddings
        normalized_states: Tensor = self.dropout(self.norm(states))
        return normalized_states
