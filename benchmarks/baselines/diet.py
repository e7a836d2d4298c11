"""Rasa's DIET, which runs in subprocesses under an interpreter that has Rasa installed."""

import json
import os
import random
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks import corpora
from benchmarks.runs.build_cache import get_or_build
from deixis.bench.process import LineProcess, start_line_process
from deixis.core.dataset import Dataset
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse

PARSING_WORKER = Path(__file__).resolve().with_name("diet_worker.py")
TRAINING_WORKER = PARSING_WORKER.with_name("diet_training_worker.py")

FLAT_CORPORA = ("atis", "snips")  # DIET cannot predict nested frames
TIMING_MODEL_EXAMPLE_COUNT = 500

_NO_TELEMETRY = {"RASA_TELEMETRY_ENABLED": "false"}
RASA_ENVIRONMENT = _NO_TELEMETRY | {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}

# Rasa's default pipeline without the ResponseSelector, and without the FallbackClassifier, which on in-scope test data
# could only replace correct predictions.
DIET_PIPELINE: list[dict[str, Any]] = [
    {"name": "WhitespaceTokenizer"},
    {"name": "RegexFeaturizer"},
    {"name": "LexicalSyntacticFeaturizer"},
    {"name": "CountVectorsFeaturizer"},
    {"name": "CountVectorsFeaturizer", "analyzer": "char_wb", "min_ngram": 1, "max_ngram": 4},
    {"name": "DIETClassifier", "epochs": 100, "constrain_similarities": True, "random_seed": 0},
    {"name": "EntitySynonymMapper"},
]

# DIET predicts `faq` for the retrieval intent `faq/menu`. Without the slash it learns the whole name, as Deixis does.
_SLASH_REPLACEMENT = "__"


class SystemOutput(NamedTuple):
    """The parses of a list of texts, and the version of the system that produced them."""

    version: str
    parses: list[Parse]


def to_rasa_json(dataset: Dataset) -> dict[str, Any]:
    """Convert `dataset`, whose slots must each have one span, to Rasa's JSON training format."""
    entities = dataset.entities
    return {
        "rasa_nlu_data": {
            "common_examples": [
                {
                    "text": example.text,
                    "intent": example.to_dict()["intent"].replace("/", _SLASH_REPLACEMENT),
                    "entities": list(_to_rasa_entities(example.frame)),
                }
                for example in dataset.examples
            ],
            "entity_synonyms": [
                {"value": value, "synonyms": synonyms}
                for entity in entities
                for value, synonyms in entity.synonyms.items()
            ],
            "lookup_tables": [
                {"name": entity.name, "elements": entity.values + entity.lookup}
                for entity in entities
                if entity.values or entity.lookup
            ],
            "regex_features": [
                {"name": entity.name, "pattern": regex} for entity in entities for regex in entity.regexes
            ],
        }
    }


def from_rasa_message(message: dict[str, Any]) -> Parse:
    """Convert a parse result of Rasa to a `Parse`, restoring the slashes that `to_rasa_json` replaced."""
    text, intent = message["text"], message["intent"]
    slots = tuple(
        Slot.from_spans(
            text,
            entity["entity"],
            [(entity["start"], entity["end"])],
            role=entity.get("role"),
            group=entity.get("group"),
        )
        for entity in message["entities"]
    )
    return Parse(text, Frame(intent["name"].replace(_SLASH_REPLACEMENT, "/"), slots), intent["confidence"])


def train_and_parse(
    dataset: Dataset, texts: list[str], language: str, rasa_python: Path, work_directory: Path
) -> SystemOutput:
    """Train the full `DIET_PIPELINE` on `dataset` in `work_directory`, and parse `texts` with the model."""
    _write_training_files(dataset, language, DIET_PIPELINE, work_directory)
    (work_directory / "texts.json").write_text(json.dumps(texts), encoding="utf-8")
    command = [rasa_python.absolute(), TRAINING_WORKER, work_directory.absolute()]
    subprocess.run(command, cwd=work_directory, env=os.environ | _NO_TELEMETRY, check=True)
    output = json.loads((work_directory / "parses.json").read_bytes())
    return SystemOutput(output["version"], [from_rasa_message(message) for message in output["parses"]])


def get_or_train_timing_model(data_directory: Path, corpus: str, rasa_python: Path, cache_directory: Path) -> Path:
    """Return the cached archive of a model for timing only: it is trained for one epoch on a sample of `corpus`."""
    train_model = partial(_train_timing_model, data_directory, corpus, rasa_python)
    return get_or_build(cache_directory / f"diet-{corpus}", train_model) / "diet.tar.gz"


def start_worker(model_path: Path, rasa_python: Path) -> AbstractContextManager[LineProcess]:
    """Start a process that responds to each line with Rasa's parse result as JSON, plus Rasa's "version"."""
    return start_line_process([PARSING_WORKER, model_path], rasa_python, os.environ | RASA_ENVIRONMENT)


def _to_rasa_entities(frame: Frame | None) -> Iterator[dict[str, Any]]:
    for slot in frame.slots if frame else ():
        [(start, end)] = slot.spans
        fields = {"entity": slot.name, "value": slot.value, "role": slot.role, "group": slot.group}
        yield {"start": start, "end": end, **{key: value for key, value in fields.items() if value}}


def _write_training_files(
    dataset: Dataset, language: str, pipeline: list[dict[str, Any]], output_directory: Path
) -> None:
    config = {"recipe": "default.v1", "assistant_id": "benchmark", "language": language, "pipeline": pipeline}
    (output_directory / "config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (output_directory / "nlu.json").write_text(json.dumps(to_rasa_json(dataset)), encoding="utf-8")


def _train_timing_model(data_directory: Path, corpus: str, rasa_python: Path, output_directory: Path) -> None:
    train_examples = corpora.load_corpus(data_directory, corpus, "train").examples
    dataset = Dataset(random.Random(0).sample(train_examples, TIMING_MODEL_EXAMPLE_COUNT))
    pipeline = [component | {"epochs": 1} if "epochs" in component else component for component in DIET_PIPELINE]
    _write_training_files(dataset, "en", pipeline, output_directory)
    options = ["--config", "config.yml", "--nlu", "nlu.json", "--out", ".", "--fixed-model-name", "diet"]
    command = [str(rasa_python.absolute()), "-m", "rasa", "train", "nlu", *options]
    subprocess.run(command, cwd=output_directory, env=os.environ | RASA_ENVIRONMENT, check=True)
