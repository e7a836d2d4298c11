"""Edits to the words of a sample with sequential pointers, which keep its symbols consistent."""

from collections.abc import Mapping, Sequence

from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.samples import LeafSlot, Sample


def apply_edits(sample: Sample, edits: Mapping[int, Sequence[str]], vocabulary: Vocabulary) -> Sample:
    """Replace the word at each index in `edits` with zero or more pieces, inside the same slots."""
    first_pointer = vocabulary.first_pointer
    pieces: list[str] = []
    symbols: list[int] = []
    for symbol in sample.symbols:
        if symbol < first_pointer:
            symbols.append(symbol)
        else:
            new_pieces = edits.get(symbol - first_pointer, [sample.pieces[symbol - first_pointer]])
            symbols += range(first_pointer + len(pieces), first_pointer + len(pieces) + len(new_pieces))
            pieces += new_pieces
    return Sample(pieces, symbols)


def insert_pieces(sample: Sample, word_index: int, new_pieces: Sequence[str], vocabulary: Vocabulary) -> Sample:
    """Insert `new_pieces` before word `word_index`, outside every slot that starts or ends there."""
    pieces = [*sample.pieces[:word_index], *new_pieces, *sample.pieces[word_index:]]
    if not sample.symbols:
        return Sample(pieces, ())
    first_close, first_pointer = vocabulary.first_close, vocabulary.first_pointer
    pointer, position, count = first_pointer + word_index, 1, len(new_pieces)
    if word_index:
        position = sample.symbols.index(pointer - 1) + 1
        while position < len(sample.symbols) - 1 and first_close <= sample.symbols[position] < first_pointer:
            position += 1
    symbols = [symbol + count if symbol >= pointer else symbol for symbol in sample.symbols]
    symbols[position:position] = range(pointer, pointer + count)
    return Sample(pieces, symbols)


def build_value_edits(sample: Sample, leaf: LeafSlot, value_pieces: Sequence[str]) -> dict[int, Sequence[str]]:
    """Return the edits that replace the words of `leaf` with `value_pieces`, preserving the spacing after it."""
    if not value_pieces:
        return {}
    trailing_space = " " * sample.pieces[leaf.end - 1].endswith(" ")
    new_pieces = [*value_pieces[:-1], value_pieces[-1].rstrip() + trailing_space]
    return {**dict.fromkeys(range(leaf.start, leaf.end), ()), leaf.start: new_pieces}
