"""Runs a real Rasa server on loopback, as a base parser for the paraphrase benchmark."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import yaml

from benchmarks.baselines.diet import RASA_ENVIRONMENT, to_rasa_json
from deixis.core.dataset import Dataset
from deixis.paraphrase.rasa import RasaError, RasaServer

# The closest equivalent of the paper's SVM and CRF pipeline in Rasa 3.6 that needs no word vectors.
PIPELINE = ["WhitespaceTokenizer", "CountVectorsFeaturizer", "LogisticRegressionClassifier", "CRFEntityExtractor"]
STARTUP_TIMEOUT_SECONDS = 300


@contextmanager
def run_rasa_server(dataset: Dataset, python: Path) -> Iterator[tuple[RasaServer, str]]:
    """Train Rasa on `dataset` with the interpreter `python`, and serve the model. Yield a client and Rasa's version."""
    python, environment = python.absolute(), os.environ | RASA_ENVIRONMENT
    version_script = "from importlib.metadata import version; print(version('rasa'))"
    version = subprocess.check_output([python, "-c", version_script], text=True).strip()
    with tempfile.TemporaryDirectory() as directory:
        pipeline = [{"name": name} for name in PIPELINE]
        config = {"recipe": "default.v1", "assistant_id": "benchmark", "language": "en", "pipeline": pipeline}
        Path(directory, "config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
        Path(directory, "nlu.json").write_text(json.dumps(to_rasa_json(dataset)), encoding="utf-8")
        train_arguments = ["train", "nlu", "--config", "config.yml", "--nlu", "nlu.json"]
        subprocess.run([python, "-m", "rasa", *train_arguments], cwd=directory, env=environment, check=True)

        with socket.create_server(("127.0.0.1", 0)) as listener:  # lets the operating system select a free port
            _, port = listener.getsockname()
        serve_arguments = ["run", "--enable-api", "--interface", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen([python, "-m", "rasa", *serve_arguments], cwd=directory, env=environment) as process:
            try:
                server = RasaServer(f"http://127.0.0.1:{port}")
                _wait_until_ready(server, process)
                yield server, version
            finally:
                process.terminate()


def _wait_until_ready(server: RasaServer, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            server.assess("hello")
        except RasaError:
            time.sleep(1)
        else:
            return
    raise click.ClickException(f"Rasa exited, or did not serve {server.url} within {STARTUP_TIMEOUT_SECONDS} seconds")
