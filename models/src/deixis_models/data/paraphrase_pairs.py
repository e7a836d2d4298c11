"""Builds the seq2seq generator's training pairs from the parser's training examples."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deixis.core.dataset import Example
from deixis.decoding.vocabulary import Label
from deixis.paraphrase.alignment import TokenizedText, find_movable_slots

MAX_TARGETS_PER_TEMPLATE = 4  # using all pairs would be quadratic in the size of a group
MAX_PAIRS = 60000


class Placeholder(NamedTuple):
    """A slot in a template."""

    label: Label
    occurrence: int  # the number of earlier placeholders with the same label


Template = tuple[str | Placeholder, ...]  # a string is a context word
SlotValues = dict[Placeholder, Sequence[str]]  # the normalized words of each slot


class TrainingPair(NamedTuple):
    """An input and the target of each decoder. A target has context words, and the `source` indices of value words."""

    source: list[str]
    paraphrase: list[str | int]
    reconstruction: list[str | int]


def extract_template(example: Example) -> tuple[Template, SlotValues]:
    """Replace the movable slots of `example` with placeholders. The words of other slots remain as context words."""
    tokenized = TokenizedText.from_text(example.text)
    words = tokenized.normalized_words
    parts: list[str | Placeholder] = []
    values: SlotValues = {}
    previous_end = 0
    for slot, indices in find_movable_slots(example.frame, tokenized.word_spans) if example.frame else ():
        label = Label.from_node(slot)
        placeholder = Placeholder(label, sum(earlier.label == label for earlier in values))
        parts += [*words[previous_end : indices.start], placeholder]
        values[placeholder], previous_end = words[indices.start : indices.stop], indices.stop
    return (*parts, *words[previous_end:]), values


def build_pairs(examples: Iterable[Example], seed: int) -> list[TrainingPair]:
    """Pair each utterance with itself, and pair templates that have the same intent and the same placeholders.

    Each template pair is instantiated twice, with the values of either template. At most `MAX_PAIRS` are sampled.
    """
    rng = random.Random(seed)
    groups: dict[tuple[str, frozenset[Placeholder]], dict[Template, SlotValues]] = defaultdict(dict)
    pair_specs = []  # (source template, target template, values)
    for example in examples:
        if example.frame:
            template, values = extract_template(example)
            pair_specs.append((template, template, values))
            if len(values) == len(example.frame.slots):
                groups[example.frame.intent, frozenset(values)].setdefault(template, values)
    for values_by_template in groups.values():
        templates = list(values_by_template)
        for source in templates:
            sample = rng.sample(templates, min(len(templates), MAX_TARGETS_PER_TEMPLATE + 1))
            for target in [template for template in sample if template != source][:MAX_TARGETS_PER_TEMPLATE]:
                pair_specs += [(source, target, values_by_template[template]) for template in (source, target)]
    if len(pair_specs) > MAX_PAIRS:
        pair_specs = rng.sample(pair_specs, MAX_PAIRS)
    return [_instantiate_pair(*spec) for spec in pair_specs]


def _instantiate_pair(source_template: Template, target_template: Template, values: SlotValues) -> TrainingPair:
    source: list[str] = []
    source_indices = {}
    for part in source_template:
        if isinstance(part, str):
            source.append(part)
        else:
            source_indices[part] = range(len(source), len(source) + len(values[part]))
            source += values[part]

    def build_target(template: Template) -> list[str | int]:
        return [item for part in template for item in ([part] if isinstance(part, str) else source_indices[part])]

    return TrainingPair(source, build_target(target_template), build_target(source_template))
