"""A generator's vocabulary and word masks, and the interface of its graphs."""

import json
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from deixis.paraphrase.polarity import POLARITY_WORDS

Bias = NDArray[np.float32]  # added to each word's log-probability; -inf masks the word

BOUNDARY_ID, UNKNOWN_ID = 0, 1  # the first two entries of every generator's vocabulary
# In nats. A word with more information is an intent keyword: on ATIS, "airlines" and "fare" but not "which" or "show".
KEYWORD_THRESHOLD = 1.0


class GraphRunner(Protocol):
    """An ONNX session, or the torch module that its graph was exported from."""

    def run(self, feeds: dict[str, Any]) -> dict[str, Any]:
        """Run the graph on `feeds`, and return its outputs by name."""
        ...


class WordList:
    """A generator's vocabulary. The constructor's parameters are the keys of its JSON form.

    `words` has the boundary symbol, the unknown symbol, `context_count` context words, which commonly occur outside
    slots, and then all other words. `information` is each word's information about the intent when it occurs outside
    slots, in nats.
    """

    def __init__(self, words: list[str], context_count: int, information: list[float]) -> None:
        self.words, self.context_count, self.information = words, context_count, information
        self.intent_keywords = {word for word, nats in zip(words, information, strict=True) if nats > KEYWORD_THRESHOLD}
        self.ids = {word: word_id for word_id, word in enumerate(words)}
        # Masks only the two special symbols.
        self.any_word_bias: Bias = np.zeros(len(words), np.float32)
        self.any_word_bias[: UNKNOWN_ID + 1] = -np.inf
        # For the words that a paraphrase may insert: also masks possible slot values and polarity words.
        self.context_word_bias: Bias = self.any_word_bias.copy()
        self.context_word_bias[UNKNOWN_ID + 1 + context_count :] = -np.inf
        self.context_word_bias[[self.ids[word] for word in POLARITY_WORDS if word in self.ids]] = -np.inf
        # For the lm generator's blanks: also masks intent keywords, which would change the intent.
        self.non_keyword_bias: Bias = self.context_word_bias.copy()
        self.non_keyword_bias[self.encode_words(self.intent_keywords)] = -np.inf

    def encode_words(self, normalized_words: Iterable[str]) -> list[int]:
        """Return the ID of each word, with `UNKNOWN_ID` for a word outside the vocabulary."""
        return [self.ids.get(word, UNKNOWN_ID) for word in normalized_words]

    def to_json(self) -> bytes:
        """Return the content of a bundle's `*-words.json` file."""
        fields = {"words": self.words, "context_count": self.context_count, "information": self.information}
        return json.dumps(fields, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, content: bytes) -> WordList:
        """Read the output of `to_json`."""
        return cls(**json.loads(content))
