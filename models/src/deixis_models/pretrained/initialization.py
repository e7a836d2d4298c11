"""The initial encoder and tokenizer of a run, adapted to the training data."""

import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis.core.errors import DataError
from deixis.core.limits import MAX_TOKENS
from deixis.core.tokenization import WordTokenizer
from deixis_models.data.samples import Sample, count_words
from deixis_models.networks.encoder import Encoder, EncoderShape
from deixis_models.networks.pointer import SpeechHeads
from deixis_models.pretrained.base_encoder import BaseEncoder, find_base_encoder
from deixis_models.pretrained.compression import rebuild_word_table
from deixis_models.pretrained.pruning import CALIBRATION_TOKEN_COUNT, prune_encoder, sample_calibration_batches
from deixis_models.pretrained.tokenizer_adaptation import (
    add_missing_characters,
    build_wordpiece_tokenizer,
    compute_unknown_rate,
    fold_case,
    has_english_coverage,
    trim_vocabulary,
)
from deixis_models.recipe import SCRATCH, Recipe

logger = logging.getLogger("deixis")

MAX_UNKNOWN_RATE = 0.1
# Words that are frequent in English commands and rare in those of other languages.
_ENGLISH_WORDS = "the", "my", "to", "what", "and", "for", "is", "of", "you", "please", "it", "this", "with", "off"
MIN_ENGLISH_WORD_RATE = 0.04


class InitialEncoder(NamedTuple):
    """An encoder that is ready for training, and its tokenizer."""

    name: str  # the recipe's `encoder`, or its `other_languages` if the data is not English
    encoder: Encoder
    tokenizer: WordTokenizer
    speech_heads: SpeechHeads | None = None  # only a base encoder has them

    @torch.no_grad()
    def embed_utterances(self, utterances: Sequence[Sequence[str]]) -> Tensor:
        """Return the normalized mean token state [utterances, width] of each list of words."""
        token_ids = [self.tokenizer(words).ids[: self.encoder.shape.positions] for words in utterances]
        indices_by_length = defaultdict(list)
        for index, ids in enumerate(token_ids):
            indices_by_length[len(ids)].append(index)
        embeddings = torch.zeros(len(utterances), self.encoder.shape.width)
        for indices in indices_by_length.values():
            embeddings[indices] = self.encoder(torch.tensor([token_ids[index] for index in indices])).mean(1)
        return functional.normalize(embeddings)


def detect_english(recipe: Recipe, samples: Sequence[Sample]) -> bool:
    """Judge by the vocabulary of a recipe's English encoder, or else by the rate of common English words."""
    word_counts = count_words(samples)
    if recipe.other_languages and recipe.encoder != SCRATCH:
        return has_english_coverage(_load_tokenizer(recipe.encoder), word_counts)
    english_count = sum(count for word, count in word_counts.items() if word.lower() in _ENGLISH_WORDS)
    return english_count >= MIN_ENGLISH_WORD_RATE * word_counts.total()


def initialize_encoder(recipe: Recipe, samples: Sequence[Sample], is_english: bool) -> InitialEncoder:
    """Create a random encoder, or load a pretrained one and compress it for `samples` as `recipe` specifies."""
    word_counts = count_words(samples)
    if recipe.encoder == SCRATCH:
        tokenizer = build_wordpiece_tokenizer(word_counts, recipe.vocabulary)
        return InitialEncoder(SCRATCH, _create_random_encoder(recipe, tokenizer.tokenizer.get_vocab_size()), tokenizer)

    name = recipe.encoder
    if recipe.other_languages and not is_english:
        name = recipe.other_languages
        logger.info("The data does not appear to be English, so the encoder is %s", name)
    tokenizer = _load_tokenizer(name)
    if (unknown_rate := compute_unknown_rate(tokenizer, word_counts)) > MAX_UNKNOWN_RATE:
        raise DataError(
            f"encoder {name} maps {unknown_rate:.0%} of the data's words to its unknown token: choose another encoder"
        )

    encoder, speech_heads = _load_encoder(name, recipe.layers or None)
    tokenizer, original_ids = trim_vocabulary(fold_case(tokenizer), word_counts, recipe.vocabulary)
    tokenizer = add_missing_characters(tokenizer, word_counts)
    vocabulary_size = tokenizer.tokenizer.get_vocab_size(with_added_tokens=False)
    rebuild_word_table(encoder, original_ids, vocabulary_size - len(original_ids), recipe.weights_per_byte)
    shape = encoder.shape
    head_count = min(recipe.heads or shape.heads, shape.heads)
    unit_count = min(recipe.feed_forward or shape.feed_forward, shape.feed_forward)
    if (head_count, unit_count) != (shape.heads, shape.feed_forward):
        calibration_samples = random.Random(recipe.seed).choices(samples, k=CALIBRATION_TOKEN_COUNT // 4)
        utterances = [tokenizer(sample.get_words()).ids for sample in calibration_samples]
        batches = sample_calibration_batches(utterances, vocabulary_size, recipe.seed)
        prune_encoder(encoder, head_count, unit_count, batches)
    return InitialEncoder(name, encoder, tokenizer, speech_heads)


def _load_tokenizer(name: str) -> WordTokenizer:
    if path := find_base_encoder(name):
        return BaseEncoder.load_tokenizer(path)

    from deixis_models.pretrained.loading import load_tokenizer  # transformers takes seconds to import

    return load_tokenizer(name)


def _load_encoder(name: str, layer_count: int | None) -> tuple[Encoder, SpeechHeads | None]:
    """A base encoder keeps at most `layer_count` layers. Another encoder repeats its layers to reach that count."""
    if path := find_base_encoder(name):
        base = BaseEncoder.load(path)
        encoder = base.encoder
        encoder.layers = encoder.layers[:layer_count]
        encoder.shape = replace(encoder.shape, layers=len(encoder.layers))
        return encoder, base.speech_heads

    from deixis_models.pretrained.loading import load_encoder

    return load_encoder(name, MAX_TOKENS, layer_count), None


def _create_random_encoder(recipe: Recipe, vocabulary_size: int) -> Encoder:
    width = recipe.scratch_width
    layers, feed_forward = recipe.layers or 2, recipe.feed_forward or 4 * width
    encoder = Encoder(EncoderShape(vocabulary_size, MAX_TOKENS, width, layers, recipe.scratch_heads, feed_forward))
    for table in (*encoder.words.parameters(), *encoder.positions.parameters()):
        nn.init.normal_(table, std=0.05)
    return encoder
