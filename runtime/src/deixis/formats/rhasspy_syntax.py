"""Rhasspy's sentence syntax: groups, alternatives, rules, slots, ranges, tags, substitutions and converters.

A converter is applied when the template is read. On a reference, it becomes a suffix of the referenced name, as in
"colors!upper", so that the profile can convert the definition when it resolves that name.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from deixis.core.errors import DataError
from deixis.core.template import (
    Alternative,
    Concatenation,
    Expression,
    ListReference,
    RuleReference,
    Substitution,
    TaggedSlot,
)
from deixis.formats.expression_builder import ExpressionBuilder
from deixis.formats.source import Source, validate_label

NUMBER_SLOT = "rhasspy/number"  # takes the arguments minimum, maximum and step
MAX_CONVERTER_COUNT = 8  # on one expression, including those that it inherits through references

_CHARACTER = r"[^\s()\[\]<>{}|!]"
_TOKEN = re.compile(
    rf"""(?P<open>[(\[]) | (?P<separator>\|) | \{{(?P<tag>[^{{}}]*)\}}
    | (?: (?P<close>[)\]]) | <(?P<rule>[^<>]*)> | (?P<word>(?:(?!:){_CHARACTER})+ | (?=[:!])) )
      (?::(?P<output>\([^()]*\)|{_CHARACTER}*))? (?P<converters>(?:!{_CHARACTER}*)*)
    | (?P<invalid>\S)""",
    re.VERBOSE,
)
_NUMBERS = re.compile(r"(?P<first>-?[0-9]{1,15})(?:\.\.(?P<last>-?[0-9]{1,15})(?P<step>,[0-9]{1,15})?)?")
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "bool": lambda value: str(value).lower() not in ("0", "0.0", "false"),
    "lower": lambda value: str(value).lower(),
    "upper": lambda value: str(value).upper(),
}


def parse_sentence(source: Source, text: str, intent: str | None) -> Expression:
    """Parse a sentence, a rule's body or a slot's value. A rule name without a dot belongs to `intent`."""
    builder = ExpressionBuilder(optional_bracket="[")
    for token in _TOKEN.finditer(text):
        if token["invalid"]:
            raise DataError(f"unmatched {token['invalid']!r}")
        if token["open"]:
            builder.open_group(token["open"])
        elif token["separator"]:
            builder.start_branch()
        elif token["tag"] is not None:
            if not builder.items:
                raise DataError(f"the tag {token[0][:40]!r} must follow a word or a group")
            if isinstance(builder.items[-1], TaggedSlot):
                raise DataError(f"the tag {token[0][:40]!r} is on words that already have a tag")
            builder.items[-1] = _apply_tag(source, builder.items[-1], token["tag"])
        else:
            if token["close"]:
                expression = builder.close_group(token["close"])
            elif (rule_name := token["rule"]) is not None:
                expression = RuleReference(rule_name if "." in rule_name or not intent else f"{intent}.{rule_name}")
            else:
                expression = _parse_word(token["word"].strip('"'))  # quotation marks are not spoken
            builder.items.append(_apply_suffixes(source, expression, token["output"], token["converters"].split("!")))
    return builder.build_expression()


def apply_converters(expression: Expression, converters: list[str]) -> Expression:
    """Return `expression` with the built-in `converters` applied to each word's output."""
    if not converters:
        return expression
    match expression:
        case str() if expression.strip():
            return Substitution(expression, _convert_value(expression, converters))
        case Substitution(inner, output) if output != "":
            return Substitution(inner, _convert_value(output, converters))
        case Alternative(items) | Concatenation(items):
            return type(expression)(tuple(apply_converters(item, converters) for item in items))
        case TaggedSlot(slot_name, inner):
            return TaggedSlot(slot_name, apply_converters(inner, converters))
        case RuleReference(name):
            return RuleReference(_append_converters(name, converters))
        case ListReference(name):
            return ListReference(_append_converters(name, converters))
    return expression


def iter_references(expression: Expression) -> Iterator[RuleReference | ListReference]:
    """Yield the references in `expression`, without following them."""
    match expression:
        case RuleReference() | ListReference():
            yield expression
        case Alternative(items) | Concatenation(items):
            for item in items:
                yield from iter_references(item)
        case TaggedSlot(_, inner) | Substitution(inner, _):
            yield from iter_references(inner)


def _parse_word(word: str) -> Expression:
    if word.startswith("$") and len(word) > 1:
        return ListReference(word[1:])
    if (match := _NUMBERS.fullmatch(word)) and (match["last"] or word == str(int(word))):  # "007" remains text
        return ListReference(f"{NUMBER_SLOT},{match['first']},{match['last'] or match['first']}{match['step'] or ''}")
    return word


def _apply_tag(source: Source, expression: Expression, tag: str) -> Expression:
    name_and_output, *converters = tag.split("!")
    name, separator, output = name_and_output.partition(":")
    expression = _apply_suffixes(source, expression, output if separator else None, converters)
    return TaggedSlot(validate_label(name, "slot"), expression)


def _apply_suffixes(source: Source, expression: Expression, output: str | None, converters: list[str]) -> Expression:
    if output is not None:
        expression = Substitution(expression, " ".join(output.strip().removeprefix("(").removesuffix(")").split()))
    converters = [name.strip() for name in converters if name.strip()]
    for index, name in enumerate(converters):
        if name not in _CONVERTERS:
            source.warn_once(
                f"the converter !{name} and any after it are not applied: only !{', !'.join(_CONVERTERS)} are"
            )
            return apply_converters(expression, converters[:index])
    return apply_converters(expression, converters)


def _append_converters(name: str, converters: list[str]) -> str:
    if name.count("!") + len(converters) > MAX_CONVERTER_COUNT:
        raise DataError(f"{name.partition('!')[0]!r} refers to itself, or has over {MAX_CONVERTER_COUNT} converters")
    return "!".join([name, *converters])


def _convert_value(value: Any, converters: list[str]) -> Any:
    for name in converters:
        try:
            converted = _CONVERTERS[name](value)
        except ValueError:
            converted = math.nan
        if isinstance(converted, float) and not math.isfinite(converted):
            raise DataError(
                f"the converter !{name} cannot convert {str(value)[:40]!r}: substitute a number, as in two:2"
            )
        value = converted
    return value
