"""Per-stage timing through the parser's stage hook."""

from itertools import count

from deixis.bench import stages
from deixis.bench.config import BenchmarkConfig
from deixis.bench.stages import StageTimer
from deixis.inference.session import OnnxSession


def test_measure_stages_counts_each_run_of_the_decoder_graph(home_bundle, monkeypatch):
    filenames, original_run = [], OnnxSession.run

    def record_run(session, feeds):
        filenames.append(session.filename)
        return original_run(session, feeds)

    monkeypatch.setattr(OnnxSession, "run", record_run)
    timings = BenchmarkConfig(home_bundle).measure_stages(["dim the light the oven in the to twenty"])
    assert timings.decoder_calls == filenames.count("step.onnx") / 2 > 0  # the first of two parses is the warm-up


def test_stage_timer_attributes_a_nested_stage_to_the_outer_stage(monkeypatch):
    monkeypatch.setattr(stages, "perf_counter", count().__next__)  # each reading advances the clock by one second
    timer = StageTimer()

    def run_stages():
        with timer("decoder"):
            pass
        with timer("paraphrase"), timer("decoder"):
            pass

    timings = timer.measure_calls([run_stages], utterance_count=1)
    assert timings.stages_ms == {"tokenizer": 0, "encoder": 0, "decoder": 1000, "paraphrase": 1000, "python": 3000}
    assert timings.decoder_calls == 1
