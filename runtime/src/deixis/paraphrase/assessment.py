"""The interface between the fallback and the parser that it wraps."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from deixis.core.result import Parse


class Assessment(NamedTuple):
    """A parse, with the probabilities from which its gate score is computed."""

    parse: Parse
    intent_probability: float
    # The probability of each word's slot tag, for the words of `deixis.core.tokenization.split_words`.
    # None if the parser does not provide them.
    word_probabilities: Sequence[float] | None = None
    # For each of those words, whether it is a filler, a repetition or replaced by a self-correction. May be empty.
    disfluency_mask: Sequence[bool] = ()

    @property
    def disfluent_indices(self) -> set[int]:
        """The indices at which `disfluency_mask` is true."""
        return {index for index, is_disfluent in enumerate(self.disfluency_mask) if is_disfluent}

    @property
    def gate_score(self) -> float:
        """The minimum of `intent_probability` and the geometric mean of `word_probabilities`."""
        if not (probabilities := self.word_probabilities):
            return self.intent_probability
        return min(self.intent_probability, math.prod(probabilities) ** (1 / len(probabilities)))


class BaseParser(Protocol):
    """A parser that `Fallback` can wrap, such as `deixis.Parser` or `RasaServer`."""

    def assess(self, text: str) -> Assessment:
        """Parse `text` without paraphrasing it, and return the parse with its probabilities."""
        ...
