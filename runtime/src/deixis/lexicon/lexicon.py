"""The known values of slots: matching them in an utterance, and resolving a slot's text to its canonical value."""

import copy
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from deixis.core.dataset import Entity, get_list_key
from deixis.core.errors import OptionError
from deixis.core.frame import Slot, Span, encode_value
from deixis.lexicon.fuzzy_matching import fold_phrase, fold_words
from deixis.lexicon.phrase_index import Phrase, PhraseIndex

if TYPE_CHECKING:
    from deixis.lexicon.patterns import SlotPattern

KnownValues = Mapping[str, Iterable[str] | Mapping[str, Iterable[str]]]  # slot -> values, or -> {value: synonyms}

type _Entry = tuple[str | None, str]  # the key of a list, or None for every slot, and a canonical value or phrase

MIN_CONCATENATION_LENGTH = 6  # in characters: "a man" must not match "Aman", nor "to me" "tome"


class Match(NamedTuple):
    """An occurrence of a known value of `slot`, as a half-open range of word indices."""

    start: int
    end: int
    slot: str


class Lexicon:
    """An immutable index of entity values, synonyms and regexes, which threads and parsers can share."""

    def __init__(self, entities: Iterable[Entity] = ()) -> None:
        entities = list(_rename_to_keys(entities))
        self._outputs: dict[_Entry, Any] = {
            (entity.name, phrase): output for entity in entities for phrase, output in entity.outputs.items()
        }
        self.slot_names = frozenset(entity.name for entity in entities if entity.name is not None)
        self.indexes = tuple(filter(None, [PhraseIndex(entities)]))
        self._patterns = tuple(
            _compile_pattern(entity.name, expression)
            for entity in entities
            if entity.name
            for expression in entity.regexes
        )

    @classmethod
    def of(cls, values: KnownValues) -> Lexicon:
        """Build a lexicon from an `entities` option: {slot: values} or {slot: {value: synonyms}}.

        Raises `OptionError` if `values` has any other structure.
        """
        return cls(_build_entity(slot_name, slot_values) for slot_name, slot_values in require_mapping(values).items())

    def __bool__(self) -> bool:
        """Return whether the lexicon has any phrase or regex."""
        return bool(self.indexes or self._patterns)

    def __add__(self, other: Lexicon) -> Lexicon:
        """Return the union without rebuilding any index. If both match a text exactly, `other` takes precedence."""
        union = copy.copy(self)
        union.slot_names = self.slot_names | other.slot_names
        union.indexes = self.indexes + other.indexes
        union._patterns = self._patterns + other._patterns
        union._outputs = self._outputs | other._outputs if other._outputs else self._outputs
        return union

    def get_slot_name(self, key: str) -> str:
        """Return the slot that a key of the `entities` option belongs to."""
        return key

    def find_matches(self, text: str, word_spans: list[Span]) -> list[Match]:
        """Return the known values in `text` by position, keeping the longest of each slot's overlapping matches."""
        edit_distances: dict[Match, int] = {}
        folded_words = fold_words(text, word_spans) if self.indexes else []
        for index in self.indexes:
            for start, end, edit_distance, phrase, is_spoken_form in index.find_matches(folded_words):
                slot_name, phrase_text = phrase.slot_name, phrase.text
                if slot_name is None:
                    continue
                may_be_spurious = end - start > 1 and not is_spoken_form
                if may_be_spurious and _is_spurious_concatenation(text, word_spans[start:end], phrase_text):
                    continue
                if not (phrase_text[0].isalnum() and phrase_text[-1].isalnum()):
                    start, end = _extend_over_punctuation(text, word_spans, start, end, phrase_text)
                match = Match(start, end, slot_name)
                edit_distances[match] = min(edit_distance, edit_distances.get(match, edit_distance))
        for pattern in self._patterns:
            for start, end in pattern.find_matches(text, word_spans):
                edit_distances[Match(start, end, pattern.slot_name)] = 0
        return select_longest_matches(edit_distances)

    def lookup_value(self, slot_name: str, slot_text: str, *, exact: bool = False) -> str | None:
        """Return the canonical value that `slot_text` stands for, or None if there is none or several tie.

        An exact match of a value or synonym ignores case, accents, punctuation and spaces. Unless `exact`, the next
        best are a number or symbol in another form, a contact's first name, a homophone and a misspelling. A text that
        is in one of the slot's lookup tables is already correct, so it can only match exactly.
        """
        values = {value for _, value in self.find_entries((slot_name, None), slot_text, exact=exact)}
        return values.pop() if len(values) == 1 else None

    def resolve_slot(self, slot: Slot) -> Slot | None:
        """Return `slot` with its canonical or output value, if it has one. A subclass returns None to decline it."""
        entries = self.find_entries((slot.name, None), slot.text)
        outputs = self.get_unique_outputs(entries) if entries else None
        return replace(slot, value=outputs[0]) if outputs else slot

    def find_entries(self, keys: Collection[str | None], slot_text: str, *, exact: bool = False) -> list[_Entry]:
        """Return the entries under `keys` that match `slot_text` best, in the sense of `lookup_value`."""
        indexes = [index for index in self.indexes if not index.slot_names.isdisjoint(keys)]
        if not indexes:
            return []
        words = fold_phrase(slot_text)
        is_in_lookup = False
        for index in reversed(indexes):
            phrases = [phrase for phrase in index.find_exact_phrases(words) if phrase.slot_name in keys]
            if valued_phrases := [phrase for phrase in phrases if phrase.value is not None]:
                return _select_best_entries(valued_phrases, slot_text)
            is_in_lookup |= bool(phrases)
        if exact or is_in_lookup:
            return []
        scored_entries = [
            (cost, (key, value))
            for index in indexes
            for key in keys
            if key is not None
            for cost, value in index.find_inexact_values(key, words)
        ]
        min_cost = min([cost for cost, _ in scored_entries], default=0)
        return [entry for cost, entry in scored_entries if cost == min_cost]

    def get_unique_outputs(self, entries: Iterable[_Entry]) -> list[Any]:
        """Return a list of the one JSON value that all `entries` stand for, or an empty list. The value may be None."""
        outputs = [self._outputs.get(entry, entry[1]) for entry in entries]
        if not outputs or (len(outputs) > 1 and len(set(map(encode_value, outputs))) > 1):
            return []
        return [outputs[0] if isinstance(outputs[0], str) else copy.deepcopy(outputs[0])]


def _rename_to_keys(entities: Iterable[Entity]) -> Iterator[Entity]:
    """Name each entity that has a list name or domains by its keys in the `entities` option."""
    for entity in entities:
        qualifiers = [entity.list_name] if entity.list_name else entity.domains
        if entity.name and qualifiers:
            yield from (replace(entity, name=get_list_key(entity.name, qualifier)) for qualifier in qualifiers)
        else:
            yield entity


def require_mapping(values: KnownValues) -> KnownValues:
    """Return the `entities` option `values` unchanged, or raise `OptionError` if it is not a mapping."""
    if not isinstance(values, Mapping):
        raise OptionError(f"entities must be a mapping from slot names to values; got {type(values).__name__}")
    return values


def _compile_pattern(slot_name: str, expression: str) -> SlotPattern:
    from deixis.lexicon.patterns import SlotPattern  # slow to import, and most models have no regex

    return SlotPattern(slot_name, expression)


def _build_entity(slot_name: object, slot_values: object) -> Entity:
    if not isinstance(slot_name, str):
        raise OptionError(f"the keys of entities must be slot names; got {slot_name!r}")
    values = _require_strings(slot_values, f"entities[{slot_name!r}]")
    if isinstance(slot_values, Mapping):
        synonyms = {
            value: _require_strings(slot_values[value], f"entities[{slot_name!r}][{value!r}]") for value in values
        }
        return Entity(slot_name, synonyms=synonyms)
    return Entity(slot_name, values)


def _require_strings(argument: object, argument_name: str) -> list[str]:
    if isinstance(argument, str | bytes) or not isinstance(argument, Iterable):
        raise OptionError(f"{argument_name} must be a list of strings; got {type(argument).__name__}")
    strings = list(argument)
    for item in strings:
        if not isinstance(item, str):
            raise OptionError(f"{argument_name} must contain only strings; got {type(item).__name__}")
    return strings


def _is_spurious_concatenation(text: str, word_spans: list[Span], phrase_text: str) -> bool:
    """Return whether short words match `phrase_text` only because the index ignores the spaces between them."""
    (start, _), (_, end) = word_spans[0], word_spans[-1]
    words = text[start:end].split()
    character_count = sum(map(len, words))
    if character_count >= MIN_CONCATENATION_LENGTH or len(words) == 1 or len(words) <= len(fold_phrase(phrase_text)):
        return False
    # Single letters and digits are valid: "t v" matches "TV", and "u 2" matches "U2".
    return character_count > len(words) and all(map(str.isalpha, words))


def _extend_over_punctuation(text: str, word_spans: list[Span], start: int, end: int, phrase_text: str) -> Span:
    """Extend a word range over the leading and trailing punctuation of `phrase_text`: "Ann's Rd.", "(Live)"."""
    prefix = phrase_text[: _count_leading_punctuation(phrase_text)]
    suffix = phrase_text[len(phrase_text) - _count_leading_punctuation(phrase_text[::-1]) :]
    (start_offset, _), (_, end_offset) = word_spans[start], word_spans[end - 1]
    while start > 0:
        word_start, _ = word_spans[start - 1]
        if not prefix.endswith(text[word_start:start_offset]):
            break
        start -= 1
    while end < len(word_spans):
        _, word_end = word_spans[end]
        if not suffix.startswith(text[end_offset:word_end]):
            break
        end += 1
    return start, end


def _count_leading_punctuation(text: str) -> int:
    """Return the index of the first alphanumeric character, or 0 if there is none."""
    return next((index for index, character in enumerate(text) if character.isalnum()), 0)


def select_longest_matches(edit_distances: dict[Match, int]) -> list[Match]:
    """Greedily select non-overlapping matches for each slot: longest first, and then by lowest edit distance."""
    selected_matches: list[Match] = []
    occupied_masks: dict[str, int] = {}  # slot name -> bit mask of word indices
    ranking = sorted([(match.start - match.end, distance, match) for match, distance in edit_distances.items()])
    for _, _, match in ranking:
        mask, occupied_mask = (1 << match.end) - (1 << match.start), occupied_masks.get(match.slot, 0)
        if not mask & occupied_mask:
            occupied_masks[match.slot] = mask | occupied_mask
            selected_matches.append(match)
    return sorted(selected_matches)


def _select_best_entries(phrases: list[Phrase], slot_text: str) -> list[_Entry]:
    """Choose among phrases with the same folded form, such as José and Jose, by their unfolded text."""
    query = unicodedata.normalize("NFC", slot_text)

    def rank_phrase(phrase: Phrase) -> tuple[bool, ...]:
        phrase_text = unicodedata.normalize("NFC", phrase.text)
        is_synonym = phrase.text != phrase.value  # A synonym outranks the same text in a list of values.
        has_slot_name = phrase.slot_name is not None
        return phrase_text.casefold() == query.casefold(), is_synonym, has_slot_name, phrase_text == query

    if len(phrases) > 1:
        best_rank = max(map(rank_phrase, phrases))
        phrases = [phrase for phrase in phrases if rank_phrase(phrase) == best_rank]
    return [(phrase.slot_name, phrase.value) for phrase in phrases if phrase.value is not None]
