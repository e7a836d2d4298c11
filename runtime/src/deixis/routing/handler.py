"""A handler's signature: its validation against a model's slots, and the binding of a command to it."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, NamedTuple, TypeAliasType, Union, get_args, get_origin

from deixis.core import reasons
from deixis.core.errors import OptionError
from deixis.core.frame import Frame, Slot
from deixis.decoding.vocabulary import Label
from deixis.routing.conversion import SCALAR_TYPES, VALUE_KINDS, SlotConverter, drop_redundant_days, list_choices

_SPEAKER_PRONOUNS = frozenset({"i", "me", "my", "myself"})
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|\W+")


def to_snake_case(name: str) -> str:
    """Return a label as a parameter name: "DATE_TIME", "dateTime" and "date.time" all give "date_time"."""
    return _WORD_BOUNDARY.sub("_", name).lower()


@dataclass(frozen=True, slots=True)
class Parameter:
    """A handler's parameter, and the slot that fills it."""

    name: str
    label: Label
    types: tuple[Any, ...]  # the members of the union, or of a list's item type, without None
    is_list: bool
    is_nullable: bool
    has_default: bool

    def accepts_slot(self, slot: Slot) -> bool:
        """Return whether `slot` has this parameter's slot name and role."""
        return (slot.name, slot.role) == (self.label.name, self.label.role)


class Problem(NamedTuple):
    """Why a handler cannot be called for a command."""

    reason: str  # a constant of `deixis.core.reasons`
    parameter: Parameter | None = None  # None if no answer can complete the command
    slot: Slot | None = None
    candidates: tuple[Any, ...] = ()


class Handler:
    """A function whose parameters name slots in `labels`, which maps argument names to slot labels."""

    def __init__(self, function: Callable[..., Any], labels: Mapping[str, Label], ignored_slots: Iterable[str]) -> None:
        self.function, self._ignored_slots = function, frozenset(ignored_slots)
        function_name = getattr(function, "__name__", repr(function))
        try:
            signature = inspect.signature(function, eval_str=True)
        except NameError as error:
            raise OptionError(f"an annotation of {function_name} cannot be evaluated: {error}") from None
        self.parameters = [
            _build_parameter(parameter, labels, f"parameter {parameter.name!r} of {function_name}")
            for parameter in signature.parameters.values()
        ]
        self.needs_resolution = any(t in VALUE_KINDS or t is dict for p in self.parameters for t in p.types)

    def bind_command(self, command: Frame, converter: SlotConverter) -> dict[str, Any] | Problem:
        """Return the keyword arguments for `command`, or the first problem that prevents the call."""
        for slot in command.slots:
            if not (any(p.accepts_slot(slot) for p in self.parameters) or self._is_ignorable(slot, command.intent)):
                return Problem(reasons.UNHANDLED_SLOT, slot=slot)
        arguments = {}
        for parameter in self.parameters:
            if slots := list(filter(parameter.accepts_slot, command.slots)):
                value = _convert_argument(parameter, slots, converter)
                if isinstance(value, Problem):
                    return value
                arguments[parameter.name] = value
            elif not parameter.has_default:
                if not parameter.is_nullable:
                    return Problem(reasons.MISSING_ARGUMENT, parameter, candidates=_list_allowed_values(parameter))
                arguments[parameter.name] = None
        return arguments

    def _is_ignorable(self, slot: Slot, intent: str) -> bool:
        """Return whether `slot` is ignored, or only names the speaker or the intent ("timer" in CREATE_TIMER)."""
        text, intent_words = slot.text.lower(), to_snake_case(intent).split("_")
        repeats_intent = bool(text) and (text in intent_words or text.removesuffix("s") in intent_words)
        is_speaker = text in _SPEAKER_PRONOUNS and not slot.intents
        return slot.name in self._ignored_slots or repeats_intent or is_speaker


def _convert_argument(parameter: Parameter, slots: Sequence[Slot], converter: SlotConverter) -> Any:
    """Return the value of `parameter` from its one or more `slots`, or a `Problem`."""
    if datetime in parameter.types:
        slots = drop_redundant_days(slots)
    values = []
    for slot in slots:
        for member in _split_enumeration(slot) if parameter.is_list and Slot not in parameter.types else [slot]:
            candidates = _remove_duplicates(converter.convert_slot(member, parameter.types))
            if not candidates:
                return Problem(reasons.INVALID_ARGUMENT, parameter, slot, _list_allowed_values(parameter))
            if len(candidates) > 1:
                return Problem(reasons.AMBIGUOUS_ARGUMENT, parameter, slot, candidates)
            values.append(candidates[0])
    if parameter.is_list:
        return values
    candidates = _remove_duplicates(values)
    return candidates[0] if len(candidates) == 1 else Problem(reasons.AMBIGUOUS_ARGUMENT, parameter, None, candidates)


def _split_enumeration(slot: Slot) -> list[Slot]:
    """Return one slot for each member of a value such as "Friday and Sunday"."""
    match slot.value:
        case {"all": members} | [*members]:
            return [replace(slot, value=member) for member in members]
    return [slot]


def _remove_duplicates(values: Sequence[Any]) -> tuple[Any, ...]:
    # `==` would equate the two occurrences of a repeated hour.
    return tuple({repr(value): value for value in values}.values())


def _list_allowed_values(parameter: Parameter) -> tuple[Any, ...]:
    return tuple(choice for annotation in parameter.types for choice in list_choices(annotation))


def _build_parameter(parameter: inspect.Parameter, labels: Mapping[str, Label], description: str) -> Parameter:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise OptionError(f"{description} must be a named keyword parameter; got a {parameter.kind.description} one")
    # A trailing underscore lets a parameter name a slot that is a Python keyword, such as `from`.
    if not (label := labels.get(parameter.name) or labels.get(to_snake_case(parameter.name.removesuffix("_")))):
        from difflib import get_close_matches

        matches = get_close_matches(parameter.name.lower(), labels, 1)
        advice = f"did you mean {matches[0]!r}?" if matches else "`deixis inspect BUNDLE` lists its labels"
        raise OptionError(f"{description} names no slot of the model: {advice}")
    members = _list_union_members(str if parameter.annotation is parameter.empty else parameter.annotation)
    types = [member for member in members if member is not None]
    if is_list := len(types) == 1 and (get_origin(types[0]) or types[0]) is list:
        types = _list_union_members(*get_args(types[0]) or [str])
    types = [dict if get_origin(annotation) is dict else annotation for annotation in types]
    if not types or not all(annotation in SCALAR_TYPES or list_choices(annotation) for annotation in types):
        names = ", ".join(annotation.__name__ for annotation in SCALAR_TYPES)
        raise OptionError(
            f"{description} must be annotated as {names}, a Literal, an Enum, or a union or list of these; "
            f"got {parameter.annotation!r}"
        )
    has_default = parameter.default is not parameter.empty
    return Parameter(parameter.name, label, tuple(types), is_list, None in members, has_default)


def _list_union_members(annotation: Any) -> list[Any]:
    """Flatten the unions, type aliases and `Annotated` wrappers of `annotation`. `NoneType` becomes None."""
    if isinstance(annotation, TypeAliasType):
        return _list_union_members(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return _list_union_members(get_args(annotation)[0])
    if get_origin(annotation) is Union:
        return [member for argument in get_args(annotation) for member in _list_union_members(argument)]
    return [None if annotation is type(None) else annotation]
