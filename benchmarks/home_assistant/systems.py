"""The compared systems. Each takes a home, and returns a function from a text to its commands."""

from collections.abc import Callable
from typing import Any, NamedTuple

import deixis
from benchmarks.home_assistant.cases import Home
from deixis.lexicon import Lexicon

SATELLITE_AREA = "satellite area"  # both matchers add it to a command such as "turn on the lights"; it is not scored


class Command(NamedTuple):
    """A recognized intent and its slot values."""

    intent: str
    slots: dict[str, Any]


type Recognize = Callable[[str], list[Command]]
type System = Callable[[Home], Recognize]


def create_deixis(parser: deixis.Parser) -> System:
    """Parse with default options, and with no matcher in front."""

    def bind_home(home: Home) -> Recognize:
        entities = Lexicon.of(home)

        def recognize(text: str) -> list[Command]:
            calls = parser.parse(text, entities=entities).to_tool_calls()
            return [Command(call["name"], call["arguments"]) for call in calls]

        return recognize

    return bind_home


def create_hassil(language: str) -> System:
    """Call `recognize_best` as Home Assistant's default agent does, on the package's templates."""
    from hassil import Intents, SlotList, TextSlotList, recognize_best
    from home_assistant_intents import get_intents

    intents = Intents.from_dict(get_intents(language) or {})

    def bind_home(home: Home) -> Recognize:
        names = [(name, name, {"domain": domain}) for domain, name in _list_devices(home)]
        lists: dict[str, SlotList] = {
            "name": TextSlotList.from_tuples(names, allow_template=False),
            **{key: TextSlotList.from_strings(home.get(key, []), allow_template=False) for key in ("area", "floor")},
        }

        def recognize(text: str) -> list[Command]:
            context = {"area": SATELLITE_AREA}
            result = recognize_best(
                text, intents, lists, intent_context=context, language=language, best_slot_name="name"
            )
            if not result:
                return []
            return [_build_command(result.intent.name, {name: item.value for name, item in result.entities.items()})]

        return recognize

    return bind_home


def add_gazetteer_matcher(system: System) -> System:
    """Try gazetteer-matcher, which is English only, on each text that `system` does not recognize."""
    from gazetteer_matcher import GazetteerMatcher

    matcher = GazetteerMatcher()

    def bind_home(home: Home) -> Recognize:
        recognize_first = system(home)
        devices = {f"{domain}.{index}": (domain, name) for index, (domain, name) in enumerate(_list_devices(home))}
        matcher.set_home(
            {
                "areas": {name: {"name": name} for name in [*home.get("area", []), SATELLITE_AREA]},
                "floors": {name: {"name": name} for name in home.get("floor", [])},
                "entities": {key: {"name": name, "domain": domain} for key, (domain, name) in devices.items()},
            }
        )

        def recognize(text: str) -> list[Command]:
            if commands := recognize_first(text):
                return commands
            result = matcher.interpret(text, context_area=SATELLITE_AREA)
            for frame in result.frames if result.accepted else ():
                slots = dict(frame.slots)
                if slots.get("name") in devices:
                    slots["name"] = devices[slots["name"]][1]
                commands.append(_build_command(frame.intent, slots))
            return commands

        return recognize

    return bind_home


def _list_devices(home: Home) -> list[tuple[str, str]]:
    """Return (domain, name) pairs."""
    return [
        (key.removeprefix("name."), name) for key, names in home.items() if key.startswith("name.") for name in names
    ]


def _build_command(intent: str, slots: dict[str, Any]) -> Command:
    slots = {name: value.strip() if isinstance(value, str) else value for name, value in slots.items()}
    return Command(intent, {name: value for name, value in slots.items() if value != SATELLITE_AREA})
