"""A Dialogflow ES export: agent.json, intents/ and entities/, in a directory or a zip."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deixis.core.dataset import Entity
from deixis.core.errors import DataError
from deixis.core.template import Concatenation, Expression, ListReference, Template
from deixis.formats.dialogflow_entities import ORIGINAL_SUFFIX, EntityTypes, parse_references
from deixis.formats.dialogflow_files import AGENT_FILE, DIRECTORIES, open_export
from deixis.formats.json_loader import decode_json_document
from deixis.formats.source import Record, Source, get_field, require_type, validate_label
from deixis.formats.template_support import NO_RULES, warn_about_names

_LANGUAGE_FILE = re.compile(r"(?P<stem>.+)_(?:usersays|entries)_(?P<language>[a-zA-Z]{2,3}(?:-[a-zA-Z0-9]+)?)\.json")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?P<decimals>\.[0-9]+)?")
_NUMBER_TYPES = ("@sys.number", "@sys.number-integer", "@sys.cardinal", "@sys.ordinal")
_IGNORED_TYPE = "sys.ignore"

_OTHER_LANGUAGES = f'a model has one language, the "language" in {AGENT_FILE}, so these are skipped'
_SKIPPED_FILES = "these files belong to no intent or entity, and are skipped"
_DISABLED = "these intents are disabled by a negative priority, and are not trained"
_NO_PHRASES = "these intents have no training phrases, and are not trained"
_CONTEXTS = "input contexts are ignored, so these intents match at any time unless the `intents` option excludes them"
_CONTEXT_FALLBACKS = "the phrases of these fallback intents apply only in a context, and are not trained"
_REQUIRED = "the prompts for the required parameters of these intents are left to the application"
_REFERENCES = "these parameter values refer to a context, an event or another value, and are not applied"


def is_export_path(path: Path) -> bool:
    """Return whether `path` is a zip, or an agent.json beside an intents/ directory."""
    return path.suffix.lower() == ".zip" or (path.name == AGENT_FILE and (path.parent / "intents").is_dir())


def list_companions(path: Path) -> list[Path]:
    """Return the other parts of an extracted export."""
    return [path.parent / name for name in (*DIRECTORIES, "package.json")] if path.name == AGENT_FILE else []


def read_records(source: Source) -> Iterator[Record]:
    """Yield a template for each training phrase, and an out-of-scope example for each phrase of a fallback intent."""
    with open_export(source.path) as files:
        records = _AgentReader(files).read_records(source)
    yield from records


def _decode_file[T](file: Source, expected_type: type[T]) -> T:
    with file.add_error_location():
        content = decode_json_document(file)
        del file.text  # `file` outlives its content
        return require_type(file.track_line(content), expected_type, "the file's content")


class _AgentReader:
    def __init__(self, files: dict[str, Source]) -> None:
        agent_file = files.pop(AGENT_FILE)
        agent = _decode_file(agent_file, dict)
        with agent_file.add_error_location():
            if "defaultLanguageCode" in agent and "language" not in agent:
                raise DataError("this is a Dialogflow CX export, and only Dialogflow ES is supported")
            self._language = get_field(agent, "language", str)
        self._types = EntityTypes(self._language)
        self._regex_slots: dict[tuple[str, str], None] = {}  # (slot name, type name)
        self._names_by_warning: dict[str, list[str]] = defaultdict(list)

        self._settings_files: dict[str, Source] = {}  # by path without the suffix, as is `_language_files`
        self._language_files: dict[str, Source] = {}
        for name, file in files.items():
            match = _LANGUAGE_FILE.fullmatch(name)
            if not name.endswith(".json") or (match and f"{match['stem']}.json" not in files):
                self._names_by_warning[_SKIPPED_FILES].append(name)
            elif not match:
                self._settings_files[name.removesuffix(".json")] = file
            elif match["language"].lower() == self._language.lower():
                self._language_files[match["stem"]] = file
            else:
                self._names_by_warning[_OTHER_LANGUAGES].append(match["language"])

    def read_records(self, source: Source) -> list[Record]:
        """Return the records, and log to `source` one warning for each kind of declaration that they omit."""
        for settings, _, entries, entries_file in self._iter_definitions("entities/", "entries"):
            with entries_file.add_error_location():
                self._types.add_definition(settings, entries, entries_file)
        records: list[Record] = []
        for definition in self._iter_definitions("intents/", "userSays"):
            records += self._read_intent(*definition)
        self._types.build_lists(source)
        for message, names in self._names_by_warning.items():
            warn_about_names(source, message, names)
        regexes = [Entity(slot, regexes=self._types.get_regexes(type_name)) for slot, type_name in self._regex_slots]
        return [*records, *regexes]

    def _iter_definitions(self, prefix: str, key: str) -> Iterator[tuple[dict[str, Any], Source, list[Any], Source]]:
        """Yield each settings object and its items, each with its file. Early exports have the items under `key`."""
        for stem, file in self._settings_files.items():
            if stem.startswith(prefix):
                settings = _decode_file(file, dict)
                with file.add_error_location():
                    get_field(settings, "name", str)
                    items = get_field(settings, key, list, [])
                items_file = self._language_files.get(stem, file)
                yield settings, file, items if items_file is file else _decode_file(items_file, list), items_file

    def _read_intent(
        self, intent: dict[str, Any], file: Source, phrases: list[Any], phrases_file: Source
    ) -> Iterator[Record]:
        with file.add_error_location():
            name = validate_label(intent["name"], "intent")
            is_fallback = bool(intent.get("fallbackIntent"))
            if isinstance(priority := intent.get("priority"), int) and priority < 0:
                self._names_by_warning[_DISABLED].append(name)
                return
            if not phrases:
                self._names_by_warning[_NO_PHRASES] += [] if is_fallback else [name]
                return
            if intent.get("contexts"):
                self._names_by_warning[_CONTEXT_FALLBACKS if is_fallback else _CONTEXTS].append(name)
                if is_fallback:
                    return
            responses = file.iter_mappings(intent, "responses")
            parameters = [fields for response in responses for fields in file.iter_mappings(response, "parameters")]
            constants = self._read_constants(name, file, parameters)
            parameters_by_name = {fields["name"]: fields for fields in parameters}

        with phrases_file.add_error_location():
            for value in phrases_file.iter_values(phrases):
                phrase, origin = require_type(value, dict, "each training phrase"), phrases_file.origin
                parts = list(phrases_file.iter_mappings(phrase, "data"))
                text = "".join(get_field(part, "text", str, "") for part in parts)
                if not text.strip():
                    continue
                if is_fallback:
                    yield phrases_file.build_example(text, None)
                    continue
                if phrase.get("isTemplate"):
                    expression = parse_references(text, self._build_slot)
                else:
                    expression = Concatenation(tuple(self._convert_part(part, parameters_by_name) for part in parts))
                yield Template(name, expression, constants, NO_RULES, self._types.lists, self._language, origin=origin)

    def _read_constants(self, intent_name: str, file: Source, parameters: list[dict[str, Any]]) -> dict[str, Any]:
        """Return the fixed values and the default values, which apply if no words fill the parameter."""
        constants: dict[str, Any] = {}
        for parameter in file.iter_values(parameters):
            name = get_field(parameter, "name", str)
            if parameter.get("required"):
                self._names_by_warning[_REQUIRED].append(intent_name)
            for key in ("defaultValue", "value"):
                value = "" if parameter.get(key) is None else str(parameter[key])
                if value in ("", f"${name}", f"${name}{ORIGINAL_SUFFIX}"):
                    continue
                if value.startswith(("#", "$")):
                    self._names_by_warning[_REFERENCES].append(f"{intent_name}: {name}={value}")
                elif parameter.get("dataType") in _NUMBER_TYPES and (number := _NUMBER.fullmatch(value)):
                    constants[validate_label(name, "slot")] = float(value) if number["decimals"] else int(value)
                else:
                    constants[validate_label(name, "slot")] = value
        return constants

    def _convert_part(self, part: dict[str, Any], parameters_by_name: dict[str, dict[str, Any]]) -> Expression:
        text, alias = get_field(part, "text", str, ""), get_field(part, "alias", str, "")
        parameter = parameters_by_name.get(alias, {})
        type_name = (get_field(part, "meta", str, "") or get_field(parameter, "dataType", str, "")).removeprefix("@")
        if not alias or type_name == _IGNORED_TYPE or not text.strip():
            return text
        if not type_name:
            raise DataError(f'the parameter {alias!r} has no entity in "meta" or "dataType"')
        prefix, _, suffix = text.partition(text.strip())  # a label often includes a space
        reference = self._build_slot(type_name, alias, text.strip())
        if parameter.get("value") == f"${alias}{ORIGINAL_SUFFIX}":
            reference = self._types.build_original_reference(reference)
        return Concatenation((prefix, reference, suffix))

    def _build_slot(self, type_name: str, alias: str | None, text: str = "") -> ListReference:
        slot_name = validate_label(alias, "slot") if alias else None
        if slot_name and self._types.get_regexes(type_name):
            self._regex_slots[slot_name, type_name] = None
        return self._types.build_reference(type_name, slot_name, text)
