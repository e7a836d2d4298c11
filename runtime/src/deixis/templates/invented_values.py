"""Training values for the lists that have none: device names, areas, floors and free text.

`vocabulary/LANGUAGE.yml` maps a section name to comma-separated patterns, in which `{name}` is a pattern of another
section, `{word}` a generated word and `{digit}` a small number. A language without a file uses `vocabulary/other.yml`.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources

import yaml

from deixis.templates.languages import get_primary_language

_FIELD = re.compile(r"\{(\w+)\}")
_WORD = re.compile(r"[^\s\d\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e]{2,}")  # includes the combining marks of Indic scripts
_COMMAND_LIST = re.compile(r"(?i)command")
_SECTION_BY_LIST_NAME = {  # the first match wins
    "item": re.compile(r"shop|grocer|item|product|ingredient|food"),
    "task": re.compile(r"todo|task|remind"),
    "message": re.compile(r"message|text|note|announce|question|phrase"),
    "title": re.compile(r"query|search|song|track|album|artist|media|title|movie|playlist|station"),
    "place": re.compile(r"zone|place|location|city|destination"),
    "area": re.compile(r"area|room"),
    "person": re.compile(r"person|contact|recipient"),
    "label": re.compile(r"name|label"),
}
_GENERATED_RATE = 0.2  # of the values, which come from the section "generated" whatever their kind
_ENGLISH_RATE = 0.1  # of the values in other languages
_MAX_WORD_LENGTH = 14


def is_command_list(list_name: str) -> bool:
    """Return whether the wildcard `list_name` holds a whole command, as Home Assistant's `timer_command` does."""
    return bool(_COMMAND_LIST.search(list_name))


class ValueInventor:
    """Invents values in `language`. Generated words imitate the spelling of `texts`, so any script works."""

    def __init__(self, language: str, texts: Iterable[str]) -> None:
        self._sections = _load_sections(get_primary_language(language))
        self._words = sorted({word.lower() for text in texts for word in _WORD.findall(text)}) or ["item"]
        self._content_words: list[str] = [word for word in self._words if len(word) > 3] or self._words
        self._successors: dict[str, list[str]] = defaultdict(list)  # a character bigram model; "" delimits a word
        for word in self._words:
            for character, successor in zip(["", *word], [*word, ""], strict=True):
                self._successors[character].append(successor)

    def invent_name(self, list_name: str, domains: Sequence[str], rng: random.Random) -> str:
        """Invent a value of the device list `list_name`: an area, a floor, or a device of one of `domains`."""
        section = list_name if list_name in ("area", "floor") else rng.choice(domains) if domains else "device"
        text = self._sample_value(section, "device", rng)
        return " ".join(word[0].upper() + word[1:] for word in text.split()) if rng.random() < 0.4 else text

    def invent_text(self, names: str, value_type: str | None, rng: random.Random) -> str:
        """Invent a value of `value_type`, or free text of the kind that the list's and the slot's `names` suggest."""
        if value_type:
            return self._expand_section(value_type, _load_sections("en"), rng)
        sections = [section for section, pattern in _SECTION_BY_LIST_NAME.items() if pattern.search(names.lower())]
        return self._sample_value(rng.choice(sections[:2] or list(_SECTION_BY_LIST_NAME)), "generated", rng)

    def _sample_value(self, section: str, default_section: str, rng: random.Random) -> str:
        sections = _load_sections("en") if rng.random() < _ENGLISH_RATE else self._sections
        if section not in sections:
            section = default_section
        return self._expand_section("generated" if rng.random() < _GENERATED_RATE else section, sections, rng)

    def _expand_section(self, section: str, sections: dict[str, list[str]], rng: random.Random) -> str:
        if section == "word":
            return self._generate_word(rng)
        if section == "template_word":
            return rng.choice(self._content_words)
        if section == "digit":
            return str(rng.randint(1, 9))
        pattern: str = rng.choice(sections[section])
        return _FIELD.sub(lambda match: self._expand_section(match[1], sections, rng), pattern)

    def _generate_word(self, rng: random.Random) -> str:
        min_length = min(len(rng.choice(self._content_words)), _MAX_WORD_LENGTH // 2)
        word = character = ""
        while len(word) < _MAX_WORD_LENGTH:
            character = rng.choice(self._successors[character])
            if not character and len(word) >= min_length:
                break
            word += character
        return word


@cache
def _load_sections(language: str) -> dict[str, list[str]]:
    """Return the sections of `other.yml`, overridden by those of `language`."""
    sections = {}
    for file in resources.files(__package__).joinpath("vocabulary").iterdir():
        if file.name in ("other.yml", f"{language}.yml"):
            document = yaml.load(file.read_text("utf-8"), yaml.CBaseLoader)
            sections[file.name] = {name: patterns.split(", ") for name, patterns in document.items()}
    return sections["other.yml"] | sections.get(f"{language}.yml", {})
