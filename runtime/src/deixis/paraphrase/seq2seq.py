"""The seq2seq generator: one encoder, and two decoders that each generate a word or copy one by pointing."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from deixis.paraphrase.alignment import Paraphrase, TokenizedText
from deixis.paraphrase.polarity import POLARITY_WORDS
from deixis.paraphrase.vocabulary import BOUNDARY_ID, UNKNOWN_ID, GraphRunner, WordList

DECODER_NAMES = ("paraphrase", "reconstruction")
MAX_EXTRA_WORDS = 8  # an output has at most this many more words than its source
_NO_POINTER = -1  # the graph's `pointed` input is the source index plus 1, so this selects row 0 of `memory`


class Seq2SeqGenerator:
    """Runs constrained greedy decoding with `decoders`, which are in the order of `DECODER_NAMES`."""

    def __init__(
        self, vocabulary: WordList, encoder: GraphRunner, decoders: Sequence[GraphRunner], state_width: int
    ) -> None:
        self.vocabulary, self.encoder, self.decoders = vocabulary, encoder, decoders
        self._zero_state = np.zeros((1, 1, state_width), np.float32)

    def generate_paraphrases(self, source: TokenizedText, value_indices: Collection[int]) -> Iterator[Paraphrase]:
        """Yield the outputs that retain every intent keyword of `source`: dropping "fare" changes the intent."""
        keywords = self.vocabulary.intent_keywords.intersection(source.normalized_words)
        outputs = self.run_decoders(source, value_indices)
        return (output for output in outputs if keywords.issubset(output.tokenized.normalized_words))

    def run_decoders(self, source: TokenizedText, value_indices: Collection[int]) -> Iterator[Paraphrase]:
        """Yield each decoder's greedy output. Slot values and polarity words are copied whole, and never generated."""
        source_ids = np.array([BOUNDARY_ID, *self.vocabulary.encode_words(source.normalized_words)], np.int64)
        memory = self.encoder.run({"words": source_ids})["memory"]
        polarity_indices = [index for index, word in enumerate(source.normalized_words) if word in POLARITY_WORDS]
        for decoder in self.decoders:
            parts = self._decode_greedy(decoder, memory, source.word_count, set(value_indices), polarity_indices)
            yield source.build_paraphrase(parts)

    def _decode_greedy(
        self, decoder: GraphRunner, memory: Any, word_count: int, value_indices: set[int], polarity_indices: list[int]
    ) -> list[int | str]:
        first_pointer = len(self.vocabulary.words)
        bias = np.concatenate([self.vocabulary.context_word_bias, np.zeros(word_count, np.float32)])
        # Copying a value must start at its first word.
        bias[[first_pointer + index for index in value_indices if index - 1 in value_indices]] = -np.inf
        pending_indices = value_indices.union(polarity_indices)  # source words that the output must still copy
        feeds = {"memory": memory, "hidden": self._zero_state, "cell": self._zero_state}
        parts: list[int | str] = []
        word_id, source_index = BOUNDARY_ID, _NO_POINTER
        while len(parts) + len(pending_indices) < word_count + MAX_EXTRA_WORDS:
            feeds["word"], feeds["pointed"] = np.array([word_id], np.int64), np.array([source_index + 1], np.int64)
            outputs = decoder.run(feeds)
            feeds["hidden"], feeds["cell"] = outputs["next_hidden"], outputs["next_cell"]
            bias[BOUNDARY_ID] = -np.inf if pending_indices or not parts else 0
            if source_index in value_indices and source_index + 1 in value_indices:
                symbol = first_pointer + source_index + 1
            elif (symbol := int((outputs["logits"] + bias).argmax())) == BOUNDARY_ID:
                break
            if symbol < first_pointer:
                word_id, source_index = symbol, _NO_POINTER
                parts.append(self.vocabulary.words[symbol])
            else:
                word_id, source_index = UNKNOWN_ID, symbol - first_pointer
                bias[symbol] = -np.inf  # each source word is copied at most once
                parts.append(source_index)
                pending_indices.discard(source_index)
        return [*parts, *sorted(pending_indices)]
