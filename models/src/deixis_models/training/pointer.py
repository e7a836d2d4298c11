"""Training of the pointer network, from a training set to a checkpoint."""

import logging
import math
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate.utils import send_to_device, set_seed
from torch import Tensor

from deixis.core.errors import DataError
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.schema import Schema
from deixis.lexicon import build_model_lexicon
from deixis_models.checkpoint import Checkpoint
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.batch_loader import BatchLoader
from deixis_models.data.batching import collate_samples
from deixis_models.data.mixture import SampleMixer
from deixis_models.data.samples import build_samples, has_known_labels
from deixis_models.data.training_set import TrainingSet
from deixis_models.networks.pointer import PointerNetwork
from deixis_models.pretrained.initialization import InitialEncoder, detect_english, initialize_encoder
from deixis_models.pretrained.tokenizer_adaptation import list_single_token_words
from deixis_models.recipe import Recipe
from deixis_models.training.loss import PointerLoss
from deixis_models.training.run import TrainingRun
from deixis_models.training.trainer import Schedule, Trainer, create_accelerator
from deixis_models.training.warm_start import load_source_encoder, transfer_weights

logger = logging.getLogger("deixis")

MIN_INTERVAL_COUNT = 8
MAX_SAMPLES_PER_INTERVAL = 60000
MIN_SAVE_PERIOD_SECONDS = 60  # an interval that ends sooner after the previous save is not saved
MAX_DEV_EXAMPLES = 4000  # in each evaluation
DEV_BATCH_SIZE = 64
MAX_WORKER_COUNT = 8
MULTI_INTENT_CALIBRATION_COUNT = 60  # the generated multi-intent examples that the checkpoint stores for export
HELD_OUT_UNTIL = 0.75  # after this fraction of the run, a held-out dev split is trained on too


class _InitialState(NamedTuple):
    checkpoint: Checkpoint
    network: PointerNetwork
    augmenter: Augmenter


def train_pointer_network(training_set: TrainingSet, path: Path, device: str = "auto") -> Checkpoint | None:
    """Train into the checkpoint directory `path`, or resume the same run there. Only the main process gets a result."""
    accelerator = create_accelerator(device)
    is_english = detect_english(training_set.recipe, training_set.samples)
    if not is_english:
        training_set.recipe = training_set.recipe.disable_english_augmentation()
    recipe, schedule = training_set.recipe, create_schedule(training_set, accelerator.num_processes)
    run, source = TrainingRun(training_set, path, schedule), training_set.source

    @cache
    def get_initial_encoder() -> InitialEncoder:
        set_seed(recipe.seed)
        return initialize_encoder(recipe, training_set.samples, is_english)

    def embed_utterances(utterances: Sequence[Sequence[str]]) -> Tensor:
        return get_initial_encoder().embed_utterances(utterances)

    if existing_checkpoint := run.find_checkpoint():
        if existing_checkpoint.training["rounds_done"] == schedule.interval_count:
            logger.info("Reusing the finished run in %s", path)
            return existing_checkpoint if accelerator.is_main_process else None
        logger.info("Resuming from %s after evaluation interval %d", path, existing_checkpoint.training["rounds_done"])
        checkpoint, network, augmenter = _restore_state(existing_checkpoint, training_set, is_english)
    else:
        set_seed(recipe.seed)
        initial_encoder = load_source_encoder(source.checkpoint) if source else get_initial_encoder()
        checkpoint, network, augmenter = _initialize_state(run, training_set, initial_encoder, is_english)
        del initial_encoder
    mixer = SampleMixer(
        recipe,
        augmenter,
        training_set.samples_without_dev,
        training_set.vocabulary,
        embed_utterances,
        training_set.resampler,
    )
    get_initial_encoder.cache_clear()
    loader = create_batch_loader(training_set, checkpoint, mixer)
    # On a GPU, one process cannot build batches as fast as the network trains on them.
    worker_count = min(torch.get_num_threads() - 1, MAX_WORKER_COUNT) if accelerator.device.type == "cuda" else 0
    loss = PointerLoss(network, recipe.label_smoothing)
    trainer = Trainer(accelerator, loss, _build_parameter_groups(network, recipe), schedule)
    if "resume" in checkpoint.weights:
        trainer.load_state(checkpoint.weights.pop("resume"))
    dev_count, dev_batches = _build_dev_batches(training_set, loader, checkpoint.schema)
    progress = checkpoint.training
    save_time = time.monotonic()
    start_time = save_time - progress["seconds"]

    def is_dev_unseen(interval: int) -> bool:
        return not training_set.dev_split.held_out_indices or interval < HELD_OUT_UNTIL * schedule.interval_count

    def get_batches(interval: int) -> Iterator[dict[str, Tensor]]:
        samples = training_set.samples_without_dev if is_dev_unseen(interval) else training_set.samples
        batch_count = schedule.batches_per_interval
        return loader.iterate_batches(samples, interval * batch_count, batch_count, worker_count)

    def select_weights(interval: int, keep_best: bool) -> str:
        """Store the current weights. With `keep_best`, keep the stored ones if an unseen dev set scores them higher."""
        weights = {name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}
        if is_dev_unseen(interval) and dev_count:
            with trainer.autocast():
                match_count = sum(
                    loss.count_exact_matches(send_to_device(batch, accelerator.device)) for batch in dev_batches
                )
            score = round(100 * match_count / dev_count, 2)
            if score >= progress["best_dev_exact_match"] or not keep_best:
                progress["best_dev_exact_match"], checkpoint.weights["model"] = score, weights
            return f"dev exact match {score}"
        if dev_count:
            checkpoint.weights.setdefault("held_out", checkpoint.weights["model"])
        checkpoint.weights["model"] = weights
        return "training on all examples"

    def finish_interval(interval: int) -> str:
        nonlocal save_time
        is_last = interval + 1 == schedule.interval_count
        is_save_due = is_last or time.monotonic() - save_time >= MIN_SAVE_PERIOD_SECONDS
        # Dev does not measure what the speech heads learn, so it must not select an earlier interval's weights.
        keep_best = not recipe.has_speech_heads
        is_last_unseen = is_dev_unseen(interval) and not is_dev_unseen(interval + 1)  # export calibrates on its weights
        if not (is_save_due or keep_best or is_last_unseen):
            return ""  # a later interval replaces these weights, whatever their score
        status = select_weights(interval, keep_best)
        if is_last and recipe.average:
            trainer.load_averaged_weights()
            status += f"; averaged: {select_weights(interval, keep_best=True)}"
        if is_save_due:
            progress.update(rounds_done=interval + 1, seconds=round(time.monotonic() - start_time))
            resume_weights = {} if is_last else {"resume": trainer.get_state()}
            replace(checkpoint, weights=checkpoint.weights | resume_weights).save(path)
            save_time = time.monotonic()
        return status

    trainer.run_intervals(get_batches, finish_interval, first_interval=progress["rounds_done"])
    return checkpoint if accelerator.is_main_process else None


def create_schedule(training_set: TrainingSet, process_count: int) -> Schedule:
    """Divide the recipe's epochs into evaluation intervals."""
    recipe = training_set.recipe
    assert recipe.epochs and recipe.batch_size
    sample_count = recipe.epochs * len(training_set.samples) * (1 + recipe.generated_rate)
    interval_count = max(MIN_INTERVAL_COUNT, math.ceil(sample_count / MAX_SAMPLES_PER_INTERVAL))
    steps_per_interval = math.ceil(sample_count / interval_count / recipe.batch_size / process_count)
    return Schedule(interval_count, steps_per_interval * process_count, recipe.seed, recipe.noam, recipe.average)


def _initialize_state(
    run: TrainingRun, training_set: TrainingSet, initial_encoder: InitialEncoder, is_english: bool
) -> _InitialState:
    recipe, samples = training_set.recipe, training_set.samples
    encoder_name, encoder, tokenizer, speech_heads = initial_encoder
    augmenter = _create_augmenter(training_set, tokenizer, is_english)
    # The grammar and the draft classes must also cover the multi-intent samples that augmentation generates.
    rng, multi_intent_count = random.Random(recipe.seed), math.ceil(recipe.combine * (len(samples) + 5000))
    multi_intent_samples = [augmenter.sample_multi_intent(rng) for _ in range(multi_intent_count)]
    multi_intent_examples = [
        sample.to_example(training_set.vocabulary) for sample in multi_intent_samples[:MULTI_INTENT_CALIBRATION_COUNT]
    ]
    checkpoint = run.create_checkpoint(
        encoder_name, encoder.shape, tokenizer, [*samples, *multi_intent_samples], multi_intent_examples
    )
    checkpoint.training.update(rounds_done=0, seconds=0, best_dev_exact_match=0)
    network = checkpoint.build_network(None, recipe.dropout)
    network.encoder.load_state_dict(encoder.state_dict())
    if speech_heads and recipe.has_speech_heads:
        network.load_speech_heads(speech_heads)
    if source := training_set.source:
        transfer_weights(source.checkpoint.weights["model"], source.checkpoint.schema, network, checkpoint.schema)
    return _InitialState(checkpoint, network, augmenter)


def _restore_state(checkpoint: Checkpoint, training_set: TrainingSet, is_english: bool) -> _InitialState:
    """Rebuild the network with random weights, which `Trainer.load_state` replaces."""
    augmenter = _create_augmenter(training_set, checkpoint.create_tokenizer(), is_english)
    return _InitialState(checkpoint, checkpoint.build_network(None, training_set.recipe.dropout), augmenter)


def _create_augmenter(training_set: TrainingSet, tokenizer: WordTokenizer, is_english: bool) -> Augmenter:
    general_words = list_single_token_words(tokenizer)
    samples = training_set.samples_without_dev
    return Augmenter(samples, training_set.entities, training_set.vocabulary, general_words, is_english)


def create_batch_loader(training_set: TrainingSet, checkpoint: Checkpoint, mixer: SampleMixer) -> BatchLoader:
    """Raise `DataError` if the loader cannot encode every training sample."""
    schema = checkpoint.schema
    tokenizer = checkpoint.create_tokenizer()
    loader = BatchLoader(training_set.recipe, schema, tokenizer, build_model_lexicon(training_set.entities), mixer)
    for index, sample in enumerate(training_set.samples):
        if not loader.encode_sample(sample, hints=()):
            raise DataError(
                f"{training_set.get_origin(index)}: the example is too long (the limit is {schema.max_tokens} tokens), "
                "or the grammar cannot generate its annotation"
            )
    return loader


def _build_dev_batches(
    training_set: TrainingSet, loader: BatchLoader, schema: Schema
) -> tuple[int, list[dict[str, Tensor]]]:
    """Return the number of evaluated dev examples, and batches of those that the network can produce.

    The others count as errors.
    """
    vocabulary = training_set.vocabulary
    in_scope_examples = [example for example in training_set.dev_split.examples if example.frame]
    examples = random.Random(0).sample(in_scope_examples, min(len(in_scope_examples), MAX_DEV_EXAMPLES))
    known_examples = [example for example in examples if has_known_labels(example.frame, vocabulary)]
    samples = build_samples(known_examples, vocabulary, training_set.every_word)
    encoded_samples = sorted(filter(None, map(loader.encode_sample, samples)), key=lambda item: len(item.tokens.ids))
    starts = range(0, len(encoded_samples), DEV_BATCH_SIZE)
    return len(examples), [collate_samples(encoded_samples[start : start + DEV_BATCH_SIZE], schema) for start in starts]


def _build_parameter_groups(network: PointerNetwork, recipe: Recipe) -> list[dict[str, Any]]:
    """Group the parameters for `Trainer`. Gradual unfreezing goes from the top layer down, in the first 40% of the run.

    The order of the parameters determines the optimizer's tensor keys in `resume.safetensors`.
    """
    encoder = network.encoder
    embeddings = [*encoder.words.parameters(), *encoder.positions.parameters(), *encoder.norm.parameters()]
    encoder_groups = [*(list(layer.parameters()) for layer in reversed(encoder.layers)), embeddings]
    decoder_group = [parameter for name, parameter in network.named_parameters() if not name.startswith("encoder.")]
    unfreezing_step = 0.4 / len(encoder_groups) if recipe.gradual_unfreezing else 0
    return [
        {"params": decoder_group, "lr": recipe.decoder_rate},
        *(
            {"params": group, "lr": recipe.encoder_rate, "frozen_until": unfreezing_step * rank}
            for rank, group in enumerate(encoder_groups, 1)
        ),
    ]
