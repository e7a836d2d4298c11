"""The public datasets and generated tasks that the base encoders learn from.

SNIPS and ATIS are left out, so that they measure unseen domains.
"""

import gzip
import json
import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from deixis import formats
from deixis.core.dataset import Example
from deixis.core.frame import Frame, Slot
from deixis_models.data.scope.bank import generate_bank_commands
from deixis_models.data.scope.shortening import load_compounds
from deixis_models.pretraining.settings import TaskSource, TextSource

LABELED_PATHS = {"topv2": "topv2", "massive": "massive/en-US.jsonl", "clinc150": "clinc150/data_full.json"}
# The numbers of labeled and unlabeled samples in the full corpus.
SAMPLE_COUNTS = {
    "topv2": (1_200_000, 1_000_000),
    "massive": (300_000, 125_000),
    "clinc150": (200_000, 100_000),
    "sgd": (200_000, 100_000),
    "booking": (100_000, 25_000),
    "commands": (175_000, 25_000),
    "lists": (75_000, 0),
}
WORDNET_FOOD_FILE = "13"  # the lexicographer file noun.food

_LIST_TEMPLATES = (
    *("add {}", "add {} to the list", "buy {}", "put {} on my shopping list", "we need {}", "order {}", "get {}"),
    *("pick up {} please", "I am out of {}", "can you add {} to my groceries", "{}"),
)


def read_assistant_text(data_directory: Path, *names: str) -> list[dict[str, Any]]:
    """Return the rows of the named files of `assistant_text`."""
    paths = [data_directory / "assistant_text" / f"{name}.jsonl.gz" for name in names]
    return [json.loads(line) for path in paths for line in gzip.decompress(path.read_bytes()).splitlines()]


def load_task_sources(
    data_directory: Path, wordnet_directory: Path, labeled_scale: float, unlabeled_scale: float
) -> dict[str, TaskSource]:
    """Read the training and dev splits. The scales multiply `SAMPLE_COUNTS`."""
    excluded_texts = _read_top_texts(data_directory, "dev") | _read_top_texts(data_directory, "test")
    excluded_texts -= _read_top_texts(data_directory, "train")
    splits: dict[str, tuple[list[Example], list[Example]]] = {}
    for name, path in LABELED_PATHS.items():
        train, dev = (formats.read(data_directory / path, split=split).examples for split in ("train", "dev"))
        splits[name] = [example for example in train if normalize_text(example.text) not in excluded_texts], dev
    splits["sgd"] = _convert_turns(read_assistant_text(data_directory, "sgd")), []
    splits["booking"] = _convert_turns(read_assistant_text(data_directory, "multiwoz22", "restaurants8k", "nlupp")), []
    rng = random.Random(0)
    splits["commands"] = [Example(text, Frame(name)) for name, text in islice(generate_bank_commands(rng), 20000)], []
    splits["lists"] = list(islice(_generate_lists(wordnet_directory, rng), 30000)), []
    return {
        name: TaskSource(
            train, dev, round(labeled_scale * SAMPLE_COUNTS[name][0]), round(unlabeled_scale * SAMPLE_COUNTS[name][1])
        )
        for name, (train, dev) in splits.items()
    }


def load_text_sources(data_directory: Path, wordnet_directory: Path, scale: float) -> dict[str, TextSource]:
    """Read the unlabeled dialogue turns and everyday sentences, and WordNet's examples and definitions."""
    dialogue_rows = read_assistant_text(data_directory, "smcalflow", "treedst", "star", "taskmaster34", "sgd")
    everyday_rows = read_assistant_text(data_directory, "noncommand_common_voice", "disfl_qa")
    rng, wordnet_texts = random.Random(0), []
    for _, lemmas, gloss in _iterate_synsets(wordnet_directory):
        definition = " ".join(gloss.split(";")[0].split()[:20])
        wordnet_texts += [*re.findall(r'"([^"]{8,})"', gloss), f"{rng.choice(lemmas)} is {definition}"]
    return {
        "dialogue": TextSource([row["text"] for row in dialogue_rows], round(scale * 600_000)),
        "everyday": TextSource([row["text"] for row in everyday_rows], round(scale * 350_000)),
        "wordnet": TextSource(wordnet_texts, round(scale * 600_000)),
    }


def normalize_text(text: str) -> str:
    """Return a key that ignores case, spacing and punctuation."""
    return re.sub(r"\W+", "", text.lower())


def _read_top_texts(data_directory: Path, split: formats.Split) -> set[str]:
    return {normalize_text(example.text) for example in formats.read(data_directory / "top", split=split).examples}


def _convert_turns(rows: list[dict[str, Any]]) -> list[Example]:
    """Keep the dialogue turns that have a label. One with slots but no intent gets the intent INFORM."""
    lines = [json.dumps(row | {"intent": row["intent"] or "INFORM"}) for row in rows if row["intent"] or row["slots"]]
    with TemporaryDirectory() as directory:
        path = Path(directory, "turns.jsonl")
        path.write_text("\n".join(lines), "utf-8")
        return formats.read(path).examples


def _iterate_synsets(wordnet_directory: Path) -> Iterator[tuple[str, list[str], str]]:
    """Yield the lexicographer file number, the lemmas and the gloss of each synset in WordNet's `data.*` files."""
    for path in sorted(wordnet_directory.glob("data.*")):
        for line in path.read_text("latin1").splitlines():
            if not line.startswith(" "):  # the licence header
                head, gloss = line.split("|", 1)
                _, file_number, _, lemma_count, *fields = head.split()
                lemmas = [re.sub(r"\(.*", "", lemma) for lemma in fields[: 2 * int(lemma_count, 16) : 2]]
                yield file_number, [lemma.replace("_", " ") for lemma in lemmas], gloss


def _generate_lists(wordnet_directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield lists of items, mostly without separators, which teach where a value of several words ends."""
    compounds = load_compounds()
    foods = [lemmas[0] for number, lemmas, _ in _iterate_synsets(wordnet_directory) if number == WORDNET_FOOD_FILE]
    pools = [
        [*compounds],
        [f"{modifier} {head}" for head, modifiers in compounds.items() for modifier in modifiers],
        [food for food in foods if " " not in food],
        [food for food in foods if food.count(" ") == 1],
    ]
    while True:
        text, suffix = rng.choice(_LIST_TEMPLATES).split("{}")
        separator = rng.choice([" ", " ", " ", " ", ", ", " and "])
        slots: list[Slot] = []
        for pool in rng.choices(pools, [4, 3, 2, 1], k=rng.randint(1, 4)):
            text += separator * bool(slots)
            start, text = len(text), text + rng.choice(pool)
            slots.append(Slot.from_spans(text, "item", ((start, len(text)),)))
        yield Example(text + suffix, Frame("add_items", tuple(slots)))
