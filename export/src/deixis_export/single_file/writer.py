"""Exports a bundle as a single ONNX file."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

from deixis.core.errors import ExportError
from deixis.core.storage import write_file_atomically
from deixis.formats.outputs import FileKind
from deixis.inference.bundle import Bundle
from deixis_export.single_file.parser_graph import build_parser_graph
from deixis_export.single_file.tokenizer.pipeline import get_unsupported_tokenizer_reason


def _is_single_file(path: Path) -> bool:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        return False
    return any(entry.key == "deixis.format" for entry in model.metadata_props)


SINGLE_FILE = FileKind("a single file of `deixis export`", _is_single_file)


def write_single_file(bundle: Path, path: Path, require_inputs: bool = False) -> str:
    """Export the bundle directory `bundle` to `path` atomically. Return a line with the file's size and input type.

    `require_inputs` makes `intents` and `entities` required, for bindings that cannot pass an optional input.
    """
    model = Bundle.open(bundle)
    if model.is_tagger:
        raise ExportError(
            f"a tagger has no single file: retrain {bundle} with a pointer --preset, such as tiny or default"
        )
    tokenizer = model.create_tokenizer()
    unsupported_reason = get_unsupported_tokenizer_reason(tokenizer)
    content = build_parser_graph(model, None if unsupported_reason else tokenizer, require_inputs).SerializeToString()
    try:
        write_file_atomically(path, content)
    except OSError as error:
        raise ExportError(f"cannot write {path}: {error.strerror}") from error
    input_type = "UTF-8 text"
    if unsupported_reason:
        input_type = f"token ids and word starts, not text, because {unsupported_reason}"
    return f"{path} ({len(content) / 1e6:.1f} MB) takes {input_type}"
