"""Tabulates the normalizer that training gives a Unigram tokenizer.

Its steps: an optional character map, a marker before each word of a space-delimited script, and optional lowercasing.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tokenizers import Regex, normalizers

from deixis_export.single_file.tokenizer.character_map import CharacterMap
from deixis_export.single_file.tokenizer.code_points import get_all_characters
from deixis_export.single_file.tokenizer.normalization import get_normalized_forms
from deixis_export.single_file.tokenizer.word_splitting import SEPARATOR, build_character_classes

WORD_MARKER = "▁"

_STEP_TYPES = re.compile(r"(Precompiled )?Prepend Replace( Lowercase)*")
_MARKER_REMOVAL = re.compile(rf"\\A{WORD_MARKER}\(\?!(\[[^()|]*\])\)")  # captures a character class


class UnigramNormalizer(NamedTuple):
    """The steps of a supported normalizer."""

    character_map: CharacterMap | None
    rules: Mapping[int, str]  # those of `character_map` for one character that can occur in a word
    marked_class: str  # a word gets WORD_MARKER if, after `rules`, it starts with a character of this regex class
    is_lowercase: bool

    def compute_forms(self) -> dict[int, str]:
        """Map each code point that the normalizer changes to its output, without WORD_MARKER."""
        stages = {"normalizer": {"type": "Lowercase"}, "pre_tokenizer": None}
        lowercase_forms = get_normalized_forms(stages) if self.is_lowercase else {}
        return {**lowercase_forms, **{key: form.translate(lowercase_forms) for key, form in self.rules.items()}}

    def find_marked_characters(self) -> set[int]:
        """Return the code points before which a word gets WORD_MARKER, by the Unicode version of `tokenizers`."""
        characters = get_all_characters()[:0xD800] + get_all_characters()[0xE000:]  # without the surrogates
        remover = normalizers.Replace(Regex(f"(?:(?!{self.marked_class})(?m:.))+"), "")
        chunks = (characters[start : start + 4096] for start in range(0, len(characters), 4096))
        matches = set(map(ord, "".join(map(remover.normalize_str, chunks))))
        return matches - self.rules.keys() | {key for key, form in self.rules.items() if ord(form[0]) in matches}


def parse_unigram_normalizer(config: Mapping[str, Any] | None) -> UnigramNormalizer | None:
    """Parse the `normalizer` entry of a tokenizer.json. Return None if a graph cannot reproduce it."""
    steps = list(_flatten_steps(config)) if config else []
    if not _STEP_TYPES.fullmatch(" ".join(step["type"] for step in steps)):
        return None
    steps_by_type = {step["type"]: step for step in steps}
    removal = _MARKER_REMOVAL.fullmatch(steps_by_type["Replace"]["pattern"].get("Regex", ""))
    if not removal or steps_by_type["Replace"]["content"] or steps_by_type["Prepend"]["prepend"] != WORD_MARKER:
        return None
    character_map, rules = None, {}
    if "Precompiled" in steps_by_type:
        character_map = CharacterMap(steps_by_type["Precompiled"]["precompiled_charsmap"])
        classes = build_character_classes()
        rules = {
            ord(key): form
            for key, form in character_map.rules.items()
            if len(key) == 1 and classes[ord(key)] != SEPARATOR
        }
        # The graph requires that no character is deleted, and that no ASCII character expands.
        has_supported_lengths = all(len(form) == 1 or (form and key >= 0x80) for key, form in rules.items())
        if not (has_supported_lengths and character_map.is_supported()):
            return None
    return UnigramNormalizer(character_map, rules, removal[1], "Lowercase" in steps_by_type)


def _flatten_steps(config: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if config["type"] == "Sequence":
        for step in config["normalizers"]:
            yield from _flatten_steps(step)
    else:
        yield config
