"""Trains bundles through the command line, as a user would, and records the time and memory of each run."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import corpora
from deixis import formats
from deixis.core.dataset import Dataset
from deixis.core.storage import write_file_atomically


class Run(NamedTuple):
    """The corpus and the options of one `deixis train` command."""

    corpus: str
    preset: str = "default"
    seed: int = 0
    settings: tuple[str, ...] = ()  # the NAME=VALUE arguments of --set
    teacher: Run | None = None
    logs: bool = False  # whether the teacher also pseudo-labels the logs of SNIPS-70

    @property
    def name(self) -> str:
        """The name of the run's bundle directory, and its key in the results."""
        seed, teacher = self.seed and f"seed{self.seed}", self.teacher and f"taught-by-{self.teacher.preset}"
        parts = self.corpus, self.preset, seed, *self.settings, teacher, self.logs and "logs"
        return "-".join(str(part) for part in parts if part)


class TrainedBundle(NamedTuple):
    """The output of a run."""

    path: Path
    cost: dict[str, float]  # as returned by `measure_command`


def get_or_train_bundle(run: Run, data_directory: Path, bundles_directory: Path) -> TrainedBundle:
    """Train `run` and its teacher, unless the cost file that marks a finished run exists next to the bundle."""
    bundle, cost_path = bundles_directory / run.name, bundles_directory / f"{run.name}.json"
    if not cost_path.exists():
        options = ["--preset", run.preset, "--seed", str(run.seed), *(f"--set={setting}" for setting in run.settings)]
        if run.teacher:
            options += ["--teacher", str(get_or_train_bundle(run.teacher, data_directory, bundles_directory).path)]
        click.echo(f"Training {run.name}", err=True)
        with tempfile.TemporaryDirectory() as input_directory:
            data_arguments = _write_training_data(run, data_directory, Path(input_directory))
            cost = measure_command("train", *data_arguments, "--out", str(bundle), *options)
        write_file_atomically(cost_path, json.dumps(cost).encode())
    return TrainedBundle(bundle, json.loads(cost_path.read_bytes()))


def measure_command(*arguments: str) -> dict[str, float]:
    """Run `deixis` with `arguments`, on one thread, and return its CPU time and peak memory."""
    command = [sys.executable, "-m", "deixis", *arguments]
    with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        exit_code = os.waitstatus_to_exitcode(wait_status)
        raise click.ClickException(f"deixis {' '.join(arguments)} failed with exit code {exit_code}")
    return {"cpu_minutes": round((usage.ru_utime + usage.ru_stime) / 60, 1), "peak_mb": usage.ru_maxrss // 1024}


def _write_training_data(run: Run, data_directory: Path, output_directory: Path) -> list[str]:
    """Write the input files of `run`, and return the `deixis train` arguments that name them."""
    train_path, dev_path, logs_path = (output_directory / name for name in ("train.jsonl", "dev.jsonl", "logs.txt"))
    formats.write(corpora.load_corpus(data_directory, run.corpus, "train"), train_path)
    arguments = [str(train_path)]
    if run.corpus != "snips70":  # SNIPS-70 has no official dev set
        dev_examples = corpora.load_corpus(data_directory, run.corpus, "dev").examples
        formats.write(Dataset([example for example in dev_examples if example.frame]), dev_path)
        arguments += ["--dev", str(dev_path)]
    if run.logs:
        logs_path.write_text(corpora.load_snips70_logs(data_directory), encoding="utf-8")
        arguments += ["--logs", str(logs_path)]
    return arguments
