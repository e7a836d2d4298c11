"""The inputs of a pretraining run: its data sources, its students and its schedule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from deixis.core.dataset import Example


class TaskSource(NamedTuple):
    """A labeled dataset, and the numbers of samples that the corpus draws from it."""

    train: Sequence[Example]
    dev: Sequence[Example]
    labeled_count: int
    unlabeled_count: int


class TextSource(NamedTuple):
    """Unlabeled texts, and the number of samples that the corpus draws from them."""

    texts: Sequence[str]
    sample_count: int


@dataclass(frozen=True)
class Student:
    """A base encoder to produce: the lowest `layers` of the model `encoder`, pruned. See `Recipe` for the fields."""

    encoder: str
    layers: int
    heads: int
    feed_forward: int
    weights_per_byte: int
    learning_rate: float
    trains_word_table: bool = True  # False packs the table before training instead of after it


@dataclass(frozen=True)
class Settings:
    """The teacher, and the length of the run. The teacher and the students must have the same vocabulary."""

    teacher: str
    teacher_steps: int  # with 0 there is no task teacher, and the students learn the labels themselves
    student_steps: int
    batch_tokens: int  # of a student's batch; the teacher's has half as many
    checkpoint_steps: int
    batch_repeats: int = 1  # how often the students see each batch between two checkpoints; the teachers see it once
