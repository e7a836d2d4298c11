"""Adds self-corrections. The replaced words and the edit term are disfluent, and the frame keeps its values."""

import random
from collections.abc import Sequence

from deixis_models.data.samples import LeafSlot, Sample, find_leaf_slots
from deixis_models.data.speech.commands import CommandIndex
from deixis_models.data.speech.english import (
    DETERMINERS,
    FUNCTION_WORDS,
    NUMBER_WORDS,
    PREPOSITIONS,
    find_phrase_start,
    find_text_end,
    get_word,
    is_word_boundary,
    join_pieces,
    split_phrase,
)
from deixis_models.data.speech.insertion import insert_phrase
from deixis_models.data.speech.templates import expand_section

_SORTED_NUMBER_WORDS = sorted(NUMBER_WORDS)


def add_correction(
    sample: Sample, leaves: Sequence[LeafSlot], index: CommandIndex, rng: random.Random
) -> Sample | None:
    """Precede a random value of `sample`, or all of it, with a replaced one. Return None if none is drawn."""
    if not leaves:
        return None
    if (draw := rng.random()) < 0.08:
        return _add_abandoned_command(sample, index, rng)
    if draw < 0.3 and index.slots.is_dictated(leaves[-1]):
        return _correct_dictation(sample, leaves[-1], index, rng)
    if not (candidates := index.slots.select_replaceable(sample, leaves)):
        return None
    leaf, pieces, vocabulary = rng.choice(candidates), sample.pieces, index.vocabulary
    if not is_word_boundary(pieces, leaf.start):
        return None
    edit_term = expand_section("edit_term", rng)
    if rng.random() < 0.5 and (corrected := _correct_number(sample, leaf, edit_term, index, rng)):
        return corrected
    if not (old_value := index.slots.sample_other_value(sample, leaf, rng)):
        return None
    if rng.random() < 0.12:
        edit_term = expand_section("echoing_edit_term", rng).format(value=old_value)
    if rng.random() < 0.4 and (corrected := _delay_correction(sample, leaves, leaf, old_value, edit_term, index, rng)):
        return corrected
    start, draw = leaf.start, rng.random()
    if draw < 0.5:
        start = find_phrase_start(pieces, start, with_preposition=draw < 0.3)
    elif draw < 0.6 and leaf == leaves[0] and start <= 4:  # a restart of the whole command
        start = 0
    elif get_word(pieces, start) in PREPOSITIONS and leaf.end - start > 1:  # "for Monday I mean Tuesday"
        first_word, _, rest = old_value.partition(" ")
        start, old_value = start + 1, rest if rest and first_word.lower() in PREPOSITIONS else old_value
    if not is_word_boundary(pieces, start) or any(other.start < leaf.start and start < other.end for other in leaves):
        start = leaf.start
    text = f"{''.join(pieces[start : leaf.start])}{old_value} {edit_term}".replace(" ,", ",")
    return insert_phrase(sample, start, text, vocabulary, disfluent=True)


def _add_abandoned_command(sample: Sample, index: CommandIndex, rng: random.Random) -> Sample | None:
    """Precede `sample` with another command, whole or cut, that the speaker retracts: "call Ana scratch that"."""
    other = rng.choice(index.commands).sample if index.commands else sample
    end = min(find_text_end(other.pieces), rng.randint(2, 12))
    if any(index.slots.is_dictated(leaf) and leaf.start <= end for leaf in find_leaf_slots(other, index.vocabulary)):
        return None
    text = f"{join_pieces(other.pieces[:end])} {expand_section('restart_term', rng)}".replace(" ,", ",")
    return insert_phrase(sample, 0, text, index.vocabulary, disfluent=True)


def _correct_dictation(sample: Sample, leaf: LeafSlot, index: CommandIndex, rng: random.Random) -> Sample | None:
    """Precede a number or the last word of dictated `leaf` with another: "buy milk I mean bread"."""
    edit_term, position = expand_section("explicit_edit_term", rng), leaf.end - 1
    if corrected := _correct_number(sample, leaf, edit_term, index, rng):
        return corrected
    old_word = index.slots.sample_other_value(sample, leaf, rng).rpartition(" ")[2]
    words = {old_word.lower(), get_word(sample.pieces, position)}
    are_content_words = len(words) == 2 and all(map(str.isalpha, words)) and words.isdisjoint(FUNCTION_WORDS)
    if not are_content_words or position == leaf.start or not is_word_boundary(sample.pieces, position):
        return None
    text = f"{old_word} {edit_term}".replace(" ,", ",")
    return insert_phrase(sample, position, text, index.vocabulary, disfluent=True)


def _correct_number(
    sample: Sample, leaf: LeafSlot, edit_term: str, index: CommandIndex, rng: random.Random
) -> Sample | None:
    """Precede the first number of `leaf` with another, with or without its unit: "for five no ten minutes"."""
    for position in range(leaf.start, leaf.end):
        word = get_word(sample.pieces, position)
        if word in NUMBER_WORDS or word.isdecimal():
            old_number = rng.choice(_SORTED_NUMBER_WORDS)
            if word.isdecimal():
                old_number = str(rng.randint(1, max(12, 2 * int(word[:4]))))
            if old_number == word or not is_word_boundary(sample.pieces, position):
                return None
            unit = join_pieces(sample.pieces[position + 1 : leaf.end]) if rng.random() < 0.4 else ""
            separator = " " * sample.pieces[position].endswith(" ")
            text = f"{old_number}{separator}{unit} {edit_term}"
            return insert_phrase(sample, position, " ".join(text.split()), index.vocabulary, disfluent=True)
    return None


def _delay_correction(
    sample: Sample,
    leaves: Sequence[LeafSlot],
    leaf: LeafSlot,
    old_value: str,
    edit_term: str,
    index: CommandIndex,
    rng: random.Random,
) -> Sample | None:
    """Put `old_value` at the index of `leaf`, and move `leaf` to the end of the command, after `edit_term`."""
    vocabulary, pieces, symbols = index.vocabulary, sample.pieces, sample.symbols
    first_close, first_pointer = vocabulary.first_close, vocabulary.first_pointer
    end = find_text_end(pieces)
    open_position = symbols.index(first_pointer + leaf.start) - 1
    depth = sum(1 if symbol < first_close else -1 for symbol in symbols[:open_position] if symbol < first_pointer)
    is_unique = sum(other.label == leaf.label for other in leaves) == 1
    if depth != 1 or not is_unique or leaf.end >= end or leaves[-1].end > end or index.slots.is_dictated(leaves[-1]):
        return None
    # Among several slots, the preposition identifies the corrected one.
    start = find_phrase_start(pieces, leaf.start, with_preposition=len(leaves) > 1 or rng.random() < 0.5)
    if get_word(pieces, start) in DETERMINERS and rng.random() < 0.25:
        start = leaf.start
    value = pieces[leaf.start : leaf.end]
    old_pieces = split_phrase(old_value)
    shift = len(old_pieces) - len(value)
    edited = Sample(
        [*pieces[: leaf.start], *old_pieces, *pieces[leaf.end :]],
        [
            *symbols[:open_position],
            *range(first_pointer + leaf.start, first_pointer + leaf.end + shift),
            *(symbol + shift * (symbol >= first_pointer) for symbol in symbols[open_position + len(value) + 2 :]),
        ],
        disfluent_words=range(leaf.start, leaf.end + shift),
        context=sample.context,
    )
    edited = insert_phrase(edited, end + shift, edit_term, vocabulary, disfluent=True)
    tail_length = len(pieces) - end
    text = join_pieces(pieces[start : leaf.end])
    edited = insert_phrase(edited, len(edited.pieces) - tail_length, text, vocabulary)
    new_symbols = list(edited.symbols)
    close_position = new_symbols.index(first_pointer + len(edited.pieces) - tail_length - 1) + 1
    new_symbols.insert(close_position, first_close + symbols[open_position])
    new_symbols.insert(close_position - len(value), symbols[open_position])
    return edited._replace(symbols=new_symbols)
