"""The identifiers of the systems in the latency benchmark, and the published accuracy of some baselines."""

from typing import NamedTuple

from deixis.core.options import DEFAULT_BEAM, DEFAULT_PRECISION

PRESETS = ("tiny", "fast", "default", "accurate")


class SystemId(NamedTuple):
    """A system and its options. The field names are JSON keys, and None marks an option that does not apply."""

    system: str
    precision: str = DEFAULT_PRECISION
    beam: int | None = DEFAULT_BEAM
    paraphrase: str | None = None


def build_deixis_id(
    preset: str, precision: str = DEFAULT_PRECISION, beam: int = DEFAULT_BEAM, paraphrase: str = "off"
) -> SystemId:
    """Return the identifier of the Deixis bundle of `preset` with these options."""
    return SystemId(f"Deixis {preset}", precision, beam, paraphrase)


def build_ct2_id(preset: str, beam: int = DEFAULT_BEAM) -> SystemId:
    """Return the identifier of the CTranslate2 model that has the shape of `preset`."""
    return SystemId(f"CTranslate2, shapes of {preset}", beam=beam)


DEFAULT = build_deixis_id("default")
PIPED = DEFAULT._replace(system="Deixis default, piped")
ENCODER_ONLY = SystemId("Tokenizer and encoder of default", beam=None)
CT2_PAPER = SystemId("CTranslate2, the paper's size")
OPTIMUM = SystemId("Optimum, shapes of default")
EAGER = SystemId("torch eager, weights of default", "fp32")
TAGGER = SystemId("JointBERT's shape, onnxruntime", beam=None)
DIET = SystemId("Rasa DIET, one epoch", "fp32", beam=None)

# Published exact match by corpus, for baselines that are timed with random weights.
PUBLISHED_EXACT_MATCH = {
    # Rongali et al. 2020, with RoBERTa-base, whose layers have BERT-base's shape
    CT2_PAPER: {"atis": 87.12, "snips": 87.14, "top": 86.67},
    # The best rows in the README of monologg/JointBERT
    TAGGER: {"atis": 88.69, "snips": 93.57},
}
