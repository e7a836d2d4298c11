"""Shared fixtures. Nothing here imports torch."""

import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import deixis
from tests.support.commands import run_deixis
from tests.support.paths import HOME_DATA, STORED

# torch reads this on import. With a thread pool in each xdist worker, the workers would oversubscribe the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects
def pytest_collection_modifyitems(items):
    """Mark every test that needs the trained model as slow, and schedule the longest test first."""
    for item in items:
        if "trained_home_bundle" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item.path.name != "test_tutorial.py")


@pytest.fixture(scope="session")
def require_tools():
    """A function that skips the test if an executable name or a `Path` is missing. In CI, it fails the test."""

    def check_tools(*tools):
        for tool in tools:
            if not (tool.exists() if isinstance(tool, Path) else shutil.which(tool)):
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is missing: run .ci/install-tools")

    return check_tools


@pytest.fixture(scope="session")
def home_bundle():
    """A stored, read-only int8 bundle of examples/home with both paraphrasers, for assertions on specific parses."""
    return STORED / "home-bundle"


@pytest.fixture(scope="session")
def home_parser(home_bundle):
    return deixis.load(home_bundle)


@pytest.fixture(scope="session")
def built_in_parser():
    return deixis.load()


@pytest.fixture(scope="session")
def trained_home_bundle(tmp_path_factory):
    """A bundle of examples/home without paraphrasers, trained once for the test run, next to `bundle.checkpoint`.

    Its weights depend on the processor and the torch release, so assert only invariants and rates with a wide margin.
    """
    worker_directory = tmp_path_factory.getbasetemp()
    directory = (worker_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else worker_directory) / "home"
    bundle = directory / "bundle"
    with FileLock(directory.with_suffix(".lock")):  # one worker trains it for all
        if not bundle.exists():
            data = HOME_DATA / "train.yml", HOME_DATA / "types.jsonl", "--dev", HOME_DATA / "test.yml"
            run_deixis("train", *data, "--encoder", "scratch", "--epochs", 100, "--out", bundle)
    return bundle
