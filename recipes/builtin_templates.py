"""Samples `builtin-templates.txt`: varied wording of TOPv2's intents, with values from public training splits."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import resources
from pathlib import Path

from deixis import formats
from deixis.core.dataset import Example
from deixis.core.frame import Frame, Slot, Span
from deixis_models.data.scope.bank import read_groups
from deixis_models.data.scope.shortening import load_compounds
from recipes.sources import LABELED_PATHS, read_assistant_text

OUT_OF_SCOPE_HEADER = "NONE"
# For each pool of values, its slots in TOPv2, MASSIVE and SGD.
POOL_SLOTS = {
    "artist": ["MUSIC_ARTIST_NAME", "artist_name", "artist"],
    "song": ["MUSIC_TRACK_TITLE", "song_name", "track"],
    "album": ["MUSIC_ALBUM_TITLE", "album"],
    "genre": ["MUSIC_GENRE", "music_genre"],
    "city": ["city", "location"],
}

_REFERENCE = re.compile(r"<(\w+)>")
_INNERMOST_ALTERNATION = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{([A-Z_]+) ?([^{}]*)\}")
_PLAIN_VALUE = re.compile(r"\w[\w '&.-]+")
_CITY_ZONE = re.compile(r"(?:Africa|America|Asia|Europe|Pacific)/")
_PROPER_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,}){0,2}")


def load_value_pools(data_directory: Path, topv2_examples: Sequence[Example]) -> dict[str, list[str]]:
    """Return the values of each `<name>` that the templates do not define."""
    massive = formats.read(data_directory / LABELED_PATHS["massive"], split="train").examples
    values_by_slot = defaultdict(set)
    for example in [*topv2_examples, *massive]:
        for slot in example.frame.slots if example.frame else ():
            values_by_slot[slot.name].add(slot.text)
    for row in read_assistant_text(data_directory, "sgd"):
        for fields in row["slots"]:
            values_by_slot[fields["name"]].update(row["text"][start:end] for start, end in fields["spans"])
    pools = {pool: {value for name in names for value in values_by_slot[name]} for pool, names in POOL_SLOTS.items()}
    time_zones = resources.files("tzdata").joinpath("zones").read_text("utf-8").split()
    pools["city"] |= {zone.rpartition("/")[2].replace("_", " ") for zone in time_zones if _CITY_ZONE.match(zone)}

    sentences = [row["text"] for row in read_assistant_text(data_directory, "noncommand_common_voice", "disfl_qa")]
    pools["name"] = {name for sentence in sentences for name in _PROPER_NAME.findall(sentence)}
    rng = random.Random(0)
    # The last words of a sentence resemble a title: they rarely end inside a phrase.
    pools["phrase"] = {" ".join(sentence.rstrip(".?!").split()[-rng.randint(2, 4) :]) for sentence in sentences}
    compounds = load_compounds()
    pools["grocery"] = {*compounds, *(f"{word} {head}" for head, words in compounds.items() for word in words)}
    return {pool: sorted(filter(_PLAIN_VALUE.fullmatch, values)) for pool, values in pools.items()}


def generate_examples(
    pools: Mapping[str, Sequence[str]], topv2_examples: Iterable[Example], rng: random.Random
) -> Iterator[Example]:
    """Yield the count of examples that each `[INTENT count]` header gives. Half have lowercase values."""
    groups = read_groups("builtin-templates.txt", "recipes")
    observed_slots = defaultdict(list)
    for frame in (example.frame for example in topv2_examples if example.frame):
        for slot in frame.slots:
            observed_slots[frame.intent, slot.name].append(slot)
    sections = {**groups, **pools}
    for header, templates in groups.items():
        intent, _, count = header.partition(" ")
        for _ in range(int(count or 0)):
            annotated_text = _expand_template(rng.choice(templates), sections, rng)
            is_lowercase = rng.random() < 0.5
            text, slots, position = "", [], 0
            for match in _SLOT.finditer(annotated_text):
                text += annotated_text[position : match.start()]
                name, value, position = match[1], match[2].strip(), match.end()
                if value:
                    slot = Slot.from_spans(value.lower() if is_lowercase else value, name, [(0, len(value))])
                else:
                    slot = rng.choice(observed_slots[intent, name])
                slots.append(_shift_slot(slot, len(text) - slot.spans[0][0]))
                text += slot.text
            text += annotated_text[position:]
            yield Example(text, None if intent == OUT_OF_SCOPE_HEADER else Frame(intent, tuple(slots)))


def _expand_template(template: str, sections: Mapping[str, Sequence[str]], rng: random.Random) -> str:
    """Replace each `<name>` with a random line of its section, and then each alternation with one alternative."""
    text = _REFERENCE.sub(lambda match: _expand_template(rng.choice(sections[match[1]]), sections, rng), template)
    while "(" in text:
        text = _INNERMOST_ALTERNATION.sub(lambda match: rng.choice(match[1].split("|")), text)
    return " ".join(text.split())


def _shift_slot(slot: Slot, offset: int) -> Slot:
    """Add `offset` to the spans of `slot` at every depth."""

    def shift_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple((start + offset, end + offset) for start, end in spans)

    intents = tuple(
        replace(
            frame,
            slots=tuple(_shift_slot(child, offset) for child in frame.slots),
            spans=frame.spans and shift_spans(frame.spans),
        )
        for frame in slot.intents
    )
    return replace(slot, spans=shift_spans(slot.spans), intents=intents)
