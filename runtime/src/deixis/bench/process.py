"""Measurements that need a subprocess: cold start, peak memory and pipe throughput."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from deixis.core.errors import DeixisError

# The lower bound on the cold start of any parser that uses these two libraries.
_IMPORTS_ONLY_ARGUMENTS = ["-c", "import onnxruntime, tokenizers; print(input())"]


class LineProcess:
    """A subprocess that writes one response line for each request line. Raises `DeixisError` if it exits instead."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process, self._stdin, self._stdout = process, process.stdin, process.stdout

    def send_request(self, text: str) -> bytes:
        """Write `text` as one line, with spaces for its newlines, and return the response line."""
        self._write_lines([text])
        return self._read_response()

    def stream_requests(self, texts: Sequence[str]) -> None:
        """Write all `texts` without waiting in between, and block until every response is read and discarded."""
        # Write from another thread: the process stops reading stdin while its stdout pipe is full.
        with ThreadPoolExecutor(1) as writer:
            writer.submit(self._write_lines, texts)
            for _ in texts:
                self._read_response()

    def read_peak_memory_mb(self) -> float | None:
        """Return the peak resident set size so far, or None on a system without /proc."""
        # getrusage is unsuitable, because there a child inherits the peak of its parent.
        status_path = Path(f"/proc/{self._process.pid}/status")
        for line in status_path.read_text().splitlines() if status_path.exists() else ():
            if line.startswith("VmHWM:"):
                _, kibibytes, _ = line.split()
                return round(int(kibibytes) * 1024 / 1e6, 1)
        return None

    def _write_lines(self, texts: Sequence[str]) -> None:
        self._stdin.write("".join(text.replace("\n", " ") + "\n" for text in texts).encode(errors="replace"))
        self._stdin.flush()

    def _read_response(self) -> bytes:
        if not (line := self._stdout.readline()):
            raise DeixisError(f"the benchmarked process exited with status {self._process.wait()} before responding")
        return line


class Footprint(NamedTuple):
    """The start-up time, memory and disk space of a bundle. The field names are JSON keys."""

    cold_start_ms: float  # from starting `deixis parse` to its first result
    imports_ms: float  # the same for a Python process that only imports onnxruntime and tokenizers
    peak_memory_mb: float | None
    size_mb: float


@contextmanager
def start_line_process(
    arguments: Sequence[object], python: Path = Path(sys.executable), environment: Mapping[str, str] | None = None
) -> Iterator[LineProcess]:
    """Start the interpreter `python` with `arguments`, and kill it when the context exits."""
    command = [str(argument) for argument in (python, *arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield LineProcess(process)
        finally:
            process.kill()


def build_parse_arguments(bundle: Path, device: str = "cpu", threads: int = 1) -> list[object]:
    """Return the interpreter arguments that run `deixis parse` on the lines of stdin."""
    return ["-m", "deixis", "parse", "--model", bundle, "--device", device, "--threads", threads]


def measure_footprint(bundle: Path, device: str, texts: Sequence[str], start_count: int) -> Footprint:
    """Measure the peak memory over all `texts`, then the median of `start_count` starts with a warm page cache."""
    arguments = build_parse_arguments(bundle, device)
    with start_line_process(arguments) as process:
        process.stream_requests(texts)
        peak_memory_mb = process.read_peak_memory_mb()
    cold_starts_ms, imports_ms = [], []
    for _ in range(start_count):
        cold_starts_ms.append(_measure_first_response_ms(arguments, texts[0]))
        imports_ms.append(_measure_first_response_ms(_IMPORTS_ONLY_ARGUMENTS, texts[0]))
    return Footprint(
        cold_start_ms=round(median(cold_starts_ms), 1),
        imports_ms=round(median(imports_ms), 1),
        peak_memory_mb=peak_memory_mb,
        size_mb=round(sum(path.stat().st_size for path in bundle.iterdir()) / 1e6, 2),
    )


def _measure_first_response_ms(arguments: Sequence[object], text: str) -> float:
    start = perf_counter()
    with start_line_process(arguments) as process:
        process.send_request(text)
        return 1000 * (perf_counter() - start)
