"""The templates of a training run, as an endless source of examples."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from deixis.core.dataset import Dataset, Example
from deixis.core.template import Template
from deixis.templates.expansion import Expansion, SlotSegment, ValueKind
from deixis.templates.languages import is_english
from deixis.templates.sampling import TemplateSampler, choose_sample_count
from deixis_models.data.paraphrasing.paraphraser import Paraphraser
from deixis_models.data.scope.template_scope import TemplateScope
from deixis_models.data.splits import DevSplit, create_dev_split
from deixis_models.fingerprint import compute_fingerprint

PARAPHRASE_RATE = 0.55
LOWER_CASE_RATE = 0.25  # a speech recognizer may produce no capitals
DEV_FRACTION = 0.25  # of the number of training examples


class TemplateSource:
    """Draws examples of `templates`, which are paraphrased if they are English."""

    def __init__(self, templates: Sequence[Template], seed: int) -> None:
        self._sampler, self._seed = TemplateSampler(templates), seed
        example_count = choose_sample_count(templates)
        rng, has_paraphrases = random.Random(0), is_english(self._sampler.language)
        expansions = [self._sampler.sample_expansion(rng) for _ in range(example_count if has_paraphrases else 0)]
        self._paraphraser = Paraphraser(expansions) if expansions else None
        self.scope = TemplateScope.from_expansions(expansions)
        # They determine the labels and the grammar, and the other augmentations edit them.
        self.examples = self._sampler.sample_examples(
            example_count, random.Random(f"{seed} templates"), self._vary_wording
        )
        self.fingerprint = compute_fingerprint(_iterate_definitions(templates))

    def sample_example(self, rng: random.Random) -> Example:
        """Draw a new example."""
        return self._sampler.sample_expansion(rng, self._vary_wording).to_example()

    def add_to_dataset(self, dataset: Dataset, dev_examples: Sequence[Example]) -> tuple[Dataset, DevSplit]:
        """Return `dataset` with `examples` after its own, and its dev split.

        Without `dev_examples`, that is a held-out part of the labelled examples, and new examples of the templates.
        """
        dev_split = DevSplit(list(dev_examples), set())
        if not dev_examples:
            if any(example.frame for example in dataset.examples):
                dev_split = create_dev_split(dataset.examples, (), self._seed)
            rng = random.Random(f"{self._seed} dev templates")
            dev_split.examples.extend(self.sample_example(rng) for _ in range(round(DEV_FRACTION * len(self.examples))))
        return replace(dataset, examples=[*dataset.examples, *self.examples], templates=[]), dev_split

    def _vary_wording(self, expansion: Expansion, rng: random.Random) -> Expansion:
        if self._paraphraser and rng.random() < PARAPHRASE_RATE:
            expansion = self._paraphraser.paraphrase(expansion, rng)
        if rng.random() < LOWER_CASE_RATE:
            expansion = expansion._replace(segments=list(map(_convert_to_lower_case, expansion.segments)))
        return expansion


def _convert_to_lower_case(segment: str | SlotSegment) -> str | SlotSegment:
    if isinstance(segment, str):
        return segment.lower()
    return segment if segment.kind == ValueKind.LISTED else segment._replace(text=segment.text.lower())


def _iterate_definitions(templates: Sequence[Template]) -> Iterator[object]:
    """Yield each template, and each mapping of rules or lists where it is first used."""
    mapping_indices: dict[int, int] = {}
    for template in templates:
        for mapping in template.rules, template.lists:
            if id(mapping) not in mapping_indices:
                mapping_indices[id(mapping)] = len(mapping_indices)
                yield repr(list(mapping.items()))
            yield mapping_indices[id(mapping)]
        yield (
            template.intent,
            repr(template.expression),
            dict(template.constants),
            template.language,
            template.skip_words,
            template.context_slots,
        )
