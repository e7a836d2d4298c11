"""The public datasets, split and filtered as the benchmarks use them."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from deixis import formats
from deixis.core.dataset import Dataset, Example
from deixis.decoding.vocabulary import collect_labels
from deixis.formats import Split

# The path of each corpus, relative to the data directory.
SOURCES = {
    "top": "top",
    "topv2": "topv2",
    "snips": "snips",
    "atis": "atis",
    "snips70": "snips_2017",
    "clinc150": "clinc150/data_full.json",
    "massive_en": "massive/en-US.jsonl",
    "massive_de": "massive/de-DE.jsonl",
    "massive_zh": "massive/zh-CN.jsonl",
}
# Slices of each intent's training rows in SNIPS 2017. SNIPS-70 trains on the first 70; the rest serve as logs and dev.
SNIPS70_ROWS = {"train": slice(70), "logs": slice(70, -100), "dev": slice(-100, None)}


def load_corpus(data_directory: Path, name: str, split: Split) -> Dataset:
    """Load one split of a corpus in `SOURCES`, or of "topv2x10", which is TOPv2 with its training set repeated.

    TOP excludes the examples with an UNSUPPORTED label, and CLINC150's training set excludes the out-of-scope ones.
    """
    if name == "snips70" and split != "test":
        return Dataset(_load_snips2017_rows(data_directory, SNIPS70_ROWS[split]))
    if name == "topv2x10":
        return Dataset(load_corpus(data_directory, "topv2", split).examples * (10 if split == "train" else 1))
    dataset = formats.read(data_directory / SOURCES[name], split=split)
    if name == "top":
        return replace(dataset, examples=[example for example in dataset.examples if _is_supported(example)])
    if name == "clinc150" and split == "train":
        return replace(dataset, examples=[example for example in dataset.examples if example.frame])
    return dataset


def load_snips70_logs(data_directory: Path) -> str:
    """Return the contents of a `--logs` file: one unlabelled utterance per line, none of which is in the dev set."""
    dev_texts = {example.text for example in load_corpus(data_directory, "snips70", "dev").examples}
    examples = _load_snips2017_rows(data_directory, SNIPS70_ROWS["logs"])
    return "".join(" ".join(example.text.split()) + "\n" for example in examples if example.text not in dev_texts)


def _load_snips2017_rows(data_directory: Path, rows: slice) -> list[Example]:
    examples_by_intent = defaultdict(list)
    for example in formats.read(data_directory / SOURCES["snips70"], split="train").examples:
        examples_by_intent[example.to_dict()["intent"]].append(example)
    return [example for examples in examples_by_intent.values() for example in examples[rows]]


def _is_supported(example: Example) -> bool:
    labels = collect_labels(filter(None, [example.frame]))
    return bool(labels) and not any(label.name.startswith("UNSUPPORTED") for label in labels)
