"""Default values and allowed values of the options that the API, the commands and the server share."""

from collections.abc import Sequence
from typing import Literal, get_args

from deixis.core.errors import OptionError

DEFAULT_BEAM = 4
DEFAULT_PRECISION = "int8"
DEFAULT_FILL_COUNT, DEFAULT_FILL_BEAM = 2, 8  # of template filling

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("int8", "fp16", "fp32")

ParaphraseMode = Literal["off", "auto", "lm", "seq2seq", "nearest"]
PARAPHRASE_MODES: tuple[str, ...] = get_args(ParaphraseMode)


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Raise `OptionError` unless `value`, which may have any type, equals one of `choices`."""
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
