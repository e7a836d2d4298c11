"""Seeded subsets of the training examples, stratified by intent."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from deixis.core.dataset import Example
from deixis.core.errors import DataError
from deixis.decoding.vocabulary import Label

HELD_OUT_FRACTION = 1 / 8
MAX_HELD_OUT_COUNT = 3000


class DevSplit(NamedTuple):
    """The dev set of a run: explicit examples, or else examples held out from the training data."""

    examples: list[Example]
    held_out_indices: set[int]  # into the training examples; empty for an explicit dev set

    def exclude_held_out[Item](self, items: Sequence[Item]) -> list[Item]:
        """Drop the held-out positions from `items`, which start with one item for each training example."""
        return [item for index, item in enumerate(items) if index not in self.held_out_indices]


def create_dev_split(examples: Sequence[Example], dev_examples: Sequence[Example], seed: int) -> DevSplit:
    """Use `dev_examples` if there are any. Otherwise hold out about an eighth of each intent's `examples`.

    An intent with fewer than five examples keeps them all. Raises `DataError` if no example is in scope.
    """
    if not any(example.frame for example in examples):
        raise DataError("the training data has no example with an intent")
    if dev_examples:
        return DevSplit(list(dev_examples), set())
    fraction = min(HELD_OUT_FRACTION, MAX_HELD_OUT_COUNT / len(examples))
    indices = {index for group in _group_by_intent(examples, seed) for index in group[: round(len(group) * fraction)]}
    return DevSplit([examples[index] for index in sorted(indices)], indices)


def sample_each_intent(examples: Sequence[Example], seed: int) -> list[Example]:
    """Select an equal quota from each intent, in the original order: 2,000 in total, but at least 20 per intent."""
    groups = _group_by_intent(examples, seed)
    quota = max(20, 2000 // len(groups))
    return [examples[index] for index in sorted(index for group in groups for index in group[:quota])]


def _group_by_intent(examples: Sequence[Example], seed: int) -> list[list[int]]:
    """Return the shuffled example indices of each intent label. The out-of-scope examples are one more group."""
    indices_by_intent = defaultdict(list)
    for index in random.Random(seed).sample(range(len(examples)), len(examples)):
        frame = examples[index].frame
        indices_by_intent[frame and Label.from_node(frame)].append(index)
    return list(indices_by_intent.values())
