"""Runs the tutorial's commands, which train a model. test_examples.py runs its Python on a stored bundle."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import deixis
from deixis import formats
from tests.support.markdown import read_code_blocks
from tests.support.paths import ROOT


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for a POSIX shell")
def test_tutorial_commands_succeed_and_learn_the_corrections(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for _, script in read_code_blocks("docs/tutorial.md", "sh"):
        subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment, check=True)
    corrections = formats.read(tmp_path / "home-data" / "corrections.jsonl").examples
    parses = deixis.load(tmp_path / "home").parse_batch(example.text for example in corrections)
    assert sum(parse.intent == "light_off" for parse in parses) >= len(corrections) / 2 > 0
