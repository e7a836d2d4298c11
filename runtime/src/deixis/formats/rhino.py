"""Picovoice Rhino's context YAML: expressions with choices, optionals, slots and macros."""

import re
import string
from collections.abc import Iterator
from functools import cache
from typing import Any

from deixis.core.errors import DataError
from deixis.core.number_range import NumberRange
from deixis.core.template import (
    Alternative,
    Concatenation,
    Expression,
    ListReference,
    RangeList,
    RuleReference,
    SlotList,
    Substitution,
    Template,
    ValueList,
)
from deixis.formats.expression_builder import ExpressionBuilder, join_alternatives
from deixis.formats.source import Record, Source, get_field, require_type, validate_label
from deixis.formats.template_support import warn_about_names

_TOKEN = re.compile(r"[()\[\],]|[^\s()\[\],]+")
_SLOT = re.compile(r"\$(?P<type>[^:]+):(?P<name>[^:]+)")
_PERCENT_TYPE = "pv.Percent"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGITS = "zero one two three four five six seven eight nine"


def is_rhino_document(document: dict[str, Any]) -> bool:
    """Return whether `document` has `context.expressions`."""
    return isinstance(context := document.get("context"), dict) and "expressions" in context


def read_document(source: Source, document: dict[str, Any]) -> Iterator[Record]:
    """Yield a template for each expression."""
    context = source.track_line(document["context"])
    unknown_keys = [*(document.keys() - {"context"}), *(context.keys() - {"expressions", "slots", "macros"})]
    warn_about_names(source, "these keys are not part of a Rhino context, and are ignored", sorted(unknown_keys))

    lists = dict(_build_built_in_lists())
    slots = get_field(context, "slots", dict, {})
    lists |= {str(name): ValueList(tuple(_iter_phrases(source, slots, name))) for name in slots}
    macros = get_field(context, "macros", dict, {})
    rules = {
        str(name): join_alternatives([_parse_expression(text) for text in _iter_phrases(source, macros, name)])
        for name in macros
    }
    expressions = get_field(context, "expressions", dict, {})
    for intent in expressions:
        for text in _iter_phrases(source, expressions, intent):
            expression = _parse_expression(text)
            yield Template(validate_label(intent, "intent"), expression, rules=rules, lists=lists, origin=source.origin)
    empty_intents = [intent for intent, texts in expressions.items() if not texts]
    warn_about_names(source, "these intents have no expressions, and are not trained", empty_intents)


def _iter_phrases(source: Source, fields: dict[str, Any], key: str) -> Iterator[str]:
    for value in source.iter_values(get_field(fields, source.track_line(key), list, [])):
        if isinstance(value, list):
            raise DataError(f'an item of "{key}" that starts with "[" must be in quotes')
        yield str(require_type(value, str, f'each item of "{key}"'))


def _parse_expression(text: str) -> Expression:
    builder = ExpressionBuilder(optional_bracket="(")
    depth = 0
    for token in _TOKEN.findall(text):
        if token in ("(", "["):
            builder.open_group(token)
            depth += 1
        elif token in (")", "]"):
            group = builder.close_group(token)
            builder.items.append(group)
            depth -= 1
        elif token != ",":
            builder.items.append(_parse_word(token))
        elif depth:
            builder.start_branch()
        else:
            raise DataError(f"a comma must be inside a [choice] or an (optional); got {text[:60]!r}")
    return builder.build_expression()


def _parse_word(token: str) -> Expression:
    if token.startswith("@"):
        return RuleReference(token[1:])
    if not token.startswith("$"):
        return token
    if not (match := _SLOT.fullmatch(token)):
        raise DataError(f"a slot must have the form $type:name; got {token[:40]!r}")
    reference = ListReference(match["type"], validate_label(match["name"], "slot"))
    return Concatenation((reference, Alternative((" percent", "%")))) if match["type"] == _PERCENT_TYPE else reference


@cache
def _build_built_in_lists() -> dict[str, SlotList]:
    words = _ORDINALS.split()
    for tens in _TENS.split():
        words += [f"{tens[:-1]}ieth", *(f"{tens} {unit}" for unit in words[:9])]
    # The last two letters of an ordinal are its suffix in digits: "second" and "2nd".
    ordinals = [Substitution(Alternative((word, f"{index}{word[-2:]}")), index) for index, word in enumerate(words, 1)]
    digits = [Substitution(Alternative((word, str(index))), str(index)) for index, word in enumerate(_DIGITS.split())]
    return {
        "pv.Alphabetic": ValueList(tuple(string.ascii_lowercase)),
        "pv.Alphanumeric": ValueList((*string.ascii_lowercase, *digits)),
        _PERCENT_TYPE: RangeList(NumberRange(0, 100)),
        "pv.SingleDigitInteger": RangeList(NumberRange(0, 9)),
        "pv.TwoDigitInteger": RangeList(NumberRange(0, 99)),
        "pv.SingleDigitOrdinal": ValueList(tuple(ordinals[:9])),
        "pv.TwoDigitOrdinal": ValueList(tuple(ordinals)),
    }
