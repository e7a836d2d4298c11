"""Extension of a trained model with new examples, which keeps what the model knew without its training data.

Only the top encoder layers, the heads and the decoder are trained. Each step pairs a batch of new samples with a batch
of replay samples, on which the network must reproduce the source's outputs. The source's calibration therefore stays
valid, and the checkpoint keeps it.
"""

import json
import logging
import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import batched, cycle, islice
from pathlib import Path
from typing import Any, override

import torch
from accelerate.utils import set_seed

from deixis.core.dataset import Example
from deixis.lexicon import build_model_lexicon
from deixis.paraphrase.generators import AUTO_TUNING_FILE, TEMPLATES_FILE
from deixis.paraphrase.policy import PARAPHRASER_BY_GENERATOR
from deixis.parsing.parser import Parser
from deixis_models.checkpoint import INHERITED_FILES, Checkpoint, pack_files
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.batch_loader import Batch, BatchLoader
from deixis_models.data.mixture import MixedSample, SampleMixer
from deixis_models.data.replay import ReplayGenerator, remove_contradicted
from deixis_models.data.samples import Sample, build_samples
from deixis_models.data.source_model import SourceModel, merge_schemas, restrict_augmentation
from deixis_models.data.splits import sample_each_intent
from deixis_models.data.training_set import TrainingSet
from deixis_models.networks.pointer import PointerNetwork
from deixis_models.pretrained.initialization import InitialEncoder, detect_english
from deixis_models.pretrained.tokenizer_adaptation import list_single_token_words
from deixis_models.recipe import SCRATCH, Recipe
from deixis_models.training.extension_loss import ExtensionLoss
from deixis_models.training.pointer import create_batch_loader, create_schedule
from deixis_models.training.run import TrainingRun
from deixis_models.training.trainer import Trainer, create_accelerator
from deixis_models.training.warm_start import (
    initialize_new_rows,
    load_source_encoder,
    transfer_centroids,
    transfer_weights,
)

logger = logging.getLogger("deixis")

TRAINED_LAYER_COUNT = 1
EMBEDDING_DEPTH_FRACTION = 1 / 3  # texts are compared at a lower layer, which fine-tuning has specialized less
REPLAY_BATCH_SIZE = 24
REPLAY_POOL_FACTOR = 1.1  # the number of augmented replay samples for each replay example
NEW_BATCH_REUSE_COUNT = 4  # a batch of new samples passes the frozen layers once for this many steps, at most
MAX_CACHED_BATCHES = 200
MULTI_INTENT_SAMPLE_COUNT = 2000  # from which the grammar learns which commands can be combined


class _NewDataAugmenter(Augmenter):
    """Augments the new samples, and also combines them with the commands of `partner_augmenter`."""

    partner_augmenter: Augmenter

    @override
    def sample_multi_intent(self, rng: random.Random) -> Sample:
        return self.partner_augmenter.sample_multi_intent(rng)


class _NewDataMixer(SampleMixer):
    """Skips the generated out-of-scope samples that `source_parser` accepts: they are in the scope of the source."""

    source_parser: Parser
    labeled_texts: set[str]

    @override
    def draw_sample(self, original_samples: Iterator[Sample], rng: random.Random) -> MixedSample:
        while True:
            mixed = super().draw_sample(original_samples, rng)
            sample, text = mixed.unedited_sample, "".join(mixed.unedited_sample.pieces)
            is_generated_negative = not (sample.symbols or sample.speech_act or text in self.labeled_texts)
            if not (is_generated_negative and self.source_parser.parse(text).frame):
                return mixed


def extend_model(training_set: TrainingSet, path: Path, device: str = "auto") -> Checkpoint | None:
    """Train into the checkpoint directory `path`, or reuse the same run there. Only the main process gets a result."""
    accelerator, start_time = create_accelerator(device), time.monotonic()
    source = training_set.source
    assert source
    assert source.bundle
    is_english = _detect_english(source.checkpoint, training_set.samples)
    if not is_english:
        training_set.recipe = training_set.recipe.disable_english_augmentation()
    recipe = training_set.recipe
    schedule = replace(create_schedule(training_set, accelerator.num_processes), average_fraction=0)
    run = TrainingRun(training_set, path, schedule)
    if existing_checkpoint := run.find_checkpoint():
        logger.info("Reusing the finished run in %s", path)
        return existing_checkpoint if accelerator.is_main_process else None

    set_seed(recipe.seed)
    parser = Parser(source.bundle, "cpu", torch.get_num_threads())
    embedder, vocabulary = _build_embedder(source.checkpoint), training_set.vocabulary
    general_words = list_single_token_words(embedder.tokenizer)
    replay_examples = _collect_replay_examples(training_set, source.checkpoint, parser, embedder, general_words)
    replay_samples = build_samples(replay_examples, vocabulary, training_set.every_word, quiet=True)

    augmenter_arguments = training_set.entities, vocabulary, general_words, is_english
    replay_augmenter = Augmenter(replay_samples, *augmenter_arguments)
    augmenter = _NewDataAugmenter(training_set.samples, *augmenter_arguments)
    partners = replay_augmenter.commands
    repeated_commands = islice(cycle(augmenter.commands), max(len(partners), len(augmenter.commands)))
    augmenter.partner_augmenter = Augmenter([*partners, *repeated_commands], *augmenter_arguments)
    mixer = _NewDataMixer(recipe, augmenter, training_set.samples, vocabulary, embedder.embed_utterances)
    mixer.source_parser = parser
    mixer.labeled_texts = {"".join(sample.pieces) for sample in training_set.samples}

    checkpoint = _create_checkpoint(run, training_set, source, augmenter, replay_examples)
    loader = create_batch_loader(training_set, checkpoint, mixer)
    network = checkpoint.build_network(None, recipe.dropout)
    source_weights, source_schema = source.checkpoint.weights["model"], source.checkpoint.schema
    transfer_weights(source_weights, source_schema, network, checkpoint.schema)
    transfer_centroids(source_weights["centroids"], source_schema, network, checkpoint.schema)
    frozen_layer_count = max(0, checkpoint.encoder.layers - TRAINED_LAYER_COUNT)
    loss = ExtensionLoss(network, frozen_layer_count, source.bundle.calibration).eval()
    with initialize_new_rows(source_schema, network, checkpoint.schema):
        replay_batches = [
            loss.add_source_outputs(loss.add_frozen_states(batch))
            for batch in _iterate_replay_batches(training_set, checkpoint, replay_augmenter, replay_samples)
        ]

    def iterate_batch_pairs() -> Iterator[tuple[Batch, Batch]]:
        rng, step_count = random.Random(recipe.seed), schedule.interval_count * schedule.batches_per_interval
        assert recipe.epochs
        reuse_count = max(1, min(NEW_BATCH_REUSE_COUNT, int(recipe.epochs / 4)))
        replay_cycle = cycle(replay_batches)
        batches = loader.iterate_batches(training_set.samples, 0, math.ceil(step_count / reuse_count))
        for chunk in batched(batches, MAX_CACHED_BATCHES, strict=False):
            cached_batches = [loss.add_frozen_states(batch) for batch in chunk]
            for _ in range(reuse_count):
                yield from zip(rng.sample(cached_batches, len(cached_batches)), replay_cycle, strict=False)

    def finish_interval(interval: int) -> str:
        return f"{len(training_set.samples)} new and {len(replay_samples)} replay examples"

    batch_pairs = iterate_batch_pairs()
    trainer = Trainer(accelerator, loss, _build_parameter_groups(network, frozen_layer_count, recipe), schedule)
    trainer.run_intervals(lambda _: list(islice(batch_pairs, schedule.batches_per_interval)), finish_interval)
    if not accelerator.is_main_process:
        return None
    checkpoint.weights["model"] = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
    checkpoint.training.update(rounds_done=schedule.interval_count, seconds=round(time.monotonic() - start_time))
    checkpoint.save(path)
    return checkpoint


def _detect_english(source: Checkpoint, samples: Sequence[Sample]) -> bool:
    """Prefer what the source's run detected, because a few samples may have none of the common English words."""
    recipe = source.training["recipe"]
    if recipe.get("other_languages") and recipe["encoder"] != SCRATCH:
        return bool(recipe["encoder"] != recipe["other_languages"])
    return source.schema.has_speech_heads or detect_english(Recipe(other_languages=None), samples)


def _build_embedder(checkpoint: Checkpoint) -> InitialEncoder:
    embedder = load_source_encoder(checkpoint)
    embedder.encoder.layers = embedder.encoder.layers[: math.ceil(EMBEDDING_DEPTH_FRACTION * checkpoint.encoder.layers)]
    return embedder


def _collect_replay_examples(
    training_set: TrainingSet, source: Checkpoint, parser: Parser, embedder: InitialEncoder, general_words: list[str]
) -> list[Example]:
    logger.info("Generating replay examples")
    generator = ReplayGenerator(parser, general_words, training_set.recipe.seed)
    replay_examples = generator.generate_examples(source.data["sample"].examples)
    examples = [
        sample.to_example(training_set.vocabulary) if sample.symbols else Example("".join(sample.pieces), None)
        for sample in training_set.samples
    ]
    return remove_contradicted(replay_examples, examples, parser, embedder.embed_utterances)


def _create_checkpoint(
    run: TrainingRun,
    training_set: TrainingSet,
    source: SourceModel,
    augmenter: Augmenter,
    replay_examples: Sequence[Example],
) -> Checkpoint:
    """Build the checkpoint without its network's weights. A new label opens only where the new data has it."""
    assert source.bundle
    recipe, rng = training_set.recipe, random.Random(training_set.recipe.seed)
    multi_intent_count = MULTI_INTENT_SAMPLE_COUNT if recipe.combine else 0
    samples = [*training_set.samples, *(augmenter.sample_multi_intent(rng) for _ in range(multi_intent_count))]
    checkpoint = run.create_checkpoint(
        source.checkpoint.training["recipe"]["encoder"],
        source.checkpoint.encoder,
        source.checkpoint.create_tokenizer(),
        samples,
        sample_each_intent(replay_examples, recipe.seed),
    )
    schema = merge_schemas(source.bundle.schema, replace(checkpoint.schema, grammar=checkpoint.strict_grammar))
    checkpoint.schema, checkpoint.strict_grammar = schema, schema.grammar
    new_slots = checkpoint.training.pop("intent_slots")
    if source_slots := source.checkpoint.training.get("intent_slots"):
        checkpoint.training["intent_slots"] = {
            intent: sorted({*source_slots.get(intent, ()), *slots}) for intent, slots in new_slots.items()
        }
    checkpoint.training["calibration"] = json.loads(json.dumps(source.bundle.calibration.to_dict()))
    checkpoint.weights[INHERITED_FILES] = pack_files(_select_generator_files(source.bundle.files))
    return checkpoint


def _select_generator_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files of a bundle's paraphrasers, whose names start with a paraphraser's, and their tuning."""
    prefixes = AUTO_TUNING_FILE, TEMPLATES_FILE, *(f"{name}-" for name in PARAPHRASER_BY_GENERATOR.values())
    return {name: content for name, content in files.items() if name.startswith(prefixes)}


def _iterate_replay_batches(
    training_set: TrainingSet, checkpoint: Checkpoint, augmenter: Augmenter, samples: Sequence[Sample]
) -> Iterator[Batch]:
    """Augment `samples` at the default rates, so that they cover hints, multi-intent commands, speech and context."""
    schema = checkpoint.schema
    recipe = Recipe(seed=training_set.recipe.seed, batch_size=REPLAY_BATCH_SIZE, negatives=0, swap=0.6)
    recipe = restrict_augmentation(recipe, schema)
    if not augmenter.commands:
        recipe = replace(recipe.disable_english_augmentation(), combine=0, context=0)
    mixer = SampleMixer(recipe, augmenter, samples, schema.vocabulary)
    loader = BatchLoader(
        recipe, schema, checkpoint.create_tokenizer(), build_model_lexicon(training_set.entities), mixer
    )
    return loader.iterate_batches(samples, 0, math.ceil(REPLAY_POOL_FACTOR * len(samples) / REPLAY_BATCH_SIZE))


def _build_parameter_groups(network: PointerNetwork, frozen_layer_count: int, recipe: Recipe) -> list[dict[str, Any]]:
    network.requires_grad_(False)  # `Trainer` unfreezes the parameters in the groups
    frozen_prefixes = "encoder.", "hint_table."
    decoder_group = [value for name, value in network.named_parameters() if not name.startswith(frozen_prefixes)]
    return [
        {"params": decoder_group, "lr": recipe.decoder_rate / 2},
        {"params": list(network.encoder.layers[frozen_layer_count:].parameters()), "lr": recipe.encoder_rate},
    ]
