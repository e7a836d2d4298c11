"""Training of the small recurrent networks: the taggers and the paraphrase generators."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from accelerate.utils import set_seed
from torch import Tensor, nn

from deixis_models.training.trainer import Schedule, Trainer, Weights, create_accelerator

INTERVAL_COUNT = 5

Row = Sequence[Sequence[int]]  # the columns of one training item: the input's word IDs, then any targets


@dataclass(frozen=True)
class FitConfig:
    """The hyperparameters of `fit_network`."""

    title: str  # of the progress messages
    total_row_count: float  # the number of rows to train on over the whole run, counting repeats
    batch_size: int
    peak_learning_rate: float
    seed: int
    device: str


def fit_network[Network: nn.Module](
    build_network: Callable[[], Network],
    rows: Sequence[Row],
    config: FitConfig,
    evaluate_network: Callable[[Network], float],
) -> tuple[Weights, float]:
    """Return the weights with the highest `evaluate_network` score after any evaluation interval, and that score.

    The network takes one tensor for each column of `rows`, and returns its summed loss. The inputs of a batch have
    equal lengths, so no LSTM reads padding; targets are padded with -1. Only the main process gets weights.
    """
    accelerator = create_accelerator(config.device)
    set_seed(config.seed)
    network = build_network()
    rows_by_length = defaultdict(list)
    for row in rows:
        rows_by_length[len(row[0])].append(row)
    buckets = list(rows_by_length.values())
    batches_per_epoch = sum(math.ceil(len(bucket) / config.batch_size) for bucket in buckets)
    batch_count = batches_per_epoch * config.total_row_count / len(rows)
    steps_per_interval = math.ceil(batch_count / INTERVAL_COUNT / accelerator.num_processes)
    schedule = Schedule(INTERVAL_COUNT, steps_per_interval * accelerator.num_processes, config.seed)
    batches = _iterate_batches(buckets, config.batch_size, random.Random(config.seed))
    best_weights: Weights = {}
    best_score = -math.inf

    def get_batches(_interval: int) -> list[list[Tensor]]:
        return [next(batches) for _ in range(schedule.batches_per_interval)]

    def finish_interval(_interval: int) -> str:
        nonlocal best_weights, best_score
        snapshot = build_network().eval()
        snapshot.load_state_dict(network.state_dict())
        with torch.autocast(accelerator.device.type, enabled=False):
            score = evaluate_network(snapshot)
        if score >= best_score:
            best_weights, best_score = snapshot.state_dict(), score
        return f"dev score {score:.2f}"

    parameter_groups = [{"params": [*network.parameters()], "lr": config.peak_learning_rate}]
    trainer = Trainer(accelerator, _MeanLoss(network, config.batch_size), parameter_groups, schedule)
    trainer.run_intervals(get_batches, finish_interval, title=config.title)
    return best_weights, best_score


def collate_rows(rows: Sequence[Row]) -> list[Tensor]:
    """Return one tensor [rows, max length] for each column, padded with -1."""
    return [_pad_column(column) for column in zip(*rows, strict=True)]


class _MeanLoss(nn.Module):
    """Divides by the full batch size, so that the rows of a rare length, in a small batch, get no extra weight."""

    def __init__(self, network: nn.Module, batch_size: int) -> None:
        super().__init__()
        self.network, self.batch_size = network, batch_size

    def forward(self, batch: list[Tensor]) -> Tensor:
        # At these sizes, half precision costs an LSTM more in conversions than it saves.
        with torch.autocast(batch[0].device.type, enabled=False):
            loss: Tensor = self.network(*batch)
        return loss / self.batch_size


def _iterate_batches(buckets: list[list[Row]], batch_size: int, rng: random.Random) -> Iterator[list[Tensor]]:
    """Yield shuffled batches endlessly, each from a single bucket."""
    while True:
        shuffled_buckets = [rng.sample(bucket, len(bucket)) for bucket in buckets]
        batches = [
            bucket[start : start + batch_size]
            for bucket in shuffled_buckets
            for start in range(0, len(bucket), batch_size)
        ]
        yield from map(collate_rows, rng.sample(batches, len(batches)))


def _pad_column(sequences: Sequence[Sequence[int]]) -> Tensor:
    max_length = max(map(len, sequences))
    return torch.tensor([[*sequence, *[-1] * (max_length - len(sequence))] for sequence in sequences])
