"""Measure exact match on answers, follow-ups and new commands under a dialogue context.

Each turn is made from a top-level slot of a TOPv2 utterance in DATA, with model-written wording that training lacks.
"""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import click

import deixis
from benchmarks.corpora import load_corpus
from benchmarks.paths import ANY_PATH, EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from benchmarks.stored_results import Json
from deixis.core.dataset import Example
from deixis.formats import Split
from deixis.routing.router import DEFAULT_THRESHOLD

# The value alone is the only wording that training also has. It makes half of the answers.
ANSWER_TEMPLATES = (*["{}"] * 6, "{} thanks", "I guess {}", "probably {}", "{} would be good", "well {}", "I want {}")
FOLLOW_UP_TEMPLATES = (
    *("ok what about {}", "and how about {} then", "{} then", "better make it {}", "no I said {}", "rather {}"),
    *("and also {}", "could you do {} instead", "wait make that {}", "and now {}"),
)
DISMISSALS = (
    "never mind then",
    "ah forget it",
    "just cancel it",
    "no forget about that",
    "don't worry about it",
    "nah leave it",
)

type Tree = tuple[str, list[tuple[str, str, list[Tree]]]] | None


class Turn(NamedTuple):
    """An utterance, the context to parse it under, and the result of `get_tree` for its reference."""

    text: str
    context: deixis.Context | None
    expected_tree: Tree


def get_tree(frame: deixis.Frame | None) -> Tree:
    """Return the labels and slot texts of `frame` at every depth. They do not depend on a slot's offset."""
    if frame is None:
        return None
    return frame.intent, [(slot.name, slot.text, [*map(get_tree, slot.intents)]) for slot in frame.slots]


def build_turns(examples: Sequence[Example], count: int) -> dict[str, list[Turn]]:
    """Return up to `count` turns of each kind, sampled with a fixed seed."""
    rng = random.Random(0)
    commands = [
        (example.text, example.frame)
        for example in examples
        if example.frame and not example.frame.intent.startswith("UNSUPPORTED")
    ]
    frames = [frame for _, frame in commands if frame.slots]
    turns = defaultdict(list)
    sampled_frames = rng.sample(frames, min(count, len(frames)))
    for frame, (text, command) in zip(sampled_frames, rng.sample(commands, len(sampled_frames)), strict=True):
        slot = rng.choice(frame.slots)
        question = deixis.Context(frame.intent, slot.name)
        tree = get_tree(deixis.Frame(frame.intent, (slot,)))
        turns["answer"].append(Turn(rng.choice(ANSWER_TEMPLATES).format(slot.text), question, tree))
        follow_up = rng.choice(FOLLOW_UP_TEMPLATES).format(slot.text)
        turns["follow_up"].append(Turn(follow_up, deixis.Context(frame.intent), tree))
        turns["dismissal"].append(Turn(rng.choice(DISMISSALS), question, None))
        turns["new_command"].append(Turn(text, rng.choice([question, deixis.Context(frame.intent)]), get_tree(command)))
        turns["no_context"].append(Turn(text, None, get_tree(command)))
    return turns


def measure_turns(parser: deixis.Parser, turns: Sequence[Turn]) -> Json:
    """Return the percentages of right parses, of declined ones, and of wrong ones that a default `Router` accepts."""
    parses = [parser.parse(turn.text, context=turn.context) for turn in turns]
    errors = [parse for parse, turn in zip(parses, turns, strict=True) if get_tree(parse.frame) != turn.expected_tree]
    counts = {
        "exact_match": len(turns) - len(errors),
        "declined": sum(parse.frame is None for parse in parses),
        "confident_wrong": sum(parse.confidence >= DEFAULT_THRESHOLD for parse in errors),
    }
    return {"turns": len(turns), **{key: round(100 * count / len(turns), 2) for key, count in counts.items()}}


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option(
    "--count", "turn_count", type=click.IntRange(min=1), default=5000, show_default=True, help="Of each kind."
)
@click.option("--model", type=EXISTING_DIRECTORY, help="A bundle trained on TOPv2.  [default: the built-in model]")
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "dialogue.json")
def main(data_directory: Path, split: Split, turn_count: int, model: Path | None, results_path: Path) -> None:
    """Print the results and write them to `results_path`."""
    parser = deixis.load(model)
    turns_by_kind = build_turns(load_corpus(data_directory, "topv2", split).examples, turn_count)
    results = {
        "versions": {"deixis": version("deixis")},
        "split": split,
        "kinds": {kind: measure_turns(parser, turns) for kind, turns in turns_by_kind.items()},
    }
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results, indent=2)


if __name__ == "__main__":
    main()
