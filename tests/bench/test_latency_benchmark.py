"""`python -m benchmarks.latency`, with examples/home substituted for CLINC150, a corpus that needs no Optimum."""

import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from benchmarks.baselines.shapes import PAPER_SHAPE, BundleTokenizer, Job
from benchmarks.latency.system_ids import DEFAULT, build_ct2_id, build_deixis_id
from deixis import formats
from deixis.inference.bundle import Bundle
from tests.support.paths import HOME_DATA, STORED

pytest.importorskip("ctranslate2")

from benchmarks.baselines.ct2 import Translator, get_or_build_model
from benchmarks.latency import measurement, systems
from benchmarks.latency.__main__ import main

pytestmark = pytest.mark.slow  # exports CTranslate2 models


@pytest.fixture(scope="module")
def home_examples():
    return formats.read(HOME_DATA / "test.yml").examples


@pytest.fixture(scope="module")
def benchmark_directory(home_bundle, home_examples, tmp_path_factory):
    """A directory with the inputs, the cache and the results of one latency run and one soak test."""
    root = tmp_path_factory.mktemp("latency")
    (root / "data/clinc150").mkdir(parents=True)
    rows = [[example.text, example.frame.intent] for example in home_examples]
    (root / "data/clinc150/data_full.json").write_text(json.dumps({"test": rows}))
    shutil.copytree(home_bundle, root / "bundles/clinc150-default")
    # On this corpus, the checkpoint supplies only the shape of the CTranslate2 model.
    shutil.copytree(STORED / "checkpoint-2", root / "bundles/clinc150-default.checkpoint")
    arguments = root / "data", root / "bundles", "--cache", root / "cache"
    outputs = "--results", root / "latency.json", "--plot", root / "latency.png"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(systems, "PAPER_SHAPE", PAPER_SHAPE._replace(encoder=PAPER_SHAPE.decoder))
        patch.setattr(measurement, "COLD_START_COUNT", 1)
        for options in (["--utterances", 4], ["--soak", "default", "--soak-lines", 50]):
            result = CliRunner().invoke(main, [*map(str, (*arguments, *outputs, *options))], catch_exceptions=False)
            assert result.exit_code == 0, result.output
    return root


@pytest.fixture(scope="module")
def results(benchmark_directory):
    return json.loads((benchmark_directory / "latency.json").read_bytes())


def test_latency_results_include_only_presets_that_have_a_bundle(results):
    system_names = {row["system"] for row in results["corpora"]["clinc150"]["race"]}
    assert {DEFAULT.system, build_ct2_id("default").system} <= system_names
    assert build_deixis_id("tiny").system not in system_names


def test_soak_test_records_memory_after_each_tenth_of_the_lines(results):
    assert [row["lines"] for row in results["soaks"]["clinc150-default"]] == list(range(5, 51, 5))


def test_stage_results_count_decoder_calls_for_each_beam(results):
    rows = [row for row in results["corpora"]["clinc150"]["stages"] if row["paraphrase"] == "off"]
    decoder_calls = {row["beam"]: row["decoder_calls"] for row in rows}
    assert decoder_calls.keys() == {1, 4}
    assert 0 < decoder_calls[1] <= decoder_calls[4]


@pytest.mark.parametrize("beam", [1, 4])
def test_translator_decodes_symbol_count_symbols(benchmark_directory, home_parser, beam):
    model_directory = min((benchmark_directory / "cache").glob("ctranslate2-*"))
    translator = Translator(model_directory, BundleTokenizer(home_parser.bundle), beam)
    jobs = [Job("lights off", 3), Job("dim the hall lamp", 9)]
    assert [len(translator(job)) for job in jobs] == [3, 9]
    assert [len(symbols) for symbols in translator.translate_batch(jobs)] == [3, 9]


def test_translator_runs_model_with_pruned_heads(home_parser, tmp_path):
    shape = PAPER_SHAPE._replace(encoder=PAPER_SHAPE.decoder._replace(heads=3, attention_width=96))
    translator = Translator(get_or_build_model(shape, tmp_path), BundleTokenizer(home_parser.bundle), beam=4)
    assert len(translator(Job("lights off", 3))) == 3


def test_cached_exact_match_is_recomputed_when_the_bundle_changes(home_bundle, home_examples, tmp_path):
    def score_bundle(bundle):
        bundle.save(tmp_path / "atis-default")
        directories = systems.Directories(data=tmp_path, bundles=tmp_path, cache=tmp_path / "cache")
        benchmark_systems = systems.BenchmarkSystems("atis", directories, precisions=["int8"], rasa_python=None)
        benchmark_systems.examples = home_examples[:8]
        return benchmark_systems.exact_matches[DEFAULT]

    bundle = Bundle.open(home_bundle)
    assert score_bundle(bundle) > 0
    decline_all = replace(bundle.calibration, scope_thresholds=(1e9, 1e9))
    assert score_bundle(replace(bundle, calibration=decline_all)) == 0
