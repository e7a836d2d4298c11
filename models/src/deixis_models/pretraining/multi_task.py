"""An encoder with the draft heads of every pretraining task, and the shared speech heads."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.data.batching import IGNORE_INDEX
from deixis_models.networks.encoder import Encoder
from deixis_models.networks.layers import MASKED_LOGIT
from deixis_models.networks.pointer import SpeechHeads
from deixis_models.pretraining.corpus import Batch, Corpus
from deixis_models.pretraining.tasks import ClassCounts

EVALUATION_TOKEN_COUNT = 8192


class HeadTensors(NamedTuple):
    """One tensor for each head, with the leading axes [batch, 1] for an utterance and [batch, tokens] for words."""

    roots: Tensor
    chains: Tensor
    depths: Tensor
    speech_acts: Tensor
    disfluencies: Tensor


class MultiTaskNetwork(nn.Module):
    """The tasks' classes lie side by side in each draft head. An utterance sees only those of its own task."""

    class_tasks: Tensor
    class_offsets: Tensor  # [draft heads, tasks]

    def __init__(self, encoder: Encoder, class_counts: Sequence[ClassCounts]) -> None:
        super().__init__()
        self.encoder, self.speech_heads = encoder, SpeechHeads(encoder.shape.width)
        counts = torch.tensor(class_counts).T
        self._head_sizes = counts.sum(1).tolist()
        self.draft_heads = nn.ModuleList(nn.Linear(encoder.shape.width, size) for size in self._head_sizes)
        self.register_buffer("class_tasks", torch.cat([torch.repeat_interleave(row) for row in counts]))
        self.register_buffer("class_offsets", counts.cumsum(1) - counts)

    def apply_heads(self, states: Tensor, tasks: Tensor) -> HeadTensors:
        """Compute float32 logits from the encoder's `states`."""
        mean_states = states.mean(1, keepdim=True)
        masks = (self.class_tasks != tasks[:, None, None]).split(self._head_sizes, -1)
        roots, chains, depths = (
            head(inputs).masked_fill(mask, MASKED_LOGIT).float()
            for head, inputs, mask in zip(self.draft_heads, (mean_states, states, states), masks, strict=True)
        )
        disfluencies = functional.pad(self.speech_heads.disfluency(states), (1, 0))
        return HeadTensors(
            roots, chains, depths, self.speech_heads.speech_act(mean_states).float(), disfluencies.float()
        )

    def build_targets(self, batch: Batch) -> HeadTensors:
        """Return the class of each head, or `IGNORE_INDEX`."""
        offsets = self.class_offsets[:, batch.tasks, None]
        roots, chains, depths = (
            torch.where(classes == IGNORE_INDEX, classes, classes + offset)
            for classes, offset in zip((batch.roots[:, None], batch.chains, batch.depths), offsets, strict=True)
        )
        return HeadTensors(roots, chains, depths, batch.speech_acts[:, None], batch.disfluencies)

    def forward(self, batch: Batch) -> Tensor:
        """Return the supervised loss per utterance."""
        return torch.stack(self.compute_label_losses(self.encoder(batch.token_ids), batch)).sum() / len(batch.tasks)

    def compute_label_losses(self, states: Tensor, batch: Batch) -> list[Tensor]:
        """Return the summed cross-entropy of each head, from the encoder's `states`."""
        pairs = zip(self.apply_heads(states, batch.tasks), self.build_targets(batch), strict=True)
        return [functional.cross_entropy(x.flatten(0, 1), y.flatten(), reduction="sum") for x, y in pairs]

    @torch.no_grad()
    def predict_drafts(self, batch: Batch) -> Iterator[tuple[int, list[int], list[int], float]]:
        """Yield each utterance's root, its words' chains and depths, and the probability of all of them together."""
        logits = self.apply_heads(self.encoder(batch.token_ids), batch.tasks)
        scores, classes = zip(*(x.log_softmax(-1).max(-1) for x in logits[:3]), strict=True)
        probabilities = (scores[0][:, 0] + ((scores[1] + scores[2]) * batch.is_word_start).sum(1)).exp()
        offsets = self.class_offsets[:, batch.tasks, None]
        columns = [(head_classes - offset).tolist() for head_classes, offset in zip(classes, offsets, strict=True)]
        for [root], chains, depths, is_word_start, probability in zip(
            *columns, batch.is_word_start.tolist(), probabilities.tolist(), strict=True
        ):
            yield root, list(compress(chains, is_word_start)), list(compress(depths, is_word_start)), probability

    @torch.no_grad()
    def measure_exact_match(self, corpus: Corpus) -> float:
        """Return the percentage of the utterances in `corpus` for which every head is correct."""
        is_correct = []
        for _, batch in corpus.iterate_batches(EVALUATION_TOKEN_COUNT):
            logits = self.apply_heads(self.encoder(batch.token_ids), batch.tasks)
            pairs = zip(logits, self.build_targets(batch), strict=True)
            is_correct.append(torch.cat([(x.argmax(-1) == y) | (y == IGNORE_INDEX) for x, y in pairs], 1).all(1))
        return round(100 * float(torch.cat(is_correct).float().mean()), 2)
