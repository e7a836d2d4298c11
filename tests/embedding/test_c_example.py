"""Compares examples/c with the Python runtime: under the sanitizers, on other onnxruntime releases, and on ARM."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import onnx
import pytest

from benchmarks.embedding import C_EXAMPLE_DIRECTORY, TOOLS_DIRECTORY, build_c_example, get_onnxruntime_directory
from deixis import Context
from tests.embedding.reference import CALLER_VALUES, CONFIDENCE_TOLERANCE, CROSS_BUILD_TOLERANCE, VALUES_PATH
from tests.support.commands import run_deixis

pytestmark = pytest.mark.slow

WARNING_FLAGS = "-Wall -Wextra -Wconversion -Wpedantic -Werror"
SANITIZER_FLAGS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
ARM_PART_NUMBERS = {"cortex-a53": "0xd03", "cortex-a76": "0xd0b"}  # without and with int8 dot product instructions


@pytest.fixture(scope="module")
def build_executable(require_tools, tmp_path_factory):
    require_tools("cmake", "cc", TOOLS_DIRECTORY / "conda")
    return lambda *arguments: build_c_example(tmp_path_factory.mktemp("c"), *arguments)


@pytest.fixture(scope="module")
def sanitized_executable(build_executable):
    return build_executable(get_onnxruntime_directory(), f"-DCMAKE_C_FLAGS={WARNING_FLAGS} {SANITIZER_FLAGS}")


@pytest.fixture(scope="module", params=["oldest", "conda-forge", *ARM_PART_NUMBERS])
def other_build_command(request, require_tools, build_executable, tmp_path_factory):
    """The command that runs the example on a build of onnxruntime other than Python's."""
    directory = tmp_path_factory.mktemp("other-build")
    if request.param == "conda-forge":  # with the commands in the docs
        prefix_option = f"-DCMAKE_PREFIX_PATH={TOOLS_DIRECTORY}/conda"
        subprocess.run(["cmake", "-S", C_EXAMPLE_DIRECTORY, "-B", directory, prefix_option], check=True)
        subprocess.run(["cmake", "--build", directory], check=True)
        return [directory / "parse"]
    if request.param == "oldest":
        require_tools(TOOLS_DIRECTORY / "oldest")
        return [build_executable(TOOLS_DIRECTORY / "oldest/onnxruntime")]
    require_tools("qemu-aarch64", "aarch64-linux-gnu-gcc", TOOLS_DIRECTORY / "aarch64")
    executable = build_executable(TOOLS_DIRECTORY / "aarch64/onnxruntime", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc")
    # onnxruntime selects its kernels from /proc/cpuinfo, and crashes on an x86 one. qemu resolves paths under -L first.
    (directory / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    (directory / "proc").mkdir()
    fields = "processor: 0", "CPU implementer: 0x41", "CPU architecture: 8", "CPU variant: 0x0", "CPU revision: 0"
    (directory / "proc/cpuinfo").write_text("\n".join([*fields, f"CPU part: {ARM_PART_NUMBERS[request.param]}\n"]))
    return ["qemu-aarch64", "-cpu", request.param, "-L", directory, executable]


def parse_in_c(command, onnx_path, texts, *options):
    stdin = "".join(f"{text}\n" for text in texts).encode()
    # glibc then fills each allocation with a nonzero byte, so an uninitialized tensor cannot pass for zeros.
    environment = os.environ | {"MALLOC_PERTURB_": "85"}
    stdout = subprocess.check_output([*command, onnx_path, *options], input=stdin, env=environment)
    return list(map(json.loads, stdout.splitlines()))


def test_parse_matches_python(sanitized_executable, any_model):
    any_model.assert_matches_python(parse_in_c([sanitized_executable], any_model.onnx_path, any_model.texts))


def test_parse_matches_python_on_other_onnxruntime_builds(other_build_command, any_model):
    parses = parse_in_c(other_build_command, any_model.onnx_path, any_model.texts, "--values", VALUES_PATH)
    any_model.assert_matches_python(parses, tolerance=CROSS_BUILD_TOLERANCE, entities=CALLER_VALUES)


def test_values_and_resolve_options_match_python(sanitized_executable, home_model):
    texts = ["heat the mud room", "two big teas and one small latte"]
    parses = parse_in_c([sanitized_executable], home_model.onnx_path, texts, "--values", VALUES_PATH, "--resolve")
    home_model.assert_matches_python(parses, texts, entities=CALLER_VALUES, resolve=True)
    assert {"Boot Room", 2} <= {slot["value"] for parse in parses for slot in parse["slots"]}


def test_context_options_match_python(sanitized_executable, built_in_model):
    texts, options = ["ten minutes"], ["--context-intent", "CREATE_TIMER", "--context-slot", "DATE_TIME"]
    parses = parse_in_c([sanitized_executable], built_in_model.onnx_path, texts, *options)
    built_in_model.assert_matches_python(parses, texts, context=Context("CREATE_TIMER", "DATE_TIME"))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--values", "missing.tsv"], "cannot read missing.tsv: No such file or directory"),
        (["--values", __file__], "line 1 of the values must be valid UTF-8, and start with a slot name of the model"),
        (["--context-slot", "room"], "context_slot 'room' requires context_intent"),
        (["--context-intent", "play_music"], "context_intent requires a model trained with dialogue contexts"),
    ],
)
def test_parse_reports_invalid_option_in_one_line(sanitized_executable, home_model, options, expected_message):
    command = [sanitized_executable, home_model.onnx_path, *options]
    result = subprocess.run(command, input="play some jazz\n", capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (1, "", f"Error: {expected_message}\n")


def test_parse_prints_spans_in_code_points(sanitized_executable, built_in_model):
    (parse,) = parse_in_c([sanitized_executable], built_in_model.onnx_path, ["🎷🎷 play Björk"])
    assert [(slot["text"], slot["spans"]) for slot in parse["slots"]] == [("Björk", [[8, 13]])]


def test_parse_prints_same_bytes_as_cli_for_malformed_input(sanitized_executable, random_decoder_model):
    model, rng = random_decoder_model, random.Random(0)
    lines = [b"", b"\r", b"a\r", b"a\0b\x7f\x1b[2J\x08\x0c", b"a" * 10**7, "🎷".encode() * 10**5, b"\xff" * 5000]
    lines += ["a\u0085\u061c\u200f\u2028\u2069b".encode(), *(text.encode() for text in model.texts[:6])]
    boundary_bytes = bytes.fromhex("20417f808f909fa0bfc0c1c2dfe0edeff0f4f5f8ff")
    lines += [bytes(rng.choices(boundary_bytes, k=rng.randrange(7))) for _ in range(400)]
    stdin = b"\n".join([*lines, b"no line feed"])
    c_output = subprocess.check_output([sanitized_executable, model.onnx_path], input=stdin)
    python_output = run_deixis("parse", "--model", model.bundle_path, "--beam", 1, input=stdin).stdout
    confidence_pattern = re.compile(rb'"confidence": [01]\.\d{1,4},')
    actual, expected = (confidence_pattern.sub(b"", output).split(b"\n") for output in (c_output, python_output))
    assert actual == expected


def test_parse_prints_nothing_for_empty_input(sanitized_executable, home_model):
    result = subprocess.run([sanitized_executable, home_model.onnx_path], input=b"", capture_output=True, check=True)
    assert result.stdout + result.stderr == b""


def test_library_supports_options_errors_and_threads_from_cpp(require_tools, sanitized_executable, home_model):
    require_tools("c++")
    directory, source = sanitized_executable.parent, Path(__file__).with_name("from_cpp.cpp")
    compiler_flags = [*f"{WARNING_FLAGS} {SANITIZER_FLAGS}".split(), "-I", C_EXAMPLE_DIRECTORY]
    linker_flags = [directory / "libdeixis.a", directory / "libonnxruntime.so.1", f"-Wl,-rpath,{directory}", "-pthread"]
    subprocess.run(["c++", *compiler_flags, source, *linker_flags, "-o", directory / "from_cpp"], check=True)
    output = subprocess.check_output([directory / "from_cpp", home_model.onnx_path], text=True)
    intents_line, entities_line, *failure_lines = output.splitlines()
    for line, entities in (intents_line, None), (entities_line, {"recipient": ["Oyelaran Smith"]}):
        expected = home_model.parser.parse("text Oyelaran Smith that I am late", beam=1, entities=entities)
        intent, confidence = line.split()
        assert intent == expected.intent
        assert float(confidence) == pytest.approx(expected.confidence, abs=CONFIDENCE_TOLERANCE)
    assert failure_lines == [
        "1 the intent is not among those allowed",
        "1 the intent is not among those allowed",
        "the model has no intent named 'recipient'",
        "entities[0].span must satisfy start < end <= 34; got start 5, end 99",
        "the model has no slot named 'send_message'",
        "2 the text is too long",
    ]


@pytest.mark.parametrize(
    ("corruption", "expected_message"),
    [
        ("missing", "parser.onnx"),
        ("truncated", "parser.onnx"),
        ({"deixis.format": "2"}, "has format version 2"),
        ({"deixis.input": "tokens"}, "takes token ids"),
        ({"deixis.labels": None}, "was not written by deixis export"),
        ({"deixis.labels": "\n\n"}, "deixis.labels metadata is corrupted: label 0 has no kind or name"),
        ({"deixis.labels": "intent\tonly\t\t\n"}, "deixis.labels metadata is corrupted"),
    ],
    ids=str,
)
def test_parse_reports_invalid_model_in_one_line(
    sanitized_executable, home_model, tmp_path, corruption, expected_message
):
    path = tmp_path / "parser.onnx"
    if corruption == "truncated":
        path.write_bytes(home_model.onnx_path.read_bytes()[:100_000])
    elif corruption != "missing":
        model = onnx.load(home_model.onnx_path)
        metadata = {entry.key: entry.value for entry in model.metadata_props} | corruption
        onnx.helper.set_model_props(model, {key: value for key, value in metadata.items() if value})
        onnx.save(model, path)
    result = subprocess.run([sanitized_executable, path], input="play some jazz\n", capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert expected_message in result.stderr


def test_parse_starts_no_thread_and_writes_no_device_id(sanitized_executable, home_model, tmp_path):
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    command, pipe = [sanitized_executable, home_model.onnx_path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, bufsize=0) as process:
        process.stdin.write(b"pause the timer\n")
        assert b"pause_timer" in process.stdout.readline()
        assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) == 1
    assert not list(tmp_path.iterdir())
