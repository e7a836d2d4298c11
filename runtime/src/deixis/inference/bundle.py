"""The bundle: a model's graphs, weights, tokenizer, schema and calibration."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deixis.core import limits, reasons
from deixis.core.dataset import Entity
from deixis.core.storage import read_artifact, write_artifact
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.schema import TOKENIZER_FILE, Schema

BUNDLE_KIND = "bundle"
BUILT_IN_PATH = Path(__file__).parents[1] / "builtin"
BUILT_IN_NAME = "built-in"  # stands for BUILT_IN_PATH in `--init` and `--baseline`
ENTITIES_FILE = "entities.json"
TAGGER_GRAPH = "tagger"  # a tagger's bundle has this graph instead of the encoder and step graphs
MAX_LOG_PROB = -1e-5  # float32 log-probabilities above this are dominated by rounding error


def compute_log_odds(log_prob: float) -> float:
    """Return `log(p / (1 - p))`, with `log_prob` clamped to `MAX_LOG_PROB` so that the result is finite."""
    log_prob = min(log_prob, MAX_LOG_PROB)
    return log_prob - math.log(-math.expm1(log_prob))


@dataclass(frozen=True)
class Calibration:
    """Parameters fitted on the dev set with the exported graphs. The defaults reject no text and accept no draft."""

    slope: float = 1.0
    bias: float = 0.0
    scope_thresholds: tuple[float, float] = (-1e9, -1e9)  # the minimum of each of the encoder's two scope scores
    draft_threshold: float = 0.0  # a draft with a higher log-probability is accepted without calling the decoder

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Calibration:
        """Read the manifest entry. A format 1 bundle has no draft threshold, and accepts no draft."""
        draft_threshold = fields.get("trusted_score", cls.draft_threshold)
        return cls(fields["slope"], fields["bias"], tuple(fields["scope_floors"]), draft_threshold)

    def to_dict(self) -> dict[str, Any]:
        """Return the manifest entry, under the stored key names."""
        return {
            "slope": self.slope,
            "bias": self.bias,
            "scope_floors": self.scope_thresholds,
            "trusted_score": self.draft_threshold,
        }

    def find_rejection_reason(self, scope_scores: list[float], has_context: bool = False) -> str | None:
        """Return why a text with these `EncoderResult.scope_scores` is declined, or None if it is a known command.

        With a dialogue context the cosine threshold does not apply, because an answer need not resemble any command.
        """
        logit, cosine, *command_log_odds = scope_scores
        if command_log_odds and (min_log_odds := min(command_log_odds)) < 0:
            return reasons.SPEECH_ACT_REASONS[command_log_odds.index(min_log_odds)]
        min_logit, min_cosine = self.scope_thresholds
        return None if logit >= min_logit and (has_context or cosine >= min_cosine) else reasons.OUT_OF_SCOPE

    def is_in_scope(self, scope_scores: list[float], has_context: bool = False) -> bool:
        """Return whether `find_rejection_reason` finds none."""
        return self.find_rejection_reason(scope_scores, has_context) is None

    def compute_confidence(self, log_prob: float) -> float:
        """Apply Platt scaling: return the probability, to four decimals, that a parse with `log_prob` is correct."""
        return round(0.5 + 0.5 * math.tanh((self.slope * compute_log_odds(log_prob) + self.bias) / 2), 4)


@dataclass(frozen=True)
class Bundle:
    """A model in memory. It holds only data, so it can be pickled and shared."""

    schema: Schema
    precision: str
    files: dict[str, bytes] = field(repr=False)  # every file except the manifest
    calibration: Calibration = Calibration()
    training: dict[str, Any] = field(default_factory=dict)

    @property
    def entities(self) -> list[Entity]:
        """The entities of the training data, deserialized on each access."""
        return [Entity.from_stored(fields) for fields in json.loads(self.files[ENTITIES_FILE])]

    @property
    def is_tagger(self) -> bool:
        """Whether the model is a recurrent tagger instead of a pointer network."""
        from deixis.inference.session import get_graph_filename  # `deixis.load` opens a bundle before this import

        return get_graph_filename(TAGGER_GRAPH) in self.files

    @property
    def size(self) -> int:
        """The total size of `files`, in bytes."""
        return sum(map(len, self.files.values()))

    @property
    def limits(self) -> dict[str, int]:
        """The input limits that apply to this model, as recorded in the manifest."""
        return {
            "characters": limits.MAX_CHARACTERS,
            "words": limits.MAX_WORDS,
            "tokens": self.schema.max_tokens,
            "depth": self.schema.grammar.max_depth,
            "beam": limits.MAX_BEAM,
        }

    def create_tokenizer(self) -> WordTokenizer:
        """Build a new instance of the model's tokenizer, with an empty cache."""
        return self.schema.create_tokenizer(self.files[TOKENIZER_FILE].decode())

    def save(self, path: Path) -> None:
        """Write the bundle atomically to the directory `path`, in the current format version."""
        fields = {
            "precision": self.precision,
            "limits": self.limits,
            "training": self.training,
            "calibration": self.calibration.to_dict(),
            "schema": self.schema.to_dict(),
        }
        write_artifact(path, BUNDLE_KIND, fields, self.files)

    @classmethod
    def open(cls, path: Path) -> Bundle:
        """Read and verify the bundle directory `path`, of any released format version."""
        artifact = read_artifact(path, BUNDLE_KIND)
        fields = artifact.manifest
        schema, calibration = Schema.from_dict(fields["schema"]), Calibration.from_dict(fields["calibration"])
        return cls(schema, fields["precision"], artifact.files, calibration, fields["training"])
