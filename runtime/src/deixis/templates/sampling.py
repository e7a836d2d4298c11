"""Random examples of templates, with slot positions, in bounded time and memory."""

import math
import random
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from deixis.core.dataset import Dataset, Example
from deixis.core.errors import DataError
from deixis.core.frame import encode_value
from deixis.core.limits import MAX_WORDS
from deixis.core.template import DeviceList, RangeList, Template
from deixis.core.tokenization import split_words
from deixis.templates.compilation import add_template_origin, compile_templates
from deixis.templates.expansion import Expansion, SlotSegment, ValueKind
from deixis.templates.graph import (
    AlternativeNode,
    GeneratorNode,
    Node,
    PermutationNode,
    SlotNode,
    SubstitutionNode,
    TextNode,
    list_texts,
)
from deixis.templates.invented_values import ValueInventor, is_command_list
from deixis.templates.numbers import sample_form, sample_number, scale_number
from deixis.templates.phrases import Part, compute_value, join_text

MAX_EXPANSION_STEPS = 2000  # the nodes that one draw may visit
MAX_EXPANSION_WORDS = MAX_WORDS // 2  # augmentation adds words
MAX_EXPANSION_CHARACTERS = 500
MAX_ATTEMPTS = 200  # draws of one template, before it counts as too long
COVERAGE_DRAWS_PER_SLOT = 3
SKIP_WORD_RATE = 0.15

type Transform = Callable[[Expansion, random.Random], Expansion]


class _StepLimitError(Exception):
    """A draw exceeded `MAX_EXPANSION_STEPS`."""


class TemplateSampler:
    """Draws from `templates`, with the random generator that each method is given.

    The templates of an intent are equally likely, whatever their expansion counts. An intent's probability grows with
    the square root of its template count. Raises `DataError` if a template is invalid.
    """

    def __init__(self, templates: Sequence[Template]) -> None:
        self._roots, _, self._list_names, self.language = compile_templates(templates)
        template_counts = Counter(template.intent for template in templates)
        self._cumulative_weights = list(accumulate(template_counts[template.intent] ** -0.5 for template in templates))
        self._inventor = ValueInventor(self.language, list_texts(root for _, root in self._roots))
        self._command_roots = [root for _, root in self._roots if _is_device_command(root)]
        self._step_count = 0
        rng = random.Random(0)
        self._fallbacks = [self._expand_or_raise(index, rng) for index in range(len(templates))]

    def sample_expansion(self, rng: random.Random, transform: Transform | None = None) -> Expansion:
        """Draw a template and one of its utterances, which `transform` edits before a skip word is added."""
        index = bisect(self._cumulative_weights, rng.random() * self._cumulative_weights[-1])
        return self._sample_template(min(index, len(self._roots) - 1), rng, transform)

    def sample_examples(self, count: int, rng: random.Random, transform: Transform | None = None) -> list[Example]:
        """Return `count` examples, or more if it takes more to show every template and each slot combination found.

        `transform` edits each expansion that is not needed for that coverage.
        """
        examples = list(self._cover_templates(rng))
        while len(examples) < count:
            examples.append(self.sample_expansion(rng, transform).to_example())
        return examples

    def _cover_templates(self, rng: random.Random) -> Iterator[Example]:
        signatures = set()
        for index, (template, root) in enumerate(self._roots):
            for draw_index in range(1 + COVERAGE_DRAWS_PER_SLOT * min(len(root.slots), 10)):
                expansion = self._sample_template(index, rng)
                slots = {(item.name, item.list_name) for item in expansion.segments if isinstance(item, SlotSegment)}
                signature = template.intent, template.context_slots, encode_value(expansion.constants), frozenset(slots)
                if not draw_index or signature not in signatures:
                    signatures.add(signature)
                    yield expansion.to_example()

    def _sample_template(self, index: int, rng: random.Random, transform: Transform | None = None) -> Expansion:
        expansion = self._try_expansion(index, rng) or self._try_expansion(index, rng) or self._fallbacks[index]
        if transform:
            expansion = transform(expansion, rng)
        if expansion.template.skip_words and rng.random() < SKIP_WORD_RATE:
            return _insert_skip_word(expansion, rng)
        return expansion

    def _expand_or_raise(self, index: int, rng: random.Random) -> Expansion:
        for _ in range(MAX_ATTEMPTS):
            if expansion := self._try_expansion(index, rng):
                return expansion
        with add_template_origin(self._roots[index][0]):
            raise DataError(
                f"none of {MAX_ATTEMPTS} random expansions of the template has 1 to {MAX_EXPANSION_WORDS} words, "
                f"at most {MAX_EXPANSION_CHARACTERS} characters and at most {MAX_EXPANSION_STEPS:,} elements"
            )

    def _try_expansion(self, index: int, rng: random.Random) -> Expansion | None:
        template, root = self._roots[index]
        items: list[Part | SlotSegment] = []
        self._step_count = 0
        try:
            self._expand_node(root, "", items, rng)
        except _StepLimitError:
            return None
        text = "".join([item.text for item in items])
        if len(text) > MAX_EXPANSION_CHARACTERS or not 0 < len(split_words(text)) <= MAX_EXPANSION_WORDS:
            return None
        constants = dict(template.constants)
        segments: list[str | SlotSegment] = [""]
        for item in items:
            if isinstance(item, Part):
                segments[-1] = f"{segments[-1]}{item.text}"
            elif item.text:
                segments += [item, ""]
            elif item.value is not None:
                constants[item.name] = item.value
        return Expansion(template, segments, constants)

    def _expand_node(self, node: Node, slot_name: str, items: list[Part | SlotSegment], rng: random.Random) -> None:
        self._step_count += 1
        if self._step_count > MAX_EXPANSION_STEPS:
            raise _StepLimitError
        if isinstance(node, TextNode):
            items.append(Part(node.text))
        elif isinstance(node, AlternativeNode):
            [child] = rng.choices(node.children, cum_weights=node.cumulative_weights)
            self._expand_node(child, slot_name, items, rng)
        elif isinstance(node, PermutationNode):
            for child in rng.sample(node.children, len(node.children)):
                items.append(Part(" "))
                self._expand_node(child, slot_name, items, rng)
            items.append(Part(" "))
        elif isinstance(node, SlotNode):
            items += self._expand_slot(node, rng)
        elif isinstance(node, GeneratorNode):
            items.append(self._generate_value(node, slot_name, rng))
        elif isinstance(node, SubstitutionNode) and slot_name:
            parts = self._expand_parts(node.children[0], slot_name, rng)
            items.append(Part("".join([part.text for part in parts]), node.output))
        else:
            for child in node.children:
                self._expand_node(child, slot_name, items, rng)

    def _expand_parts(self, node: Node, slot_name: str, rng: random.Random) -> list[Part]:
        """Expand `node` to plain text and outputs, without marking its slots."""
        items: list[Part | SlotSegment] = []
        self._expand_node(node, slot_name, items, rng)
        return [item if isinstance(item, Part) else Part(item.text) for item in items]

    def _expand_slot(self, slot: SlotNode, rng: random.Random) -> list[Part | SlotSegment]:
        parts = self._expand_parts(slot.children[0], slot.name, rng)
        padded_text, text, value = "".join([part.text for part in parts]), join_text(parts), compute_value(parts)
        segment = SlotSegment(
            text, slot.name, None if value == text else value, self._list_names[slot], _get_kind(slot)
        )
        return [Part(" " * padded_text[:1].isspace()), segment, Part(" " * padded_text[-1:].isspace())]

    def _generate_value(self, node: GeneratorNode, slot_name: str, rng: random.Random) -> Part:
        slot_list = node.slot_list
        if isinstance(slot_list, RangeList):
            number = sample_number(slot_list.range, rng)
            form = sample_form(number, slot_list.range.language or self.language, rng)
            return Part(form, scale_number(number, slot_list.range))
        if isinstance(slot_list, DeviceList):
            return Part(self._inventor.invent_name(node.list_name, slot_list.domains, rng))
        if node.children:
            return Part(join_text(self._expand_parts(node.children[0], slot_name, rng)))
        if self._command_roots and is_command_list(node.list_name):
            return Part(join_text(self._expand_parts(rng.choice(self._command_roots), "", rng)))
        return Part(self._inventor.invent_text(f"{node.list_name} {slot_name}", slot_list.type, rng))


def sample_examples(templates: Sequence[Template], count: int, seed: int = 0) -> list[Example]:
    """Return `TemplateSampler.sample_examples` of `templates`. The result depends only on the arguments."""
    return TemplateSampler(templates).sample_examples(count, random.Random(seed)) if templates else []


def choose_sample_count(templates: Sequence[Template]) -> int:
    """Return the default number of examples that represent `templates`: 1,000 for 25, and 6,000 for 900."""
    return round(200 * math.sqrt(len(templates)))


def replace_templates(dataset: Dataset, count: int | None = None, seed: int = 0) -> Dataset:
    """Return `dataset` with `count` sampled examples, by default `choose_sample_count`, in place of its templates."""
    count = choose_sample_count(dataset.templates) if count is None else count
    examples = [*dataset.examples, *sample_examples(dataset.templates, count, seed)]
    return replace(dataset, examples=examples, templates=[])


def _get_kind(slot: SlotNode) -> ValueKind:
    if not isinstance(child := slot.children[0], GeneratorNode):
        return ValueKind.LISTED
    if isinstance(child.slot_list, RangeList):
        return ValueKind.NUMBER
    return ValueKind.DEVICE if isinstance(child.slot_list, DeviceList) else ValueKind.FREE_TEXT


def _is_device_command(root: Node) -> bool:
    """Return whether a wildcard for a whole command may hold this template: it has no free text and few numbers."""
    kinds = [_get_kind(slot) for slot in root.slots]
    return ValueKind.FREE_TEXT not in kinds and kinds.count(ValueKind.NUMBER) < 2


def _insert_skip_word(expansion: Expansion, rng: random.Random) -> Expansion:
    """Insert one of the template's skip words at the start, at the end, or at a space outside the slots."""
    segments, skip_word, draw = list(expansion.segments), rng.choice(expansion.template.skip_words), rng.random()
    spaces = [
        (index, offset)
        for index, segment in enumerate(segments)
        if isinstance(segment, str)
        for offset, character in enumerate(segment)
        if character == " "
    ]
    if draw < 0.4 and spaces and " " not in skip_word:
        index, offset = rng.choice(spaces)
        text = str(segments[index])
        segments[index] = f"{text[:offset]} {skip_word}{text[offset:]}"
    elif draw > 0.8:
        segments[-1] = f"{segments[-1]} {skip_word}"
    else:
        segments[0] = f"{skip_word} {segments[0]}"
    return expansion._replace(segments=segments)
