"""Sentence templates: the expression tree and the slot lists that every template format is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from deixis.core.number_range import NumberRange

type Expression = (
    str | Concatenation | Alternative | Permutation | RuleReference | ListReference | TaggedSlot | Substitution
)
type SlotList = ValueList | RangeList | WildcardList | DeviceList


@dataclass(frozen=True, slots=True)
class Concatenation:
    """All `items` in order, with nothing between them: whitespace belongs to the strings."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Alternative:
    """One of `items`. An optional expression is an alternative with the empty string."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Permutation:
    """All `items` in any order, separated by spaces."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class RuleReference:
    """The expression `Template.rules[name]`."""

    name: str


@dataclass(frozen=True, slots=True)
class ListReference:
    """One value of `Template.lists[list_name]`, which fills the slot `slot_name`, or no slot if that is None."""

    list_name: str
    slot_name: str | None = None


@dataclass(frozen=True, slots=True)
class TaggedSlot:
    """A slot with an inline list: the expansions of `expression`. Its value is their text after substitutions."""

    slot_name: str
    expression: Expression


@dataclass(frozen=True, slots=True)
class Substitution:
    """The words of `expression`, which the JSON value `output` replaces in the value of the enclosing slot."""

    expression: Expression
    output: Any


@dataclass(frozen=True, slots=True)
class ValueList:
    """A list of phrases. A value with an output or synonyms is a `Substitution`."""

    values: tuple[Expression, ...]
    closed: bool = True  # whether a parse with any other value is declined


@dataclass(frozen=True, slots=True)
class RangeList:
    """The numbers of `range`, in digits and in words."""

    range: NumberRange


@dataclass(frozen=True, slots=True)
class WildcardList:
    """Any text. Training draws it from `samples`, which are not known values, or else invents it."""

    samples: tuple[Expression, ...] = ()
    type: str | None = None  # the `Entity.type` that resolves the text


@dataclass(frozen=True, slots=True)
class DeviceList:
    """A closed list that the caller fills through `entities`. Training invents its values."""

    domains: tuple[str, ...] = ()  # the kinds of device that it accepts, such as "light"; empty accepts all


@dataclass(frozen=True, slots=True)
class Template:
    """A set of utterances of one intent. Templates may share `rules` and `lists`, and need not use all entries."""

    intent: str
    expression: Expression
    constants: Mapping[str, Any] = field(default_factory=dict)  # slot name -> JSON value, unless words fill the slot
    rules: Mapping[str, Expression] = field(default_factory=dict, repr=False)
    lists: Mapping[str, SlotList] = field(default_factory=dict, repr=False)
    language: str | None = None  # such as "de" or "pt-BR"; None if the format does not record it
    skip_words: tuple[str, ...] = ()  # phrases that may be added to an utterance, such as "please"
    origin: str = field(default="", compare=False)  # "file:line", for error messages
    context_slots: tuple[str, ...] = ()  # the slots that the caller fills, unless words do
