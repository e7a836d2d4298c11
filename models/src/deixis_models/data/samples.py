"""Samples: examples in the form that augmentation edits and batching encodes, as words and output symbols."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from deixis.core.dataset import Example
from deixis.core.errors import DataError
from deixis.core.frame import Frame, Span
from deixis.core.limits import MAX_WORDS
from deixis.core.speech_acts import SpeechAct
from deixis.core.tokenization import split_words
from deixis.decoding.variants import Variant
from deixis.decoding.vocabulary import Label, Vocabulary, collect_labels

logger = logging.getLogger("deixis")

_MAX_LOGGED_ORIGINS = 10

_load_variant = cache(Variant.from_json)


class Sample(NamedTuple):
    """An utterance and its target sequence."""

    pieces: Sequence[str]  # each word, with one trailing space if whitespace follows it in the text
    symbols: Sequence[int]  # empty if the utterance must be declined
    # Only the last augmentation of a sample sets the fields below, so the other augmentations need not preserve them.
    speech_act: SpeechAct = SpeechAct.COMMAND
    disfluent_words: Sequence[int] = ()  # the indices of fillers, repetitions and the replaced part of a correction
    context: Sequence[tuple[str, str]] = ()  # the dialogue context, as keys of `Schema.context_ids`

    def get_words(self) -> list[str]:
        """Return the pieces without their trailing spaces."""
        return [piece.rstrip(" ") for piece in self.pieces]

    def to_text_and_spans(self) -> tuple[str, list[Span]]:
        """Join the pieces, and return the text with the character span of each word."""
        starts = accumulate(map(len, self.pieces), initial=0)
        spans = [(start, start + len(word)) for start, word in zip(starts, self.get_words(), strict=False)]
        return "".join(self.pieces), spans

    def to_example(self, vocabulary: Vocabulary) -> Example:
        """Rebuild the text and the frame. The sample must be in scope."""
        text, word_spans = self.to_text_and_spans()
        return Example(text, vocabulary.to_frame(self.symbols, text, word_spans))


class LeafSlot(NamedTuple):
    """A slot that contains only the consecutive words from `start` to `end`, exclusive."""

    label: Label
    start: int
    end: int
    list_name: str | None = None


def split_pieces(text: str, word_spans: Sequence[Span] | None = None) -> tuple[str, ...]:
    """Split `text` into the interned pieces of a `Sample`. Pass `word_spans` if they are already computed."""
    spans = [*(split_words(text) if word_spans is None else word_spans), (len(text), 0)]
    return tuple(
        sys.intern(text[start:end] + " " * (end < next_start)) for (start, end), (next_start, _) in pairwise(spans)
    )


def build_samples(
    examples: Iterable[Example], vocabulary: Vocabulary, every_word: bool, quiet: bool = False
) -> list[Sample]:
    """Linearize `examples`, or raise a `DataError` that names the origin of an invalid one.

    A slot boundary inside a word is extended to the word's boundary, with a warning unless `quiet` is true.
    """
    samples, misaligned_origins = [], []
    # Without interning, each occurrence of a symbol above 256 would be a separate int object.
    interned_symbols = list(range(vocabulary.first_pointer + MAX_WORDS))
    for example in examples:
        word_spans = split_words(example.text)
        if not 0 < len(word_spans) <= MAX_WORDS:
            raise DataError(f"{example.origin}: the text must have 1 to {MAX_WORDS} words; got {len(word_spans)}")
        symbols = []
        if example.frame:
            try:
                symbols = vocabulary.to_symbols(example.frame, word_spans, every_word)
            except DataError as error:
                raise DataError(f"{example.origin}: {error}") from None
            boundaries = {offset for slot in example.frame.all_slots() for span in slot.spans for offset in span}
            if any(start < boundary < end for boundary in boundaries for start, end in word_spans):
                misaligned_origins.append(example.origin)
        pieces = split_pieces(example.text, word_spans)
        samples.append(Sample(pieces, tuple([interned_symbols[symbol] for symbol in symbols])))
    if misaligned_origins and not quiet:
        origins = ", ".join(misaligned_origins[:_MAX_LOGGED_ORIGINS])
        if len(misaligned_origins) > _MAX_LOGGED_ORIGINS:
            origins += f" and {len(misaligned_origins) - _MAX_LOGGED_ORIGINS} more"
        logger.warning("A slot that starts or ends inside a word is learned as the whole word: %s", origins)
    return samples


def count_words(samples: Iterable[Sample]) -> Counter[str]:
    """Count the occurrences of each word, with its case."""
    return Counter(word for sample in samples for word in sample.get_words())


def has_known_labels(frame: Frame | None, vocabulary: Vocabulary) -> bool:
    """Return whether `frame` is in scope and `vocabulary` has every label in it."""
    return frame is not None and all(label in vocabulary.ids for label in collect_labels([frame]))


def find_leaf_slots(sample: Sample, vocabulary: Vocabulary) -> list[LeafSlot]:
    """Return the slots that have at least one word, no gap and no nested label, in symbol order."""
    leaves = []
    open_position = None
    for position, symbol in enumerate(sample.symbols):
        if symbol < vocabulary.first_close:
            open_position = position
        elif symbol < vocabulary.first_pointer and open_position is not None:
            label = vocabulary.labels[sample.symbols[open_position]]
            indices = [pointer - vocabulary.first_pointer for pointer in sample.symbols[open_position + 1 : position]]
            if label.kind == "slot" and indices and indices[-1] - indices[0] == len(indices) - 1:
                leaves.append(LeafSlot(label, indices[0], indices[-1] + 1))
            open_position = None
    return _add_list_names(leaves, sample, vocabulary) if leaves and vocabulary.has_variants else leaves


def _add_list_names(leaves: list[LeafSlot], sample: Sample, vocabulary: Vocabulary) -> list[LeafSlot]:
    list_names: dict[tuple[int, int], str | None] = {}  # by a slot's label ID and the symbol after its opening
    open_nodes: list[tuple[Label, Counter[str]]] = []  # with the number of children of each name so far
    for symbol, next_symbol in pairwise(sample.symbols):
        if symbol < vocabulary.first_close:
            label = vocabulary.labels[symbol]
            if open_nodes and open_nodes[-1][0].variant:
                parent, counts = open_nodes[-1]
                list_names[symbol, next_symbol] = _load_variant(parent.variant).get_list_name(
                    label.name, counts[label.name]
                )
                counts[label.name] += 1
            open_nodes.append((label, Counter()))
        elif symbol < vocabulary.first_pointer:
            open_nodes.pop()
    return [
        leaf._replace(list_name=list_names.get((vocabulary.ids[leaf.label], vocabulary.first_pointer + leaf.start)))
        for leaf in leaves
    ]


def has_sequential_pointers(sample: Sample, vocabulary: Vocabulary) -> bool:
    """Return whether each word is pointed at once, left to right, so that no slots overlap and none has a gap."""
    first_pointer = vocabulary.first_pointer
    word_indices = [symbol - first_pointer for symbol in sample.symbols if symbol >= first_pointer]
    return word_indices == list(range(len(sample.pieces)))
