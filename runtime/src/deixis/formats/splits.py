"""The splits that the names of files, directories and sheets, and the fields of rows, specify."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from deixis.core.errors import DataError
from deixis.formats.source import Split, normalize_key

_ALIASES_BY_SPLIT: dict[Split, str] = {
    "train": "train training",
    "dev": "dev development eval evaluation val valid validate validation",
    "test": "test testing tests heldout holdout",
}
_SPLIT_ALIASES = {alias: split for split, aliases in _ALIASES_BY_SPLIT.items() for alias in aliases.split()}
# Words that describe a file's type, version or size, and are therefore not a topic.
_GENERIC_WORDS = (
    *("data", "dataset", "set", "sets", "split", "nlu", "examples", "samples", "utterances"),
    *("v", "ver", "version", "part", "copy", "of", "final", "new", "old"),
    *("all", "full", "small", "large", "k"),
)
_WORD = re.compile(r"(?i:(?<![a-z])h[eo]ld[-_ ]?out)|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_COMPOUND_WORD = re.compile(f"({'|'.join(_SPLIT_ALIASES)})({'|'.join(_GENERIC_WORDS)})")  # such as "testset"
_SPLIT_KEYS = ("split", "partition")
_POSSIBLE_SPLIT_KEYS = ("set", "subset", "dataset", "datasplit", "splitname", "fold")  # only if the value is an alias
ROW_SPLIT_KEYS = frozenset(_SPLIT_KEYS + _POSSIBLE_SPLIT_KEYS)


class NamedSplit(NamedTuple):
    """The split that a word in a name refers to, unless the word is part of the name's topic."""

    split: Split
    word: str
    has_topic: bool  # true for `covid_test`, false for `test_v2`
    is_ambiguous: bool  # the name has a topic, and no other name has that topic and another split


def parse_split_name(name: str) -> Split:
    """Convert an alias such as "Validation" to its split, or raise `DataError`."""
    try:
        return _SPLIT_ALIASES[normalize_key(name)]
    except KeyError:
        raise DataError(f"the split must be train, dev or test; got {name[:40]!r}") from None


def find_row_split(fields: Mapping[str, object]) -> Split | None:
    """Return the split in the `fields` of a row, whose keys are normalized, or None if the row specifies none."""
    for key in _SPLIT_KEYS:
        if (value := fields.get(key)) is not None:
            return parse_split_name(str(value))
    for key in _POSSIBLE_SPLIT_KEYS:
        if key in fields and (split := _SPLIT_ALIASES.get(normalize_key(str(fields[key])))):
            return split
    return None


def tokenize_name(name: str) -> list[str]:
    """Split `name` into lower-case words at punctuation, digits and case changes: `TestData2` has two."""
    words: list[str] = []
    for word in map(normalize_key, _WORD.findall(name)):
        compound = _COMPOUND_WORD.fullmatch(word)
        words += compound.groups() if compound else [word]
    return words


def infer_splits(names: Iterable[str]) -> dict[str, NamedSplit]:
    """Map sibling names, without suffixes, to their splits. A name that contains no split alias is omitted."""
    candidates_by_name = {name: _list_candidates(name) for name in names}
    splits_by_topic: dict[tuple[str, ...], set[Split]] = defaultdict(set)
    for candidates in candidates_by_name.values():
        for alias, topic in candidates:
            splits_by_topic[topic].add(_SPLIT_ALIASES[alias])

    named_splits = {}
    for name, candidates in candidates_by_name.items():
        matches = [
            NamedSplit(_SPLIT_ALIASES[alias], alias, bool(topic), bool(topic) and len(splits_by_topic[topic]) == 1)
            for alias, topic in reversed(candidates)
        ]
        if matches:  # in `train_times_test` and `test_train_times`, "train" is part of the topic
            named_splits[name] = min(matches, key=lambda match: (match.is_ambiguous, match.split == "train"))
    if any(match.split == "test" for match in named_splits.values()):
        return named_splits
    # SNIPS 2017 has no test files: it is scored on its validate files.
    return {
        name: match._replace(split="test") if match.word == "validate" else match
        for name, match in named_splits.items()
    }


def _list_candidates(name: str) -> list[tuple[str, tuple[str, ...]]]:
    """Return each split alias in `name` with its topic, which is the other words that are not generic."""
    words = [word for word in tokenize_name(name) if word not in _GENERIC_WORDS]
    return [(word, (*words[:index], *words[index + 1 :])) for index, word in enumerate(words) if word in _SPLIT_ALIASES]
