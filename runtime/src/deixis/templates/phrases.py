"""The text and the value of a slot's expansion, and the enumeration of all expansions of a list."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import Any, NamedTuple

from deixis.core.errors import DataError
from deixis.core.template import RangeList
from deixis.templates.graph import (
    AlternativeNode,
    GeneratorNode,
    Node,
    PermutationNode,
    SlotNode,
    SubstitutionNode,
    TextNode,
)
from deixis.templates.numbers import iterate_numbers, list_spoken_forms, list_written_forms, scale_number

MAX_ENUMERATION_STEPS = 2_000_000  # of one list; a plain value takes two


class Part(NamedTuple):
    """A piece of an expansion."""

    text: str
    output: Any = None  # replaces `text` in the slot's value, unless it is None


_SPACE = Part(" ")


def join_text(parts: Iterable[Part]) -> str:
    """Return the text of `parts`, with single spaces and without surrounding ones."""
    return " ".join("".join([part.text for part in parts]).split())


def compute_value(parts: Sequence[Part]) -> Any:
    """Return the output of the only significant part, with its JSON type, or else the text after substitutions."""
    significant = [part for part in parts if (part.text.strip() if part.output is None else part.output != "")]
    if len(significant) == 1 and significant[0].output is not None:
        return significant[0].output
    return join_text(part if part.output is None else Part(str(part.output)) for part in parts)


class _UnboundedListError(Exception):
    """The expression contains a wildcard or a device list."""


class PhraseEnumerator:
    """Enumerates the expansions of one slot, within `MAX_ENUMERATION_STEPS`."""

    def __init__(self, slot: SlotNode, language: str) -> None:
        self._slot, self._language, self._step_count = slot, language, 0

    def enumerate_phrases(self) -> dict[str, Any] | None:
        """Return the value of each phrase, the first if it has several, or None if the slot accepts any text."""
        phrases: dict[str, Any] = {}
        try:
            for parts in self._expand_node(self._slot.children[0]):
                if text := join_text(parts):
                    phrases.setdefault(text, compute_value(parts))
        except _UnboundedListError:
            return None
        return phrases

    def _expand_node(self, node: Node) -> list[tuple[Part, ...]]:
        expansions = []
        for parts in self._iterate_expansions(node):
            self._count_steps(max(len(parts), 1))
            expansions.append(parts)
        return expansions

    def _iterate_expansions(self, node: Node) -> Iterator[tuple[Part, ...]]:
        if isinstance(node, TextNode):
            yield (Part(node.text),)
        elif isinstance(node, GeneratorNode):
            if not isinstance(node.slot_list, RangeList):
                raise _UnboundedListError
            number_range = node.slot_list.range
            for number in iterate_numbers(number_range):
                self._count_steps(200)  # spelling a number is that much slower than a step
                language = number_range.language or self._language
                forms = [*list_written_forms(number, language), *list_spoken_forms(number, language)]
                yield from ((Part(form, scale_number(number, number_range)),) for form in forms)
        elif isinstance(node, AlternativeNode):
            for child in node.children:
                yield from self._expand_node(child)
        elif isinstance(node, SubstitutionNode):
            for parts in self._expand_node(node.children[0]):
                text = "".join([part.text for part in parts])
                self._count_steps(len(text) // 20)
                yield (Part(text, node.output),)
        else:
            is_permutation = isinstance(node, PermutationNode)
            options = [self._expand_node(child) for child in node.children]
            self._count_steps(math.prod(map(len, options)))
            for combination in product(*options):
                for order in permutations(combination) if is_permutation else [combination]:
                    yield tuple(part for parts in order for part in ((*parts, _SPACE) if is_permutation else parts))

    def _count_steps(self, step_count: int) -> None:
        self._step_count += step_count
        if self._step_count > MAX_ENUMERATION_STEPS:
            raise DataError(
                f"the values of the slot {self._slot.name!r} have too many expansions to store: "
                "move optional words out of the slot, or use a range or a wildcard"
            )
