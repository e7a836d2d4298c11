"""The replies of the Wyoming server, in the form that Home Assistant's conversation agent expects."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from deixis.core.errors import require_extra
from deixis.core.options import DEFAULT_BEAM
from deixis.core.result import Parse
from deixis.parsing.parser import Parser
from deixis.server.wyoming_entities import EntitiesFile
from deixis.templates.languages import UNDETERMINED, is_english

with require_extra("wyoming"):
    from wyoming.asr import Transcript
    from wyoming.error import Error
    from wyoming.event import Event
    from wyoming.info import Attribution, Describe, Info, IntentModel, IntentProgram
    from wyoming.intent import Entity, Intent, IntentsStart, IntentsStop, NotRecognized, Recognize
    from wyoming.ping import Ping, Pong

UNKNOWN_AREA = "the satellite's area is unknown"
AMBIGUOUS_TARGETS = "the command has several targets and several values"

_TARGET_SLOTS = ("name", "area", "floor")  # Home Assistant's handlers accept one string for each
_ENGLISH_RESPONSES = {UNKNOWN_AREA: "Sorry, I don't know which area you are in"}
_DEFAULT_ENGLISH_RESPONSE = "Sorry, I couldn't understand that"


class Agent:
    """Answers Wyoming events with `parser`. It is thread-safe.

    `languages` defaults to that of the model's number ranges, which is where a bundle records one.
    `satellite_areas` maps a satellite ID or device ID to its area. The key None gives the area of all other requests.
    """

    def __init__(
        self,
        parser: Parser,
        languages: Sequence[str] = (),
        entities_file: EntitiesFile | None = None,
        satellite_areas: Mapping[str | None, str] | None = None,
        beam: int = DEFAULT_BEAM,
        threshold: float = 0.0,
    ) -> None:
        self._parser, self._entities_file, self._satellite_areas = parser, entities_file, satellite_areas or {}
        entities = parser.bundle.entities
        range_languages = {entity.range.language for entity in entities if entity.range and entity.range.language}
        self._info = _build_info(languages or sorted(range_languages - {UNDETERMINED}))
        has_typed_slots = any(entity.type for entity in entities)
        self._options: dict[str, Any] = {"beam": beam, "threshold": threshold, "resolve": has_typed_slots}
        parser.parse("", **self._options)  # reports a missing extra before the first request

    def answer_event(self, event: Event) -> list[Event]:
        """Return the reply to `event`. The protocol requires that an event of an unknown type is ignored."""
        if Describe.is_type(event.type):
            return [self._info.event()]
        if Ping.is_type(event.type):
            return [Pong(Ping.from_event(event).text).event()]
        if not Transcript.is_type(event.type) and not Recognize.is_type(event.type):
            return []
        text, context = event.data.get("text"), event.data.get("context") or {}
        if not isinstance(text, str) or not isinstance(context, dict):
            message = f'a {event.type} event requires "text" to be a string and "context" to be an object'
            return [Error(message, "invalid-event").event()]
        lexicon = self._entities_file.get_lexicon() if self._entities_file else None
        parse = self._parser.parse(text, entities=lexicon, **self._options)
        return convert_parse(parse, self._find_area(context), str(event.data.get("language") or "en"))

    def _find_area(self, context: dict[str, Any]) -> str | None:
        keys = [str(context[key]) for key in ("satellite_id", "device_id") if key in context]
        return next((self._satellite_areas[key] for key in (*keys, None) if key in self._satellite_areas), None)


def convert_parse(parse: Parse, satellite_area: str | None = None, language: str = "en") -> list[Event]:
    """Return the reply for `parse`: all of its commands, or `not-recognized` if one of them cannot be expressed.

    No `text` depends on the utterance, because Home Assistant renders that field as a Jinja template.
    """
    if parse.frame is None:
        return [_build_not_recognized(parse.reason, language)]
    intents = []
    for command in parse.frame.commands():
        values = {name: [slot.value for slot in slots] for name, slots in command.group_slots().items()}
        if "area" in command.context_slots and values.keys().isdisjoint(_TARGET_SLOTS):
            if satellite_area is None:  # without an area, Home Assistant would act on the whole home
                return [_build_not_recognized(UNKNOWN_AREA, language)]
            values["area"] = [satellite_area]
        arguments = {name: items[0] if len(items) == 1 else items for name, items in values.items()}
        repeated_names = [name for name, items in values.items() if len(items) > 1]
        if not any(name in _TARGET_SLOTS for name in repeated_names):
            intents.append(_build_intent(command.intent, arguments))
        elif len(repeated_names) == 1:
            [name] = repeated_names
            intents += [_build_intent(command.intent, arguments | {name: target}) for target in values[name]]
        else:
            return [_build_not_recognized(AMBIGUOUS_TARGETS, language)]
    return intents if len(intents) == 1 else [IntentsStart().event(), *intents, IntentsStop().event()]


def _build_intent(intent: str, arguments: dict[str, Any]) -> Event:
    return Intent(intent, [Entity(name, value) for name, value in arguments.items()]).event()


def _build_not_recognized(reason: str | None, language: str) -> Event:
    """Home Assistant speaks `text` in `language`, so it is omitted unless that is English."""
    text = _ENGLISH_RESPONSES.get(reason or "", _DEFAULT_ENGLISH_RESPONSE) if is_english(language) else None
    return NotRecognized(text, {"reason": reason}).event()


def _build_info(languages: Sequence[str]) -> Info:
    artifact_fields: dict[str, Any] = {
        "name": "Deixis",
        "attribution": Attribution("Deixis", url=""),
        "installed": True,
        "description": "An on-device semantic parser",
        "version": version("deixis"),
    }
    model = IntentModel(**artifact_fields, languages=list(languages))
    return Info(intent=[IntentProgram(**artifact_fields, models=[model])])
