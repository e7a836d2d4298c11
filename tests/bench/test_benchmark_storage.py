"""The build cache and the results files of benchmarks/."""

import pytest

from benchmarks import paths
from benchmarks.runs.build_cache import get_or_build
from tests.support.paths import ROOT


def test_get_or_build_caches_only_a_successful_build(tmp_path):
    def fail_build(directory):
        (directory / "incomplete").touch()
        raise RuntimeError("build failed")

    with pytest.raises(RuntimeError, match="build failed"):
        get_or_build(tmp_path / "model", fail_build)
    get_or_build(tmp_path / "model", lambda directory: (directory / "first").touch())
    model_directory = get_or_build(tmp_path / "model", lambda directory: (directory / "second").touch())
    assert [path.name for path in model_directory.iterdir()] == ["first"]


def test_results_directory_is_in_the_checkout():
    assert paths.RESULTS_DIRECTORY.samefile(ROOT / "benchmarks" / "results")


def test_write_results_round_trips_through_read_results(tmp_path):
    path = tmp_path / "results" / "example.json"
    assert paths.read_results(path) == {}
    paths.write_results(path, {"p50_ms": 1.5})
    assert paths.read_results(path) == {"p50_ms": 1.5}
