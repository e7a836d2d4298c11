"""The tests of the OHF-Voice/intents repository, which give slot values without positions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from deixis.core.dataset import get_list_key
from deixis.core.frame import Slot
from deixis.formats.hassil.catalog import Catalog
from deixis.formats.hassil.syntax import decode_value
from deixis.formats.source import Source, SplitExample, get_field, get_strings, require_type, validate_label
from deixis.formats.yaml_loader import read_yaml_mapping

_FIXTURES_FILE = "_fixtures.yaml"
_FIXTURE_KEYS = frozenset(("entities", "areas", "floors"))


def is_test_document(document: dict[str, Any]) -> bool:
    """Return whether `document` has tests, their fixtures, or only the sentences that must not be recognized."""
    if "language" not in document or document.keys() & {"intents", "nlu"}:
        return False
    return bool(document.keys() & {"tests", "areas"}) or document.keys() == {"language", "sentences"}


def read_document(source: Source, document: dict[str, Any], catalog: Catalog) -> Iterator[SplitExample]:
    """Yield examples of the test split, wherever the file is. Each slot is a constant, which is scored by value."""
    entities = _read_fixtures(source, document)
    # A test may omit the domain, which must then be one that its slot combination infers.
    combination = (catalog.find_combination(source.path) if "tests" in document else None) or {}
    domains_by_importance = get_field(combination, "inferred_domains", dict, {})
    domains = [domain for key in domains_by_importance for domain in get_strings(domains_by_importance, key)]
    for group in source.iter_mappings(document, "tests") if "tests" in document else [document]:
        # Before slot combinations, a test named its intent, and the tests of a language shared one fixtures file.
        fields = get_field(group, "intent", dict, group)
        intent = None if group is document else get_field(fields, "name", str, source.path.absolute().parent.name)
        values = decode_value(get_field(fields, "slots", dict, {}))
        if domains:
            values.setdefault("domain", domains if len(domains) > 1 else domains[0])
        slots = [Slot.from_constant(validate_label(name, "slot"), value) for name, value in values.items()]
        for text in source.iter_values(get_field(group, "sentences", list, [])):
            example = source.build_example(str(require_type(text, str, "a sentence")), intent, slots)
            yield SplitExample("test", replace(example, entities=entities))


def _read_fixtures(source: Source, document: dict[str, Any]) -> dict[str, list[str]]:
    """Return the names, areas and floors of the tests, as the `entities` option."""
    shared_path = source.path.with_name(_FIXTURES_FILE)
    if not document.keys() & _FIXTURE_KEYS and shared_path.is_file():
        source = Source(shared_path)
        document = read_yaml_mapping(source)
    entities: dict[str, list[str]] = {"area": [], "floor": []}
    with source.add_error_location():
        for key in "area", "floor":
            entities[key] += [str(get_field(item, "name", str)) for item in source.iter_mappings(document, f"{key}s")]
        for item in source.iter_mappings(document, "entities"):
            domain = get_field(item, "domain", str, "") or get_field(item, "id", str).partition(".")[0]
            entities.setdefault(get_list_key("name", domain), []).append(str(get_field(item, "name", str)))
    return entities
