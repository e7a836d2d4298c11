"""The systems that the latency benchmark compares on one corpus. Artifacts that are slow to build are cached."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks import corpora
from benchmarks.baselines import ct2, diet, eager
from benchmarks.baselines.shapes import PAPER_SHAPE, BundleTokenizer, Job, ModelShape, StackShape
from benchmarks.latency.system_ids import (
    CT2_PAPER,
    EAGER,
    ENCODER_ONLY,
    OPTIMUM,
    PRESETS,
    TAGGER,
    SystemId,
    build_ct2_id,
    build_deixis_id,
)
from benchmarks.runs.build_cache import get_or_build
from deixis.bench.config import BenchmarkConfig
from deixis.bench.process import LineProcess
from deixis.bench.timing import Call, bind_calls
from deixis.core.dataset import Example
from deixis.core.options import DEFAULT_BEAM, DEFAULT_PRECISION, PARAPHRASE_MODES
from deixis.core.storage import MANIFEST_FILE
from deixis.core.tokenization import split_words
from deixis.inference.bundle import Bundle
from deixis.inference.engine import PointerEngine
from deixis.lexicon.hints import build_hint_ids
from deixis.paraphrase import Generators
from deixis.parsing.loading import load
from deixis_export.precision import export_in_precision
from deixis_models.checkpoint import Checkpoint, get_checkpoint_path

BEAMS = (DEFAULT_BEAM, 1)
PAPER_CORPORA = ("atis", "snips", "top")  # on other corpora, only int8 bundles and CTranslate2 run, and none is scored

_SCORE_FILE = "exact_match"

JobRunner = Callable[[Job], object]
WorkloadFactory = Callable[[Sequence[Job]], list[Call]]  # loads a new instance of a system and binds it to the jobs


class Directories(NamedTuple):
    """The locations of the benchmark's inputs and of its build cache."""

    data: Path
    bundles: Path
    cache: Path


@dataclass
class BenchmarkSystems:
    """The Deixis configurations and the baselines for `corpus`, each built on first use."""

    corpus: str
    directories: Directories
    precisions: Sequence[str]  # measured in addition to the default precision
    rasa_python: Path | None  # None excludes DIET
    is_brief: bool = False  # whether to skip the peers besides CTranslate2

    @property
    def has_all_systems(self) -> bool:
        """Whether the peers besides CTranslate2 run."""
        return self.corpus in PAPER_CORPORA and not self.is_brief

    @cached_property
    def examples(self) -> list[Example]:
        """The test split of the corpus."""
        return corpora.load_corpus(self.directories.data, self.corpus, "test").examples

    @cached_property
    def bundles(self) -> dict[str, Path]:
        """The bundles that exist for the corpus, by preset."""
        paths = {preset: self.directories.bundles / f"{self.corpus}-{preset}" for preset in PRESETS}
        return {preset: path for preset, path in paths.items() if path.exists()}

    @cached_property
    def shapes(self) -> dict[str, ModelShape]:
        """The shape of each bundle's network, by preset."""
        to_stack = StackShape.from_checkpoint_shape
        return {
            preset: ModelShape(to_stack(checkpoint.encoder), to_stack(checkpoint.decoder))
            for preset, checkpoint in self._checkpoints.items()
        }

    @cached_property
    def configs(self) -> dict[SystemId, BenchmarkConfig]:
        """Every combination of preset, precision, beam and paraphrase mode."""
        configs = {}
        precisions = dict.fromkeys([DEFAULT_PRECISION, *(self.precisions if self.corpus in PAPER_CORPORA else ())])
        for (preset, source), precision in product(self.bundles.items(), precisions):
            bundle = source if precision == DEFAULT_PRECISION else self._get_or_export_bundle(source, precision)
            for beam, paraphrase in product(BEAMS, _select_paraphrase_modes(source)):
                system_id = build_deixis_id(preset, precision, beam, paraphrase)
                configs[system_id] = BenchmarkConfig(bundle, "cpu", beam, paraphrase)
        return configs

    @cached_property
    def exact_matches(self) -> dict[SystemId, float]:
        """Scores on the whole test split, for the default options and for each change of a single option.

        The `accurate` preset is slow, so it is scored with the default options only.
        """
        if self.corpus not in PAPER_CORPORA:
            return {}
        scores = {}
        for system_id, config in self.configs.items():
            changes = system_id.precision != DEFAULT_PRECISION, config.beam != DEFAULT_BEAM, config.paraphrase != "off"
            max_changes = 0 if system_id.system == build_deixis_id("accurate").system else 1
            if sum(changes) <= max_changes:
                scores[system_id] = self._get_or_compute_score(config)
        return scores

    @cached_property
    def workload_factories(self) -> dict[SystemId, WorkloadFactory]:
        """A factory for each system that runs in this process, which is every system except DIET."""
        factories: dict[SystemId, WorkloadFactory] = {}
        for system_id, config in self.configs.items():
            factories[system_id] = partial(_build_parser_workload, config)
        for system_id, load_runner in self._prepare_baselines():
            factories[system_id] = partial(_build_baseline_workload, load_runner)
        return factories

    @cached_property
    def diet_model(self) -> Path | None:
        """The model archive of DIET, or None if DIET does not run on the corpus."""
        if not self.rasa_python or self.corpus not in diet.FLAT_CORPORA:
            return None
        directories = self.directories
        return diet.get_or_train_timing_model(directories.data, self.corpus, self.rasa_python, directories.cache)

    def start_diet(self, exit_stack: ExitStack) -> LineProcess | None:
        """Start DIET's worker, if it runs on the corpus, without waiting for it to load. `exit_stack` stops it."""
        if not self.diet_model or not self.rasa_python:
            return None
        return exit_stack.enter_context(diet.start_worker(self.diet_model, self.rasa_python))

    def fill_cache(self) -> None:
        """Build every model, export and score that is not cached yet, so that none is built during timing."""
        _ = self.workload_factories, self.diet_model, self.exact_matches

    def load_translator(self, shape: ModelShape, beam: int, threads: int = 1) -> ct2.Translator:
        """Load a CTranslate2 model with `shape` that uses the tokenizer of the `default` bundle."""
        model_directory = ct2.get_or_build_model(shape, self.directories.cache)
        return ct2.Translator(model_directory, self._load_tokenizer(), beam, threads)

    @cached_property
    def _checkpoints(self) -> dict[str, Checkpoint]:
        return {preset: Checkpoint.load(get_checkpoint_path(bundle)) for preset, bundle in self.bundles.items()}

    def _prepare_baselines(self) -> Iterator[tuple[SystemId, Callable[[], JobRunner]]]:
        """Build the model of each in-process baseline, and yield its identifier with a function that loads it."""
        default_bundle, cache_directory = self.bundles["default"], self.directories.cache
        yield ENCODER_ONLY, partial(_load_encoder_only, default_bundle)
        ct2_shapes = {CT2_PAPER: PAPER_SHAPE} | {build_ct2_id(preset): shape for preset, shape in self.shapes.items()}
        for system_id, shape in ct2_shapes.items():
            ct2.get_or_build_model(shape, cache_directory)
            for beam in BEAMS:
                yield system_id._replace(beam=beam), partial(self.load_translator, shape, beam)
        if self.has_all_systems:
            from benchmarks.baselines import joint_bert, optimum_seq2seq  # these require the `bench` extra

            optimum_model = optimum_seq2seq.get_or_build_model(self.shapes["default"], cache_directory)
            for beam in BEAMS:
                load_generator = partial(optimum_seq2seq.Generator, optimum_model, self._load_tokenizer(), beam)
                yield OPTIMUM._replace(beam=beam), load_generator
            tagger_model = joint_bert.get_or_build_model(cache_directory)
            yield TAGGER, partial(joint_bert.Tagger, tagger_model, self._load_tokenizer())
            yield EAGER, partial(eager.EagerParser, Bundle.open(default_bundle), self._checkpoints["default"])

    def _load_tokenizer(self) -> BundleTokenizer:
        return BundleTokenizer(Bundle.open(self.bundles["default"]))

    def _get_or_export_bundle(self, source: Path, precision: str) -> Path:
        cache_key = f"{source.name}-{precision}-{_hash_bundle(source)}"
        return get_or_build(self.directories.cache / cache_key, partial(export_in_precision, source, precision))

    def _get_or_compute_score(self, config: BenchmarkConfig) -> float:
        def write_score(output_directory: Path) -> None:
            exact_match = config._replace(threads=2).measure_exact_match(self.examples)
            (output_directory / _SCORE_FILE).write_text(str(exact_match))

        cache_key = f"score-{self.corpus}-{_hash_bundle(config.bundle)}-{config.beam}-{config.paraphrase}"
        return float((get_or_build(self.directories.cache / cache_key, write_score) / _SCORE_FILE).read_text())


def _hash_bundle(bundle: Path) -> str:
    """Hash only the manifest, which contains the checksum of every other file."""
    return hashlib.sha256((bundle / MANIFEST_FILE).read_bytes()).hexdigest()[:12]


def _select_paraphrase_modes(bundle: Path) -> list[str]:
    """Return "off" and "auto". If tuning disabled "auto", substitute the bundle's first generator, if it has any."""
    generators = Generators(Bundle.open(bundle).files)
    if generators.get_policy("auto"):
        return ["off", "auto"]
    available_modes = [mode for mode in PARAPHRASE_MODES if mode in generators.available_names]
    return ["off", *available_modes[:1]]


def _build_parser_workload(config: BenchmarkConfig, jobs: Sequence[Job]) -> list[Call]:
    return config.build_calls(config.load_parser(), [job.text for job in jobs])


def _build_baseline_workload(load_runner: Callable[[], JobRunner], jobs: Sequence[Job]) -> list[Call]:
    return bind_calls(load_runner(), jobs)


def _load_encoder_only(bundle: Path) -> JobRunner:
    """Return a function that only tokenizes and encodes, which is the lower bound on the time of a parse."""
    parser = load(bundle, "cpu")
    tokenizer, engine = parser.preprocessor.tokenizer, parser.engine
    assert isinstance(engine, PointerEngine)

    def encode_job(job: Job) -> object:
        token_ids, word_starts = tokenizer([job.text[start:end] for start, end in split_words(job.text)])
        hint_ids = build_hint_ids([()], [word_starts], len(token_ids), {})
        return engine.network.encode([token_ids], [word_starts], hint_ids)

    return encode_job
