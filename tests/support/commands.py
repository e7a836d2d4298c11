"""Runs the `deixis` command, in a subprocess or in the test's own process."""

import subprocess
import sys

from click.testing import CliRunner

from deixis.cli import main

DEIXIS_COMMAND = [sys.executable, "-m", "deixis"]


def run_deixis(*arguments, check=True, **options):
    """Run the command in a subprocess and capture its output. `options` are passed to `subprocess.run`."""
    result = subprocess.run([*DEIXIS_COMMAND, *map(str, arguments)], capture_output=True, **options)
    assert not check or result.returncode == 0, result.stderr
    return result


def invoke_cli(*arguments, status=0):
    """Run the command in this process, which imports torch only once, and assert that it exits with `status`."""
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
