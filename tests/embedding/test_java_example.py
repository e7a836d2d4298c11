"""Compares examples/java with the Python runtime. Set ONNXRUNTIME_JAR to the path of onnxruntime's Java package."""

import json
import os
import subprocess

import pytest

from tests.embedding.reference import CALLER_VALUES, CROSS_BUILD_TOLERANCE, VALUES_PATH
from tests.support.paths import ROOT

JAR_PATH = os.environ.get("ONNXRUNTIME_JAR", "")

pytestmark = [
    pytest.mark.slow,
    # Also in CI, which has no access to Maven Central.
    pytest.mark.skipif(not JAR_PATH, reason="set ONNXRUNTIME_JAR to the jar of com.microsoft.onnxruntime:onnxruntime"),
]


@pytest.fixture(scope="module")
def run_java_example(require_tools, tmp_path_factory):
    require_tools("javac", "java")
    directory, sources = tmp_path_factory.mktemp("java"), (ROOT / "examples/java").glob("*.java")
    options = ["--release", "17", "-Xlint:all", "-Werror", "-cp", JAR_PATH, "-d", directory]
    subprocess.run(["javac", *options, *sources], check=True)

    def run_main(onnx_path, stdin, *arguments, **variables):
        command = ["java", "-cp", f"{JAR_PATH}{os.pathsep}{directory}", "Main", onnx_path, *arguments]
        environment = {"PATH": os.environ["PATH"], "ORT_DISABLE_TELEMETRY": "1"} | variables
        return subprocess.run(command, input=stdin, env=environment, capture_output=True)

    return run_main


def test_parse_matches_python(run_java_example, any_model):
    stdin = "".join(f"{text}\n" for text in any_model.texts).encode()
    result = run_java_example(any_model.onnx_path, stdin, VALUES_PATH)
    assert result.returncode == 0, result.stderr
    parses = map(json.loads, result.stdout.splitlines())
    any_model.assert_matches_python(parses, tolerance=CROSS_BUILD_TOLERANCE, entities=CALLER_VALUES)


def test_parse_declines_invalid_utf8_and_writes_no_device_id(run_java_example, home_model, tmp_path):
    result = run_java_example(home_model.onnx_path, b"play \xff\n", HOME=str(tmp_path))
    assert json.loads(result.stdout)["reason"] == "the text is not valid UTF-8"
    assert not list(tmp_path.iterdir())


def test_parser_refuses_to_start_with_telemetry_enabled(run_java_example, home_model, tmp_path):
    result = run_java_example(home_model.onnx_path, b"", HOME=str(tmp_path), ORT_DISABLE_TELEMETRY="")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"ORT_DISABLE_TELEMETRY=1" in result.stderr
    assert not list(tmp_path.iterdir())


def test_parser_reports_a_graph_that_is_not_a_single_file(run_java_example, home_model):
    result = run_java_example(home_model.bundle_path / "lm-forward.onnx", b"")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"lm-forward.onnx is not a single file of format version 1" in result.stderr
