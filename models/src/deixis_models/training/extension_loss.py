"""The loss of an extension: the usual loss on new samples, plus distillation from the source on replay samples.

The lower encoder layers are frozen, so a batch carries their output. It also carries the source's outputs.
"""

import torch
from torch import Tensor
from torch.nn import functional

from deixis.inference.bundle import Calibration
from deixis_models.data.batch_loader import Batch
from deixis_models.data.batching import IGNORE_INDEX
from deixis_models.networks.pointer import EncoderOutput, PointerNetwork
from deixis_models.training.loss import PointerLoss

REPLAY_WEIGHT = 4.0
TEMPERATURE = 2.0
STATE_WEIGHT = 10.0  # of the squared relative change of a pooled state
MARGIN = 0.1  # by which a new sample's cosine similarity to its intent's centroid must exceed the threshold
DECLINED_LOGIT = -4.0  # the in-scope target, relative to the threshold, of a text that only the cosine declined


class ExtensionLoss(PointerLoss):
    """Maps a new batch and a replay batch to their loss. `network` must compute the source's function at first."""

    def __init__(self, network: PointerNetwork, frozen_layer_count: int, calibration: Calibration) -> None:
        super().__init__(network, label_smoothing=0)
        self.logit_threshold, self._cosine_threshold = calibration.scope_thresholds
        self._frozen_layer_count = frozen_layer_count

    @torch.no_grad()
    def add_frozen_states(self, batch: Batch) -> Batch:
        """Return `batch` with the output of the frozen layers."""
        network, token_ids = self.network, batch["token_ids"].to(self.network.centroids.device)
        encoder = network.encoder.eval()
        hint_embeddings = network.hint_table(batch["hints"].to(token_ids.device)).sum(2)
        states = encoder.embed_tokens(token_ids.clamp(min=0), hint_embeddings)
        for layer in encoder.layers[: self._frozen_layer_count]:
            states, _ = layer(states, token_ids < 0)
        return batch | {"frozen_states": states.cpu()}

    @torch.no_grad()
    def add_source_outputs(self, batch: Batch) -> Batch:
        """Return the result of `add_frozen_states` with the distillation targets. Call it before training starts."""
        logits, pooled_states = self.compute_logits(batch)
        heads = self.network.apply_heads(pooled_states)
        in_scope = heads.in_scope - self.logit_threshold
        is_distant = self.network.compute_centroid_similarity(pooled_states) < self._cosine_threshold
        # A new centroid may be near such a text, so the in-scope logit must decline it from now on.
        in_scope = in_scope.where(~is_distant, in_scope.clamp(max=DECLINED_LOGIT))
        targets = {"logits": logits, "states": pooled_states, **heads._replace(in_scope=in_scope)._asdict()}
        return batch | {f"source_{name}": tensor for name, tensor in targets.items()}

    def forward(self, batches: tuple[Batch, Batch]) -> Tensor:  # type: ignore[override]
        """Add the mean losses of the two batches."""
        new_batch, replay_batch = batches
        self.network.train()
        new_loss = self._compute_new_loss(new_batch)
        self.network.eval()  # the targets were computed without dropout
        return new_loss + REPLAY_WEIGHT * self._compute_replay_loss(replay_batch)

    def encode_batch(self, batch: Batch) -> EncoderOutput:
        """Continue from the frozen layers' output."""
        states, padding_mask = batch["frozen_states"], batch["token_ids"] < 0
        for layer in self.network.encoder.layers[self._frozen_layer_count :]:
            states, _ = layer(states, padding_mask)
        return self.network.project_states(states, batch["word_starts"], padding_mask)

    def _compute_new_loss(self, batch: Batch) -> Tensor:
        logits, pooled_states = self.compute_logits(batch)
        # The source's intents keep their centroids. The export fits a new intent's, and the batch's mean estimates it.
        intent_ids, directions = batch["symbols"][:, 0], functional.normalize(pooled_states[:, 0].float())
        centroids = self.network.centroids.T[intent_ids.clamp(min=0)]
        batch_centroids = functional.normalize((intent_ids[:, None] == intent_ids).float() @ directions.detach())
        cosines = (directions * centroids.where(centroids.any(1, keepdim=True), batch_centroids)).sum(1)
        shortfalls = functional.relu(self._cosine_threshold + MARGIN - cosines)
        centroid_loss = (shortfalls * (intent_ids != IGNORE_INDEX)).mean()
        return self.compute_loss(batch, logits, pooled_states) + STATE_WEIGHT * centroid_loss

    def _compute_replay_loss(self, batch: Batch) -> Tensor:
        logits, pooled_states = self.compute_logits(batch)
        heads, source_states = self.network.apply_heads(pooled_states), batch["source_states"]
        step_mask = batch["symbols"] != IGNORE_INDEX
        row_mask = functional.pad(batch["word_starts"] > 0, (1, 0), value=True)
        word_mask = row_mask[:, 2:]
        draft_mask = word_mask & step_mask[:, :1]
        changes = (pooled_states - source_states).square().sum(-1) / source_states.square().sum(-1)
        terms = [
            STATE_WEIGHT * (changes[:, 0] + (changes * row_mask).sum(1) / row_mask.sum(1)),
            _compute_divergence(logits, batch["source_logits"])[step_mask],
            _compute_divergence(heads.root, batch["source_root"]),
            _compute_divergence(
                _to_two_classes(heads.in_scope - self.logit_threshold), _to_two_classes(batch["source_in_scope"])
            ),
            0.5 * _compute_divergence(heads.chains, batch["source_chains"])[draft_mask],
            0.5 * _compute_divergence(heads.depths, batch["source_depths"])[draft_mask],
        ]
        if self.network.counts.has_speech_heads:
            disfluency_logits = map(_to_two_classes, (heads.disfluency, batch["source_disfluency"]))
            terms += [
                _compute_divergence(heads.speech_act, batch["source_speech_act"]),
                0.5 * _compute_divergence(*disfluency_logits)[word_mask],
            ]
        return torch.stack([term.sum() for term in terms]).sum() / len(logits)


def _to_two_classes(logits: Tensor) -> Tensor:
    return functional.pad(logits, (1, 0))


def _compute_divergence(logits: Tensor, source_logits: Tensor) -> Tensor:
    """Return the KL divergence at `TEMPERATURE` along the last axis, scaled so that its gradient does not vanish."""
    log_probs, source_log_probs = ((each.float() / TEMPERATURE).log_softmax(-1) for each in (logits, source_logits))
    return TEMPERATURE * functional.kl_div(log_probs, source_log_probs, reduction="none", log_target=True).sum(-1)
