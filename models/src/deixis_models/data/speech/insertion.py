"""Inserts a phrase into a sample, with correct spacing, case and disfluency flags."""

from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.editing import insert_pieces
from deixis_models.data.samples import Sample
from deixis_models.data.speech.english import split_phrase


def insert_phrase(sample: Sample, index: int, text: str, vocabulary: Vocabulary, disfluent: bool = False) -> Sample:
    """Insert `text` before word `index`, outside every slot that starts or ends there."""
    pieces = list(sample.pieces)
    new_pieces = list(split_phrase(text.upper() if "".join(pieces).isupper() else text))
    if index:
        pieces[index - 1] = pieces[index - 1].rstrip() + " " * (new_pieces[0][0] != ",")
    if index == len(pieces) or pieces[index][0] in ",.?!":
        new_pieces[-1] = new_pieces[-1].rstrip()
    edited = insert_pieces(Sample(pieces, sample.symbols), index, new_pieces, vocabulary)
    disfluent_words = [word + len(new_pieces) * (word >= index) for word in sample.disfluent_words]
    if disfluent:
        disfluent_words += range(index, index + len(new_pieces))
    return Sample(edited.pieces, edited.symbols, sample.speech_act, tuple(sorted(disfluent_words)), sample.context)
