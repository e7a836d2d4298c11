"""The in-memory representation that every data format is read into."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from deixis.core.frame import Frame, Slot
from deixis.core.number_range import NumberRange

if TYPE_CHECKING:  # Creating its dataclasses takes 4% of the cold start.
    from deixis.core.template import Template

# The fields that format 4 added to `Entity`.
_LIST_FIELDS = ("list_name", "outputs", "range", "closed", "domains", "prefixes", "suffixes")


def get_list_key(slot_name: str, qualifier: str | None) -> str:
    """Return the key of the `entities` option for one list or domain of a slot, or for the whole slot if it is None."""
    return slot_name if qualifier is None else f"{slot_name}.{qualifier}"


@dataclass(frozen=True, slots=True)
class Example:
    """An utterance and its reference annotation."""

    text: str
    frame: Frame | None  # None marks an out-of-scope utterance
    origin: str = field(default="", compare=False)  # "file:line", for error messages
    # The `entities` option that a test is parsed with, if its file has one. It is not serialized.
    entities: dict[str, list[str]] | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the example's JSON Lines record. An out-of-scope example has a null intent."""
        return {"text": self.text, **(self.frame.to_dict() if self.frame else {"intent": None, "slots": []})}


@dataclass(slots=True)
class Entity:
    """The known values, synonyms, regexes and type of a slot. The field names are the keys of `entities.json`."""

    name: str | None  # the slot name; None for synonyms that apply to every slot, as in Rasa
    values: list[str] = field(default_factory=list)
    synonyms: dict[str, list[str]] = field(default_factory=dict)  # canonical value -> synonyms
    regexes: list[str] = field(default_factory=list)
    type: str | None = None  # "number", "ordinal", "quantity", "duration", "datetime" or "time"
    lookup: list[str] = field(default_factory=list)  # phrases that help to find the slot, and never set its value
    any_slot: bool = False  # whether `synonyms` apply to every slot, and to no misspelling, as Rasa's inline ones do
    list_name: str | None = None  # if set, the entity applies only to the slots with this `Slot.list_name`
    outputs: dict[str, Any] = field(default_factory=dict)  # phrase -> JSON value; the value itself is not a phrase
    range: NumberRange | None = None  # declines any other number, whether or not `closed` is set
    closed: bool = False  # whether a parse with any other value is declined
    domains: list[str] = field(default_factory=list)  # the list takes the caller's values of these domains
    # Lowercase letters that may be joined to a value, and are not part of it, as the "k" of "2700k".
    prefixes: list[str] = field(default_factory=list)
    suffixes: list[str] = field(default_factory=list)

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> Entity:
        """Invert `to_stored`, for an entry of any format version."""
        return cls(**{**fields, "range": NumberRange(**fields["range"]) if fields.get("range") else None})

    @property
    def is_list(self) -> bool:
        """Whether the entity has a list name, outputs, a range, domains or affixes, or is closed."""
        return any(getattr(self, name) for name in _LIST_FIELDS)

    @property
    def has_values(self) -> bool:
        """Whether the entity has a phrase, a regex or a range."""
        return bool(self.values or self.lookup or self.synonyms or self.outputs or self.regexes or self.range)

    def to_stored(self) -> dict[str, Any]:
        """Return the entry of `entities.json`. Unset list fields are omitted, which keeps fingerprints stable."""
        return {name: value for name, value in asdict(self).items() if value or name not in _LIST_FIELDS}

    def list_phrases(self) -> list[str]:
        """Return the entity's values, lookup phrases, synonyms and the phrases of its outputs."""
        synonyms = [text for texts in self.synonyms.values() for text in texts]
        return [*self.values, *self.lookup, *synonyms, *self.outputs]

    def to_dict(self) -> dict[str, Any]:
        """Return the entity's JSON Lines record, without its empty fields."""
        fields = {
            "list": self.list_name,
            "closed": self.closed,
            "domains": self.domains,
            "range": self.range and {key: value for key, value in asdict(self.range).items() if value is not None},
            "outputs": self.outputs,
            "prefixes": self.prefixes,
            "suffixes": self.suffixes,
            "type": self.type,
            "values": self.values,
            "lookup": self.lookup,
            "synonyms": self.synonyms,
            "any_slot": self.any_slot,
            "regexes": self.regexes,
        }
        return {"entity": self.name, **{key: value for key, value in fields.items() if value}}


@dataclass(frozen=True, slots=True)
class SourceFile:
    """What a dataset took from one split of one file, or why it took nothing."""

    path: str
    split: str | None = None  # None if neither the path nor the rows specify one
    example_count: int = 0
    entity_count: int = 0
    skip_reason: str | None = None  # None if the file was read
    note: str | None = None  # explains an ambiguous name, and how to make it unambiguous
    template_count: int = 0


@dataclass(slots=True)
class Dataset:
    """Labelled examples and sentence templates, and the entities that were declared with them."""

    examples: list[Example] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    sources: list[SourceFile] = field(default_factory=list, compare=False, repr=False)  # set by `formats.read`
    templates: list[Template] = field(default_factory=list, repr=False)

    def collect_entities(self, inherited_entities: Sequence[Entity] = ()) -> list[Entity]:
        """Return the declared entities, then the synonyms and list entries that the examples' slot values imply.

        A synonym that an `any_slot` entity declares is not repeated, because the copy would also match misspellings.
        `inherited_entities` can declare lists too, and are not returned.
        """
        declared = {
            (entity.name, value, text)
            for entity in self.entities
            if entity.any_slot
            for value, texts in entity.synonyms.items()
            for text in texts
        }
        lists: dict[tuple[str | None, str | None], list[Entity]] = {}
        for entity in *inherited_entities, *self.entities:
            lists.setdefault((entity.name, entity.list_name), []).append(entity)
        list_keys = {key for key, entities in lists.items() if any(entity.is_list for entity in entities)}
        synonyms: dict[tuple[str, str], dict[str, None]] = {}
        listed_slots: dict[tuple[str, str | None], list[Slot]] = {}
        for example in self.examples:
            for slot in example.frame.all_slots() if example.frame else ():
                if not slot.spans:
                    continue
                if slot.list_name or (slot.name, None) in list_keys:
                    listed_slots.setdefault((slot.name, slot.list_name), []).append(slot)
                elif (
                    isinstance(slot.value, str)
                    and slot.value != slot.text
                    and (slot.name, slot.value, slot.text) not in declared
                ):
                    synonyms.setdefault((slot.name, slot.value), {})[slot.text] = None
        implied = [Entity(name, synonyms={value: [*texts]}) for (name, value), texts in synonyms.items()]
        for (name, list_name), slots in listed_slots.items():
            if outputs := dict(_iterate_missing_outputs(slots, lists.get((name, list_name), []))):
                implied.append(Entity(name, list_name=list_name, outputs=outputs))
        return [*self.entities, *implied]


def _iterate_missing_outputs(slots: Sequence[Slot], entities: Sequence[Entity]) -> Iterator[tuple[str, Any]]:
    """Yield the (text, value) of each of `slots` that the list of `entities` needs in order to resolve it."""
    is_closed, has_range = any(entity.closed for entity in entities), any(entity.range for entity in entities)
    if is_closed and not any(entity.has_values for entity in entities):
        return  # the list is filled on the device, so the examples' values are placeholders
    phrases = {phrase.casefold() for entity in entities for phrase in (*entity.list_phrases(), *entity.synonyms)}
    prefixes = tuple(prefix for entity in entities for prefix in entity.prefixes)
    suffixes = tuple(suffix for entity in entities for suffix in entity.suffixes)
    for slot in slots:
        has_affix = slot.text.lower().startswith(prefixes) or slot.text.lower().endswith(suffixes)
        if slot.text.casefold() in phrases or (has_affix and slot.value != slot.text):
            continue
        if slot.value == slot.text:
            if is_closed and not has_range:
                yield slot.text, slot.text
        elif not (has_range and isinstance(slot.value, int | float)):
            yield slot.text, slot.value
