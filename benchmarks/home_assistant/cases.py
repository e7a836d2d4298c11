"""The sets of utterances, each with the home in which it is spoken."""

import random
from collections import defaultdict
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from deixis import formats
from deixis.core.dataset import Entity, Example, get_list_key
from deixis.formats import Split
from deixis.templates.invented_values import ValueInventor
from deixis.templates.sampling import TemplateSampler

type Home = dict[str, list[str]]  # the `entities` option: "area", "floor" and "name.DOMAIN"

HELD_OUT_COUNT = 1000
_HELD_OUT_SEED = "held out"  # training uses no such seed
# MASSIVE's other iot intents, relative brightness and coffee, have no counterpart in the templates.
_MASSIVE_INTENTS = {
    "iot_hue_lighton": "HassTurnOn",
    "iot_wemo_on": "HassTurnOn",
    "iot_hue_lightoff": "HassTurnOff",
    "iot_wemo_off": "HassTurnOff",
    "iot_hue_lightchange": "HassLightSet",
}
_MASSIVE_HOME_KEYS = {"house_place": "area", "device_type": "name.switch"}
_MASSIVE_OTHER_SCENARIOS = (
    "calendar",
    "cooking",
    "email",
    "news",
    "qa",
    "recommendation",
    "social",
    "takeaway",
    "transport",
)


class Case(NamedTuple):
    """An utterance and its expected result."""

    text: str
    home: Home
    intent: str | None  # None if it must not be acted on
    slots: dict[str, Any] | None = None  # None if only the intent is scored


def get_package_path(language: str) -> Path:
    """Return the templates of `language` in the home-assistant-intents package."""
    return Path(str(resources.files("home_assistant_intents") / "data" / f"{language}.json"))


def load_tests(repository: Path) -> list[Case]:
    """Return the repository's English tests."""
    examples = formats.read(repository / "tests" / "en", split="test").examples
    return [_convert_example(example, example.entities or {}) for example in examples]


def load_free_wording() -> dict[str, list[Case]]:
    """Return the commands, negated commands and off-domain texts of free_wording.yml."""
    document = yaml.safe_load(Path(__file__).with_name("free_wording.yml").read_bytes())
    home = document["home"]
    return {
        "free_wording": [Case(text, home, intent) for intent, texts in document["commands"].items() for text in texts],
        **{name: [Case(text, home, None) for text in document[name]] for name in ("negated", "off_domain")},
    }


def load_massive(path: Path, split: Split) -> dict[str, list[Case]]:
    """Return MASSIVE's smart-home commands and its other domains, in a home of the annotated places and devices."""
    frames = [(example.text, example.frame) for example in formats.read(path, split=split).examples if example.frame]
    values = defaultdict(set)
    for slot in (slot for _, frame in frames if frame.intent in _MASSIVE_INTENTS for slot in frame.slots):
        if slot.name in _MASSIVE_HOME_KEYS and "light" not in slot.text and slot.text not in ("house", "home", "room"):
            values[_MASSIVE_HOME_KEYS[slot.name]].add(slot.text)
    home = {key: sorted(texts) for key, texts in values.items()}
    return {
        "massive_iot": [
            Case(text, home, _MASSIVE_INTENTS[frame.intent])
            for text, frame in frames
            if frame.intent in _MASSIVE_INTENTS
        ],
        "massive_other": [
            Case(text, home, None) for text, frame in frames if frame.intent.startswith(_MASSIVE_OTHER_SCENARIOS)
        ],
    }


def sample_held_out(path: Path) -> list[Case]:
    """Draw utterances of the templates in `path`, each in a home of the names that it mentions."""
    dataset = formats.read(path)
    sampler, rng = TemplateSampler(dataset.templates), random.Random(_HELD_OUT_SEED)
    device_lists = {(entity.name, entity.list_name): entity for entity in dataset.entities if _is_device_list(entity)}
    cases = []
    for _ in range(HELD_OUT_COUNT):
        example = sampler.sample_expansion(rng).to_example()
        home: Home = {"area": [], "floor": []}
        for slot in example.frame.slots if example.frame else ():
            if entity := device_lists.get((slot.name, slot.list_name)):
                domain = rng.choice(entity.domains or ["light"]) if slot.name == "name" else None
                home.setdefault(get_list_key(slot.name, domain), []).append(slot.value)
        cases.append(_convert_example(example, home))
    return cases


def enlarge_home(home: Home, name_count: int) -> Home:
    """Add invented device names to `home`, until it has `name_count`."""
    inventor, rng = ValueInventor("en", ["device"]), random.Random(0)
    enlarged = {key: list(names) for key, names in home.items()}
    keys = [key for key in home if key.startswith("name.")]
    names = {name.lower() for key in keys for name in home[key]}
    while len(names) < name_count:
        key = rng.choice(keys)
        if (name := inventor.invent_name("name", [key.removeprefix("name.")], rng)).lower() not in names:
            names.add(name.lower())
            enlarged[key].append(name)
    return enlarged


def _is_device_list(entity: Entity) -> bool:
    return entity.closed and not entity.range and not entity.list_phrases()


def _convert_example(example: Example, home: Home) -> Case:
    if not example.frame:
        return Case(example.text, home, None)
    return Case(example.text, home, example.frame.intent, {slot.name: slot.value for slot in example.frame.slots})
