"""The settings of a training run, and the named presets."""

import math
from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from deixis.core.errors import OptionError
from deixis.core.options import check_choice
from deixis_models.networks.pointer import DecoderShape
from deixis_models.networks.taggers import TAGGERS

SCRATCH = "scratch"
BASE_ENCODERS = "base-tiny", "base-fast", "base-accurate"  # inside this package
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DECODER_PREFIX = "decoder."
# For each setting that adds samples, the count below which `Recipe.adapt_to_data` raises its rate, and to what at most.
GENERATED_SAMPLE_BOUNDS = {
    "combine": (3000, 0.25),
    "nonsense": (1200, 0.25),
    "context": (1600, 0.25),
    "speech": (3600, 0.4),
    "negatives": (4000, 0.45),
}
# The settings that determine the initial encoder. With `--init`, the source model determines it.
ENCODER_SETTINGS = (
    *("encoder", "other_languages", "layers", "heads", "feed_forward"),
    *("vocabulary", "weights_per_byte", "scratch_width", "scratch_heads"),
)
OPTIONAL_SETTINGS = "heads", "context", "speech", "disfluency", "negatives", "fine_tune"  # older checkpoints lack them


@dataclass(frozen=True)
class Recipe:
    """Every hyperparameter. The field names are the setting names of `deixis train --set`, and manifest keys."""

    preset: str = "default"
    seed: int = 0

    encoder: str = "base-fast"  # a Hugging Face model name, a base encoder, a directory or "scratch"
    other_languages: str | None = MULTILINGUAL_ENCODER  # replaces `encoder` if the data is not English
    # A pretrained encoder is pruned to at most these three sizes. None keeps its own size.
    layers: int | None = 6
    heads: int | None = 8
    feed_forward: int | None = 704
    vocabulary: int = 40000  # keeps this many of the most frequent tokens, and every token that the data uses
    weights_per_byte: int = 3  # packs and freezes the word table; 0 trains it
    scratch_width: int = 512
    scratch_heads: int = 8

    decoder: DecoderShape = DecoderShape()  # noqa: RUF009 (frozen)

    epochs: float | None = None  # None adapts to the number of examples
    batch_size: int | None = None  # None adapts to the number of examples
    effort: float = 1.0  # multiplies the adapted number of epochs
    encoder_rate: float = 2e-4
    decoder_rate: float = 2e-3
    noam: bool = False  # inverse square root decay after the warm-up, instead of linear decay
    gradual_unfreezing: bool = False
    label_smoothing: float = 0.0
    dropout: float = 0.1
    # The weights are averaged over this final fraction of the run. On dev, they compete with each interval's weights.
    average: float = 0.25
    # With `--init`: trains every weight on the given data alone, and keeps no label or entity that the data lacks.
    fine_tune: bool = False

    # Augmentation rates, as fractions of the training examples
    swap: float = 0.3  # slot values are replaced by other values
    noise: float = 0.2  # case, punctuation or spelling is perturbed
    hints: float = 0.15  # slot values are hinted as known values
    combine: float = 0.04  # additional multi-intent samples
    nonsense: float = 0.04  # additional out-of-scope samples
    context: float = 0.06  # additional answers and follow-ups under a dialogue context
    # These three apply to English data only.
    speech: float = 0.08  # additional negated, retracted, reported and excluding commands, and their look-alikes
    disfluency: float = 0.12  # fillers, repetitions or a self-correction are inserted, or the command is shortened
    negatives: float = 0.06  # additional commands of other domains, opposite actions and questions about state

    @property
    def has_speech_heads(self) -> bool:
        """Whether the network learns speech acts and disfluent words."""
        return bool(self.speech or self.disfluency)

    @property
    def generated_rate(self) -> float:
        """The number of additional samples for each training example."""
        return sum(getattr(self, name) for name in GENERATED_SAMPLE_BOUNDS)

    @property
    def is_tagger(self) -> bool:
        """Whether the preset trains a tagger instead of the pointer network."""
        return self.preset in TAGGERS

    def disable_english_augmentation(self) -> Recipe:
        """Return a copy without the augmentations whose wording is English."""
        return replace(self, speech=0, disfluency=0, negatives=0)

    def adapt_to_data(self, example_count: int) -> Recipe:
        """Resolve `epochs` and `batch_size`, and raise the rates of additional samples for a short run.

        At an `effort` of 1, 240 examples get 65 epochs, 700 to 4,500 get 23, and 125,000 get 7.
        """
        batch_size = self.batch_size or (16 if example_count < 1000 else 32 if example_count < 10000 else 64)
        base_epochs = max(50 * (example_count / 490) ** -0.36, 4000 / example_count)
        if self.encoder != SCRATCH:  # a pretrained encoder converges sooner on a small dataset
            base_epochs = min(base_epochs, max(23, 16000 / example_count))
        epochs = self.epochs or math.ceil(self.effort * base_epochs)

        def adapt_rate(rate: float, min_sample_count: int, max_rate: float) -> float:
            """Raise a nonzero `rate`, up to `max_rate`, if it would yield too few samples to learn from."""
            return rate and max(rate, round(min(min_sample_count / (epochs * example_count), max_rate), 2))

        rates: dict[str, Any] = {
            name: adapt_rate(getattr(self, name), *bounds) for name, bounds in GENERATED_SAMPLE_BOUNDS.items()
        }
        return replace(self, epochs=epochs, batch_size=batch_size, **rates)


_PAPER = Recipe(
    other_languages=None,
    layers=None,
    heads=None,
    feed_forward=None,
    weights_per_byte=0,
    decoder=DecoderShape(layers=4, feed_forward=512, cursor=False),
    encoder_rate=1e-4,
    decoder_rate=1.5e-3,
    noam=True,
    gradual_unfreezing=True,
    label_smoothing=0.1,
    average=0,
    swap=0,
    noise=0,
    hints=0,
    combine=0,
    nonsense=0,
    context=0,
    speech=0,
    disfluency=0,
    negatives=0,
)

# A tagger uses only `seed`, `scratch_width`, `decoder_rate`, `dropout`, `epochs`, `effort` and `batch_size`.
_TAGGER = replace(_PAPER, encoder=SCRATCH, scratch_width=128, decoder_rate=5e-3, dropout=0.4, effort=0.6)

PRESETS = {
    "tiny": Recipe(
        encoder="base-tiny",
        layers=4,
        heads=None,
        feed_forward=None,
        vocabulary=23000,
        weights_per_byte=2,
        encoder_rate=1e-3,
        effort=1.5,
    ),
    "fast": Recipe(layers=4, feed_forward=512, encoder_rate=5e-4),
    "default": Recipe(),
    "accurate": Recipe(encoder="base-accurate", layers=None, heads=None, feed_forward=None),
    "paper-scratch": replace(
        _PAPER, encoder=SCRATCH, layers=6, feed_forward=1024, encoder_rate=3e-4, gradual_unfreezing=False
    ),
    "paper-bert": replace(_PAPER, encoder="google-bert/bert-base-uncased"),
    "paper-roberta": replace(_PAPER, encoder="FacebookAI/roberta-base"),
    "birnn": _TAGGER,
    "paper-birnn": _TAGGER,
    "bilstm-crf": _TAGGER,
}


def build_recipe(preset: str = "default", encoder: str | None = None, **settings: object) -> Recipe:
    """Override `settings` in a preset, or raise `OptionError`.

    An explicit `encoder` keeps all its layers, heads and feed-forward units, unless `settings` reduce them.
    """
    check_choice("preset", preset, list(PRESETS))
    overrides: dict[str, object] = {"preset": preset}
    if encoder is not None:
        overrides |= {"encoder": encoder, "other_languages": None}
        overrides |= dict.fromkeys(["layers", "heads", "feed_forward"])
        if encoder == SCRATCH:
            overrides |= {"layers": 2, "feed_forward": 512, "scratch_width": 128, "scratch_heads": 4}
            overrides |= {"weights_per_byte": 0, "encoder_rate": 1.5e-3}
    overrides |= {name: value for name, value in settings.items() if not name.startswith(_DECODER_PREFIX)}
    decoder_overrides = {
        name.removeprefix(_DECODER_PREFIX): value
        for name, value in settings.items()
        if name.startswith(_DECODER_PREFIX)
    }
    recipe = PRESETS[preset]
    decoder = _apply_overrides(recipe.decoder, decoder_overrides, _DECODER_PREFIX)
    return _apply_overrides(recipe, {"decoder": decoder, **overrides})


def _apply_overrides[Settings: (Recipe, DecoderShape)](
    settings: Settings, overrides: dict[str, Any], prefix: str = ""
) -> Settings:
    field_types = get_type_hints(type(settings))
    for name, value in overrides.items():
        if name not in field_types:
            valid_names = ", ".join(prefix + field_name for field_name in field_types)
            raise OptionError(f"unknown setting {prefix + name!r}: choose from {valid_names}")
        field_type, is_number = field_types[name], isinstance(value, int | float)
        has_valid_type = isinstance(value, field_type) or (is_number and isinstance(0.0, field_type))
        if not has_valid_type or (is_number and not 0 <= value < math.inf):
            raise OptionError(f"setting {prefix + name!r} must be {_describe_type(field_type)}; got {value!r}")
    return replace(settings, **overrides)


def _describe_type(field_type: Any) -> str:
    descriptions = {float: "a finite float >= 0", int: "an integer >= 0", bool: "true or false", str: "a string"}
    for value_type, description in descriptions.items():
        if field_type in (value_type, value_type | None):
            return description if field_type is value_type else f"{description} or null"
    return f"a {field_type.__name__}"
