"""The pointer network's training loss and teacher-forced exact match."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.data.batching import IGNORE_INDEX
from deixis_models.networks.layers import MASKED_LOGIT
from deixis_models.networks.pointer import EncoderOutput, PointerNetwork


class PointerLoss(nn.Module):
    """Maps a batch from `collate_samples` to the sum of the decoder, scope, draft and speech losses."""

    def __init__(self, network: PointerNetwork, label_smoothing: float) -> None:
        super().__init__()
        self.network = network  # the attribute name is the prefix of the tensor keys in `resume.safetensors`
        self.label_smoothing = label_smoothing
        self.logit_threshold = 0.0  # the in-scope logit at the decision boundary

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        """Run the network and `compute_loss`."""
        return self.compute_loss(batch, *self.compute_logits(batch))

    def compute_loss(self, batch: dict[str, Tensor], logits: Tensor, encoder_rows: Tensor) -> Tensor:
        """Sum over symbols and average over utterances, so that a symbol has the same weight in every batch."""
        symbols = batch["symbols"]
        in_scope = symbols[:, 0] != IGNORE_INDEX
        loss = _sum_cross_entropy(logits, symbols)
        if self.label_smoothing:
            valid_mask = logits > MASKED_LOGIT
            uniform_loss = -(logits.log_softmax(-1) * valid_mask).sum(-1) / valid_mask.sum(-1)
            loss = torch.lerp(loss, (uniform_loss * (symbols != IGNORE_INDEX)).sum(), self.label_smoothing)
        heads = self.network.apply_heads(encoder_rows)
        loss = loss + functional.binary_cross_entropy_with_logits(
            heads.in_scope.flatten().float() - self.logit_threshold, in_scope.float(), reduction="sum"
        )
        if self.network.decoder_shape.cursor:
            loss = loss + _sum_cross_entropy(heads.root, symbols[:, :1])
            for word_logits, targets in ((heads.chains, batch["chains"]), (heads.depths, batch["depths"])):
                loss = loss + 0.5 * _sum_cross_entropy(word_logits, targets.where(in_scope[:, None], IGNORE_INDEX))
        if self.network.counts.has_speech_heads:
            loss = loss + _sum_cross_entropy(heads.speech_act, batch["speech_acts"])
            loss = loss + 0.5 * _sum_cross_entropy(functional.pad(heads.disfluency, (1, 0)), batch["disfluencies"])
        return loss / len(symbols)

    def count_exact_matches(self, batch: dict[str, Tensor]) -> int:
        """Count the targets that greedy decoding would find: each symbol is the argmax given the preceding ones."""
        logits, _ = self.compute_logits(batch)
        is_correct = (logits.argmax(-1) == batch["symbols"]) | (batch["symbols"] == IGNORE_INDEX)
        return int(is_correct.all(1).sum())

    def encode_batch(self, batch: dict[str, Tensor]) -> EncoderOutput:
        """Run the network's encoder."""
        token_ids = batch["token_ids"]
        return self.network.encode(token_ids.clamp(min=0), batch["word_starts"], batch["hints"], token_ids < 0)

    def compute_logits(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return the decoder's logits, with the pointers to padding masked, and the encoder's `pooled_states`."""
        network, padding_mask = self.network, batch["token_ids"] < 0
        encoded = self.encode_batch(batch)
        empty_cache = network.create_empty_cache(len(encoded.pooled_states))
        logits, _ = network.decode(batch["steps"], encoded.memory, encoded.cross_cache, empty_cache, padding_mask)
        padding_pointers = functional.pad(batch["word_starts"][:, 1:] == 0, (2 * network.counts.label_count, 0))
        return logits.float().masked_fill(padding_pointers[:, None], MASKED_LOGIT), encoded.pooled_states


def _sum_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2).float(), targets.flatten(), reduction="sum")
