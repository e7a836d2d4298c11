"""Parses a log with one utterance per line on Ray Data, and writes Parquet. Requires `pip install "ray[data]"`.

python examples/ray/label_logs.py LOG OUTPUT_DIRECTORY [BUNDLE]
"""

import json
import sys
from pathlib import Path
from typing import Any

import ray.data

import deixis


class BatchParser:
    """A Ray actor that maps a `text` column to a `parse` column of JSON strings."""

    def __init__(self, parser: deixis.Parser) -> None:
        self.parser = parser  # pickled together with its bundle, so workers need no copy of the bundle directory

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[str]]:
        return {"parse": [json.dumps(parse.to_dict()) for parse in self.parser.parse_batch(batch["text"])]}


def main(log_path: str, output_directory: str, bundle_path: str | None = None) -> None:
    """Parse every line of `log_path`, with the built-in model if `bundle_path` is None."""
    lines = ray.data.read_text(str(Path(log_path).resolve()))
    parses = lines.map_batches(BatchParser, fn_constructor_args=[deixis.load(bundle_path)], batch_size=4096)
    parses.write_parquet(str(Path(output_directory).resolve()))


if __name__ == "__main__":
    main(*sys.argv[1:])
