"""The stages of training: the dev split, pseudo-labeling, the parser, and the paraphrase generators.

`prepare_job` and `run_job` are separate so that the caller can free its dataset between them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from deixis.core.dataset import Dataset, Example
from deixis.core.errors import DataError
from deixis_models.checkpoint import Checkpoint
from deixis_models.data.pseudo_labeling import generate_pseudo_labels
from deixis_models.data.samples import Sample, count_words, split_pieces
from deixis_models.data.source_model import SourceModel, restrict_augmentation
from deixis_models.data.splits import DevSplit, create_dev_split
from deixis_models.data.template_source import TemplateSource
from deixis_models.data.training_set import TrainingSet
from deixis_models.pretrained.initialization import MAX_UNKNOWN_RATE, detect_english
from deixis_models.pretrained.tokenizer_adaptation import compute_unknown_rate
from deixis_models.recipe import BASE_ENCODERS, ENCODER_SETTINGS, Recipe
from deixis_models.training.extension import extend_model
from deixis_models.training.paraphrase import train_paraphrasers
from deixis_models.training.pointer import train_pointer_network
from deixis_models.training.tagger import train_tagger

EXTENSION_EFFORT = 0.6  # a trained network needs fewer epochs
BASE_ENCODER_EFFORT = 0.6  # so does an encoder that was pretrained on assistant speech
BASE_ENCODER_SETTINGS = {"encoder_rate": 4e-4, "vocabulary": 26000}
MAX_TEMPLATE_DRAWS = 60_000  # in a run of the default length
# Paraphrases and invented values widen what a model of templates accepts, so it needs more samples to decline.
TEMPLATE_RATES = {"negatives": 0.25, "speech": 0.18}


class TrainingJob(NamedTuple):
    """The inputs of `run_job`. It references the dataset's examples only for a tagger or for paraphrasers."""

    training_set: TrainingSet
    paraphrasers: Sequence[str]
    paraphraser_examples: Sequence[Example]
    logs: Sequence[str]


def prepare_job(
    dataset: Dataset,
    recipe: Recipe,
    dev_examples: Sequence[Example] = (),
    *,
    teacher: Path | None = None,
    paraphrasers: Sequence[str] = (),
    logs: Sequence[str] = (),
    source: SourceModel | None = None,
) -> TrainingJob:
    """Choose the dev set, add the pseudo-labels of the bundle `teacher`, and convert the examples to samples.

    `logs` are unlabeled utterances, which the teacher labels and the "lm" paraphraser trains on. The run starts
    from `source`, which needs its bundle unless `recipe.fine_tune` is set.
    """
    template_source = TemplateSource(dataset.templates, recipe.seed) if dataset.templates else None
    is_mostly_templates = False  # mostly labelled data trains as usual
    if template_source:
        dataset, dev_split = template_source.add_to_dataset(dataset, dev_examples)
        if is_mostly_templates := 2 * len(template_source.examples) >= len(dataset.examples):
            recipe = _limit_epochs(recipe, len(dataset.examples), len(template_source.examples))
        recipe = _replace_defaults(recipe, TEMPLATE_RATES)
    else:
        dev_split = create_dev_split(dataset.examples, dev_examples, recipe.seed)
    if source:
        recipe = _adapt_to_source(recipe, source)
        if not recipe.fine_tune:  # an extension keeps the source's calibration, so it holds out no example
            dev_split = DevSplit(list(dev_examples), set())
    elif _uses_base_encoder(recipe, dataset.examples):
        recipe = _replace_defaults(recipe, BASE_ENCODER_SETTINGS)
        if not is_mostly_templates:
            recipe = replace(recipe, effort=BASE_ENCODER_EFFORT * recipe.effort)
    pseudo_labeled = generate_pseudo_labels(teacher, dataset, dev_split, logs, recipe.seed) if teacher else []
    training_set = TrainingSet(dataset, recipe, dev_split, pseudo_labeled, source, template_source)
    if source:
        _check_coverage(source, training_set)
    return TrainingJob(training_set, paraphrasers, dataset.examples if paraphrasers else [], logs)


def run_job(job: TrainingJob, path: Path, device: str = "auto") -> Checkpoint | None:
    """Train the parser and then the paraphrasers into the checkpoint directory `path`, skipping finished work.

    Only the main process gets a result.
    """
    recipe = job.training_set.recipe
    is_extension = bool(job.training_set.source) and not recipe.fine_tune
    train_parser = extend_model if is_extension else train_tagger if recipe.is_tagger else train_pointer_network
    checkpoint = train_parser(job.training_set, path, device)
    if job.paraphrasers:
        # An extension's stored sample has the replay examples, which stand in for the source's training data.
        examples = Checkpoint.load(path).data["sample"].examples if is_extension else job.paraphraser_examples
        checkpoint = train_paraphrasers(path, job.paraphrasers, examples, job.logs, device)
    return checkpoint


def _limit_epochs(recipe: Recipe, example_count: int, template_example_count: int) -> Recipe:
    """Shorten the default run on many templates, whose samples are all new."""
    if recipe.epochs:
        return recipe
    default_epochs = replace(recipe, effort=1).adapt_to_data(example_count).epochs
    assert default_epochs
    return replace(recipe, effort=recipe.effort * min(1, MAX_TEMPLATE_DRAWS / template_example_count / default_epochs))


def _uses_base_encoder(recipe: Recipe, examples: Sequence[Example]) -> bool:
    """Return whether the run starts from a packaged base encoder, which another language replaces."""
    if recipe.encoder not in BASE_ENCODERS:
        return False
    samples = [Sample(split_pieces(example.text), ()) for example in examples]
    return not recipe.other_languages or detect_english(recipe, samples)


def _replace_defaults(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """Apply those of `settings` that have their default values in `recipe`."""
    names = [name for name in settings if getattr(recipe, name) == getattr(Recipe(), name)]
    return replace(recipe, **{name: settings[name] for name in names})


def _adapt_to_source(recipe: Recipe, source: SourceModel) -> Recipe:
    recipe = replace(recipe, decoder=source.checkpoint.decoder)
    if recipe.fine_tune:
        return recipe
    source_settings = source.checkpoint.training["recipe"]
    settings = {name: source_settings[name] for name in ENCODER_SETTINGS if name in source_settings}
    return restrict_augmentation(
        replace(recipe, effort=EXTENSION_EFFORT * recipe.effort, **settings), source.checkpoint.schema
    )


def _check_coverage(source: SourceModel, training_set: TrainingSet) -> None:
    unknown_rate = compute_unknown_rate(source.checkpoint.create_tokenizer(), count_words(training_set.samples))
    if unknown_rate > MAX_UNKNOWN_RATE:
        raise DataError(
            f"the model of init (--init) maps {unknown_rate:.0%} of the data's words to its unknown token: "
            "choose a model of the data's language, or train without init"
        )
