"""The sentence files of Home Assistant's three layouts, which take their rules and lists from other files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from deixis.core.errors import DataError
from deixis.core.frame import encode_value
from deixis.core.template import Template
from deixis.formats.hassil import expectations
from deixis.formats.hassil.catalog import Catalog
from deixis.formats.hassil.definitions import ContextLists, Definitions
from deixis.formats.hassil.syntax import decode_value, parse_template
from deixis.formats.source import Record, Source, get_field, get_strings, require_type, validate_label
from deixis.formats.yaml_loader import read_yaml_mapping

_DEFINITION_KEYS = frozenset(("lists", "expansion_rules", "skip_words"))

type DocumentLister = Callable[[], Iterable[tuple[Source, dict[str, Any]]]]


def is_hassil_document(document: dict[str, Any]) -> bool:
    """Return whether `document` has hassil's sentences, definitions or tests, or is the repository's metadata."""
    intents = document.get("intents")
    first_value = next(iter(document.values()), None)
    return (
        (isinstance(intents, dict) and any(isinstance(item, dict) and "data" in item for item in intents.values()))
        or (bool(document.keys() & _DEFINITION_KEYS) and not intents and "nlu" not in document)
        or ("language" in document and bool(document.keys() & {"data", "responses"}) and not intents)
        or (isinstance(first_value, dict) and "slot_combinations" in first_value)
        or expectations.is_test_document(document)
    )


class HassilProject:
    """Reads hassil documents. `list_documents` returns those of all input files, whose definitions are merged."""

    def __init__(self, list_documents: DocumentLister) -> None:
        self._list_documents = list_documents
        self._definitions: dict[tuple[Path | None, str | None], Definitions] = {}
        self._lists: dict[tuple[int, str], ContextLists] = {}
        self._catalog = Catalog()

    def read_document(self, source: Source, document: dict[str, Any]) -> Iterator[Record]:
        """Yield the templates or the test examples of a document for which `is_hassil_document` is true."""
        if expectations.is_test_document(document):
            yield from expectations.read_document(source, document, self._catalog)
            return
        language, path = get_field(document, "language", str, "") or None, source.path.absolute()
        if "data" in document:
            if (language_directory := _find_language_directory(path)) != path.parent.parent:
                raise DataError('a file with top-level "data" must be at sentences/LANGUAGE/INTENT/NAME.yaml')
            if (combination := self._catalog.find_combination(path)) is None:
                raise DataError("the repository's intents.yaml is missing: it says which commands need an area")
            definitions = self._get_definitions(language_directory, language)
            yield from self._read_intent(source, path.parent.name, document, definitions, combination)
        for intent, fields in get_field(document, "intents", dict, {}).items():
            fields = source.track_line(require_type(fields, dict, f"the intent {intent!r}"))
            definitions = self._get_definitions(_find_language_directory(path), language)
            yield from self._read_intent(source, intent, fields, definitions, {})

    def _read_intent(
        self, source: Source, intent: str, fields: dict[str, Any], definitions: Definitions, combination: dict[str, Any]
    ) -> Iterator[Template]:
        intent = str(validate_label(intent, "intent"))
        blocks = list(source.iter_mappings(fields, "data"))
        # Home Assistant drops a speech-to-phrase block that is a subset of the others in its file.
        blocks = [block for block in blocks if not decode_value(block.get("speech_to_phrase"))] or blocks
        for block in source.iter_values(blocks):
            template = self._read_block(source, intent, block, definitions, combination)
            for text in source.iter_values(get_field(block, "sentences", list)):
                yield replace(template, expression=parse_template(text), origin=source.origin)

    def _read_block(
        self, source: Source, intent: str, block: dict[str, Any], definitions: Definitions, combination: dict[str, Any]
    ) -> Template:
        """Return what the sentences of `block` share, as a template without an expression."""
        required, excluded = (_read_context(block, key) for key in ("requires_context", "excludes_context"))
        if block.get("name_domains"):
            required["domain"] = _read_name_domains(block, combination)
        if block.keys() & _DEFINITION_KEYS:
            definitions = definitions.copy()
            definitions.add_document(source, block, extends_lists=False)
            lists = ContextLists(definitions, required, excluded)
        else:
            if (key := (id(definitions), encode_value([required, excluded]))) not in self._lists:
                self._lists[key] = ContextLists(definitions, required, excluded)
            lists = self._lists[key]
        slots = decode_value(get_field(block, "slots", dict, {}))
        if domain := get_field(block, "inferred_domain", str, ""):
            slots["domain"] = str(domain)
        return Template(
            intent,
            expression="",
            constants={validate_label(name, "slot"): value for name, value in slots.items() if value not in (None, "")},
            rules=definitions.rules,
            lists=lists,
            language=definitions.language,
            skip_words=definitions.skip_words,
            context_slots=("area",) if decode_value(combination.get("context_area")) else _read_context_slots(block),
        )

    def _get_definitions(self, language_directory: Path | None, language: str | None) -> Definitions:
        """Return the definitions of a repository's language or, for None, those of all input files of `language`."""
        key = language_directory, language
        if key not in self._definitions:
            definitions = Definitions(language and str(language))
            documents = (
                _read_repository_definitions(language_directory) if language_directory else self._list_documents()
            )
            for source, document in documents:
                if language_directory or document.get("language", language) == language or not language:
                    with source.add_error_location():
                        definitions.add_document(source, document, extends_lists=not language_directory)
            self._definitions[key] = definitions
        return self._definitions[key]


def _find_language_directory(path: Path) -> Path | None:
    """Return the directory sentences/LANGUAGE of the repository that contains the sentence file `path`, if any."""
    return next((parent for parent in path.parents[:2] if parent.parent.name == "sentences"), None)


def _read_repository_definitions(language_directory: Path) -> Iterator[tuple[Source, dict[str, Any]]]:
    root, language = language_directory.parent.parent, language_directory.name
    for directory in root / "lists", root / "lists" / language, root / "rules" / language, language_directory:
        for source in map(Source, sorted(directory.glob("[!.]*.yaml"))):
            yield source, read_yaml_mapping(source)


def _read_context(block: dict[str, Any], key: str) -> dict[str, list[Any]]:
    """Return the accepted values of each context key. A key without a value, as with `slot: true`, is omitted."""
    context = {}
    for name, value in decode_value(get_field(block, key, dict, {})).items():
        if (value := value.get("value") if isinstance(value, dict) else value) is not None:
            context[name] = value if isinstance(value, list) else [value]
    return context


def _read_context_slots(block: dict[str, Any]) -> tuple[str, ...]:
    """Return the slots that hassil copies from the context. "slot" is true for the key's own name, or is a name."""
    context = decode_value(get_field(block, "requires_context", dict, {}))
    slots = {key: value["slot"] for key, value in context.items() if isinstance(value, dict) and value.get("slot")}
    return tuple(sorted(validate_label(slot if isinstance(slot, str) else key, "slot") for key, slot in slots.items()))


def _read_name_domains(block: dict[str, Any], combination: dict[str, Any]) -> list[str]:
    """Return the block's list of domains, or that of the group of `combination` that it names."""
    if not isinstance(group := block["name_domains"], str):
        return get_strings(block, "name_domains")
    if group not in (groups := get_field(combination, "name_domain_groups", dict, {})):
        raise DataError(f'"name_domains" names the group {group!r}, which the repository\'s intents.yaml lacks')
    return get_strings(groups, group)
