"""Support code for the readers of other assistants' templates: synonym lists, languages and warnings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from deixis.core.template import Expression, Substitution
from deixis.formats.expression_builder import join_alternatives
from deixis.formats.source import Source
from deixis.templates import languages

# Templates share their compiled lists only if their `rules` and `lists` are the same objects.
NO_RULES: Mapping[str, Expression] = {}

_MAX_LISTED_NAMES = 10


def warn_about_names(source: Source, message: str, names: Iterable[str]) -> None:
    """Log `message` and the distinct `names` that it applies to, unless there are none."""
    if distinct_names := list(dict.fromkeys(names)):
        omitted_count = len(distinct_names) - _MAX_LISTED_NAMES
        suffix = f" and {omitted_count} more" if omitted_count > 0 else ""
        source.warn_once(f"{message}: {', '.join(map(repr, distinct_names[:_MAX_LISTED_NAMES]))}{suffix}")


def is_english(language: str | None) -> bool:
    """Return whether `language` is English, which is assumed if it is None."""
    return language is None or languages.is_english(language)


def build_synonym_values(source: Source, list_name: str, entries: Iterable[tuple[str, list[str]]]) -> list[Expression]:
    """Convert (canonical value, phrases) `entries` to the values of a `ValueList`.

    A phrase of several entries resolves to the one that it spells, if any. Otherwise it keeps its own text.
    """
    entries = [(value.strip(), [phrase.strip() for phrase in phrases if phrase.strip()]) for value, phrases in entries]
    values_by_phrase: dict[str, set[str]] = defaultdict(set)
    for value, phrases in entries:
        for phrase in phrases:
            values_by_phrase[phrase.casefold()].add(value)

    expressions: list[Expression] = []
    ambiguous_phrases: dict[str, str] = {}
    for value, phrases in entries:
        own_phrases = []
        for phrase in dict.fromkeys(phrases):
            key = phrase.casefold()
            if len(values_by_phrase[key]) == 1 or key == value.casefold():
                own_phrases.append(phrase)
            elif key not in map(str.casefold, values_by_phrase[key]):
                ambiguous_phrases.setdefault(key, phrase)
        if own_phrases:
            expressions.append(value if own_phrases == [value] else Substitution(join_alternatives(own_phrases), value))
    message = f"these synonyms belong to several values of {list_name!r}, and resolve to none of them"
    warn_about_names(source, message, ambiguous_phrases.values())
    return [*expressions, *ambiguous_phrases.values()]
