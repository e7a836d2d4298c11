"""Modules that the taggers and the paraphrase generators share."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


class WordDropout(nn.Module):
    """Replaces rare words with `unknown_id` during training, so that its embedding learns to represent rare words.

    A word that occurs `n` times in `texts` is replaced with probability `max(0.5 / (0.5 + n), min_probability)`.
    """

    probabilities: Tensor

    def __init__(
        self, vocabulary_size: int, unknown_id: int, texts: Iterable[Sequence[int]] = (), min_probability: float = 0.0
    ) -> None:
        super().__init__()
        counts = Counter(word_id for text in texts for word_id in text)
        probabilities = [max(0.5 / (0.5 + counts[word_id]), min_probability) for word_id in range(vocabulary_size)]
        self.register_buffer("probabilities", torch.tensor(probabilities), persistent=False)
        self.unknown_id = unknown_id

    def forward(self, word_ids: Tensor) -> Tensor:
        """Replace random words in training mode; return `word_ids` unchanged in evaluation mode."""
        if not self.training:
            return word_ids
        drop_mask = torch.rand_like(word_ids, dtype=torch.float32) < self.probabilities[word_ids]
        return word_ids.masked_fill(drop_mask, self.unknown_id)


class EagerGraph:
    """Adapts a torch method to the `OnnxSession` interface of the graph that is exported from it."""

    def __init__(self, method: Callable[..., dict[str, Tensor]]) -> None:
        self.method = method

    @torch.inference_mode()
    def run(self, feeds: dict[str, Any]) -> dict[str, Any]:
        """Call the method with the numpy arrays in `feeds` as keyword arguments, and return numpy arrays by name."""
        outputs = self.method(**{name: torch.from_numpy(array) for name, array in feeds.items()})
        return {name: tensor.numpy() for name, tensor in outputs.items()}
