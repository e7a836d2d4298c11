"""An index of entity values and synonyms, whose lookup time is independent of their number."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from typing import TYPE_CHECKING, NamedTuple

from deixis.core.dataset import Entity
from deixis.lexicon.fuzzy_matching import FuzzyIndex, fold_phrase, get_max_edit_distance
from deixis.lexicon.spoken_forms import list_spoken_forms

if TYPE_CHECKING:
    from deixis.lexicon.sound_matching import SoundIndex

_MAX_CORRECTIONS = 8  # A word with more neighbors than this is too ambiguous to correct.
# In a larger vocabulary, most short words have several neighbors and are slow to look up, so they are not corrected.
_LARGE_VOCABULARY_SIZE = 5000
_MIN_LONG_WORD_LENGTH = 6
_MAX_SUBSTITUTIONS = 2

# The cost of an inexact match. The lowest wins.
_SPOKEN_FORM_COST = 0
_FIRST_NAME_COST = 1
_HOMOPHONE_COST = 2  # plus 1 for each edit

_Substitutions = tuple[tuple[str, str], ...]  # (word of the text, word of the phrase)


class Phrase(NamedTuple):
    """A surface form of a canonical value."""

    slot_name: str | None  # None for a synonym that applies to every slot
    text: str  # the value itself or a synonym, before folding
    value: str | None  # None for an entry of a lookup table, which is only a hint
    corrects_spelling: bool = True  # whether an inexact match of `text` also resolves to `value`


class PhraseMatch(NamedTuple):
    """A phrase that matches the half-open word range from `start` to `end`."""

    start: int
    end: int
    edit_distance: int
    phrase: Phrase
    is_spoken_form: bool = False  # whether a number or symbol of the text had to be converted


class PhraseIndex:
    """A trie of folded words, flattened into one dict. Keys omit spaces, so that split or joined words still match."""

    def __init__(self, entities: Sequence[Entity]) -> None:
        # The slots whose value can depend on this index. None stands for every slot.
        self.slot_names = {
            entity.name for entity in entities if entity.values or entity.synonyms or entity.lookup or entity.outputs
        }
        if any(entity.any_slot for entity in entities):
            self.slot_names.add(None)
        # The slots for which an inexact match can set the value.
        self.correctable_slot_names = {
            entity.name
            for entity in entities
            if entity.name and (entity.values or entity.outputs or (entity.synonyms and not entity.any_slot))
        }
        self.phrases_by_key: dict[str, tuple[Phrase, ...]] = {}  # empty for a key that is only a prefix
        self._first_names_by_slot: dict[str, dict[str, list[str]]] = {}
        vocabulary: set[str] = set()
        for phrase in _iter_phrases(entities):
            for words in _list_forms(fold_phrase(phrase.text)):
                vocabulary.update(words)
                key = ""
                for word in words:
                    key = _extend_key(key, word)
                    existing_phrases = self.phrases_by_key.setdefault(key, ())
                if words and phrase not in existing_phrases:
                    self.phrases_by_key[key] = (*existing_phrases, phrase)
        self._vocabulary = "\n".join(vocabulary)  # smaller than the set
        self._fuzzy_index = FuzzyIndex(vocabulary)
        self._min_correction_length = _MIN_LONG_WORD_LENGTH if len(vocabulary) > _LARGE_VOCABULARY_SIZE else 0

    def __bool__(self) -> bool:
        """Return whether the index has any phrase."""
        return bool(self.phrases_by_key)

    def find_matches(self, words: list[str]) -> list[PhraseMatch]:
        """Return every phrase that can match a range of the folded `words`, without consulting the dictionary.

        Matches can overlap. Words with many neighbors and short words in a large vocabulary must match exactly.
        """
        matches = self._find_spelling_matches(words)
        for tokens in list_spoken_forms(words):
            for start, end, edit_distance, phrase, _ in self._find_spelling_matches([token.text for token in tokens]):
                if any(token.text != words[token.start] for token in tokens[start:end]):
                    matches.append(PhraseMatch(tokens[start].start, tokens[end - 1].end, edit_distance, phrase, True))
        return matches

    def find_exact_phrases(self, words: list[str]) -> list[Phrase]:
        """Return the phrases that equal the folded `words`, ignoring word boundaries."""
        key = _build_key(words)
        return [phrase for phrase in self.phrases_by_key.get(key, ()) if _build_key(fold_phrase(phrase.text)) == key]

    def find_inexact_values(self, slot_name: str, words: list[str]) -> list[tuple[int, str]]:
        """Return (cost, value) for each value of the slot that all of the folded `words` can stand for."""
        if not words or slot_name not in self.correctable_slot_names:
            return []
        forms = _list_forms(words)
        if values := [value for form in forms for _, value in self._get_values(slot_name, _build_key(form))]:
            return [(_SPOKEN_FORM_COST, value) for value in values]
        # Also try one word, which may be both split and misspelled. A single letter is not an edit: "bedroom b".
        if len(words) > 1 and min(map(len, words)) > 1:
            forms.append([_build_key(words)])
        scored_values = [scored for form in forms for scored in self._find_substituted_values(slot_name, form)]
        return scored_values + self._find_full_names(slot_name, "".join(words))

    @cached_property
    def _sound_index(self) -> SoundIndex:
        from deixis.lexicon.sound_matching import SoundIndex

        return SoundIndex(self._vocabulary.splitlines())

    def _get_values(self, slot_name: str, key: str) -> list[tuple[str, str]]:
        """Return (text, value) for each phrase of the slot at `key` that accepts an inexact match."""
        return [
            (phrase.text, phrase.value)
            for phrase in self.phrases_by_key.get(key, ())
            if phrase.slot_name == slot_name and phrase.corrects_spelling and phrase.value is not None
        ]

    def _find_spelling_matches(self, words: list[str]) -> list[PhraseMatch]:
        find_neighbors, min_correction_length = self._fuzzy_index.find_neighbors, self._min_correction_length
        corrections = [find_neighbors(word) if len(word) >= min_correction_length else () for word in words]
        corrections = [neighbors if len(neighbors) <= _MAX_CORRECTIONS else () for neighbors in corrections]
        return [
            PhraseMatch(start, end, len(substitutions), phrase)
            for start, end, key, substitutions in self._walk_trie(words, corrections)
            if not substitutions or len(substitutions) <= get_max_edit_distance("".join(words[start:end]), key)
            for phrase in self.phrases_by_key[key]
        ]

    def _find_substituted_values(self, slot_name: str, words: list[str]) -> Iterator[tuple[int, str]]:
        """Yield (cost, value) for the values that equal `words` after replacing homophones and misspellings."""
        from deixis.lexicon.first_names import is_contact_slot
        from deixis.lexicon.sound_matching import is_misspelling

        find_neighbors, is_person = self._fuzzy_index.find_neighbors, is_contact_slot(slot_name)
        homophones = {word: self._sound_index.find_homophones(word) for word in words}
        substitutes = [homophones[word].union(find_neighbors(word)) for word in words]
        for start, end, key, substitutions in self._walk_trie(words, substitutes):
            if end - start < len(words):
                continue
            for text, value in self._get_values(slot_name, key):
                has_context = len(words) > 1
                accepts_homophones = has_context or not text.islower()  # a name, unlike "flour" and "flower"
                edits = [pair for pair in substitutions if not (accepts_homophones and pair[1] in homophones[pair[0]])]
                if len(edits) <= get_max_edit_distance("".join(words), key) and all(
                    known_word in find_neighbors(word) and is_misspelling(word, known_word, has_context, is_person)
                    for word, known_word in edits
                ):
                    yield _HOMOPHONE_COST + len(edits), value

    def _find_full_names(self, slot_name: str, first_name: str) -> list[tuple[int, str]]:
        """Return (cost, value) for the contacts whose first name equals or sounds like the folded `first_name`."""
        from deixis.lexicon.first_names import is_contact_slot, list_first_names

        if not is_contact_slot(slot_name):
            return []
        values_by_name = self._first_names_by_slot.get(slot_name)
        if values_by_name is None:
            values_by_name = defaultdict(list)
            for key in self.phrases_by_key:
                for text, value in self._get_values(slot_name, key):
                    for name in list_first_names(value) if text == value else ():
                        values_by_name[name].append(value)
            self._first_names_by_slot[slot_name] = values_by_name
        costs = dict.fromkeys(self._sound_index.find_homophones(first_name), _HOMOPHONE_COST)
        costs[first_name] = _FIRST_NAME_COST
        return [(cost, value) for name, cost in costs.items() for value in values_by_name.get(name, ())]

    def _walk_trie(
        self, words: list[str], substitutes: Sequence[Collection[str]]
    ) -> list[tuple[int, int, str, _Substitutions]]:
        """Return (start, end, key, substitutions) for each phrase key that a range of `words` spells.

        `substitutes` has the words that can replace each of `words`.
        """
        phrases_by_key = self.phrases_by_key
        matches = []
        paths: list[tuple[int, str, _Substitutions]] = []  # (start, key prefix, substitutions)
        for end, word in enumerate(words, 1):
            if not word:
                continue
            is_number, word_substitutes = word[0].isdigit(), substitutes[end - 1]
            paths.append((end - 1, "", ()))
            next_paths = []
            for start, prefix, substitutions in paths:
                key = _extend_key(prefix, word) if is_number else prefix + word
                # A key that is not in the trie may be the start of a word that was split into parts or letters.
                if key in phrases_by_key or (
                    not substitutions and (not prefix or len(word) == 1 or prefix in phrases_by_key)
                ):
                    next_paths.append((start, key, substitutions))
                if word_substitutes and len(substitutions) < _MAX_SUBSTITUTIONS:
                    for substitute in word_substitutes:
                        if prefix + substitute in phrases_by_key:
                            next_paths.append((start, prefix + substitute, (*substitutions, (word, substitute))))
            paths = next_paths
            for start, key, substitutions in paths:
                if phrases_by_key.get(key):
                    matches.append((start, end, key, substitutions))
        return matches


def _list_forms(words: list[str]) -> list[list[str]]:
    """Return the folded `words` and their spoken forms."""
    spoken_forms = list_spoken_forms(words)
    return [words, *[[token.text for token in tokens] for tokens in spoken_forms]] if spoken_forms else [words]


def _build_key(words: list[str]) -> str:
    return reduce(_extend_key, words, "")


def _extend_key(prefix: str, word: str) -> str:
    """Append `word`, with a space only between digits, so that "2 5" and "25" have different keys."""
    return f"{prefix} {word}" if word[0].isdigit() and prefix[-1:].isdigit() else prefix + word


def _iter_phrases(entities: Iterable[Entity]) -> Iterator[Phrase]:
    for entity in entities:
        for value in *entity.values, *entity.outputs:
            yield Phrase(entity.name, value, value)
        for text in entity.lookup:
            yield Phrase(entity.name, text, None)
        for value, synonyms in entity.synonyms.items():
            for text in (value, *synonyms):
                yield Phrase(entity.name, text, value, corrects_spelling=not entity.any_slot)
                if entity.any_slot:
                    yield Phrase(None, text, value, corrects_spelling=False)
