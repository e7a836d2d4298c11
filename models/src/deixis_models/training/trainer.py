"""The training loop, on accelerate: CPU or CUDA, one process or several, resumable after each evaluation interval."""

import logging
import math
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device, set_seed
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel
from tqdm import tqdm

from deixis.core.errors import DeviceError
from deixis.core.garbage_collection import pause_garbage_collector

logger = logging.getLogger("deixis")

Weights = dict[str, Tensor]

WARM_UP_FRACTION = 0.08
MAX_GRADIENT_NORM = 5.0
STEPS_PER_AVERAGE_UPDATE = 8

# Prefixes of the tensor keys in `resume.safetensors`
_AVERAGE_PREFIX = "average/"
_OPTIMIZER_PREFIX = "optimizer/"


def has_cpu_bfloat16() -> bool:
    """Return whether the CPU has AVX-512 BF16 or AMX instructions."""
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def create_accelerator(device: str = "auto") -> Accelerator:
    """Select the device, with mixed precision if its hardware supports it. Raises `DeviceError` if CUDA is missing."""
    if device == "cuda" and not torch.cuda.is_available():
        raise DeviceError("device is 'cuda', but torch finds no CUDA device: check the driver and the torch build")
    uses_cpu = device == "cpu" or not torch.cuda.is_available()
    if uses_cpu:
        # torch's cache of oneDNN kernels duplicates oneDNN's own, and costs hundreds of megabytes with no speedup.
        os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
        precision = "bf16" if has_cpu_bfloat16() else "no"
    else:
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    handlers = [DistributedDataParallelKwargs(find_unused_parameters=True)]
    return Accelerator(cpu=uses_cpu, mixed_precision=precision, kwargs_handlers=handlers)


@dataclass(frozen=True)
class Schedule:
    """The length of a run, in evaluation intervals, and its learning rate curve."""

    interval_count: int
    batches_per_interval: int  # over all processes
    seed: int
    noam: bool = False
    average_fraction: float = 0.0  # the weights are averaged over this final fraction of the run

    def compute_rate_factor(self, progress: float) -> float:
        """Return the multiplier of the peak learning rate at `progress`, which is between 0 and 1 exclusive."""
        decay = math.sqrt(WARM_UP_FRACTION / progress) if self.noam else (1 - progress) / (1 - WARM_UP_FRACTION)
        return min(progress / WARM_UP_FRACTION, decay)


class Trainer:
    """Trains `loss_module`, which maps a batch to its loss.

    Each parameter group has its peak learning rate in `lr`. It may set `frozen_until` to the fraction of the run
    during which it is frozen.
    """

    def __init__(
        self,
        accelerator: Accelerator,
        loss_module: nn.Module,
        parameter_groups: list[dict[str, Any]],
        schedule: Schedule,
        optimizer_class: type[torch.optim.AdamW] = torch.optim.AdamW,
    ) -> None:
        self._accelerator, self._schedule = accelerator, schedule
        self._peak_rates = [group["lr"] for group in parameter_groups]
        loss_module.to(accelerator.device)
        self._averaged_model = AveragedModel(loss_module) if schedule.average_fraction else None
        with pause_garbage_collector():  # the first optimizer imports torch._dynamo, with hundreds of modules
            optimizer = optimizer_class(parameter_groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self._loss_module, self.optimizer = accelerator.prepare(loss_module, optimizer)

    def run_intervals(
        self,
        get_batches: Callable[[int], Iterable[Any]],
        finish_interval: Callable[[int], str],
        first_interval: int = 0,
        title: str = "Training",
    ) -> None:
        """Train from `first_interval` to the end of the schedule. Both callbacks take the interval's index.

        `get_batches` returns the batches of all processes. `finish_interval` runs only in the main process: it
        evaluates and saves, and returns a status for the progress display, which may be empty.
        """
        accelerator, schedule = self._accelerator, self._schedule
        steps_per_interval = schedule.batches_per_interval // accelerator.num_processes
        step_count = schedule.interval_count * steps_per_interval
        with tqdm(
            desc=title,
            total=step_count,
            initial=first_interval * steps_per_interval,
            mininterval=1,
            disable=None if accelerator.is_main_process else True,  # None disables it unless stderr is a terminal
        ) as progress_bar:
            for interval in range(first_interval, schedule.interval_count):
                set_seed((schedule.seed * 1000 + interval) % 2**31, device_specific=True)
                self._loss_module.train()
                batches = islice(get_batches(interval), accelerator.process_index, None, accelerator.num_processes)
                for step, batch in enumerate(islice(batches, steps_per_interval), interval * steps_per_interval):
                    self._run_step(send_to_device(batch, accelerator.device), (step + 1) / (step_count + 1))
                    self._update_average(step_count - 1 - step, schedule.average_fraction * step_count)
                    progress_bar.update()
                self._loss_module.eval()
                if accelerator.is_main_process:
                    with torch.no_grad():
                        status = finish_interval(interval)
                    if progress_bar.disable:
                        heading = f"{title}, evaluation interval {interval + 1} of {schedule.interval_count}"
                        logger.info("%s", f"{heading}: {status}" if status else heading)
                    elif status:
                        progress_bar.set_postfix_str(status)
                accelerator.wait_for_everyone()

    def autocast(self) -> AbstractContextManager[None]:
        """Return the run's mixed-precision context. It caches cast weights, so weights must not change inside it."""
        context: AbstractContextManager[None] = self._accelerator.autocast()
        return context

    def load_averaged_weights(self) -> None:
        """Replace the module's weights with their running average. The schedule must have an `average_fraction`."""
        assert self._averaged_model is not None
        self._unwrap_module().load_state_dict(self._averaged_model.module.state_dict())

    def get_state(self) -> Weights:
        """Return the weights, the optimizer's state and, once averaging has begun, the average, as one flat dict."""
        state = {
            f"{_OPTIMIZER_PREFIX}{parameter_index}/{name}": tensor
            for parameter_index, tensors in self.optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }
        if self._averaged_model is not None and self._averaged_model.n_averaged:
            state |= self._averaged_model.state_dict(prefix=_AVERAGE_PREFIX)
        return self._unwrap_module().state_dict() | state

    def load_state(self, state: Weights) -> None:
        """Restore the result of `get_state`."""
        weights: Weights = {}
        averaged_weights: Weights = {}
        optimizer_state: dict[int, Weights] = {}
        for key, tensor in state.items():
            if key.startswith(_OPTIMIZER_PREFIX):
                _, parameter_index, name = key.split("/")
                optimizer_state.setdefault(int(parameter_index), {})[name] = tensor
            elif key.startswith(_AVERAGE_PREFIX):
                averaged_weights[key.removeprefix(_AVERAGE_PREFIX)] = tensor
            else:
                weights[key] = tensor
        if averaged_weights and self._averaged_model is not None:
            self._averaged_model.load_state_dict(averaged_weights)
        self._unwrap_module().load_state_dict(weights)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": optimizer_state})

    def _unwrap_module(self) -> nn.Module:
        module: nn.Module = self._accelerator.unwrap_model(self._loss_module)
        return module

    def _run_step(self, batch: Any, progress: float) -> None:
        for group, peak_rate in zip(self.optimizer.param_groups, self._peak_rates, strict=True):
            group["lr"] = peak_rate * self._schedule.compute_rate_factor(progress)
            for parameter in group["params"]:
                parameter.requires_grad_(progress >= group.get("frozen_until", 0))
        self._accelerator.backward(self._loss_module(batch))
        self._accelerator.clip_grad_norm_(self._loss_module.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _update_average(self, remaining_steps: int, window_steps: float) -> None:
        is_due = remaining_steps < window_steps and not remaining_steps % STEPS_PER_AVERAGE_UPDATE
        if self._averaged_model is not None and is_due:
            self._averaged_model.update_parameters(self._unwrap_module())
