"""Compares the C example with Python's greedy decoding: parses with their values, latency, memory and file size.

    python -m benchmarks.embedding DATA [--model BUNDLE] [--entities FILE] [--value-count N] [--store NAME]

Run .ci/install-tools first, for onnxruntime's headers. Both use the library in Python's onnxruntime package.
"""

import json
import platform
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from itertools import batched
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np

from benchmarks.feature_tables import EMBEDDING_DATASET_TITLES
from benchmarks.paths import RESULTS_DIRECTORY, ROOT, read_results, write_results
from deixis import Parser, formats
from deixis.core.dataset import Entity, Example, get_list_key
from deixis.inference.bundle import BUILT_IN_PATH, Bundle
from deixis.inference.network import ENCODER_GRAPH, STEP_GRAPH
from deixis.inference.session import get_graph_filename
from deixis.lexicon import KnownValues, Lexicon
from deixis_export.graph.external_data import WEIGHTS_FILE
from deixis_export.single_file import write_single_file

C_EXAMPLE_DIRECTORY = ROOT / "examples/c"
TOOLS_DIRECTORY = ROOT / "build/embedding"
RESULTS_PATH = RESULTS_DIRECTORY / "embedding.json"
CHUNK_SIZE = 25  # C and Python alternate after this many utterances
PRINTED_DIFFERENCE_COUNT = 20

type Json = dict[str, Any]


def get_onnxruntime_directory() -> Path:
    """Return the directory of the installed onnxruntime package, which contains its C library."""
    import onnxruntime  # after deixis, which disables its telemetry

    return Path(onnxruntime.__file__).parent


def build_c_example(build_directory: Path, package_directory: Path, *cmake_options: str) -> Path:
    """Build against the C library of the onnxruntime package in `package_directory`. Return the executable's path."""
    library = build_directory / "libonnxruntime.so.1"  # the soname, which the dynamic loader searches for
    library.symlink_to(next(package_directory.glob("capi/libonnxruntime.so.*")))
    options = [f"-DCMAKE_PREFIX_PATH={TOOLS_DIRECTORY / 'conda'}", f"-DONNXRUNTIME_LIBRARY={library}", *cmake_options]
    subprocess.run(
        ["cmake", "-S", C_EXAMPLE_DIRECTORY, "-B", build_directory, *options], check=True, stdout=subprocess.DEVNULL
    )
    subprocess.run(["cmake", "--build", build_directory], check=True, stdout=subprocess.DEVNULL)
    return build_directory / "parse"


def encode_values(values: KnownValues) -> bytes:
    """Convert an `entities` option to the single file's `values` input."""
    lines = []
    for key, items in values.items():
        synonyms = items if isinstance(items, Mapping) else dict.fromkeys(items, ())
        lines += ["\t".join([key, value, *texts]) for value, texts in synonyms.items()] or [key]
    return "".join(f"{line}\n" for line in lines).encode()


def collect_values(entities: Iterable[Entity]) -> dict[str, dict[str, list[str]]]:
    """Return the values and synonyms of `entities` as an `entities` option."""
    values: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for entity in entities:
        qualifiers: Sequence[str | None] = [entity.list_name] if entity.list_name else entity.domains or [None]
        for key in (get_list_key(entity.name, qualifier) for qualifier in qualifiers if entity.name):
            values[key] |= {value: [] for value in entity.values} | entity.synonyms
    return values


def list_frequent_values(examples: Iterable[Example], slot_names: Sequence[str], count: int) -> list[Entity]:
    """Return the `count` most frequent slot texts of `examples` as values, in title case so that each resolves."""
    slots = (slot for example in examples if example.frame for slot in example.frame.all_slots())
    counts = Counter((s.name, s.text.title()) for s in slots if s.name in slot_names and s.text and not s.intents)
    return [Entity(name, [value]) for (name, value), _ in counts.most_common(count)]


def classify_difference(c_parse: Json, python_parse: Json) -> str | None:
    """Return how two results of `Parse.to_dict` differ in anything but their confidence, or None."""
    if c_parse | {"confidence": 0} == python_parse | {"confidence": 0}:
        return None
    if not (c_parse["intent"] and python_parse["intent"]):
        return "declined_only_in_python" if c_parse["intent"] else "declined_in_c"
    c_values, python_values = _pop_values(c_parse), _pop_values(python_parse)
    if c_parse | {"confidence": 0} != python_parse | {"confidence": 0}:
        return "other_frame"
    is_text = all(value in (text, other) for (text, value), (_, other) in zip(c_values, python_values, strict=True))
    return "text_instead_of_value" if is_text else "other_value"


def _pop_values(frame: Json) -> list[tuple[str, Any]]:
    """Remove the value of every slot with words from `frame`. Return (text, value) for each."""
    values = [(slot["text"], slot.pop("value")) for slot in frame["slots"] if slot["spans"]]
    return values + [
        pair for slot in frame["slots"] for nested in slot.get("intents", ()) for pair in _pop_values(nested)
    ]


class Comparison:
    """Accumulates the agreement, the latencies and C's memory, for the C `command` and `parser`."""

    def __init__(self, command: Sequence[str | Path], parser: Parser, values_path: Path) -> None:
        self._command, self._parser = [*command, "--values", values_path, "--time"], parser
        self._values_path = values_path
        self._c_times_ms: list[float] = []
        self._python_times_ms: list[float] = []
        self._confidence_differences: list[float] = []
        self._differences: Counter[str] = Counter()
        self._memory_mb = dict.fromkeys(("VmHWM", "RssAnon"), 0.0)  # by field of /proc/PID/status

    def compare_texts(self, texts: Sequence[str], values: KnownValues) -> None:
        """Parse `texts` with `values` in a new C process and in Python, in alternating chunks after a warm-up."""
        self._values_path.write_bytes(encode_values(values))
        lexicon, pipe = Lexicon.of(values) if values else None, subprocess.PIPE
        with subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8") as process:
            _parse_in_c(process, texts[:1])
            self._parser.parse(texts[0], beam=1, entities=lexicon)
            for chunk in batched(texts, CHUNK_SIZE, strict=False):
                c_parses, c_times_ms = _parse_in_c(process, chunk)
                self._c_times_ms += c_times_ms
                python_parses = []
                for text in chunk:
                    start_time = time.perf_counter()
                    python_parses.append(self._parser.parse(text, beam=1, entities=lexicon))
                    self._python_times_ms.append((time.perf_counter() - start_time) * 1e3)
                for c_parse, python_parse in zip(c_parses, python_parses, strict=True):
                    self._compare_parses(c_parse, python_parse.to_dict())
            sizes_kib = dict(re.findall(r"(\w+):\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()))
        for field, size_mb in self._memory_mb.items():
            self._memory_mb[field] = max(size_mb, round(int(sizes_kib[field]) * 1024 / 1e6, 1))

    def to_dict(self) -> Json:
        """Return the results for all texts so far."""
        return {
            "utterances": len(self._c_times_ms),
            "same_frames": len(self._c_times_ms) - self._differences.total(),
            "differences": dict(self._differences),
            "same_confidences": self._confidence_differences.count(0),
            "largest_confidence_gap": round(max(self._confidence_differences), 4),
            "c_ms": _compute_quantiles(self._c_times_ms),
            "python_ms": _compute_quantiles(self._python_times_ms),
            "median_ratio": round(float(np.median(self._c_times_ms) / np.median(self._python_times_ms)), 3),
            "c_peak_resident_mb": self._memory_mb["VmHWM"],
            "c_anonymous_mb": self._memory_mb["RssAnon"],
        }

    def _compare_parses(self, c_parse: Json, python_parse: Json) -> None:
        """Count a difference, and print the first ones to stderr."""
        self._confidence_differences.append(abs(c_parse["confidence"] - python_parse["confidence"]))
        lines = [json.dumps(parse, ensure_ascii=False) for parse in (c_parse, python_parse)]
        if kind := classify_difference(*map(json.loads, lines)):
            self._differences[kind] += 1
            if self._differences.total() <= PRINTED_DIFFERENCE_COUNT:
                click.echo(f"{kind}\n  C:      {lines[0]}\n  Python: {lines[1]}", err=True)


def _parse_in_c(process: subprocess.Popen[str], texts: Sequence[str]) -> tuple[list[Json], list[float]]:
    """Return the parse of each text, and its time in milliseconds."""
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write("".join(f"{text}\n" for text in texts))
    process.stdin.flush()
    if not all(lines := [process.stdout.readline() for _ in texts]):
        raise click.ClickException(f"the C program exited: {process.stderr.read().strip()}")
    return list(map(json.loads, lines)), [float(process.stderr.readline().split()[0]) for _ in texts]


def group_by_values(examples: Iterable[Example], values: KnownValues) -> list[tuple[list[str], KnownValues]]:
    """Group the texts by their known values: those of `values`, with each key of `Example.entities` replaced."""
    groups: dict[bytes, tuple[list[str], KnownValues]] = {}
    for example in examples:
        example_values = {**values, **example.entities} if example.entities else values
        groups.setdefault(encode_values(example.entities or {}), ([], example_values))[0].append(example.text)
    return list(groups.values())


def _compute_quantiles(times_ms: Sequence[float]) -> dict[str, float]:
    return {"median": round(float(np.median(times_ms)), 3), "p99": round(float(np.quantile(times_ms, 0.99)), 3)}


def count_network_bytes(bundle: Bundle) -> int:
    """Return the total size of the bundle's files that a single file inlines: the two graphs and their weights."""
    filenames = get_graph_filename(ENCODER_GRAPH), get_graph_filename(STEP_GRAPH), WEIGHTS_FILE
    return sum(len(bundle.files[filename]) for filename in filenames)


@click.command(help=__doc__)
@click.argument("data_path", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--model",
    "bundle_path",
    type=click.Path(exists=True, path_type=Path),
    default=BUILT_IN_PATH,
    help="The bundle to measure.  [default: the built-in model]",
)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option(
    "--entities",
    "entities_path",
    type=click.Path(exists=True, path_type=Path),
    help="Pass the values and synonyms of this file at run time.",
)
@click.option("--value-count", type=click.IntRange(0), default=0, help="Also pass the most frequent training values.")
@click.option("--every", "stride", type=click.IntRange(1), default=1, help="Use only every n-th utterance.")
@click.option(
    "--store",
    "dataset_name",
    type=click.Choice(list(EMBEDDING_DATASET_TITLES)),
    help="Also store the results in benchmarks/results/embedding.json, as those of this dataset.",
)
def main(
    data_path: Path,
    bundle_path: Path,
    split: Literal["dev", "test"],
    entities_path: Path | None,
    value_count: int,
    stride: int,
    dataset_name: str | None,
) -> None:
    """Export the single file, build the C example, and print the comparison as JSON."""
    bundle = Bundle.open(bundle_path)
    examples = formats.read(data_path, split=split).examples[::stride]
    entities = formats.read_entities(entities_path) if entities_path else []
    if value_count:
        train_examples = formats.read(data_path, split="train").examples
        entities += list_frequent_values(train_examples, bundle.schema.vocabulary.slot_names, value_count)
    groups = group_by_values(examples, collect_values(entities))
    with tempfile.TemporaryDirectory() as build_directory:
        single_file = Path(build_directory, "parser.onnx")
        write_single_file(bundle_path, single_file)
        executable = build_c_example(Path(build_directory), get_onnxruntime_directory())
        comparison = Comparison([executable, single_file], Parser(bundle, "cpu"), Path(build_directory, "values.tsv"))
        for texts, values in groups:
            comparison.compare_texts(texts, values)
        results = {
            "data": data_path.name,
            "model": bundle_path.name,
            "precision": bundle.precision,
            "processor": re.findall(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[0],
            "python": platform.python_version(),
            "onnxruntime": version("onnxruntime"),
            "run_time_values": max(sum(len(list(items)) for items in values.values()) for _, values in groups),
            **comparison.to_dict(),
            "single_file_mb": round(single_file.stat().st_size / 1e6, 2),
            "parser_graphs_mb": round(count_network_bytes(bundle) / 1e6, 2),
        }
    click.echo(json.dumps(results, indent=2))
    if dataset_name:
        write_results(RESULTS_PATH, read_results(RESULTS_PATH) | {dataset_name: results}, indent=2)


if __name__ == "__main__":
    main()
