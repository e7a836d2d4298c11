"""Generates commands that contain the cue of a declined speech act or of a disfluency, and keep their frame."""

import random
import re
from collections.abc import Sequence

from deixis_models.data.editing import apply_edits, build_value_edits
from deixis_models.data.samples import LeafSlot, Sample, find_leaf_slots
from deixis_models.data.speech.commands import Command, CommandIndex, Form
from deixis_models.data.speech.english import (
    NUMBER_WORDS,
    PREPOSITIONS,
    VERBS,
    find_phrase_start,
    find_text_end,
    get_word,
    inflect_verb,
    join_pieces,
    split_phrase,
)
from deixis_models.data.speech.insertion import insert_phrase
from deixis_models.data.speech.slots import SlotKind, get_name_class
from deixis_models.data.speech.templates import expand_section, read_words

_LOCATION_SLOT = re.compile(r"room|area|city|^location")


def sample_look_alike(index: CommandIndex, rng: random.Random) -> Sample:
    """Return a random command with a cue in a value, before a value, or before or after the command."""
    draw = rng.random()
    if draw < 0.25 and index.free_text_commands:
        kind, command = index.sample_free_text_command(rng)
        return _replace_free_text(command.sample, kind, index, rng)
    if draw > 0.91 and index.name_commands:
        return _replace_name(index, rng)
    command = index.sample_command(rng)
    sample, end, draw = command.sample, find_text_end(command.sample.pieces), rng.random()
    leaves = find_leaf_slots(sample, index.vocabulary)
    if draw < 0.2 and not index.slots.ends_in_dictation(leaves, end) and (not leaves or leaves[-1].end <= end):
        return insert_phrase(sample, end, expand_section("command_suffix", rng), index.vocabulary)
    if draw > 0.45 and (candidates := index.slots.select_replaceable(sample, leaves)):
        edit_value = _add_restriction if draw > 0.8 else _front_value
        if edited := edit_value(command, leaves, rng.choice(candidates), index, rng):
            return edited
    return _reword_reminder(command, index, rng) or _add_prefix(command, index, rng)


def _add_restriction(
    command: Command, leaves: Sequence[LeafSlot], leaf: LeafSlot, index: CommandIndex, rng: random.Random
) -> Sample | None:
    """Precede `leaf` with words that select its value: "nothing but jazz", "no later than 5"."""
    sample, vocabulary = command.sample, index.vocabulary
    start = find_phrase_start(sample.pieces, leaf.start, with_preposition=False)
    if any(other.start < start < other.end for other in leaves):
        return None
    previous_word = get_word(sample.pieces, start - 1)
    preposition = start - (previous_word in PREPOSITIONS)
    number = get_word(sample.pieces, preposition + 1)
    if get_word(sample.pieces, preposition) in ("at", "by", "before") and "time" in leaf.label.name.lower():
        if not (number[:1].isdecimal() or number in NUMBER_WORDS) or preposition + 1 >= leaf.end:
            return None
        sample = apply_edits(sample, {preposition: ()}, vocabulary)
        return insert_phrase(sample, preposition, expand_section("deadline", rng), vocabulary)
    follows_verb = command.form == Form.ACTION and (start == command.start + 1 or previous_word in ("off", "up"))
    if follows_verb or previous_word in PREPOSITIONS:
        return insert_phrase(sample, start, expand_section("restriction", rng), vocabulary)
    return None


def _front_value(
    command: Command, leaves: Sequence[LeafSlot], leaf: LeafSlot, index: CommandIndex, rng: random.Random
) -> Sample | None:
    """Move `leaf` into a remark before the command: "we have no [tea], add it", "nobody is in the [den], so ..."."""
    sample, vocabulary, pieces = command.sample, index.vocabulary, command.sample.pieces
    first_pointer = vocabulary.first_pointer
    open_position = sample.symbols.index(first_pointer + leaf.start) - 1
    is_flat = sum(symbol < vocabulary.first_close for symbol in sample.symbols) == len(leaves) + 1
    if command.form != Form.ACTION or len(leaves) > 1 or not is_flat or leaf.start <= command.start:
        return None
    start, next_word = find_phrase_start(pieces, leaf.start), get_word(pieces, leaf.end)
    if next_word.isalnum() and next_word not in PREPOSITIONS:
        return None
    if start < leaf.start and get_word(pieces, start) == "in" and _LOCATION_SLOT.search(leaf.label.name.lower()):
        section, pronoun, determiner = (
            "location_remark",
            rng.choice(("", "there", "in there")),
            pieces[start + 1 : leaf.start],
        )
    elif leaf.start == command.start + 1 and get_word(pieces, command.start) in read_words("acquisition_verbs"):
        section, pronoun, determiner, start = "object_remark", rng.choice(("it", "it", "that", "some")), [], leaf.start
    else:
        return None
    before, _, after = expand_section(section, rng).partition("{value}")
    prefix = [*split_phrase(before.strip()), *determiner]
    value = split_phrase(join_pieces(pieces[leaf.start : leaf.end]))
    words = (
        after,
        join_pieces(pieces[command.start : start]),
        pronoun,
        join_pieces(pieces[leaf.end : find_text_end(pieces)]),
    )
    new_pieces = [*prefix, *value, *split_phrase(" ".join(" ".join(words).split()))]
    symbols = [sample.symbols[0], *range(first_pointer, first_pointer + len(new_pieces)), sample.symbols[-1]]
    symbols.insert(1 + len(prefix) + len(value), vocabulary.first_close + sample.symbols[open_position])
    symbols.insert(1 + len(prefix), sample.symbols[open_position])
    return Sample(new_pieces, symbols)


def _reword_reminder(command: Command, index: CommandIndex, rng: random.Random) -> Sample | None:
    """Replace "remind me" with a negative phrase of the same meaning: "don't let me forget"."""
    sample, start = command.sample, command.start
    verb, person, particle = (get_word(sample.pieces, start + offset) for offset in range(3))
    is_reminder = (verb, person) == ("remind", "me") and particle in ("to", "about", "that")
    if not is_reminder or not _is_verb_editable(command, index) or rng.random() < 0.5:
        return None
    before, pronoun, after = re.split(r" ?\b(me|I)\b ", expand_section("negative_reminder", rng), maxsplit=1)
    sample = insert_phrase(sample, start + 2, after, index.vocabulary)
    edits = {**dict.fromkeys(range(start), ()), start: split_phrase(before), start + 1: split_phrase(pronoun)}
    return apply_edits(sample, edits, index.vocabulary)


def _is_verb_editable(command: Command, index: CommandIndex) -> bool:
    """Return whether no label opens before the lead-in or the verb of `command`."""
    return command.sample.symbols[command.start + 1] == index.vocabulary.first_pointer + command.start


def _add_prefix(command: Command, index: CommandIndex, rng: random.Random) -> Sample:
    sample, vocabulary = command.sample, index.vocabulary
    if command.form not in (Form.ACTION, Form.LOOKUP) or not _is_verb_editable(command, index) or rng.random() < 0.25:
        section = "sentence_prefix" if command.form in (Form.OBJECT, Form.OTHER) else "clause_prefix"
        return insert_phrase(sample, 0, expand_section(section, rng), vocabulary)
    verb, section = get_word(sample.pieces, command.start), "infinitive_prefix"
    if rng.random() < 0.08:
        verb, section = inflect_verb(verb).gerund, "gerund_prefix"
    new_pieces = split_phrase(f"{expand_section(section, rng)} {verb}")
    return apply_edits(sample, {**dict.fromkeys(range(command.start), ()), command.start: new_pieces}, vocabulary)


def _replace_name(index: CommandIndex, rng: random.Random) -> Sample:
    """Return a command with a value whose words are doubled, such as "Walla Walla"."""
    name_class = rng.choice(list(index.name_commands))
    sample = index.sample_command(rng, index.name_commands[name_class]).sample
    leaf = rng.choice(
        [leaf for leaf in find_leaf_slots(sample, index.vocabulary) if get_name_class(leaf) == name_class]
    )
    # An invented word stands for the doubled names that the wording lacks.
    name = expand_section(f"doubled_{name_class}", rng).format(word=expand_section("invented_word", rng))
    return _replace_value(sample, leaf, name.lower() if rng.random() < 0.5 else name, index)


def _replace_free_text(sample: Sample, kind: SlotKind, index: CommandIndex, rng: random.Random) -> Sample:
    leaves = [leaf for leaf in find_leaf_slots(sample, index.vocabulary) if index.slots.get_kind(leaf) == kind]
    leaf = rng.choice(leaves)
    other_command = rng.choice(index.commands)
    action = "wait for me"
    if other_command.form == Form.ACTION and len(pieces := other_command.sample.pieces) < 9:
        action = join_pieces(pieces[other_command.start : find_text_end(pieces)]).lower()
    value, section = join_pieces(sample.pieces[leaf.start : leaf.end]), f"{kind}_value"
    if kind == SlotKind.TASK:
        value = value if get_word(sample.pieces, leaf.start) in VERBS else action
        if get_word(sample.pieces, leaf.start - 1) != "to":
            section = "topic_value"
        elif rng.random() < 0.4 and not any(
            other.end == leaf.start for other in find_leaf_slots(sample, index.vocabulary)
        ):
            text = expand_section("negated_task_value", rng).format(value=value, command=action)
            edits = {leaf.start - 1: (), **build_value_edits(sample, leaf, split_phrase(text))}
            return apply_edits(sample, edits, index.vocabulary)
    text = expand_section(section, rng).format(value=value, command=action)
    return _replace_value(sample, leaf, text.lower() if rng.random() < 0.5 else text, index)


def _replace_value(sample: Sample, leaf: LeafSlot, text: str, index: CommandIndex) -> Sample:
    return apply_edits(sample, build_value_edits(sample, leaf, split_phrase(text)), index.vocabulary)
