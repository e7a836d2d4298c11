"""A Rhasspy profile: sentences.ini, the files in intents/, and the slot files that they refer to."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from deixis.core.errors import DataError
from deixis.core.number_range import NumberRange
from deixis.core.template import DeviceList, Expression, RangeList, RuleReference, SlotList, Template, ValueList
from deixis.formats.built_in_types import build_built_in_list
from deixis.formats.json_loader import decode_json_document
from deixis.formats.rhasspy_ini import has_sentences, iter_entries
from deixis.formats.rhasspy_syntax import NUMBER_SLOT, apply_converters, iter_references, parse_sentence
from deixis.formats.source import Record, Source, UnknownFormatError, get_field, mute_warnings, require_type
from deixis.formats.template_support import is_english, warn_about_names

MAX_DEFINITION_COUNT = 100_000  # rules and lists, each counted once for every sequence of converters applied to it

_MAIN_FILE = "sentences.ini"
_SENTENCES_DIRECTORY = "intents"
_DEFAULT_SECTION = "DEFAULT"  # `configparser` adds its rules to every section
_RANGE_ARGUMENTS = re.compile(r"(-?[0-9]{1,15}),(-?[0-9]{1,15})(?:,(0*[1-9][0-9]{0,14}))?")
_CALENDAR_SLOTS = {"rhasspy/days": "AMAZON.DayOfWeek", "rhasspy/months": "AMAZON.Month"}


def is_ini_path(path: Path) -> bool:
    """Return whether `path` may be a sentences file."""
    return path.suffix.lower() == ".ini"


def list_companions(path: Path) -> list[Path]:
    """Return the other parts of the profile, if `path` is its sentences.ini."""
    if path.name.lower() != _MAIN_FILE:
        return []
    names = ["slots", "slot_programs", "converters", "profile.json"]
    return [
        path.parent / name for name in (*names, *([_SENTENCES_DIRECTORY] if _list_intent_files(path.parent) else []))
    ]


def read_records(source: Source) -> Iterator[Record]:
    """Yield a template for each sentence of the file, and if it is a profile's sentences.ini, of intents/*.ini."""
    is_main_file = source.path.name.lower() == _MAIN_FILE
    directory = source.path.absolute().parent if source.path.parent == Path() else source.path.parent
    if directory.name == _SENTENCES_DIRECTORY:
        directory, own_paths = directory.parent, [source.path]
    elif is_main_file:
        own_paths = [source.path, *_list_intent_files(directory)]
    elif _is_sentences_file(source):
        own_paths = [source.path]
    else:
        raise UnknownFormatError("unknown format: expected Rhasspy's [Intent] sections with sentences")

    profile = _Profile(directory)
    sentences = [sentence for path in own_paths for sentence in profile.read_file(path)]
    own_locations = {path.resolve() for path in own_paths}
    with mute_warnings():  # the other files only supply rules here
        for path in (directory / _MAIN_FILE, *_list_intent_files(directory)):
            if path.is_file() and path.resolve() not in own_locations:
                profile.read_file(path)
    for intent, expression, file, line_number in sentences:
        file.line_number = line_number
        with file.add_error_location():
            profile.resolve_references(file, expression)
        yield Template(
            intent, expression, rules=profile.rules, lists=profile.lists, language=profile.language, origin=file.origin
        )

    source.line_number = 0
    message = "these slots have no file in slots/, and slot programs are never run, so pass their values in `entities`"
    warn_about_names(source, message, profile.missing_slots)
    if len(own_paths) > 1:
        paths = sorted((directory / _SENTENCES_DIRECTORY).rglob("[!.]*"))
        other_files = [str(path) for path in paths if path.is_file() and not is_ini_path(path)]
        warn_about_names(source, "these files are not .ini files, and are skipped", other_files)


def _is_sentences_file(source: Source) -> bool:
    try:
        return has_sentences(source)
    except DataError as error:
        raise UnknownFormatError(f"not a Rhasspy sentences file: {error}") from error


def _list_intent_files(directory: Path) -> list[Path]:
    return sorted(filter(Path.is_file, (directory / _SENTENCES_DIRECTORY).rglob("[!.]*.ini", case_sensitive=False)))


class _Profile:
    """The definitions of a profile. `rules` and `lists` contain those that `resolve_references` has reached."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._definitions: dict[str, tuple[Expression, Path, int]] = {}  # rule -> (body, file, line number)
        self.language = _find_language(directory)
        self.rules: dict[str, Expression] = {}
        self.lists: dict[str, SlotList] = {}
        self.missing_slots: list[str] = []

    def read_file(self, path: Path) -> list[tuple[str, Expression, Source, int]]:
        """Record the rules in `path`, and return the intent, expression, file and line number of each sentence."""
        source, sentences = Source(path), []
        with source.add_error_location():
            entries = list(iter_entries(source))
            for line_number, intent, text, rule_name in entries:
                source.line_number = line_number
                if rule_name:
                    definition = parse_sentence(source, text, intent), path, line_number
                    previous = self._definitions.get(name := f"{intent}.{rule_name}")
                    if previous and previous[0] != definition[0]:
                        source.warn_once(f"the rule <{name}> is defined again: the last definition is used")
                    self._definitions[name] = definition
                elif text and intent == _DEFAULT_SECTION:
                    raise DataError(f"a sentence in [{_DEFAULT_SECTION}] would belong to every intent")
                elif text:
                    sentences.append((intent, parse_sentence(source, text, intent), source, line_number))
        source.line_number = 0
        used_intents = {entry.intent for entry in entries if entry.text}
        empty_intents = [entry.intent for entry in entries if entry.intent not in used_intents]
        warn_about_names(source, "these intents have no sentences, and are not trained", empty_intents)
        return sentences

    def resolve_references(self, source: Source, expression: Expression) -> None:
        """Add the rules and lists that `expression` needs. An undefined rule is left for `formats.read` to report."""
        references = list(iter_references(expression))
        while references:
            if len(self.rules) + len(self.lists) > MAX_DEFINITION_COUNT:
                raise DataError(f"the sentences use more than {MAX_DEFINITION_COUNT:,} rules and slots")
            if isinstance(reference := references.pop(), RuleReference):
                if reference.name not in self.rules and (body := self._build_rule(reference.name)) is not None:
                    self.rules[reference.name] = body
                    references += iter_references(body)
            elif reference.list_name not in self.lists:
                slot_list = self.lists[reference.list_name] = self._build_list(source, reference.list_name)
                if isinstance(slot_list, ValueList):
                    references += [nested for value in slot_list.values for nested in iter_references(value)]

    def _build_rule(self, reference_name: str) -> Expression | None:
        name, *converters = reference_name.split("!")
        default_name = f"{_DEFAULT_SECTION}.{name.rpartition('.')[2]}"
        if not (definition := self._definitions.get(name) or self._definitions.get(default_name)):
            return None
        source = Source(definition[1])
        source.line_number = definition[2]
        with source.add_error_location():
            return apply_converters(definition[0], converters)

    def _build_list(self, source: Source, reference_name: str) -> SlotList:
        name_and_arguments, *converters = reference_name.split("!")
        name, _, arguments = name_and_arguments.partition(",")
        if name == NUMBER_SLOT:
            if "bool" in converters:
                source.warn_once(f"the converter !bool is not applied to the numbers {arguments}")
            return self._build_range(arguments)
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or re.search(r"[\\\0]", name):
            raise DataError(f"the slot ${name[:60]} must be a relative path inside slots/")
        if (path := self._directory / "slots" / name).is_file():
            slot_source = Source(path)
            with slot_source.add_error_location():
                lines = filter(str.strip, slot_source.iter_lines())
                values = [apply_converters(parse_sentence(slot_source, line, None), converters) for line in lines]
            if values:
                return ValueList(tuple(values))
        elif name in _CALENDAR_SLOTS:
            if not is_english(self.language):
                raise DataError(f"${name} is built in only for English: list its {self.language!r} values in {path}")
            if self.language is None:
                source.warn_once(f"${name} is read as English: for another language, list its values in {path}")
            words = build_built_in_list(_CALENDAR_SLOTS[name], "en").samples
            return ValueList(tuple(apply_converters(word, converters) for word in words))
        self.missing_slots.append(f"${name}")
        return DeviceList()

    def _build_range(self, arguments: str) -> RangeList:
        if not (match := _RANGE_ARGUMENTS.fullmatch(arguments)):
            raise DataError(f"a number range requires two integers and a step of at least 1; got {arguments[:40]!r}")
        minimum, maximum = sorted([int(match[1]), int(match[2])])
        return RangeList(NumberRange(minimum, maximum, int(match[3] or 1), language=self.language))


def _find_language(directory: Path) -> str | None:
    """Return the language in profile.json, or else the name of a directory such as profiles/de."""
    if (path := directory / "profile.json").is_file():
        source = Source(path)
        with source.add_error_location():
            settings = require_type(decode_json_document(source), dict, "the profile")
            if language := get_field(settings, "language", str, ""):
                return language
    directory = directory.resolve()
    return directory.name if directory.parent.name == "profiles" and re.fullmatch("[a-z]{2}", directory.name) else None
