"""Reads and expands the templates in the `wording` directory.

A file has sections, each opened by `# name`, with one template per line. In a template, `(a|b)` is an alternation,
`[a|b]` is an optional one, `<name>` is a template of another section, and `{name}` is a field that the caller fills.
A line that starts with `3*` is drawn three times as often as one without a weight.
"""

import random
import re
from collections.abc import Iterator
from functools import cache
from importlib import resources
from itertools import product

type _Template = list[str | list[_Template]]  # a sequence of literals and alternations

_TOKEN = re.compile(r"[()\[\]|]|<\w+>|[^()\[\]|<]+")
_WEIGHTED_LINE = re.compile(r"(?:(\d+)\* )?(.+)")


def expand_section(name: str, rng: random.Random) -> str:
    """Return a random text of section `name`. Transcripts often lack commas and apostrophes, so some are dropped."""
    text = _expand_template(rng.choice(_parse_section(name)), rng)
    if rng.random() < 0.65:
        text = text.replace(",", " ")
    if rng.random() < 0.2:
        text = text.replace("'", "")
    return " ".join(text.split()).replace(" ,", ",")


def expand_text(template: str, rng: random.Random) -> str:
    """Return a random text of `template`, with its whitespace as it is."""
    return _expand_template(_parse_template(template), rng)


def enumerate_section(name: str) -> list[str]:
    """Return every distinct text of section `name`, sorted."""
    return sorted({" ".join(text.split()) for template in _parse_section(name) for text in _enumerate_texts(template)})


@cache
def read_words(name: str) -> frozenset[str]:
    """Return the whitespace-separated entries of section `name`."""
    return frozenset(word for line in _read_sections()[name] for word in line.split())


@cache
def _read_sections() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for file in resources.files(__package__).joinpath("wording").iterdir():
        if file.name.endswith(".txt"):
            for block in f"\n{file.read_text('utf-8')}".split("\n# ")[1:]:
                name, *lines = filter(None, block.splitlines())
                sections[name] = lines
    return sections


@cache
def _parse_section(name: str) -> list[_Template]:
    templates = []
    for weight, line in _WEIGHTED_LINE.findall("\n".join(_read_sections()[name])):
        templates += _parse_alternatives(iter(_TOKEN.findall(line))) * int(weight or 1)
    return templates


@cache
def _parse_template(template: str) -> _Template:
    return [_parse_alternatives(iter(_TOKEN.findall(template)))]


def _parse_alternatives(tokens: Iterator[str]) -> list[_Template]:
    """Consume `tokens` up to and including the closing bracket of the current alternation."""
    alternatives: list[_Template] = [[]]
    for token in tokens:
        if token in ")]":
            break
        if token == "|":
            alternatives.append([])
        elif token in "([":
            options = _parse_alternatives(tokens)
            alternatives[-1].append(options if token == "(" else options + [[]] * len(options))
        else:
            alternatives[-1].append(_parse_section(token[1:-1]) if token[0] == "<" else token)
    return alternatives


def _expand_template(template: _Template, rng: random.Random) -> str:
    text = ""
    for part in template:
        text += part if isinstance(part, str) else _expand_template(part[int(rng.random() * len(part))], rng)
    return text


def _enumerate_texts(template: _Template) -> set[str]:
    options = [{part} if isinstance(part, str) else set().union(*map(_enumerate_texts, part)) for part in template]
    return set(map("".join, product(*options)))
