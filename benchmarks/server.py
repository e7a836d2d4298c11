"""Measure the latency that `deixis serve` adds over loopback, and check its responses under concurrent load.

The utterances come from the test split of DATA, or from a short built-in list. The command fails if a request fails or
a response differs from the in-process parse.
"""

import json
import os
import platform
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import click

import deixis
from benchmarks.paths import ANY_PATH, RESULTS_DIRECTORY, write_results
from deixis import formats

WARM_UP_REQUESTS = 100
DEFAULT_UTTERANCES = [
    "remind me to text Ana at 5pm",
    "set a timer for twelve minutes",
    "will it snow in Tromsø this weekend",
    "how long is the drive to the harbour if I leave after lunch",
    "play something by Nina Simone",
    "wake me at a quarter to seven on Thursday",
    "tell Priya that the train is running late",
    "pause",
]


@contextmanager
def start_server(model: Path | None) -> Iterator[int]:
    """Start `deixis serve` in a subprocess, yield its port, and terminate it when the context exits."""
    command = [sys.executable, "-m", "deixis", "serve", "--port", "0", "--device", "cpu"]
    if model:
        command += ["--model", str(model)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor(1) as log_reader:
        try:
            assert server.stderr
            matches = (re.search(r"127\.0\.0\.1:(?P<port>\d+)", line) for line in server.stderr)
            if not (address := next(filter(None, matches), None)):
                raise click.ClickException(f"deixis serve exited with status {server.wait()} before listening")
            log_reader.submit(sys.stderr.writelines, server.stderr)  # a full stderr pipe would block the server
            yield int(address["port"])
        finally:
            server.terminate()


def open_connection(port: int) -> closing[HTTPConnection]:
    """Return a context manager for a keep-alive connection to `port` on loopback."""
    return closing(HTTPConnection("127.0.0.1", port, timeout=30))


def post_json(connection: HTTPConnection, path: str, request_body: bytes) -> bytes:
    """Post `request_body` and return the response body. Raises `HTTPException` unless the status is 200."""
    connection.request("POST", path, request_body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise HTTPException(f"POST {path} returned status {response.status}")
    return body


def request_parse(connection: HTTPConnection, text: str) -> Any:
    """Post `text` to /parse and return the decoded body."""
    return json.loads(post_json(connection, "/parse", json.dumps({"text": text}).encode()))


def measure_latency(parser: deixis.Parser, port: int, texts: list[str], request_count: int) -> dict[str, float]:
    """Return the median times in process and over HTTP. The calls alternate, so machine load affects both equally."""
    in_process_seconds, http_seconds = [], []
    with open_connection(port) as connection:
        for text in islice(cycle(texts), WARM_UP_REQUESTS + request_count):
            parse_start = perf_counter()
            parser.parse(text)
            request_start = perf_counter()
            request_parse(connection, text)
            http_seconds.append(perf_counter() - request_start)
            in_process_seconds.append(request_start - parse_start)
    in_process_ms = 1000 * median(in_process_seconds[WARM_UP_REQUESTS:])
    http_ms = 1000 * median(http_seconds[WARM_UP_REQUESTS:])
    return {"in_process_ms": in_process_ms, "over_http_ms": http_ms, "added_ms": http_ms - in_process_ms}


def run_load_test(
    port: int, expected_responses: list[dict[str, Any]], client_count: int, duration_seconds: float
) -> dict[str, float]:
    """Send requests from concurrent clients, and count the correct responses, incorrect responses and errors."""
    start = perf_counter()

    def run_client(seed: int) -> Counter[str]:
        outcome_counts: Counter[str] = Counter()
        rng = random.Random(seed)
        with open_connection(port) as connection:
            while perf_counter() < start + duration_seconds:
                expected = rng.choice(expected_responses)
                try:
                    outcome_counts["right" if request_parse(connection, expected["text"]) == expected else "wrong"] += 1
                except OSError, HTTPException:
                    outcome_counts["errors"] += 1
                    connection.close()  # the next request reconnects
        return outcome_counts

    with ThreadPoolExecutor(client_count) as pool:
        total_counts = sum(pool.map(run_client, range(client_count)), Counter[str]())
    return {
        "clients": client_count,
        "seconds": duration_seconds,
        **{outcome: total_counts[outcome] for outcome in ("right", "wrong", "errors")},
        "requests_per_second": total_counts.total() / (perf_counter() - start),
    }


@click.command(help=__doc__)
@click.argument("data", nargs=-1, type=ANY_PATH)
@click.option("--model", type=ANY_PATH, metavar="BUNDLE", help="A trained bundle.  [default: the built-in model]")
@click.option(
    "--requests",
    "request_count",
    type=click.IntRange(min=1),
    default=2000,
    show_default=True,
    help="Number of requests for the median latency.",
)
@click.option("--clients", "client_count", type=click.IntRange(min=1), default=64, show_default=True)
@click.option("--seconds", "duration_seconds", default=60.0, show_default=True, help="Duration of the load test.")
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "server.json")
def main(
    data: tuple[Path, ...],
    model: Path | None,
    request_count: int,
    client_count: int,
    duration_seconds: float,
    results_path: Path,
) -> None:
    """Print the results and write them to `results_path`, even if the load test fails."""
    texts = [example.text for example in formats.read(*data, split="test").examples] if data else DEFAULT_UTTERANCES
    texts = random.Random(0).sample(texts, min(len(texts), request_count))
    parser = deixis.load(model, device="cpu")
    with start_server(model) as port:
        latency = measure_latency(parser, port, texts, request_count)
        expected_responses = [parser.parse(text).to_dict() for text in texts]
        load = run_load_test(port, expected_responses, client_count, duration_seconds)
    results = {
        "model": model.name if model else "built-in",
        "utterances": len(texts),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "versions": {name: version(name) for name in ("deixis", "onnxruntime", "fastapi", "uvicorn")},
        "median_latency": latency,
        "load": load,
    }
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results, indent=2)
    if load["wrong"] or load["errors"]:
        raise click.ClickException(f"the load test had {load['wrong']} incorrect responses and {load['errors']} errors")


if __name__ == "__main__":
    main()
