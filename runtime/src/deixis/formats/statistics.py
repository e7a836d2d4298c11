"""Dataset statistics, and detection of data problems that degrade training."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from deixis.core.dataset import Dataset, Entity, Example
from deixis.core.limits import MAX_CHARACTERS, MAX_WORDS
from deixis.core.tokenization import split_words
from deixis.templates.compilation import compile_templates
from deixis.templates.sampling import TemplateSampler

MIN_TEXTS_PER_INTENT = 10  # an intent with fewer distinct texts is reported as rare
TEMPLATE_EXAMPLE_COUNT = 10


@dataclass(frozen=True, slots=True)
class DatasetStatistics:
    """The counts and data problems that `deixis inspect` reports. The fields are named after its JSON keys."""

    examples: int
    distinct_texts: int
    out_of_scope: int
    repeats: int  # examples with the same text and annotation as an earlier one
    intents: Counter[str]  # occurrences at every depth; each template of an intent or with a slot counts once
    slots: Counter[str]
    entities: list[Entity]
    conflicts: list[list[Example]]  # for each text with several annotations, the first example of each annotation
    rare_intents: dict[str, int]  # intent -> distinct text count
    unused_entities: list[str]  # entity names that match no slot in any example
    too_long: list[Example]  # over MAX_CHARACTERS or MAX_WORDS
    templates: Counter[str]  # by intent
    template_examples: list[Example]  # a few random ones

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `deixis inspect --format json`."""
        return {
            "examples": self.examples,
            "templates": self.templates.total(),
            "template_counts": dict(self.templates.most_common()),
            "distinct_texts": self.distinct_texts,
            "out_of_scope": self.out_of_scope,
            "repeats": self.repeats,
            "intents": len(self.intents),
            "slots": len(self.slots),
            "entities": len(self.entities),
            "intent_counts": dict(self.intents.most_common()),
            "slot_counts": dict(self.slots.most_common()),
            "conflicts": [
                [{"origin": example.origin, **example.to_dict()} for example in conflict] for conflict in self.conflicts
            ],
            "rare_intents": self.rare_intents,
            "unused_entities": self.unused_entities,
            "too_long": [example.origin for example in self.too_long],
        }


def compute_statistics(dataset: Dataset) -> DatasetStatistics:
    """Count the labels in `dataset`, and find its duplicates, conflicts, rare intents and overlong texts."""
    intent_counts: Counter[str] = Counter()
    slot_counts: Counter[str] = Counter()
    texts_by_intent: defaultdict[str, set[str]] = defaultdict(set)
    variants_by_text: defaultdict[str, dict[str, Example]] = defaultdict(dict)  # text -> annotation -> first example
    distinct_examples: set[tuple[str, str]] = set()
    for example in dataset.examples:
        frame = example.frame
        annotation = repr(frame and frame.get_structure())
        distinct_examples.add((example.text, annotation))
        # Conflicts ignore case: it rarely determines a label, and uncased encoders discard it.
        variants_by_text[example.text.lower()].setdefault(annotation, example)
        if frame:
            slots = list(frame.all_slots())
            slot_counts.update(slot.name for slot in slots)
            for intent in [frame.intent, *(nested_frame.intent for slot in slots for nested_frame in slot.intents)]:
                intent_counts[intent] += 1
                texts_by_intent[intent].add(example.text)
    template_counts = Counter(template.intent for template in dataset.templates)
    intent_counts.update(template_counts)
    for template, root in compile_templates(dataset.templates).roots:
        slot_counts.update(dict.fromkeys([*(slot.name for slot in root.slots), *template.constants], 1))
    return DatasetStatistics(
        templates=template_counts,
        template_examples=_sample_templates(dataset),
        examples=len(dataset.examples),
        distinct_texts=len({example.text for example in dataset.examples}),
        out_of_scope=sum(example.frame is None for example in dataset.examples),
        repeats=len(dataset.examples) - len(distinct_examples),
        intents=intent_counts,
        slots=slot_counts,
        entities=dataset.entities,
        conflicts=[list(variants.values()) for variants in variants_by_text.values() if len(variants) > 1],
        rare_intents={
            intent: len(texts)
            for intent, texts in sorted(texts_by_intent.items())
            if len(texts) < MIN_TEXTS_PER_INTENT and intent not in template_counts
        },
        unused_entities=sorted({entity.name for entity in dataset.entities if entity.name} - slot_counts.keys()),
        too_long=[example for example in dataset.examples if _is_too_long(example.text)],
    )


def _sample_templates(dataset: Dataset) -> list[Example]:
    if not dataset.templates:
        return []
    sampler, rng = TemplateSampler(dataset.templates), random.Random(0)
    return [sampler.sample_expansion(rng).to_example() for _ in range(TEMPLATE_EXAMPLE_COUNT)]


def _is_too_long(text: str) -> bool:
    return len(text) > MAX_CHARACTERS or (len(text) > MAX_WORDS and len(split_words(text)) > MAX_WORDS)
