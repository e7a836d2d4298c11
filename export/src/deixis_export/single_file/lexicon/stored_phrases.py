"""Builds a `PhraseTable` at export, by running the nodes that index a caller's values at run time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnxruntime

from deixis_export.graph.builder import Builder
from deixis_export.single_file.lexicon.fingerprints import hash_text
from deixis_export.single_file.lexicon.phrase_table import COLUMN_COUNT, PhraseTable, build_rows, describe_phrases


class StoredPhrase(NamedTuple):
    """A phrase of the bundle."""

    text: str
    source_id: int
    value_json: bytes  # empty for a phrase that is only a hint
    is_synonym: bool = False


def add_phrase_table(op: Builder, phrases: Sequence[StoredPhrase]) -> PhraseTable:
    """Store the table of `phrases`, none of which may fold to nothing, as constants of the current graph."""
    value_bytes, value_starts = bytearray(b"\0"), {b"": 0}
    for phrase in phrases:
        if value_starts.setdefault(phrase.value_json, len(value_bytes)) == len(value_bytes):
            value_bytes += phrase.value_json
    columns = [(p.source_id, p.is_synonym, *[value_starts[p.value_json]] * 2, len(p.value_json)) for p in phrases]
    lengths = np.array([len(phrase.text) for phrase in phrases])
    ends = np.cumsum(lengths + 1) - 1
    text = "".join(f"{phrase.text}\n" for phrase in phrases)
    feeds = {
        "code_points": np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"),
        "starts": ends - lengths,
        "ends": ends,
        "columns": np.array(columns),
    }
    (rows,) = _create_indexing_session().run(None, {name: feed.astype(np.int64) for name, feed in feeds.items()})
    return PhraseTable(op.add_constant(rows), len(rows), op.add_constant(np.frombuffer(value_bytes, np.uint8)))


def _create_indexing_session() -> onnxruntime.InferenceSession:
    op = Builder()
    code_points, starts, ends = (op.add_input(name, np.int64, [name]) for name in ("code_points", "starts", "ends"))
    descriptions = describe_phrases(op, code_points, hash_text(op, code_points), starts, ends)
    phrases = op.concatenate(descriptions, op.add_input("columns", np.int64, ["phrases", "columns"]), axis=1)
    op.add_output("rows", build_rows(op, phrases), np.int32, ["rows", COLUMN_COUNT])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(op.to_model().SerializeToString(), options, ["CPUExecutionProvider"])
