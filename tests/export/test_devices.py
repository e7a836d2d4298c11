"""Agreement of the stored home bundle's parses across instruction sets."""

import json
import shutil
import subprocess

import pytest

from deixis import formats
from tests.support.commands import DEIXIS_COMMAND
from tests.support.paths import HOME_DATA


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="requires qemu-user")
def test_int8_parses_match_without_vnni(home_bundle, home_parser):
    texts = [example.text for example in formats.read(HOME_DATA / "train.yml").examples[::2]][:200]
    command = ["qemu-x86_64", "-cpu", "Haswell", *DEIXIS_COMMAND, "parse", "--model", home_bundle, "--", *texts]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    for line, expected in zip(lines, home_parser.parse_batch(texts), strict=True):
        assert json.loads(line) == expected.to_dict() | {"confidence": pytest.approx(expected.confidence, abs=0.05)}
