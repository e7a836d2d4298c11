"""The rules, lists and skip words that the templates of one language share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from deixis.core.template import DeviceList, Expression, SlotList, ValueList
from deixis.formats.hassil.syntax import ParsedList, parse_inline_range, parse_list, parse_template
from deixis.formats.source import Source, get_field, get_strings

DEVICE_LISTS = ("name", "area", "floor")  # Home Assistant fills them
# The domains of a name whose template only excludes some.
_COMMON_DOMAINS = (
    *("binary_sensor", "button", "climate", "cover", "fan", "input_boolean", "input_button", "lawn_mower", "light"),
    *("lock", "media_player", "person", "scene", "script", "sensor", "switch", "todo", "vacuum", "valve", "weather"),
)


@dataclass
class Definitions:
    """Mutable while the files are added."""

    language: str | None
    rules: dict[str, Expression] = field(default_factory=dict)
    lists: dict[str, ParsedList] = field(default_factory=dict)
    skip_words: tuple[str, ...] = ()

    def add_document(self, source: Source, document: dict[str, Any], *, extends_lists: bool) -> None:
        """Add the definitions of a file or block. With `extends_lists`, values are appended to a list of their name."""
        for name, text in get_field(document, "expansion_rules", dict, {}).items():
            self.rules[str(name)] = parse_template(source.track_line(text))
        for name, definition in get_field(document, "lists", dict, {}).items():
            new, old = parse_list(source, name, definition, self.language), self.lists.get(name)
            if extends_lists and old and isinstance(old.slot_list, ValueList) and isinstance(new.slot_list, ValueList):
                new = ParsedList(ValueList(old.slot_list.values + new.slot_list.values), old.contexts + new.contexts)
            self.lists[str(name)] = new
        self.skip_words = tuple(dict.fromkeys([*self.skip_words, *get_strings(document, "skip_words")]))

    def copy(self) -> Definitions:
        """Return a copy that a block's own definitions can be added to."""
        return Definitions(self.language, dict(self.rules), dict(self.lists), self.skip_words)


class ContextLists(Mapping[str, SlotList]):
    """The lists of `definitions` for a block that requires and excludes context values, and the inline ranges."""

    def __init__(
        self, definitions: Definitions, required: Mapping[str, list[Any]], excluded: Mapping[str, list[Any]]
    ) -> None:
        self._language = definitions.language
        candidates = required.get("domain") or (_COMMON_DOMAINS if "domain" in excluded else ())
        domains = tuple(str(domain) for domain in candidates if domain not in excluded.get("domain", ()))
        self._lists: dict[str, SlotList] = {name: DeviceList(domains * (name == "name")) for name in DEVICE_LISTS}
        for name, (slot_list, contexts) in definitions.lists.items():
            if isinstance(slot_list, ValueList) and any(contexts):
                pairs = zip(slot_list.values, contexts, strict=True)
                slot_list = ValueList(
                    tuple(value for value, context in pairs if _is_allowed(context, required, excluded))
                )
            self._lists[name] = slot_list

    def __getitem__(self, name: str) -> SlotList:
        return parse_inline_range(name, self._language) or self._lists[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists)

    def __len__(self) -> int:
        return len(self._lists)


def _is_allowed(context: dict[str, Any], required: Mapping[str, list[Any]], excluded: Mapping[str, list[Any]]) -> bool:
    return all(
        value in required.get(key, [value]) and value not in excluded.get(key, ()) for key, value in context.items()
    )
