import onnx
import pytest

from deixis_export.single_file.writer import SINGLE_FILE
from tests.support.commands import invoke_cli
from tests.support.paths import STORED

pytestmark = pytest.mark.slow  # exports a single file


def test_export_command_passes_require_inputs_to_single_file(tmp_path):
    bundle = STORED / "bundle-2"
    invoke_cli("export", bundle, "--single-file", tmp_path / "parser.onnx", "--require-inputs")
    graph = onnx.load(tmp_path / "parser.onnx").graph
    # An input with an initializer is optional.
    required_inputs = {value.name for value in graph.input} - {tensor.name for tensor in graph.initializer}
    assert {"intents", "entities"} <= required_inputs
    assert SINGLE_FILE.matches(tmp_path / "parser.onnx")  # so a later export may replace it

    result = invoke_cli("export", bundle, "--out", tmp_path / "bundle", "--require-inputs", status=1)
    assert "--single-file" in result.stderr
