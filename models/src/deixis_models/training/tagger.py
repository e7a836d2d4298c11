"""Training of a tagger, from a training set of flat examples to a checkpoint."""

import logging
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer, normalizers
from tokenizers.models import WordLevel

from deixis.core.errors import DataError, OptionError
from deixis.core.limits import MAX_TOKENS
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.vocabulary import Vocabulary
from deixis.inference.tagger_engine import decode_tags
from deixis_models.checkpoint import Checkpoint, build_tagger
from deixis_models.data.samples import (
    Sample,
    build_samples,
    find_leaf_slots,
    has_known_labels,
    has_sequential_pointers,
)
from deixis_models.data.training_set import TrainingSet
from deixis_models.networks.encoder import EncoderShape
from deixis_models.networks.taggers import UNKNOWN_WORD_ID, Tagger
from deixis_models.recipe import SCRATCH
from deixis_models.training.recurrent import FitConfig, collate_rows, fit_network
from deixis_models.training.run import TrainingRun
from deixis_models.training.trainer import create_accelerator

logger = logging.getLogger("deixis")

MAX_DEV_EXAMPLES = 500  # evaluated after each interval


class _TaggerRow(NamedTuple):
    """The arguments of `Tagger.forward` for one utterance."""

    word_ids: Sequence[int]
    intent_ids: Sequence[int]  # exactly one
    tags: Sequence[int]


def train_tagger(training_set: TrainingSet, path: Path, device: str = "auto") -> Checkpoint | None:
    """Train into the checkpoint directory `path`, or reuse the same run there. Only the main process gets a result.

    The checkpoint is saved only at the end, so an interrupted run restarts.
    """
    recipe, vocabulary, samples = training_set.recipe, training_set.vocabulary, training_set.samples_without_dev
    if recipe.encoder != SCRATCH:
        raise OptionError(
            f"preset {recipe.preset!r} trains its own word embeddings and takes no encoder; got {recipe.encoder!r}"
        )
    _check_flat_annotations(training_set)
    run = TrainingRun(training_set, path)
    accelerator = create_accelerator(device)
    if existing_checkpoint := run.find_checkpoint():
        logger.info("Reusing the finished run in %s", path)
        return existing_checkpoint if accelerator.is_main_process else None

    tokenizer = _build_word_level_tokenizer(samples)
    vocabulary_size = tokenizer.tokenizer.get_vocab_size()
    shape = EncoderShape(vocabulary_size, MAX_TOKENS, recipe.scratch_width, layers=1, heads=0, feed_forward=0)
    checkpoint = run.create_checkpoint(SCRATCH, shape, tokenizer, samples)
    rows = [_encode_row(sample, tokenizer, vocabulary) for sample in samples]
    dev_rows = [_encode_row(sample, tokenizer, vocabulary) for sample in _select_dev_samples(training_set)]

    assert recipe.epochs and recipe.batch_size
    start_time = time.monotonic()
    weights, score = fit_network(
        lambda: build_tagger(checkpoint, [row.word_ids for row in rows]),
        rows,
        FitConfig("Training", recipe.epochs * len(rows), recipe.batch_size, recipe.decoder_rate, recipe.seed, device),
        lambda network: _compute_exact_match(network, dev_rows),
    )
    if accelerator.is_main_process:
        checkpoint.weights["model"] = weights
        checkpoint.training.update(seconds=round(time.monotonic() - start_time), best_dev_exact_match=round(score, 2))
        checkpoint.save(path)
    accelerator.wait_for_everyone()
    return checkpoint if accelerator.is_main_process else None


def _check_flat_annotations(training_set: TrainingSet) -> None:
    """Raise `DataError` for the first example that BIO tags cannot represent."""
    vocabulary = training_set.vocabulary
    for example, sample in zip(training_set.tagger_examples, training_set.samples, strict=True):
        if example.frame is None:
            continue
        slots = example.frame.slots
        if any(slot.intents for slot in slots):
            feature = "nested intents"
        elif not has_sequential_pointers(sample, vocabulary) or len(find_leaf_slots(sample, vocabulary)) < len(slots):
            feature = "overlapping, discontinuous or empty slots"
        else:
            continue
        preset = training_set.recipe.preset
        raise DataError(f"{example.origin}: preset {preset!r} assigns one tag per word, and cannot learn {feature}")


def _build_word_level_tokenizer(samples: Sequence[Sample]) -> WordTokenizer:
    """Give each lowercase word of `samples` one token."""
    normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    words = sorted({normalizer.normalize_str(word) for sample in samples for word in sample.get_words()})
    backend = Tokenizer(WordLevel({word: word_id for word_id, word in enumerate(["<s>", "<unk>", *words])}, "<unk>"))
    backend.normalizer = normalizer
    return WordTokenizer(backend, first_id=0, last_id=0, unknown_id=UNKNOWN_WORD_ID)


def _select_dev_samples(training_set: TrainingSet) -> list[Sample]:
    vocabulary = training_set.vocabulary
    examples = [example for example in training_set.dev_split.examples if has_known_labels(example.frame, vocabulary)]
    examples = random.Random(0).sample(examples, min(len(examples), MAX_DEV_EXAMPLES))
    return build_samples(examples, vocabulary, every_word=True, quiet=True)


def _encode_row(sample: Sample, tokenizer: WordTokenizer, vocabulary: Vocabulary) -> _TaggerRow:
    """Tag 0 is O, and slot label `k` has B at `1 + 2k` and I at `2 + 2k`. The last intent ID is out of scope."""
    intent_count = len(vocabulary.intents)
    tags = [0] * len(sample.pieces)
    for leaf in find_leaf_slots(sample, vocabulary):
        begin_tag = 1 + 2 * (vocabulary.ids[leaf.label] - intent_count)
        tags[leaf.start : leaf.end] = [begin_tag, *[begin_tag + 1] * (leaf.end - leaf.start - 1)]
    return _TaggerRow(tokenizer(sample.get_words()).ids[1:-1], sample.symbols[:1] or [intent_count], tags)


def _compute_exact_match(network: Tagger, rows: Sequence[_TaggerRow]) -> float:
    """Return the percentage of `rows` whose intent and tags are all predicted correctly."""
    match_count = 0
    for length in {len(row.word_ids) for row in rows}:
        bucket = [row for row in rows if len(row.word_ids) == length]
        word_ids, _, _ = collate_rows(bucket)
        outputs = {name: tensor.numpy() for name, tensor in network.predict(word_ids).items()}
        for row, intent_scores, tag_scores in zip(bucket, outputs["intents"], outputs["tags"], strict=True):
            predicted_tags = decode_tags(tag_scores, outputs.get("transitions")).tags
            match_count += intent_scores.argmax() == row.intent_ids[0] and predicted_tags == row.tags
    return 100 * int(match_count) / max(len(rows), 1)
