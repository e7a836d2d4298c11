"""Runs the commands of docs/templates.md, from the templates to a Wyoming server."""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from wyoming.asr import Transcript

from tests.server.test_wyoming import request_reply, summarize_events
from tests.support.markdown import read_code_blocks
from tests.support.paths import ROOT

# Such a run learns the templates' own wording, and is too short for paraphrases and negation.
DISABLED_SETTINGS = ("combine", "context", "speech", "disfluency", "negatives", "nonsense")
SHORT_RUN_OPTIONS = " ".join(["--preset tiny --epochs 6", *(f"--set {name}=0" for name in DISABLED_SETTINGS)])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for a POSIX shell")
def test_commands_train_and_serve_an_assistant(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": environment, "text": True}
    *scripts, serve_command = (script for _, script in read_code_blocks("docs/templates.md", "sh"))
    script = "".join(scripts).replace("--out assistant", f"--out assistant {SHORT_RUN_OPTIONS}")
    output = subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], **options)
    command, _, unknown_name = map(json.loads, output.splitlines()[-3:])
    assert command["intent"] == "HassTurnOff"
    assert {slot["name"]: slot["value"] for slot in command["slots"]} == {"area": "Kitchen", "domain": "light"}
    assert unknown_name["intent"] is None

    expected_replies = {
        "unlock the back door": ("HassTurnOff", {"name": "Back Door"}),
        "turn off the lights": ("HassTurnOff", {"domain": "light", "area": "Study"}),
        "set a timer for twenty minutes": ("HassStartTimer", {"minutes": 20}),
    }
    arguments = shlex.split(serve_command.replace(":10500", ":0"))
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, **options) as server:
        try:
            uri = re.search(r"tcp://\S+", server.stderr.readline())[0]
            for text, expected_reply in expected_replies.items():
                assert summarize_events(asyncio.run(request_reply(uri, Transcript(text).event()))) == [expected_reply]
        finally:
            server.terminate()
