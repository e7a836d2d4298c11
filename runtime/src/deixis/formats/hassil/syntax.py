"""Conversion of hassil's expressions and lists to the template type."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from deixis.core.errors import DataError
from deixis.core.number_range import FRACTION_DENOMINATORS, NumberRange
from deixis.core.template import (
    Alternative,
    Concatenation,
    Expression,
    ListReference,
    Permutation,
    RangeList,
    RuleReference,
    SlotList,
    Substitution,
    ValueList,
    WildcardList,
)
from deixis.formats.source import Source, get_field, require_type, validate_label

MAX_TEMPLATE_CHARACTERS = 50_000  # hassil's parser takes quadratic time

_INLINE_RANGE = re.compile(r"(\d{1,15})\.\.(\d{1,15})(?:,(\d{1,15}))?")
_TEMPLATE_SYNTAX = re.compile(r"[(){}<>\[\]|@]")


class ParsedList(NamedTuple):
    """A list, and the context of each of its values if it has values."""

    slot_list: SlotList
    contexts: tuple[dict[str, Any], ...] = ()


def parse_template(text: object) -> Expression:
    """Parse the sentence, rule or list value `text`, or raise `DataError`."""
    if not isinstance(text, str):
        raise DataError(f"a template must be a string, so quote one that starts with [ or {{; got {repr(text)[:40]}")
    if len(text) > MAX_TEMPLATE_CHARACTERS:
        raise DataError(f"a template may have at most {MAX_TEMPLATE_CHARACTERS:,} characters; got {len(text):,}")
    return _parse_text(str(text)) if text.strip() else ""


def parse_inline_range(list_name: str, language: str | None) -> RangeList | None:
    """Return the list that a name such as `0..100,5` defines, or None for any other name."""
    if not (match := _INLINE_RANGE.fullmatch(list_name)):
        return None
    return _parse_range({"from": int(match[1]), "to": int(match[2]), "step": int(match[3] or 1)}, language)


def parse_list(source: Source, name: str, definition: object, language: str | None) -> ParsedList:
    """Convert an entry of "lists"."""
    fields = source.track_line(require_type(definition, dict, f"the list {name!r}"))
    if "values" in fields:
        items = list(map(_parse_value, source.iter_values(get_field(fields, "values", list))))
        return ParsedList(ValueList(tuple(value for value, _ in items)), tuple(context for _, context in items))
    if "range" in fields:
        return ParsedList(_parse_range(decode_value(get_field(fields, "range", dict)), language))
    if decode_value(fields.get("wildcard")):
        return ParsedList(WildcardList())
    raise DataError(f'the list {name!r} needs "values", "range" or "wildcard: true"')


def decode_value(value: Any) -> Any:
    """Return `value` as JSON data. An unquoted YAML scalar gets the type that hassil's `yaml.safe_load` gives it."""
    if isinstance(value, dict):
        return {str(key): decode_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [decode_value(item) for item in value]
    if getattr(value, "style", None) == "" and re.fullmatch(r"[\w.+~-]{1,40}", value):
        try:
            decoded = yaml.safe_load(value)
        except ValueError:  # an impossible date
            return str(value)
        if isinstance(decoded, int | None) or (isinstance(decoded, float) and decoded - decoded == 0):
            return decoded
    return str(value) if isinstance(value, str) else value


@lru_cache(maxsize=8192)  # a file is read several times
def _parse_text(text: str) -> Expression:
    from hassil.parse_expression import parse_sentence  # deferred, because other formats do not need it
    from hassil.parser import ParseError

    try:
        return _convert_expression(parse_sentence(text).expression)
    except ParseError, AssertionError:
        raise DataError(f"the template {text[:60]!r} has an unbalanced or empty (), [], {{}} or <>") from None
    except RecursionError:
        raise DataError(f"the template {text[:60]!r} is nested too deeply") from None


def _convert_expression(expression: Any) -> Expression:
    from hassil import expression as hassil

    if isinstance(expression, hassil.TextChunk):
        return expression.text
    if isinstance(expression, hassil.RuleReference):
        return RuleReference(expression.rule_name)
    if isinstance(expression, hassil.ListReference):
        slot_name = None if expression.is_capture else validate_label(expression.slot_name, "slot")
        return ListReference(expression.list_name, slot_name)
    items = tuple([_convert_expression(item) for item in expression.items])
    if len(items) < 2:
        return items[0] if items else ""
    if isinstance(expression, hassil.Alternative):
        return Alternative(items)
    return Permutation(items) if isinstance(expression, hassil.Permutation) else Concatenation(items)


def _parse_value(value: object) -> tuple[Expression, dict[str, Any]]:
    fields = {"in": value} if isinstance(value, str) else require_type(value, dict, "a list value")
    text = get_field(fields, "in", str)
    expression = parse_template(text) if _TEMPLATE_SYNTAX.search(text) else str(text)
    output = decode_value(fields.get("out"))
    context = decode_value(get_field(fields, "context", dict, {}))
    return expression if output is None else Substitution(expression, output), context


def _parse_range(fields: dict[str, Any], language: str | None) -> RangeList:
    numbers = {}
    for key, default in ("from", ""), ("to", ""), ("step", 1), ("multiplier", 1):
        try:
            number = float(fields.get(key, default))
            numbers[key] = number if key == "multiplier" and number % 1 else int(number)  # as hassil converts them
        except TypeError, ValueError, OverflowError:
            raise DataError(f'"{key}" of a range must be a number; got {repr(fields.get(key))[:40]}') from None
    if numbers["from"] > numbers["to"] or numbers["step"] <= 0:
        raise DataError(f'a range needs "from" <= "to" and "step" > 0; got {numbers}')
    if not isinstance(fractions := fields.get("fractions"), str | None) or fractions not in FRACTION_DENOMINATORS:
        raise DataError(f'"fractions" must be halves or tenths; got {repr(fractions)[:40]}')
    language = get_field(fields, "words_language", str, "") or language
    return RangeList(
        NumberRange(numbers["from"], numbers["to"], numbers["step"], fractions, numbers["multiplier"], language)
    )
