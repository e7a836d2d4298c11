"""Runs the documentation's examples that need no training."""

import re

import pytest

from tests.support.commands import invoke_cli
from tests.support.markdown import read_code_blocks, run_python_blocks


def test_readme_command_prints_the_documented_tree():
    (_, command), (_, expected), *_ = read_code_blocks("README.md", "sh", "text")
    printed = invoke_cli("parse", "--format=tree", re.search(r'deixis parse "(.*)"', command)[1]).stdout
    confidence = re.compile(r"0\.\d\d")  # its last digit can differ between processors
    assert confidence.sub("", printed) == confidence.sub("", expected)


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/tutorial.md", "docs/dialogue.md", "docs/entities.md", "docs/runtime.md", "docs/values.md"],
)
def test_python_examples_run_as_documented(page, home_bundle, tmp_path, monkeypatch):
    (tmp_path / "home").symlink_to(home_bundle)
    monkeypatch.chdir(tmp_path)
    run_python_blocks(page)
