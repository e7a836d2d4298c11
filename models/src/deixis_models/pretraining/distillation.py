"""The teachers' targets, and the students' loss on them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.data.batching import IGNORE_INDEX
from deixis_models.networks.encoder import Encoder
from deixis_models.pretraining.corpus import NO_TASK, Batch
from deixis_models.pretraining.multi_task import HeadTensors, MultiTaskNetwork

TEMPERATURE = 2.0
NEIGHBOR_COUNT = 24
REPLACEMENT_RATE = 0.15  # of the tokens, in half of the utterances
# The general teacher's token states come from this fraction of its depth. Later layers repeat the sentence embedding.
TOKEN_STATE_DEPTH = 0.75
FEATURE_WEIGHTS = 1.0, 0.5, 0.7  # general token states, the sentence embedding, the task teacher's token states
HEAD_WEIGHTS = 2.0, 1.0, 1.0, 2.0, 0.5  # in the order of `HeadTensors`
RIDGE_FACTOR = 0.02
LABEL_WEIGHT = 0.6  # multiplies `HEAD_WEIGHTS` if there is no task teacher


class Targets(NamedTuple):
    """A batch with replaced tokens, and the teachers' outputs for it."""

    batch: Batch
    features: list[Tensor]  # standardized, in the order of `FEATURE_WEIGHTS`
    probabilities: list[Tensor]  # in the order of `HeadTensors`; empty without a task teacher


class Teachers:
    """A general sentence encoder, and optionally a copy of it that is fine-tuned on the tasks.

    Replacement tokens are drawn from `word_ids`, most frequent first. `calibration_batches` set each feature's scale.
    """

    @torch.no_grad()
    def __init__(
        self,
        general: Encoder,
        task_network: MultiTaskNetwork | None,
        word_ids: Tensor,
        calibration_batches: Sequence[Batch],
    ) -> None:
        self._general, self._task_network, self._word_ids = general, task_network, word_ids
        table = general.words(torch.arange(general.shape.vocabulary, device=word_ids.device))
        directions = functional.normalize(table - table.mean(0))
        similarities = (chunk @ directions[word_ids].T for chunk in directions.split(2048))
        self._neighbors = word_ids[torch.cat([chunk.topk(NEIGHBOR_COUNT).indices for chunk in similarities])]
        self._moments = []
        for features in zip(*map(self._compute_features, calibration_batches), strict=True):
            deviation, mean = torch.std_mean(torch.cat([feature.flatten(0, 1) for feature in features]).float(), 0)
            self._moments.append((mean, 1 / deviation.clamp(min=deviation.median())))

    @torch.no_grad()
    def compute_targets(self, batch: Batch) -> Targets:
        """Replace some tokens with similar or random words, so that students learn the whole vocabulary."""
        token_ids = batch.token_ids
        selection, choice, kind = torch.rand(3, *token_ids.shape, device=token_ids.device)
        is_replaced = (selection < REPLACEMENT_RATE) & (selection[:, :1] < 0.5) & batch.is_word_start.bool()
        if not self._task_network:  # a replacement could invalidate the labels
            is_replaced &= (batch.speech_acts == IGNORE_INDEX)[:, None]
        replacements = torch.where(
            kind < 0.6,
            self._neighbors[token_ids, (choice * (NEIGHBOR_COUNT - 0.01)).long()],
            self._word_ids[(choice**1.3 * (len(self._word_ids) - 1)).long()],
        )
        batch = batch._replace(token_ids=torch.where(is_replaced, replacements, token_ids))
        features = self._compute_features(batch)
        logits = self._task_network.apply_heads(features[-1], batch.tasks) if self._task_network else ()
        standardized = [(x - mean) * scale for x, (mean, scale) in zip(features, self._moments, strict=True)]
        return Targets(batch, standardized, [(x / TEMPERATURE).softmax(-1) for x in logits])

    def _compute_features(self, batch: Batch) -> list[Tensor]:
        layer_states = list(self._general.iterate_states(batch.token_ids))
        token_states = layer_states[round(TOKEN_STATE_DEPTH * len(layer_states)) - 1]
        task_states = [self._task_network.encoder(batch.token_ids)] if self._task_network else []
        return [token_states, layer_states[-1].mean(1, keepdim=True), *task_states]


class DistillationLoss(nn.Module):
    """Maps `Targets` to the sum of the losses of `students`, which so share the teachers' forward pass.

    Each student predicts the features through linear layers, which start as least-squares fits to `initial_targets`.
    """

    def __init__(self, students: Sequence[MultiTaskNetwork], initial_targets: Sequence[Targets]) -> None:
        super().__init__()
        self.students = nn.ModuleList(students)
        self.regressors = nn.ModuleList(_fit_regressors(student.encoder, initial_targets) for student in students)

    def forward(self, targets: Targets) -> Tensor:
        """Add the squared error of each regressed feature to the heads' cross-entropy, per token."""
        losses = []
        for student, regressors in zip(self.students, self.regressors, strict=True):
            assert isinstance(student, MultiTaskNetwork) and isinstance(regressors, nn.ModuleList)
            states = student.encoder(targets.batch.token_ids)
            for weight, regressor, x, feature in zip(
                FEATURE_WEIGHTS, regressors, _list_regressor_inputs(states), targets.features, strict=False
            ):
                losses.append(weight * functional.mse_loss(regressor(x).float(), feature))
            for weight, loss in zip(HEAD_WEIGHTS, _compute_head_losses(student, states, targets), strict=True):
                losses.append(weight * loss / targets.batch.token_ids.numel())
        return torch.stack(losses).sum()


def _list_regressor_inputs(states: Tensor) -> list[Tensor]:
    return [states, states.mean(1, keepdim=True), states]


@torch.no_grad()
def _fit_regressors(encoder: Encoder, targets: Sequence[Targets]) -> nn.ModuleList:
    inputs = [_list_regressor_inputs(encoder(target.batch.token_ids)) for target in targets]
    regressors = nn.ModuleList()
    for index in range(len(targets[0].features)):
        x = functional.pad(torch.cat([states[index].flatten(0, 1) for states in inputs]), (0, 1), value=1)
        y = torch.cat([target.features[index].flatten(0, 1) for target in targets]).float()
        moments = x.T @ x
        moments.diagonal().add_(RIDGE_FACTOR * moments.diagonal().median())
        solution = torch.linalg.solve(moments, x.T @ y)
        regressor = nn.Linear(encoder.shape.width, y.shape[1], device=y.device)
        regressor.load_state_dict({"weight": solution[:-1].T, "bias": solution[-1]})
        regressors.append(regressor)
    return regressors


def _compute_head_losses(student: MultiTaskNetwork, states: Tensor, targets: Targets) -> list[Tensor]:
    """Sum each head's cross-entropy with the task teacher's probabilities, or else with the labels."""
    batch = targets.batch
    if not targets.probabilities:
        return [LABEL_WEIGHT * loss for loss in student.compute_label_losses(states, batch)]
    has_task, is_word = (batch.tasks != NO_TASK)[:, None], batch.is_word_start.bool()
    masks = HeadTensors(has_task, has_task & is_word, has_task & is_word, torch.ones_like(has_task), is_word)
    heads = zip(student.apply_heads(states, batch.tasks), targets.probabilities, masks, strict=True)
    return [
        -TEMPERATURE * ((probabilities * (logits / TEMPERATURE).log_softmax(-1)).sum(-1) * mask).sum()
        for logits, probabilities, mask in heads
    ]
