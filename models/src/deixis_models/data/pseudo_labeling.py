"""Sequence-level distillation: a teacher model labels logs and recombined utterances for a student."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

import torch

import deixis
from deixis.core.dataset import Dataset, Example
from deixis.core.errors import DataError
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.samples import build_samples, has_known_labels
from deixis_models.data.splits import DevSplit

logger = logging.getLogger("deixis")

MIN_CONFIDENCE = 0.6
TARGET_RECOMBINED_COUNT = 2000  # each example of a smaller dataset is recombined several times to approach this


def generate_pseudo_labels(
    teacher: Path, dataset: Dataset, dev_split: DevSplit, logs: Sequence[str], seed: int
) -> list[Example]:
    """Return the confident parses, by the bundle `teacher`, of `logs` and of recombinations of the training examples.

    No utterance is derived from or equal to a dev example. That leak would inflate the student's dev accuracy, and
    with it the calibrated confidence.
    """
    parser = deixis.load(teacher, threads=torch.get_num_threads())
    labels = collect_labels(example.frame for example in dataset.examples if example.frame)
    if unknown_names := [label.name for label in labels if label not in parser.bundle.schema.vocabulary.ids]:
        raise DataError(f"teacher {teacher} lacks the label {unknown_names[0]!r}, which the training data uses")
    vocabulary = Vocabulary(labels)
    source_examples = dev_split.exclude_held_out(dataset.examples)
    source_samples = build_samples(source_examples, vocabulary, every_word=True, quiet=True)
    augmenter = Augmenter(source_samples, dataset.entities, vocabulary, general_words=[], is_english=False)
    rng = random.Random(seed)
    commands = augmenter.commands * max(1, TARGET_RECOMBINED_COUNT // len(source_examples))
    recombined_texts = ["".join(augmenter.recombine_commands(sample, rng)).strip() for sample in commands]
    labeled_texts = {example.text for example in (*dataset.examples, *dev_split.examples)}
    texts = [text for text in dict.fromkeys([*logs, *recombined_texts]) if text not in labeled_texts]
    pseudo_labeled = [
        Example(parse.text, parse.frame, str(teacher))
        for parse in parser.parse_batch(texts, threshold=MIN_CONFIDENCE)
        if has_known_labels(parse.frame, vocabulary)
    ]
    logger.info("The teacher labeled %d of %d new utterances confidently", len(pseudo_labeled), len(texts))
    return pseudo_labeled
