"""Parse randomly mutated texts, and fail on an exception, a malformed parse or a slot that differs from its spans."""

import random
from collections import Counter
from pathlib import Path

import click

import deixis
from deixis.bench.sweep import read_built_in_utterances
from deixis.core.result import Parse
from deixis.core.top_notation import from_top

EDGE_CASE_STRINGS = [
    "\0",
    "\ud800",
    "👨‍👩‍👧",
    "שלום",
    "\u202e",
    "[SEP]",
    "[IN:X",
    "]",
    "\\",
    "<?>",
    "\n",
    "e\u0301",
    "卧室",
    "\t",
]


def generate_text(rng: random.Random, utterances: list[str]) -> str:
    """Splice up to four edge-case strings, random characters or other words into an utterance or an empty text."""
    text = rng.choice(utterances) if rng.random() < 0.9 else ""
    for _ in range(rng.randrange(5)):
        character = chr(rng.randrange(rng.choice([0x80, 0x3000, 0x110000])))
        edge_case, word = rng.choice(EDGE_CASE_STRINGS), rng.choice(rng.choice(utterances).split())
        insertion = rng.choice([edge_case, character, f" {word} "])
        index = rng.randint(0, len(text))
        repeat_count = 10_000 if rng.random() < 0.002 else 1
        text = text[:index] + insertion * repeat_count + text[index + rng.randrange(3) :]
    return text


def is_well_formed(parse: Parse) -> bool:
    """Check that a declined parse has a reason, and that any other has correct spans and round-trips through TOP."""
    if parse.frame is None:
        return bool(parse.reason)
    for slot in parse.frame.all_slots():
        if slot.text != " ".join(parse.text[start:end] for start, end in slot.spans):
            return False
    # TOP notation does not distinguish slots without words, so compare the notation rather than the frames.
    return Parse(parse.text, from_top(parse.text, parse.to_top())).to_top() == parse.to_top()


@click.command(help=__doc__)
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="A bundle.  [default: the built-in model]")
@click.option("--texts", "text_count", default=100_000, show_default=True, help="Number of texts to generate.")
def main(model: Path | None, text_count: int) -> None:
    """Print the number of texts that were parsed, and the number that were declined for each reason."""
    rng, utterances, parser = random.Random(0), read_built_in_utterances(), deixis.load(model)
    outcome_counts: Counter[str] = Counter()
    for parse in parser.parse_batch(generate_text(rng, utterances) for _ in range(text_count)):
        if not is_well_formed(parse):
            raise click.ClickException(f"malformed parse: {parse!a}")
        outcome_counts[parse.reason or "parsed"] += 1
    click.echo(dict(outcome_counts))


if __name__ == "__main__":
    main()
