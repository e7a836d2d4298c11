"""The stored form of a trained network, with everything that exporting and resuming need. It contains no pickle."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from deixis import formats
from deixis.core.dataset import Dataset
from deixis.core.errors import BundleError
from deixis.core.storage import CHECKPOINT_KIND, read_artifact, write_artifact
from deixis.core.storage import get_checkpoint_path as get_checkpoint_path
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.grammar import Grammar
from deixis.decoding.schema import TOKENIZER_FILE, Schema
from deixis.formats.jsonl import serialize_dataset
from deixis_models.networks.encoder import EncoderShape
from deixis_models.networks.pointer import DecoderShape, LabelCounts, PointerNetwork
from deixis_models.networks.taggers import TAGGERS, Tagger

INHERITED_FILES = "inherited"  # the key in `Checkpoint.weights` of the bundle files that an extension keeps
_MODEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")  # NAME or OWNER/NAME, as on the Hugging Face hub


class CheckpointConflictError(BundleError):
    """A run's directory contains the checkpoint of a run with other data or settings."""


def pack_files(files: Mapping[str, bytes]) -> dict[str, Tensor]:
    """Convert file contents to uint8 tensors, which a checkpoint can store among its weights."""
    return {name: torch.frombuffer(bytearray(content), dtype=torch.uint8) for name, content in files.items()}


def unpack_files(tensors: Mapping[str, Tensor]) -> dict[str, bytes]:
    """Invert `pack_files`."""
    return {name: tensor.numpy().tobytes() for name, tensor in tensors.items()}


def strip_local_paths(training: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of the manifest entry `training`, with each path in its recipe reduced to its last component."""

    def strip_path(value: object) -> object:
        if not isinstance(value, str) or (_MODEL_NAME.fullmatch(value) and not Path(value).exists()):
            return value
        return PureWindowsPath(value).name  # splits at both separators, since a checkpoint may be from any system

    return {**training, "recipe": {name: strip_path(value) for name, value in training["recipe"].items()}}


@dataclass
class Checkpoint:
    """The contents of a checkpoint directory. Each key of `data` and `weights` is the stem of a file name."""

    schema: Schema
    strict_grammar: Grammar  # allows only the nestings in the training data; export evaluates it on dev
    tokenizer_json: str
    encoder: EncoderShape
    decoder: DecoderShape
    training: dict[str, Any]  # the recipe, the example counts, the fingerprint and the progress of the run
    # "sample": training examples of every intent, and the entities. "dev": the examples for calibration.
    data: dict[str, Dataset]
    # "model": the selected weights. "held_out": the weights before training on a held-out dev split.
    # "resume": the trainer's state, until the run ends. "lm" and "seq2seq": the paraphrasers.
    weights: dict[str, dict[str, Tensor]] = field(default_factory=dict)

    def build_network(self, weights_name: str | None = "model", dropout: float = 0.0) -> PointerNetwork:
        """Build the pointer network in evaluation mode. If `weights_name` is None, its weights are random."""
        schema, vocabulary = self.schema, self.schema.vocabulary
        counts = LabelCounts(
            label_count=len(schema.labels),
            intent_count=len(vocabulary.intents),
            slot_name_count=len(schema.slot_ids),
            chain_count=max(len(schema.chains), 1),
            depth_count=schema.grammar.max_depth + 1,
            context_count=len(schema.context_ids),
            has_speech_heads=schema.has_speech_heads,
        )
        network = PointerNetwork(self.encoder, self.decoder, counts, dropout)
        if weights_name:
            network.load_state_dict(self.weights[weights_name])
        return network.eval()

    def create_tokenizer(self) -> WordTokenizer:
        """Build a new instance of the model's tokenizer, with an empty cache."""
        return self.schema.create_tokenizer(self.tokenizer_json)

    def save(self, path: Path) -> None:
        """Atomically write the directory `path`, replacing any checkpoint there."""
        manifest = {
            "schema": self.schema.to_dict(),
            "strict_grammar": asdict(self.strict_grammar),
            "encoder": asdict(self.encoder),
            "decoder": asdict(self.decoder),
            "training": self.training,
        }
        files = {f"{name}.safetensors": safetensors.torch.save(tensors) for name, tensors in self.weights.items()}
        files |= {f"{name}.jsonl": b"".join(serialize_dataset(dataset)) for name, dataset in self.data.items()}
        write_artifact(path, CHECKPOINT_KIND, manifest, {TOKENIZER_FILE: self.tokenizer_json.encode(), **files})

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        """Read the directory `path`. Raises `BundleError` if it is missing, corrupted or not a checkpoint."""
        artifact = read_artifact(path, CHECKPOINT_KIND)
        manifest = artifact.manifest
        data, weights = {}, {}
        for name, content in artifact.files.items():
            file = artifact.path / name
            if file.suffix == ".jsonl":
                data[file.stem] = formats.read(file) if content else Dataset()
            elif file.suffix == ".safetensors":
                weights[file.stem] = safetensors.torch.load(content)
        return cls(
            schema=Schema.from_dict(manifest["schema"]),
            strict_grammar=Grammar(**manifest["strict_grammar"]),
            tokenizer_json=artifact.files[TOKENIZER_FILE].decode(),
            encoder=EncoderShape(**manifest["encoder"]),
            decoder=DecoderShape(**manifest["decoder"]),
            training=manifest["training"],
            data=data,
            weights=weights,
        )


def is_tagger(checkpoint: Checkpoint) -> bool:
    """Return whether `checkpoint` was trained with a tagger preset, and so has no pointer network."""
    return checkpoint.training["recipe"]["preset"] in TAGGERS


def build_tagger(checkpoint: Checkpoint, texts: Iterable[Sequence[int]] = ()) -> Tagger:
    """Build the tagger in evaluation mode, with random weights if `checkpoint` has none yet.

    `texts`, the word IDs of the training utterances, are needed only for word dropout during training.
    """
    recipe, shape, schema = checkpoint.training["recipe"], checkpoint.encoder, checkpoint.schema
    intent_count = len(schema.vocabulary.intents)
    tag_count = 1 + 2 * (len(schema.labels) - intent_count)  # O, then B and I for each slot label
    tagger_class = TAGGERS[recipe["preset"]]
    network = tagger_class(shape.vocabulary, shape.width, intent_count, tag_count, recipe["dropout"], texts)
    if "model" in checkpoint.weights:
        network.load_state_dict(checkpoint.weights["model"])
    return network.eval()
