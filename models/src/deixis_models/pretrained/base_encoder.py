"""The stored form of a base encoder: the result of pretraining, and the starting point of English training."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from tokenizers import Tokenizer
from torch import nn

from deixis.core.storage import Artifact, read_artifact, read_artifact_kind, write_artifact
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.schema import TOKENIZER_FILE
from deixis_models.networks.encoder import Encoder, EncoderShape
from deixis_models.networks.pointer import SpeechHeads
from deixis_models.recipe import BASE_ENCODERS

BASE_ENCODER_KIND = "base encoder"
BASE_ENCODERS_DIRECTORY = Path(__file__).parent / "base_encoders"
_WEIGHTS_FILE = "model.safetensors"


def find_base_encoder(name: str) -> Path | None:
    """Return the directory of the packaged base encoder `name`, or `name` itself if it is a base encoder's path."""
    if name in BASE_ENCODERS:
        return BASE_ENCODERS_DIRECTORY / name
    return Path(name) if read_artifact_kind(Path(name)) == BASE_ENCODER_KIND else None


@dataclass
class BaseEncoder:
    """A pretrained encoder with a packed word table, its tokenizer and its speech heads."""

    encoder: Encoder
    tokenizer: WordTokenizer
    speech_heads: SpeechHeads
    training: dict[str, Any]  # the sources, settings and dev scores of the pretraining run

    @classmethod
    def load(cls, path: Path) -> BaseEncoder:
        """Read and verify the directory `path`. The modules are in float32 and in evaluation mode."""
        artifact = read_artifact(path, BASE_ENCODER_KIND)
        manifest, shape = artifact.manifest, EncoderShape(**artifact.manifest["encoder"])
        base = cls(Encoder(shape).eval(), _create_tokenizer(artifact), SpeechHeads(shape.width), manifest["training"])
        base._group_modules().load_state_dict(safetensors.torch.load(artifact.files[_WEIGHTS_FILE]))
        return base

    @staticmethod
    def load_tokenizer(path: Path) -> WordTokenizer:
        """Like `load`, without building the modules."""
        return _create_tokenizer(read_artifact(path, BASE_ENCODER_KIND))

    def save(self, path: Path) -> None:
        """Atomically write the directory `path`, with the weights in float16."""
        weights = {
            name: tensor.half() if tensor.is_floating_point() else tensor
            for name, tensor in self._group_modules().state_dict().items()
        }
        tokenizer = self.tokenizer
        manifest = {
            "encoder": asdict(self.encoder.shape),
            "special_ids": [tokenizer.first_id, tokenizer.last_id, tokenizer.unknown_id],
            "training": self.training,
        }
        files = {TOKENIZER_FILE: tokenizer.tokenizer.to_str().encode(), _WEIGHTS_FILE: safetensors.torch.save(weights)}
        write_artifact(path, BASE_ENCODER_KIND, manifest, files)

    def _group_modules(self) -> nn.Module:
        return nn.ModuleDict({"encoder": self.encoder, "speech_heads": self.speech_heads})


def _create_tokenizer(artifact: Artifact) -> WordTokenizer:
    return WordTokenizer(Tokenizer.from_buffer(artifact.files[TOKENIZER_FILE]), *artifact.manifest["special_ids"])
