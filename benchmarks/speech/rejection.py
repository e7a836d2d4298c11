"""The built-in model's rejection of other corpora's commands, outside and inside its own domains."""

import json
from pathlib import Path

from benchmarks.corpora import load_corpus
from deixis.core.result import Parse
from deixis.formats import Split

CLINC150_DOMAINS = ("banking", "credit_cards")
SNIPS_INTENTS = {"GetWeather", "PlayMusic", "AddToPlaylist"}


def is_actionable(parse: Parse) -> bool:
    """Return whether an assistant would act on `parse`: it has a command whose intent is not UNSUPPORTED_*."""
    commands = parse.frame.commands() if parse.frame else ()
    return any(not command.intent.startswith("UNSUPPORTED_") for command in commands)


def load_other_domain_texts(data_directory: Path, split: Split) -> dict[str, list[str]]:
    """Return, by set name, commands that the built-in model has no intent for."""
    domains = json.loads((data_directory / "clinc150" / "domains.json").read_bytes())
    clinc150_intents = {intent for domain in CLINC150_DOMAINS for intent in domains[domain]}
    massive, clinc150 = (_load_labelled_texts(data_directory, name, split) for name in ("massive_en", "clinc150"))
    return {
        "massive_iot": [text for text, intent in massive if intent.startswith("iot_")],
        "clinc150_banking": [text for text, intent in clinc150 if intent in clinc150_intents],
    }


def load_own_domain_texts(data_directory: Path, split: Split) -> dict[str, list[str]]:
    """Return, by set name, commands that the built-in model has an intent for."""
    snips = _load_labelled_texts(data_directory, "snips", split)
    return {"snips": [text for text, intent in snips if intent in SNIPS_INTENTS]}


def _load_labelled_texts(data_directory: Path, corpus: str, split: Split) -> list[tuple[str, str]]:
    examples = load_corpus(data_directory, corpus, split).examples
    return [(example.text, example.frame.intent) for example in examples if example.frame]
