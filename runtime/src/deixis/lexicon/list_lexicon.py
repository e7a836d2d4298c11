"""The lexicon of a model whose slots have named, closed or device-filled lists, output values or ranges."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from deixis.core.dataset import Entity, get_list_key
from deixis.core.frame import Slot, Span
from deixis.core.number_range import NumberRange
from deixis.core.tokenization import split_words
from deixis.lexicon.fuzzy_matching import fold_phrase
from deixis.lexicon.lexicon import Lexicon, Match, select_longest_matches

MIN_FREE_TEXT_AFFIX_LENGTH = 4  # a shorter affix, such as "s", is too often part of an unknown value


@dataclass(slots=True)
class ValueList:
    """The union of a model's entities that have the same slot name and list name."""

    slot_name: str
    list_name: str | None
    is_closed: bool = False
    has_values: bool = False  # in the bundle
    domains: list[str] = field(default_factory=list)
    ranges: list[NumberRange] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)
    suffixes: list[str] = field(default_factory=list)

    def list_stems(self, text: str, min_affix_length: int = 1) -> list[str]:
        """Return `text` without each prefix, suffix or both that it has, longest first."""
        starts = [len(prefix) for prefix in self.prefixes if text[: len(prefix)].lower() == prefix]
        ends = [len(suffix) for suffix in self.suffixes if text[-len(suffix) :].lower() == suffix]
        stems = [
            text[start : len(text) - end].strip()
            for start in (0, *starts)
            for end in (0, *ends)
            if min_affix_length <= start + end < len(text)
        ]
        return sorted(stems, key=len, reverse=True)

    @property
    def key(self) -> str:
        """The name under which the bundle's phrases are indexed. No caller's key equals it."""
        return f"{self.slot_name}\0{self.list_name or ''}"

    @property
    def is_device_filled(self) -> bool:
        """Whether the list is closed, and all its values come from the caller."""
        return self.is_closed and not self.has_values

    @property
    def hint_keys(self) -> list[str]:
        """The keys of `Schema.hint_keys` that a caller's value for this list can have."""
        qualifiers = self.domains or ([self.list_name] if self.list_name and self.is_device_filled else [])
        return [get_list_key(self.slot_name, qualifier) for qualifier in qualifiers]


type ValueLists = dict[str, dict[str | None, ValueList]]  # by slot name, then by list name


def collect_value_lists(entities: Sequence[Entity]) -> ValueLists:
    """Return the lists of each slot that has an entity for which `is_list` is true."""
    lists: ValueLists = {e.name: {None: ValueList(e.name, None)} for e in entities if e.name and e.is_list}
    for entity in entities:
        if entity.name and entity.name in lists:
            value_list = lists[entity.name].setdefault(entity.list_name, ValueList(entity.name, entity.list_name))
            value_list.is_closed |= entity.closed or entity.range is not None
            value_list.has_values |= entity.has_values
            value_list.domains += entity.domains
            value_list.prefixes += entity.prefixes
            value_list.suffixes += entity.suffixes
            value_list.ranges += [entity.range] if entity.range else []
    return lists


def collect_hint_keys(entities: Sequence[Entity], slot_names: Collection[str]) -> list[str]:
    """Return the `Schema.hint_keys` of a model with `entities` and `slot_names`."""
    slots = [lists for slot_name, lists in collect_value_lists(entities).items() if slot_name in slot_names]
    keys = {key for lists in slots for value_list in lists.values() for key in value_list.hint_keys}
    return sorted(keys.difference(slot_names))


def build_model_lexicon(entities: Sequence[Entity]) -> Lexicon:
    """Return the lexicon of a model's own `entities`, to which a caller's lexicon can be added."""
    return ListLexicon(entities) if any(entity.name and entity.is_list for entity in entities) else Lexicon(entities)


class ListLexicon(Lexicon):
    """Resolves each slot in its own list, and declines the values that a closed list lacks.

    Device-filled lists are open until a lexicon with a key for one of them is added, and all are closed from then on.
    """

    def __init__(self, entities: Sequence[Entity]) -> None:
        self.lists = lists = collect_value_lists(entities)
        super().__init__(
            replace(entity, name=lists[entity.name][entity.list_name].key, list_name=None, domains=[])
            if entity.name and entity.name in lists
            else entity
            for entity in entities
        )
        self.slot_names = self.slot_names.union(lists)
        self._slot_names_by_key = {each.key: name for name in lists for each in lists[name].values()}
        self._device_slot_names = {name for name in lists if any(v.is_device_filled for v in lists[name].values())}
        self._qualifiers: dict[str, dict[str, str]] = {}  # slot name -> the caller's key -> its list name or domain
        self._has_device_values = False

    def __bool__(self) -> bool:
        """Return True: even without a phrase, slots must be checked."""
        return True

    def __add__(self, other: Lexicon) -> Lexicon:
        """Return the union with a caller's lexicon, whose keys may name one list or domain of a slot."""
        union = super().__add__(other)
        assert isinstance(union, ListLexicon)
        union._slot_names_by_key, union._qualifiers = dict(self._slot_names_by_key), dict(self._qualifiers)
        for key in other.slot_names:
            slot_name, qualifier = self._split_key(key)
            if qualifier is not None:
                union._slot_names_by_key[key] = slot_name
                union._qualifiers[slot_name] = {**union._qualifiers.get(slot_name, {}), key: qualifier}
            if slot_name in self._device_slot_names:
                named_list = self.lists[slot_name].get(qualifier) if qualifier else None
                union._has_device_values |= named_list is None or named_list.is_device_filled
        return union

    def get_slot_name(self, key: str) -> str:
        """Return the slot that a key of the `entities` option belongs to."""
        return self._split_key(key)[0]

    def find_matches(self, text: str, word_spans: list[Span]) -> list[Match]:
        """Return the matches by slot name, and again by hint key for a value that has a domain or a list."""
        matches = super().find_matches(text, word_spans)
        slot_matches = [match._replace(slot=self._slot_names_by_key.get(match.slot, match.slot)) for match in matches]
        selected_matches = select_longest_matches(dict.fromkeys(slot_matches, 0))
        key_matches = set()
        for match, slot_match in zip(matches, slot_matches, strict=True):
            qualifier = self._qualifiers.get(slot_match.slot, {}).get(match.slot)
            if qualifier is not None and slot_match in selected_matches:
                named_list = self.lists[slot_match.slot].get(qualifier)
                is_list_name = named_list is not None and qualifier not in named_list.domains
                hint_keys = named_list.hint_keys[:1] if named_list and is_list_name else [match.slot]
                key_matches.update([match._replace(slot=key) for key in hint_keys])
        return sorted([*selected_matches, *key_matches])

    def lookup_value(self, slot_name: str, slot_text: str, *, exact: bool = False) -> str | None:
        """Return the canonical value or phrase that `slot_text` stands for in any list of the slot."""
        if slot_name not in self.lists:
            return super().lookup_value(slot_name, slot_text, exact=exact)
        entries = self.find_entries([*self._list_all_keys(slot_name), None], slot_text, exact=exact)
        return min(value for _, value in entries) if self.get_unique_outputs(entries) else None

    def resolve_slot(self, slot: Slot) -> Slot | None:
        """Return `slot` with its value in its list, or None if that list is closed and lacks it."""
        if slot.name not in self.lists or not slot.spans:
            return super().resolve_slot(slot)
        value_list = self.lists[slot.name].get(slot.list_name) or ValueList(slot.name, slot.list_name)
        keys = self._list_keys(value_list)
        for text in slot.text, *value_list.list_stems(slot.text):
            if outputs := self._find_exact_outputs(text, value_list, keys):
                return replace(slot, value=outputs[0])
        if outputs := self._find_indirect_outputs(slot, keys):
            return replace(slot, value=outputs[0])
        if not value_list.is_closed and (stems := value_list.list_stems(slot.text, MIN_FREE_TEXT_AFFIX_LENGTH)):
            return replace(slot, value=stems[-1])
        is_enforced = value_list.is_closed and (value_list.has_values or self._has_device_values)
        if is_enforced:
            return slot if self._is_lookup_or_regex_match(keys, slot.text) else None
        synonyms = self.get_unique_outputs(self.find_entries([None], slot.text, exact=True))
        return replace(slot, value=synonyms[0]) if synonyms else slot

    def _find_exact_outputs(self, text: str, value_list: ValueList, keys: list[str]) -> list[object]:
        outputs = self.get_unique_outputs(self.find_entries(keys, text, exact=True))
        if outputs or not value_list.ranges:
            return outputs
        from deixis.lexicon.ranges import resolve_number  # imports text2num

        numbers = [resolve_number(text, number_range) for number_range in value_list.ranges]
        return [number for number in numbers if number is not None]

    def _find_indirect_outputs(self, slot: Slot, keys: list[str]) -> list[object]:
        """Match through a synonym for every slot, or inexactly unless the text is a value of the slot's other lists."""
        for _, value in self.find_entries([None], slot.text, exact=True):
            if outputs := self.get_unique_outputs(self.find_entries(keys, value, exact=True)):
                return outputs
        if self.find_entries(self._list_all_keys(slot.name), slot.text, exact=True):
            return []
        return self.get_unique_outputs(self.find_entries(keys, slot.text))

    def _is_lookup_or_regex_match(self, keys: Collection[str], text: str) -> bool:
        words, word_spans = fold_phrase(text), split_words(text)
        phrases = [phrase for index in self.indexes for phrase in index.find_exact_phrases(words)]
        return any(phrase.slot_name in keys and phrase.value is None for phrase in phrases) or any(
            (0, len(word_spans)) in pattern.find_matches(text, word_spans)
            for pattern in self._patterns
            if pattern.slot_name in keys
        )

    def _split_key(self, key: str) -> tuple[str, str | None]:
        """Return the slot name and the list name or domain in `key`, or `key` and None if it names neither."""
        if key not in self.lists:
            for slot_name, lists in self.lists.items():
                if key.startswith(prefix := get_list_key(slot_name, "")):
                    qualifier = key.removeprefix(prefix)
                    # A device has domains that no template mentions.
                    accepts_any = slot_name in self._device_slot_names or any(v.domains for v in lists.values())
                    if qualifier in lists or accepts_any:
                        return slot_name, qualifier
        return key, None

    def _list_keys(self, value_list: ValueList) -> list[str]:
        """Return the keys whose phrases belong to `value_list`."""
        keys = [value_list.key, value_list.slot_name]
        is_default_list = value_list.list_name in (None, value_list.slot_name)
        takes_any_domain = is_default_list and value_list.is_device_filled and not value_list.domains
        for key, qualifier in self._qualifiers.get(value_list.slot_name, {}).items():
            if qualifier in (value_list.list_name, *value_list.domains) or takes_any_domain:
                keys.append(key)
        return keys

    def _list_all_keys(self, slot_name: str) -> list[str]:
        own_keys = [value_list.key for value_list in self.lists[slot_name].values()]
        return [slot_name, *own_keys, *self._qualifiers.get(slot_name, ())]
