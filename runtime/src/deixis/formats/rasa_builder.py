"""Conversion of Rasa's training data to examples and entities, shared by its YAML, Markdown and JSON readers.

Every intent keeps its name, including `out_of_scope`, `nlu_fallback` and `faq/hours`: a bot's stories refer to them.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from deixis.core.dataset import Entity, Example
from deixis.core.errors import DataError
from deixis.core.frame import Slot
from deixis.formats.jsonl import validate_regex
from deixis.formats.rasa_annotations import parse_rasa_annotations
from deixis.formats.source import Source, validate_label

SECTION_KINDS = ("intent", "synonym", "lookup", "regex")

_MAX_PROJECT_DEPTH = 3  # from a data file up to its project directory, as in bot/data/nlu/faq.md


class RasaBuilder:
    """Builds the examples of one file, and accumulates its entities."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._entities: dict[str | None, Entity] = {}
        self._inline_synonyms: dict[str, Entity] = {}  # by slot name

    @property
    def entities(self) -> list[Entity]:
        """The lookup tables, regexes and synonyms that were added, and then the examples' inline synonyms."""
        return [*self._entities.values(), *self._inline_synonyms.values()]

    def read_item(self, kind: str, name: str, item: str) -> Iterator[Example]:
        """Read one list item of the section `name`, whose `kind` is in `SECTION_KINDS`. Only an intent yields."""
        if kind == "intent":
            text, slots = parse_rasa_annotations(item, self._source.warn_once)
            yield self.build_example(text, name, slots)
        else:
            self.add_entity_items(kind, name, [item])

    def build_example(self, text: str, intent: str, slots: list[Slot]) -> Example:
        """Build an example, and record each slot value that differs from the slot's text as a synonym."""
        for slot in slots:
            if type(slot.value) in (str, int, float) and (value := str(slot.value)) != slot.text:  # Rasa also uses str
                entity = self._inline_synonyms.setdefault(slot.name, Entity(slot.name, any_slot=True))
                if slot.text not in (texts := entity.synonyms.setdefault(value, [])):
                    texts.append(slot.text)
        return self._source.build_example(text, intent, slots)

    def add_entity_items(self, kind: str, name: str, items: Iterable[str]) -> None:
        """Add `items` to the synonyms of the value `name`, or to the lookup table or the regexes of the slot `name`."""
        name = validate_label(name, kind)
        slot_name = None if kind == "synonym" else name
        entity = self._entities.get(slot_name) or self._entities.setdefault(slot_name, Entity(slot_name))
        if kind == "synonym":
            entity.synonyms.setdefault(name, []).extend(items)
        elif kind == "lookup":
            entity.lookup.extend(items)
        else:
            entity.regexes.extend(map(validate_regex, items))

    def add_lookup_file(self, name: str, filename: str) -> None:
        """Add the lines of `filename` to the lookup table `name`. Raises `DataError` if there is no such file."""
        lookup_source = Source(self._find_lookup_file(filename))
        with lookup_source.add_error_location():
            lines = [line.strip() for line in lookup_source.iter_lines()]
        self.add_entity_items("lookup", name, filter(None, lines))

    def _find_lookup_file(self, filename: str) -> Path:
        """Resolve `filename` against the project directory, which Rasa takes to be the working directory.

        A path cannot leave that directory, so a data file cannot copy an arbitrary file into a bundle.
        """
        for directory in (*self._source.path.resolve().parents[:_MAX_PROJECT_DEPTH], Path.cwd()):
            path = directory / filename.replace("\\", "/")
            if path.is_file() and path.resolve().is_relative_to(directory):
                return path
        raise DataError(
            f"the lookup file {filename[:80]!r} is not in the working directory or in the data file's project directory"
        )
