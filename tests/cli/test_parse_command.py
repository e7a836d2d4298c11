import json
import signal
import subprocess
import sys

import pytest

from tests.support.commands import DEIXIS_COMMAND, invoke_cli

# A None entry in `sys.modules` makes the import fail, as in an installation without extras.
COMMAND_WITHOUT_EXTRAS = [
    sys.executable,
    "-c",
    "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'transformers', 'accelerate', 'fastapi']));"
    "from deixis.cli import main; main()",
]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def run_without_extras(*arguments, **options):
    return subprocess.run([*COMMAND_WITHOUT_EXTRAS, *arguments], capture_output=True, **options)


def restore_default_sigint_handler():
    """Undo the SIG_IGN that a background test run inherits."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_parse_prints_one_line_for_each_stdin_line(home_bundle):
    lines = [b"pause the timer\r", b"", b"play \xff", b"x" * 3_000_000, b"a\0b\x0bc", "play jazz\u2028".encode()]
    result = run_without_extras("parse", "--model", home_bundle, input=b"\n".join(lines))
    first, empty, invalid, too_long, _, last = map(json.loads, result.stdout.decode().splitlines())
    assert (first["intent"], last["intent"]) == ("pause_timer", "play_music")
    assert [parse["reason"] for parse in (empty, invalid, too_long)] == [
        "the text has no words",
        "the text is not valid UTF-8",
        "the text is too long",
    ]


@pytest.mark.parametrize("output_format", ["tree", "json", "top"])
def test_parse_escapes_control_characters(home_bundle, output_format):
    text = "text Ana that dinner \x1b\x9b\u202e is ready"
    output = invoke_cli("parse", "--model", home_bundle, "--format", output_format, text).stdout
    assert "dinner" in output
    assert not set(output) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["train", "absent.tsv", "--out", "bundle"], "absent.tsv"),
        (["train", "invalid.jsonl", "--out", "bundle"], "invalid.jsonl:2"),
        (["train", "data.jsonl", "--out", "bundle"], "requires the 'train' extra"),
        (["train", "data.jsonl", "--out", "."], "is not a bundle"),
        (["export", "absent", "--out", "bundle"], "requires the 'train' extra"),
        (["parse", "--model", "absent", "hello"], "absent is not a bundle"),
    ],
)
def test_command_error_is_one_line(tmp_path, arguments, expected_message):
    valid_line = '{"text": "hello", "intent": "greet", "slots": []}\n'
    (tmp_path / "data.jsonl").write_text(valid_line)
    (tmp_path / "invalid.jsonl").write_text(valid_line + '{"text": "bye", "intent": \n')
    result = run_without_extras(*arguments, cwd=tmp_path, text=True)
    [line] = [line for line in result.stderr.splitlines() if not line.startswith("Read data.jsonl")]
    assert expected_message in line
    assert result.returncode == 1


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
@pytest.mark.parametrize("termination", ["broken pipe", "interrupt"])
def test_parse_streams_results_and_exits_without_traceback(home_bundle, termination):
    command = [*DEIXIS_COMMAND, "parse", "--model", home_bundle]
    with subprocess.Popen(command, bufsize=0, preexec_fn=restore_default_sigint_handler, **PIPES) as process:
        process.stdin.write(b"pause the timer\n")
        assert json.loads(process.stdout.readline())["intent"] == "pause_timer"
        if termination == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(b"play jazz\n")
        assert process.wait(timeout=60) != 0
        assert process.stderr.read().strip() in (b"", b"Aborted!")
