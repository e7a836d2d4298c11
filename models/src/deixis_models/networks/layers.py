"""Transformer layers. `deixis_export.graph.transformer` mirrors their forward passes in ONNX."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

MASKED_LOGIT = -10000.0  # finite and representable in float16
MIN_DROPOUT_OFFSET_COUNT = 2**18


def compute_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_count: int,
    padding_mask: Tensor | None = None,
    past_cache: list[Tensor] | None = None,
) -> list[Tensor]:
    """Apply multi-head attention to inputs of shape [batch, steps, width], and return `[context]`.

    With `past_cache`, a key and a value of shape [batch, heads, steps, head_dim], the attention is causal and the
    result is `[context, present_key, present_value]`.
    """
    query, key, value = (tensor.unflatten(-1, (head_count, -1)).transpose(1, 2) for tensor in (query, key, value))
    if past_cache:
        past_key, past_value = past_cache
        key, value = torch.cat([past_key.to(key), key], 2), torch.cat([past_value.to(value), value], 2)
    ignore_mask = None if padding_mask is None else padding_mask[:, None, None]
    if past_cache:
        causal_mask = query.new_ones(query.shape[2], key.shape[2], dtype=torch.bool).triu(1 + past_key.shape[2])
        ignore_mask = causal_mask if ignore_mask is None else ignore_mask | causal_mask
    if query.is_cpu and query.dtype == torch.float32:
        context = functional.scaled_dot_product_attention(
            query, key, value, None if ignore_mask is None else ~ignore_mask
        )
    else:  # on utterance-sized inputs in bfloat16, this trains twice as fast on a CPU as the fused kernel
        scores = (query @ key.mT).float() * query.shape[-1] ** -0.5
        if ignore_mask is not None:
            scores = scores.masked_fill(ignore_mask, MASKED_LOGIT)
        context = scores.softmax(-1).to(value) @ value
    context = context.transpose(1, 2).flatten(2)
    return [context, key, value] if past_cache else [context]


class Dropout(nn.Module):
    """Dropout whose mask is a slice, at a random offset, of one long random mask.

    It draws one random number per call. torch's draws one per element, a sixth of the training time on a CPU.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        """In training mode, zero random elements and rescale the others to preserve the mean."""
        if not self.training or not self.rate:
            return states
        element_count = states.numel()
        offset_count = max(MIN_DROPOUT_OFFSET_COUNT, 1 << element_count.bit_length())
        mask = _create_dropout_mask(self.rate, 2 * offset_count, states.dtype, states.device)
        offset = int(torch.randint(offset_count, ()))  # on the CPU, so it does not synchronize with a GPU
        return states * mask[offset : offset + element_count].view(states.shape)


@lru_cache(maxsize=16)
def _create_dropout_mask(rate: float, element_count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Use a separate generator, so that a resumed run gets the same masks, whatever is already in the cache."""
    keep_mask = torch.rand(element_count, generator=torch.Generator().manual_seed(0)) >= rate
    return (keep_mask * (1 / (1 - rate))).to(device, dtype)


class AddNorm(nn.Module):
    """The output projection, residual connection and layer normalization that end a sublayer."""

    def __init__(self, inner_width: int, width: int, dropout: float, epsilon: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inner_width, width)
        self.norm = nn.LayerNorm(width, epsilon)
        self.dropout = Dropout(dropout)

    def forward(self, inner_states: Tensor, residual: Tensor) -> Tensor:
        """Project `inner_states` to the width of `residual`, add the two and normalize."""
        states: Tensor = self.norm(residual + self.dropout(self.linear(inner_states)))
        return states


class TransformerLayer(nn.Module):
    """BERT's post-norm layer. With `cross_attention` it is a decoder layer.

    `attention_width` is the total width of the self-attention heads, by default `width`.
    """

    def __init__(
        self,
        width: int,
        head_count: int,
        feed_forward_width: int,
        dropout: float,
        epsilon: float = 1e-5,
        cross_attention: bool = False,
        attention_width: int | None = None,
    ) -> None:
        super().__init__()
        self.head_count = head_count
        attention_width = attention_width or width
        self.query_key_value = nn.Linear(width, 3 * attention_width)
        self.attended = AddNorm(attention_width, width, dropout, epsilon)
        if cross_attention:
            self.cross_query = nn.Linear(width, width)
            self.cross_attended = AddNorm(width, width, dropout, epsilon)
        self.expand = nn.Linear(width, feed_forward_width)
        self.contract = AddNorm(feed_forward_width, width, dropout, epsilon)

    def forward(
        self,
        states: Tensor,
        padding_mask: Tensor | None,
        past_cache: list[Tensor] | None = None,
        cross_cache: list[Tensor] | None = None,
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the new states and the present KV cache. `padding_mask` is true at the source tokens to ignore."""
        query, key, value = self.query_key_value(states).chunk(3, -1)
        self_attention_mask = None if cross_cache else padding_mask
        context, *present_cache = compute_attention(query, key, value, self.head_count, self_attention_mask, past_cache)
        states = self.attended(context, states)
        if cross_cache:
            key, value = cross_cache
            (context,) = compute_attention(self.cross_query(states), key, value, self.head_count, padding_mask)
            states = self.cross_attended(context, states)
        return self.contract(functional.gelu(self.expand(states)), states), present_cache
