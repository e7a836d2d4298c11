"""The training and export API.

This is the only module of `deixis` that uses `deixis_models` and `deixis_export`. Its functions import them, and so
torch, only after validating their arguments and reading the data. Progress is logged to the logger "deixis" at INFO.
"""

import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from deixis import formats
from deixis.core.dataset import Dataset
from deixis.core.errors import DataError, OptionError, require_extra
from deixis.core.garbage_collection import pause_garbage_collector
from deixis.core.locking import lock_output
from deixis.core.options import DEFAULT_PRECISION, DEVICES, PRECISIONS, check_choice
from deixis.core.storage import CHECKPOINT_KIND, PENDING_SUFFIX, get_checkpoint_path, move_artifact, read_artifact_kind
from deixis.formats.outputs import Inputs, check_output_directory, check_output_file
from deixis.inference.bundle import BUILT_IN_NAME, BUILT_IN_PATH, BUNDLE_KIND
from deixis.paraphrase.policy import PARAPHRASER_BY_GENERATOR
from deixis.templates.sampling import replace_templates

if TYPE_CHECKING:
    from deixis_models.data.source_model import SourceModel
    from deixis_models.training.pipeline import TrainingJob

__all__ = ["export_bundle", "train_bundle"]

logger = logging.getLogger("deixis")

type StrPath = str | PathLike[str]

MAX_SEED = 2**32 - 1  # numpy's limit
_PARAPHRASERS = sorted(set(PARAPHRASER_BY_GENERATOR.values()))
_OUT_OPTION = "output_directory (--out)"
_RANK_VARIABLES = ("RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK")  # those that accelerate reads


def train_bundle(
    data: StrPath | Iterable[StrPath],
    *,
    output_directory: StrPath,
    dev: StrPath | Iterable[StrPath] | None = None,
    preset: str = "default",
    init: StrPath | None = None,
    encoder: StrPath | None = None,
    seed: int = 0,
    epochs: float | None = None,
    settings: Mapping[str, object] | None = None,
    teacher: StrPath | None = None,
    paraphrasers: str | Iterable[str] | None = None,
    logs: StrPath | None = None,
    precision: str = DEFAULT_PRECISION,
    device: str = "auto",
) -> Path:
    """Train a model, export it to the bundle `output_directory`, and return that path. Requires the `train` extra.

    The checkpoint is written to the sibling directory `OUTPUT_DIRECTORY.checkpoint`. A call with the same data and
    settings resumes or reuses it. Any other call trains in `OUTPUT_DIRECTORY.checkpoint.pending`, and replaces the
    bundle and the checkpoint only when it has finished. Raises `OptionError` if another run is writing them. Under
    `torchrun`, only the main process exports, and the other processes return without waiting for it.

    Args:
        data: One or more files or directories in any format of `deixis.formats`, with labelled examples, sentence
            templates or both. Their train split is used.
        output_directory: Must be absent, empty or a bundle, and must not be an input, such as `teacher`.
        dev: The data for model selection and calibration. Defaults to the dev split of `data`, or a held-out part.
        preset: The name of the base recipe.
        init: A bundle or checkpoint to extend with `data`, or the string "built-in" for the built-in model. The result
            keeps its labels, entities, paraphrasers and calibration, and `data` takes precedence where they conflict.
            With the setting `fine_tune`, it only provides the initial weights.
        encoder: A BERT- or RoBERTa-family model name or directory, or "scratch". Defaults to the preset's encoder.
        seed: Seeds the dev split, the initial weights, shuffling and augmentation.
        epochs: By default, adapts to the number of examples.
        settings: Recipe fields to override, such as `{"decoder.layers": 2}`. They take precedence over other arguments.
        teacher: A bundle that labels `logs` and recombined training utterances as additional examples.
        paraphrasers: The paraphrase generators to train: "lm", "seq2seq" or both.
        logs: A UTF-8 file with one unlabeled utterance per line, for `teacher` or the "lm" paraphraser.
        precision: "int8", "fp16" or "fp32". A tagger is always exported in fp32.
        device: "auto", "cpu" or "cuda".
    """
    data_paths = _to_paths("data", data)
    if not data_paths:
        raise OptionError(f"data must name at least one file or directory; got {data!r}")
    dev_paths = [] if dev is None else _to_paths("dev", dev)
    output_directory = _to_path("output_directory", output_directory)
    teacher = None if teacher is None else _to_path("teacher", teacher)
    init = None if init is None else BUILT_IN_PATH if init == BUILT_IN_NAME else _to_path("init", init)
    logs = None if logs is None else _to_path("logs", logs)
    recipe_arguments = _validate_recipe_arguments(preset, encoder, seed, epochs, settings)
    paraphrasers = _validate_paraphrasers(paraphrasers)
    check_choice("precision", precision, PRECISIONS)
    check_choice("device", device, DEVICES)
    if logs and not teacher and "lm" not in paraphrasers:
        raise OptionError("logs (--logs) requires a teacher (--teacher) or the paraphraser lm (--paraphrasers lm)")

    _validate_init(init, recipe_arguments)

    encoders = [recipe_arguments.get(name) for name in ("encoder", "other_languages")]
    encoder_paths = [Path(name) for name in encoders if isinstance(name, str) and Path(name).is_dir()]
    init_paths = [init, get_checkpoint_path(init)] if init else []
    inputs = Inputs([*data_paths, *dev_paths], [teacher, logs, *encoder_paths, *init_paths])
    check_output_directory(_OUT_OPTION, output_directory, BUNDLE_KIND, inputs)
    checkpoint_paths = _get_checkpoint_paths(output_directory)
    for path in checkpoint_paths:
        check_output_directory("the checkpoint directory", path, CHECKPOINT_KIND, inputs)

    with ExitStack() as locks:
        if _is_main_process():  # the other processes write nothing
            for path in (output_directory, *checkpoint_paths):
                locks.enter_context(lock_output(path))
        dataset = formats.read(*data_paths, split="train", warn_skipped=False)
        dev_dataset = _read_dev_dataset(dev_paths, data_paths)
        if _is_main_process():
            _log_sources(dataset, dev_dataset)
        log_lines = _read_logs(logs) if logs else []
        with require_extra("train"), pause_garbage_collector():  # which would add a third to torch's import
            from deixis_models.recipe import build_recipe
            from deixis_models.training.pipeline import prepare_job

        recipe = build_recipe(**recipe_arguments)
        source = _load_source(init, recipe_arguments, recipe.fine_tune) if init else None
        job = prepare_job(
            dataset,
            recipe,
            dev_dataset.examples,
            teacher=teacher,
            paraphrasers=paraphrasers,
            logs=log_lines,
            source=source,
        )
        del dataset, dev_dataset  # a million examples take over a gigabyte
        _train_and_export(job, output_directory, precision, device)
    return output_directory


def export_bundle(
    source: StrPath,
    *,
    output_directory: StrPath | None = None,
    single_file: StrPath | None = None,
    require_inputs: bool = False,
    precision: str = DEFAULT_PRECISION,
) -> Path:
    """Export a checkpoint as a bundle, or a checkpoint or bundle as a single ONNX file.

    A checkpoint requires the `train` extra, and a bundle only the `export` extra, which has no torch.

    Returns `output_directory`, or `single_file` if that is the only output. Raises `OptionError` if another run is
    writing an output.

    Args:
        source: A checkpoint directory. If `single_file` is the only output, it may be a bundle, or the string
            "built-in" for the built-in model.
        output_directory: The bundle to write. Must be absent, empty or a bundle.
        single_file: The ONNX file to write: one graph from text to a parse. Must be absent, empty or a single file.
        require_inputs: Makes the single file's `intents` and `entities` inputs required instead of optional.
        precision: "int8", "fp16" or "fp32". A bundle as `source` keeps its own precision, and a tagger is always fp32.
    """
    source = BUILT_IN_PATH if source == BUILT_IN_NAME else _to_path("source", source)
    output_directory = None if output_directory is None else _to_path("output_directory", output_directory)
    single_file = None if single_file is None else _to_path("single_file", single_file)
    check_choice("precision", precision, PRECISIONS)
    if not (output_path := output_directory or single_file):
        raise OptionError("export requires output_directory (--out), single_file (--single-file) or both")
    if require_inputs and not single_file:
        raise OptionError("require_inputs (--require-inputs) requires single_file (--single-file)")
    if output_directory:
        check_output_directory(_OUT_OPTION, output_directory, BUNDLE_KIND, Inputs(other=[source]))
    if single_file:
        with require_extra("export"):
            from deixis_export.single_file.writer import SINGLE_FILE, write_single_file  # does not import torch

        inputs = Inputs(other=[source, output_directory])
        check_output_file("single_file (--single-file)", single_file, SINGLE_FILE, inputs)

    with ExitStack() as locks, TemporaryDirectory() as temporary_directory:
        for path in filter(None, (output_directory, single_file)):
            locks.enter_context(lock_output(path))
        bundle = source
        if output_directory or read_artifact_kind(source) != BUNDLE_KIND:
            with require_extra("train"):
                from deixis_export.bundle import export_checkpoint
                from deixis_models.checkpoint import Checkpoint

            bundle = output_directory or Path(temporary_directory, "bundle")
            export_checkpoint(Checkpoint.load(source), bundle, precision)
        if single_file:
            logger.info("%s", write_single_file(bundle, single_file, require_inputs))
    return output_path


def export_in_precision(bundle: Path, precision: str, output_directory: Path) -> None:
    """Copy `bundle` in another precision, from its checkpoint, with the same calibration. For `deixis bench` only."""
    with require_extra("train"):
        from deixis_export import precision as precision_export

    precision_export.export_in_precision(bundle, precision, output_directory)


def _is_main_process() -> bool:
    """Return whether this process has rank 0 or is not distributed, without importing torch."""
    return all(os.environ.get(name, "0") in ("0", "-1", "") for name in _RANK_VARIABLES)


def _get_checkpoint_paths(output_directory: Path) -> tuple[Path, Path]:
    """Return the paths of the bundle's checkpoint and of its pending checkpoint."""
    path = get_checkpoint_path(output_directory)
    return path, path.with_name(path.name + PENDING_SUFFIX)


def _train_and_export(job: TrainingJob, output_directory: Path, precision: str, device: str) -> None:
    """Run `job` and export its bundle. The checkpoint of another run is replaced only after the export."""
    with require_extra("train"):
        from deixis_export.bundle import export_checkpoint
        from deixis_models.checkpoint import CheckpointConflictError
        from deixis_models.training.pipeline import run_job

    checkpoint_path, pending_path = _get_checkpoint_paths(output_directory)
    has_bundle = read_artifact_kind(output_directory) == BUNDLE_KIND
    # A pending run also continues after the checkpoint that it was going to replace has been deleted.
    is_pending = not read_artifact_kind(checkpoint_path) and bool(read_artifact_kind(pending_path))
    if not is_pending:
        if has_bundle and not read_artifact_kind(checkpoint_path):
            logger.warning(
                "The bundle %s stays unchanged until this run has finished, and is then replaced", output_directory
            )
        try:
            checkpoint = run_job(job, checkpoint_path, device)
        except CheckpointConflictError as conflict:
            is_pending = True
            logger.warning(
                "%s. %s unchanged until this run has finished and replaces %s. This run's checkpoint is %s",
                conflict,
                f"It and the bundle {output_directory} stay" if has_bundle else "It stays",
                "them" if has_bundle else "it",
                pending_path,
            )
    if is_pending:
        checkpoint = run_job(job, pending_path, device)
    if checkpoint:
        export_checkpoint(checkpoint, output_directory, precision)
        if is_pending:
            move_artifact(pending_path, checkpoint_path, CHECKPOINT_KIND)


def _to_path(name: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise OptionError(f"{name} must be a path; got {value!r}")
    return Path(value)


def _to_paths(name: str, value: object) -> list[Path]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | PathLike):
        return [_to_path(f"each item of {name}", item) for item in value]
    return [_to_path(name, value)]


def _validate_recipe_arguments(
    preset: object, encoder: object, seed: object, epochs: object, settings: object
) -> dict[str, Any]:
    """Return the keyword arguments of `build_recipe`, which validates the preset and each setting."""
    if isinstance(seed, bool) or not isinstance(seed, int) or not 0 <= seed <= MAX_SEED:
        raise OptionError(f"seed must be an integer from 0 to {MAX_SEED}; got {seed!r}")
    if epochs is not None and (
        isinstance(epochs, bool) or not isinstance(epochs, int | float) or not 0 < epochs < math.inf
    ):
        raise OptionError(f"epochs must be a finite number > 0; got {epochs!r}")
    if isinstance(encoder, PathLike):
        encoder = str(Path(encoder))
    if settings is None:
        settings = {}
    if not isinstance(settings, Mapping) or not all(isinstance(name, str) for name in settings):
        raise OptionError(f"settings must be a mapping from setting names to values; got {settings!r}")
    return {"preset": preset, "encoder": encoder, "seed": seed, "epochs": epochs, **settings}


def _validate_init(init: Path | None, recipe_arguments: Mapping[str, object]) -> None:
    if not init:
        if recipe_arguments.get("fine_tune"):
            raise OptionError("the setting fine_tune requires init (--init)")
    elif read_artifact_kind(init) not in (BUNDLE_KIND, CHECKPOINT_KIND):
        raise OptionError(f"init (--init) must be a bundle, a checkpoint or {BUILT_IN_NAME!r}; got {str(init)!r}")


def _load_source(init: Path, recipe_arguments: Mapping[str, object], fine_tune: bool) -> SourceModel:
    """Raise `OptionError` if `recipe_arguments` select an architecture, which only `init` can determine."""
    with require_extra("train"):
        from deixis_export.source import load_source
        from deixis_models.recipe import ENCODER_SETTINGS

    for name, value in recipe_arguments.items():
        is_architectural = name in ENCODER_SETTINGS or name.partition(".")[0] == "decoder"
        if (is_architectural and value is not None) or (name == "preset" and value != "default"):
            raise OptionError(f"init (--init) determines the architecture, so {name} cannot be set; got {value!r}")
    return load_source(init, needs_bundle=not fine_tune)


def _validate_paraphrasers(paraphrasers: str | Iterable[str] | None) -> list[str]:
    """Return the distinct names in their original order."""
    if paraphrasers is None:
        return []
    is_collection = isinstance(paraphrasers, Iterable) and not isinstance(paraphrasers, str)
    names: list[Any] = list(paraphrasers) if is_collection else [paraphrasers]
    for name in names:
        check_choice("each of paraphrasers (--paraphrasers)", name, _PARAPHRASERS)
    return list(dict.fromkeys(names))


def _read_dev_dataset(dev_paths: Sequence[Path], data_paths: Sequence[Path]) -> Dataset:
    """Read each of `dev_paths`, whole unless it marks a dev split. By default, read the dev splits of `data_paths`."""
    if not dev_paths and formats.has_split(*data_paths, split="dev"):
        return replace_templates(formats.read(*data_paths, split="dev", warn_skipped=False))
    dev_dataset = Dataset()
    for path in dev_paths:
        dataset = formats.read(path, split="dev" if formats.has_split(path, split="dev") else None, warn_skipped=False)
        dev_dataset.examples += replace_templates(dataset).examples
        dev_dataset.sources += dataset.sources
    return dev_dataset


def _log_sources(dataset: Dataset, dev_dataset: Dataset) -> None:
    """Log the files of the training set and of the dev set, and the files that neither includes."""
    all_sources = [*dataset.sources, *dev_dataset.sources]
    read_splits = {(file.path, file.split) for file in all_sources if not file.skip_reason}
    skipped = {(file.path, file.split): file for file in all_sources if (file.path, file.split) not in read_splits}
    sources = [
        *(file for file in dataset.sources if not file.skip_reason),
        *(
            replace(file, split="dev", entity_count=0)
            for file in dev_dataset.sources
            if file.example_count or file.template_count
        ),
        *skipped.values(),
    ]
    for line in formats.describe_sources(Dataset(sources=sources)):
        logger.info("%s", line)


def _read_logs(path: Path) -> list[str]:
    try:
        return [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError as error:
        raise DataError(f"logs file {path} is not valid UTF-8") from error
    except OSError as error:
        raise DataError(f"cannot read logs file {path}: {error.strerror}") from error
