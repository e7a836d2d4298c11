"""Adds fillers, repetitions, wake words and final thanks, and flags them as disfluent."""

import random
from collections.abc import Sequence

from deixis_models.data.samples import LeafSlot, Sample, find_leaf_slots
from deixis_models.data.speech.commands import CommandIndex
from deixis_models.data.speech.corrections import add_correction
from deixis_models.data.speech.english import (
    FUNCTION_WORDS,
    NUMBER_WORDS,
    find_text_end,
    get_word,
    is_word_boundary,
    join_pieces,
)
from deixis_models.data.speech.insertion import insert_phrase
from deixis_models.data.speech.slots import SlotKind
from deixis_models.data.speech.templates import expand_section, read_words


def add_disfluencies(sample: Sample, index: CommandIndex, rng: random.Random) -> Sample:
    """Add one to three disfluencies to `sample`, which must be declined or have sequential pointers."""
    count = rng.choice((1, 1, 1, 1, 2, 2, 3))
    leaves = [] if sample.disfluent_words or rng.random() < 0.5 else find_leaf_slots(sample, index.vocabulary)
    if corrected := add_correction(sample, leaves, index, rng):
        sample, count = corrected, count - 1
    for _ in range(count):
        position, text = _sample_insertion(sample, find_leaf_slots(sample, index.vocabulary), index, rng)
        sample = insert_phrase(sample, position, text, index.vocabulary, disfluent=True)
    return sample


def _sample_insertion(
    sample: Sample, leaves: Sequence[LeafSlot], index: CommandIndex, rng: random.Random
) -> tuple[int, str]:
    """Return a word index and the disfluent text to insert before it."""
    pieces, end, draw = sample.pieces, find_text_end(sample.pieces), rng.random()
    if draw < 0.2 or not end:
        return 0, expand_section("opening", rng)
    if draw < 0.42:
        if leaves and leaves[-1].end > end:
            end = leaves[-1].end
        in_message = index.slots.ends_in_dictation(leaves, end) and index.slots.get_kind(leaves[-1]) == SlotKind.MESSAGE
        return end, expand_section("filled_pause" if in_message else "closing", rng)
    position = rng.randrange(end)
    if leaves and rng.random() < 0.4:
        leaf = rng.choice(leaves)
        position = rng.randrange(leaf.start, leaf.end)
    while not is_word_boundary(pieces, position):
        position -= 1
    enclosing_leaf = next((leaf for leaf in leaves if leaf.start <= position < leaf.end), None)
    in_free_text = enclosing_leaf is not None and index.slots.get_kind(enclosing_leaf) != SlotKind.ENTITY
    if draw < 0.65 and (repetition := _sample_repetition(sample, position, enclosing_leaf, in_free_text, rng)):
        return position, repetition
    return position, expand_section("filled_pause" if in_free_text or rng.random() < 0.7 else "discourse_filler", rng)


def _sample_repetition(
    sample: Sample, position: int, enclosing_leaf: LeafSlot | None, in_free_text: bool, rng: random.Random
) -> str:
    """Return a copy of the words at `position`, or an empty string where a doubled word could be content."""
    pieces, word = sample.pieces, get_word(sample.pieces, position)
    if word.isdecimal() or word in NUMBER_WORDS:  # "ten ten" is a time, and "ten ten minutes" is a repetition
        is_duration = get_word(pieces, position + 1) in read_words("duration_units")
        return word if is_duration and not in_free_text else ""
    if not word.isalpha() or word == "no" or (in_free_text and word not in FUNCTION_WORDS):
        return ""
    # A doubled name can be the value itself, as in "Pago Pago", so a slot's words are repeated less often.
    if enclosing_leaf and word not in FUNCTION_WORDS and rng.random() < 0.6:
        return ""
    end = min(position + rng.choice((1, 1, 1, 2, 2, 3)), find_text_end(pieces))
    while end < find_text_end(pieces) and not is_word_boundary(pieces, end):
        end += 1
    text, draw = join_pieces(pieces[position:end]), rng.random()
    if draw < 0.2:
        return f"{text} {expand_section('filled_pause', rng)}"
    if draw < 0.27 and len(word) > 4:  # a word fragment
        return word[: rng.randint(2, 3)] + rng.choice(("", "-"))
    return f"{text} {text}" if draw < 0.33 and end == position + 1 else text
