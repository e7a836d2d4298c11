"""Resolution of a template's references into an acyclic graph, whose size is linear in that of the source text."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from deixis.core.errors import DataError
from deixis.core.template import (
    Alternative,
    Concatenation,
    DeviceList,
    Expression,
    ListReference,
    Permutation,
    RangeList,
    RuleReference,
    SlotList,
    Substitution,
    TaggedSlot,
    ValueList,
    WildcardList,
)

MAX_TEMPLATE_DEPTH = 100  # of groups and references


@dataclass(eq=False, repr=False, kw_only=True)
class Node:
    """A resolved expression. Rules are shared between their references, so never traverse a graph as a tree."""

    children: tuple[Node, ...] = ()
    height: int = field(init=False)
    log_count: float = field(init=False)  # the logarithm of the expansion count; a generated value counts once
    slots: tuple[SlotNode, ...] = field(init=False)  # the distinct slots at or below this node

    def __post_init__(self) -> None:
        self.height = 1 + max((child.height for child in self.children), default=0)
        _check_depth(self.height)
        self.log_count = sum(child.log_count for child in self.children)
        self.slots = tuple(dict.fromkeys(slot for child in self.children for slot in child.slots))


@dataclass(eq=False, repr=False, kw_only=True)
class TextNode(Node):
    """Literal text."""

    text: str


class ConcatenationNode(Node):
    """The children in order."""


class PermutationNode(Node):
    """The children in any order, separated by spaces."""


class AlternativeNode(Node):
    """One child. A child's weight grows with the logarithm of its expansion count, so none is starved."""

    cumulative_weights: list[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        log_counts = [child.log_count for child in self.children]
        maximum = max(log_counts)
        self.log_count = maximum + math.log(sum(math.exp(log_count - maximum) for log_count in log_counts))
        self.cumulative_weights = list(accumulate(1 + min(log_count / 2, 3) for log_count in log_counts))


@dataclass(eq=False, repr=False, kw_only=True)
class SubstitutionNode(Node):
    """The only child, whose value is `output`."""

    output: Any


@dataclass(eq=False, repr=False, kw_only=True)
class GeneratorNode(Node):
    """A value of a list that has no phrases to choose from."""

    list_name: str
    slot_list: RangeList | WildcardList | DeviceList


@dataclass(eq=False, repr=False, kw_only=True)
class SlotNode(Node):
    """The only child, as the slot `name`."""

    name: str
    list_name: str
    closed: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.slots:
            raise DataError(f"the slot {self.name!r} contains the slot {self.slots[0].name!r}: slots cannot be nested")
        self.slots, self.log_count = (self,), min(self.log_count, 1)


class Resolver:
    """Resolves expressions against one set of `rules` and `lists`, and each reference only once."""

    def __init__(self, rules: Mapping[str, Expression], lists: Mapping[str, SlotList]) -> None:
        self._rules, self._lists = rules, lists
        self._nodes: dict[RuleReference | ListReference, Node] = {}
        self._open_references: list[str] = []

    def resolve_expression(self, expression: Expression, depth: int = 0) -> Node:
        """Raise `DataError` for an undefined or cyclic reference, a nested slot, or excessive depth."""
        _check_depth(depth)
        match expression:
            case str():
                return TextNode(text=expression)
            case Concatenation(items) | Permutation(items) | Alternative(items):
                children = tuple([self.resolve_expression(item, depth + 1) for item in items])
                if len(children) < 2:
                    return children[0] if children else TextNode(text="")
                return _GROUP_NODES[type(expression)](children=children)
            case Substitution(item, output):
                return SubstitutionNode(children=(self.resolve_expression(item, depth + 1),), output=output)
            case TaggedSlot(slot_name, ListReference(list_name, None)):
                return self.resolve_expression(ListReference(list_name, slot_name), depth + 1)
            case TaggedSlot(slot_name, item):
                child = self.resolve_expression(item, depth + 1)
                return SlotNode(children=(child,), name=slot_name, list_name=slot_name, closed=True)
            case _:
                if expression not in self._nodes:
                    self._nodes[expression] = self._resolve_reference(expression, depth + 1)
                return self._nodes[expression]

    def _resolve_reference(self, reference: RuleReference | ListReference, depth: int) -> Node:
        if isinstance(reference, RuleReference):
            if reference.name not in self._rules:
                raise DataError(f"the rule <{reference.name}> is not defined in any input file")
            return self._resolve_definition(f"<{reference.name}>", self._rules[reference.name], depth)
        name = reference.list_name
        if (slot_list := self._lists.get(name)) is None:
            raise DataError(f"the list {{{name}}} is not defined in any input file")
        if reference.slot_name is not None:
            child = self.resolve_expression(ListReference(name), depth)
            closed = slot_list.closed if isinstance(slot_list, ValueList) else not isinstance(slot_list, WildcardList)
            return SlotNode(children=(child,), name=reference.slot_name, list_name=name, closed=closed)
        if isinstance(slot_list, ValueList):
            if not slot_list.values:
                raise DataError(f"the list {{{name}}} has no values")
            return self._resolve_definition(f"{{{name}}}", Alternative(slot_list.values), depth)
        samples = slot_list.samples if isinstance(slot_list, WildcardList) else ()
        children = (self._resolve_definition(f"{{{name}}}", Alternative(samples), depth),) if samples else ()
        return GeneratorNode(children=children, list_name=name, slot_list=slot_list)

    def _resolve_definition(self, label: str, expression: Expression, depth: int) -> Node:
        if label in self._open_references:
            cycle = [*self._open_references[self._open_references.index(label) :], label]
            raise DataError(f"the rules refer to each other in a cycle: {' -> '.join(cycle)}")
        self._open_references.append(label)
        node = self.resolve_expression(expression, depth)
        self._open_references.pop()
        return node


_GROUP_NODES: dict[type, type[Node]] = {
    Concatenation: ConcatenationNode,
    Permutation: PermutationNode,
    Alternative: AlternativeNode,
}


def list_texts(roots: Iterable[Node]) -> list[str]:
    """Return the literal texts of the graphs `roots`, without the samples of wildcards."""
    nodes = list(roots)
    visited = set(nodes)
    for node in nodes:
        new_children = [
            child for child in node.children if child not in visited and not isinstance(child, GeneratorNode)
        ]
        visited.update(new_children)
        nodes += new_children
    return [node.text for node in nodes if isinstance(node, TextNode)]


def _check_depth(depth: int) -> None:
    if depth > MAX_TEMPLATE_DEPTH:
        raise DataError(f"the template's groups and rules exceed the maximum depth of {MAX_TEMPLATE_DEPTH}")
