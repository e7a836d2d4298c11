"""The Seq2Seq-Ptr network, extended with a cursor and a draft head."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis.core.limits import MAX_WORDS
from deixis.core.speech_acts import SpeechAct
from deixis_models.networks.encoder import Encoder, EncoderShape
from deixis_models.networks.layers import TransformerLayer

DECODER_POSITIONS = 128  # later steps reuse the last position embedding


@dataclass(frozen=True)
class DecoderShape:
    """The decoder's dimensions. The field names are manifest keys, and the `decoder.` settings of a recipe."""

    width: int = 128
    layers: int = 1
    heads: int = 4
    feed_forward: int = 256
    cursor: bool = True  # False is the paper's decoder: pointer embeddings, no cursor and no draft


@dataclass(frozen=True)
class LabelCounts:
    """The sizes of the embedding tables and output heads that depend on the training data."""

    label_count: int
    intent_count: int  # the intents are the first labels
    slot_name_count: int
    chain_count: int
    depth_count: int
    context_count: int = 0  # the hint IDs for dialogue contexts, which follow those for known values
    has_speech_heads: bool = False


class EncoderOutput(NamedTuple):
    """The tensors that the decoder and the draft head read."""

    memory: Tensor  # [batch, 1 + words + 1, width]: the pooled utterance, each word, the end token
    cross_cache: list[Tensor]  # a key and a value for each decoder layer: [batch, tokens, width]
    pooled_states: Tensor  # `memory` before projection, at the encoder's width


class HeadLogits(NamedTuple):
    """The non-autoregressive outputs. The last two have no classes in a network without speech heads."""

    root: Tensor  # [batch, 1, intents]
    in_scope: Tensor  # [batch, 1, 1]
    chains: Tensor  # [batch, words, chains]
    depths: Tensor  # [batch, words, depths]: the depth after each word
    speech_act: Tensor  # [batch, 1, speech acts]
    disfluency: Tensor  # [batch, words, 1]


def gather_rows(table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Return `table[rows[b], columns[b, ...]]` in a form that exports as one Gather node."""
    offsets = (rows * table.shape[1]).reshape(-1, *[1] * (columns.dim() - 1))
    return functional.embedding(columns + offsets, table.flatten(0, 1))


class SpeechHeads(nn.Module):
    """The task-independent heads that a base encoder is pretrained with."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.speech_act = nn.Linear(width, len(SpeechAct))  # reads the mean token state
        self.disfluency = nn.Linear(width, 1)  # reads a word's first token


class PointerNetwork(nn.Module):
    """An encoder, a draft head that predicts a whole parse at once, and a decoder that emits labels and pointers."""

    centroids: Tensor  # [encoder width, intents]; export fits them
    max_section_indices: Tensor
    section_offsets: Tensor

    def __init__(
        self, encoder_shape: EncoderShape, decoder_shape: DecoderShape, counts: LabelCounts, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.decoder_shape, self.counts = decoder_shape, counts
        encoder_width, width = encoder_shape.width, decoder_shape.width
        self.encoder = Encoder(encoder_shape, dropout)
        self.hint_table = nn.Embedding(
            1 + 2 * counts.slot_name_count + counts.context_count, encoder_width, padding_idx=0
        )
        nn.init.zeros_(self.hint_table.weight)
        self.to_memory = nn.Linear(encoder_width, width)
        self.to_cross = nn.Linear(encoder_width, 2 * decoder_shape.layers * width)
        # All outputs for a word, and all for the utterance, share one matrix product each. See `HeadLogits`.
        self.word_output_sizes = [counts.chain_count, counts.depth_count, int(counts.has_speech_heads)]
        self.root_output_sizes = [counts.intent_count, 1, len(SpeechAct) * counts.has_speech_heads]
        self.draft_head = nn.Linear(encoder_width, sum(self.word_output_sizes))
        self.root_head = nn.Linear(encoder_width, sum(self.root_output_sizes))
        self.register_buffer("centroids", torch.zeros(encoder_width, counts.intent_count))

        # One table has a section each for the previous symbol, the open label and the position. All count from -1.
        pointer_embedding_count = 1 if decoder_shape.cursor else MAX_WORDS
        self.section_sizes = [
            1 + 2 * counts.label_count + pointer_embedding_count,
            1 + counts.label_count,
            1 + DECODER_POSITIONS,
        ]
        sizes = torch.tensor(self.section_sizes)
        # The paper's decoder has no open-label input. As buffers, these need no copy to the GPU in each step.
        max_indices = (sizes - 1) * torch.tensor([1, int(decoder_shape.cursor), 1])
        self.register_buffer("max_section_indices", max_indices, persistent=False)
        self.register_buffer("section_offsets", sizes.cumsum(0) - sizes, persistent=False)
        self.step_table = nn.Embedding(sum(self.section_sizes), width)
        nn.init.normal_(self.step_table.weight, std=0.3)
        self.word_feed = nn.Linear(2 * width, width)
        self.layers = nn.ModuleList(
            TransformerLayer(width, decoder_shape.heads, decoder_shape.feed_forward, dropout, cross_attention=True)
            for _ in range(decoder_shape.layers)
        )
        # The logits of the label symbols, the bilinear pointer query, and a bias for before, at and after the cursor.
        self.output_sizes = [2 * counts.label_count, width, 3]
        self.output = nn.Linear(width, sum(self.output_sizes))

    def encode(
        self, token_ids: Tensor, word_starts: Tensor, hints: Tensor, padding_mask: Tensor | None = None
    ) -> EncoderOutput:
        """Run the encoder and `project_states`."""
        states = self.encoder(token_ids, self.hint_table(hints).sum(2), padding_mask)
        return self.project_states(states, word_starts, padding_mask)

    def project_states(self, states: Tensor, word_starts: Tensor, padding_mask: Tensor | None = None) -> EncoderOutput:
        """Represent an utterance by its mean token state, and a word by the state of its first token."""
        if padding_mask is None:
            mean_state = states.mean(1, keepdim=True)
        else:
            token_weights = ~padding_mask / (~padding_mask).sum(1, keepdim=True)
            mean_state = token_weights[:, :, None].mul(states).sum(1, keepdim=True)
        word_states = gather_rows(states, torch.arange(states.shape[0], device=states.device), word_starts)
        pooled_states = torch.cat([mean_state, word_states], 1)
        cross_cache = self.to_cross(states).chunk(2 * self.decoder_shape.layers, -1)
        return EncoderOutput(self.to_memory(pooled_states), list(cross_cache), pooled_states)

    def apply_heads(self, pooled_states: Tensor) -> HeadLogits:
        """Compute the draft, scope, speech act and disfluency logits."""
        root, in_scope, speech_act = self.root_head(pooled_states[:, :1]).split(self.root_output_sizes, -1)
        chains, depths, disfluency = self.draft_head(pooled_states[:, 1:-1]).split(self.word_output_sizes, -1)
        return HeadLogits(root, in_scope, chains, depths, speech_act, disfluency)

    @torch.no_grad()
    def load_speech_heads(self, heads: SpeechHeads) -> None:
        """Copy pretrained `heads` into the last rows of the root and draft heads."""
        for target, source in ((self.root_head, heads.speech_act), (self.draft_head, heads.disfluency)):
            target.weight[-source.out_features :] = source.weight
            target.bias[-source.out_features :] = source.bias

    def compute_centroid_similarity(self, pooled_states: Tensor) -> Tensor:
        """Return the cosine similarity between the utterance's vector and the nearest intent centroid."""
        return (functional.normalize(pooled_states[:, :1], dim=-1) @ self.centroids).amax(-1, keepdim=True)

    def decode(
        self,
        steps: Tensor,
        memory: Tensor,
        cross_cache: list[Tensor],
        past_cache: list[Tensor],
        padding_mask: Tensor | None = None,
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the logits of the symbol after each of `steps` ([batch, steps, 5], see `Step`), and the KV cache."""
        section_indices, memory_indices = (steps + 1).split([3, 2], -1)
        states = self.step_table(torch.minimum(section_indices, self.max_section_indices) + self.section_offsets).sum(2)
        if self.decoder_shape.cursor:
            word_states = gather_rows(memory, torch.arange(steps.shape[0], device=steps.device), memory_indices)
            states = states + self.word_feed(word_states.flatten(2))
        present_cache: list[Tensor] = []
        for index, layer in enumerate(self.layers):
            key_and_value = slice(2 * index, 2 * index + 2)
            states, layer_cache = layer(states, padding_mask, past_cache[key_and_value], cross_cache[key_and_value])
            present_cache += layer_cache
        label_logits, query, cursor_bias = self.output(states).split(self.output_sizes, -1)
        pointer_logits = query @ memory[:, 1:-1].mT * query.shape[-1] ** -0.5
        if self.decoder_shape.cursor:
            bias_indices = torch.arange(1, pointer_logits.shape[-1] + 1, device=steps.device) - steps[:, :, 4:]
            # The factor lets the bias exceed the bilinear scores within the first few updates.
            pointer_logits = pointer_logits + 4 * cursor_bias.gather(2, bias_indices.clamp(0, 2))
        return torch.cat([label_logits, pointer_logits], -1), present_cache

    def create_empty_cache(self, batch_size: int) -> list[Tensor]:
        """Return a zero-length key and value [batch, heads, 0, head_dim] for each decoder layer."""
        shape = self.decoder_shape
        return [self.centroids.new_zeros(batch_size, shape.heads, 0, shape.width // shape.heads)] * (2 * shape.layers)
