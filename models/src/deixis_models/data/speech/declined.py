"""Embeds commands in negations, retractions, reports and exclusions."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from deixis.core.speech_acts import SpeechAct
from deixis_models.data.samples import Sample, find_leaf_slots, split_pieces
from deixis_models.data.speech.commands import Command, CommandIndex, Form
from deixis_models.data.speech.english import (
    DETERMINERS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    find_phrase_start,
    find_text_end,
    get_word,
    inflect_verb,
    is_word_boundary,
    join_pieces,
)
from deixis_models.data.speech.labeled_cues import LabeledCues
from deixis_models.data.speech.slots import SlotKind
from deixis_models.data.speech.templates import expand_section, read_words

_SECTIONS = {
    SpeechAct.NEGATION: {
        Form.ACTION: "negated_action",
        Form.LOOKUP: "negated_action",
        Form.ACTIVITY: "negated_activity",
        Form.OBJECT: "negated_object",
        Form.QUESTION: "negated_question",
    },
    SpeechAct.REPORT: {
        Form.ACTION: "reported_action",
        Form.LOOKUP: "reported_lookup",
        Form.ACTIVITY: "reported_activity",
        Form.OBJECT: "reported_object",
    },
}
_FINAL_PLEASE = re.compile(r",? please$", re.IGNORECASE)
_DESTINATION_PHRASE = re.compile(r" (?:to|on|onto|in) (?:my|the|our) .*", re.IGNORECASE)
_INDEFINITE_ARTICLE = re.compile(r"^(?:an?|some|another|the|my) ", re.IGNORECASE)


class _Construction(NamedTuple):
    section: str
    fields: dict[str, str]
    embedded_text: str  # the words that the cue applies to


class DeclinedGenerator:
    """Generates samples of the declined speech acts, except with cues that `samples` label as in scope."""

    def __init__(self, index: CommandIndex, samples: Sequence[Sample]) -> None:
        self._index = index
        self._labeled_cues = LabeledCues(samples, index)

    def sample_speech_act(self, speech_act: SpeechAct, rng: random.Random) -> Sample | None:
        """Embed a random command in `speech_act`. Return None if the drawn construction does not apply to it."""
        # A cue is hardest to find next to free text, which can contain the same words.
        if speech_act == SpeechAct.RETRACTION and self._index.free_text_commands and rng.random() < 0.3:
            _, command = self._index.sample_free_text_command(rng)
        else:
            command = self._index.sample_command(rng)
        if speech_act == SpeechAct.RETRACTION:
            construction: _Construction | None = self._build_retraction(command, rng)
        elif speech_act == SpeechAct.EXCLUSION:
            construction = self._build_exclusion(command, rng)
        else:
            construction = _build_embedding(command, speech_act, rng)
        if construction is None:
            return None
        template = expand_section(construction.section, rng)
        if self._labeled_cues.is_labeled(template, construction.embedded_text, command.sample.symbols[0]):
            return None
        text = template.format_map(construction.fields).strip()
        # Look-alikes have the same context, so only the relation of the cue to the command predicts the speech act.
        if (draw := rng.random()) < 0.16:
            text = f"{expand_section('sentence_prefix', rng)} {text}"
        elif draw < 0.22 and speech_act != SpeechAct.RETRACTION:
            text = f"{text} {expand_section('reason_suffix', rng)}".replace(" ,", ",")
        return Sample(split_pieces(text), (), speech_act)

    def _build_retraction(self, command: Command, rng: random.Random) -> _Construction:
        sample, slots = command.sample, self._index.slots
        pieces, end = sample.pieces, find_text_end(sample.pieces)
        leaves = find_leaf_slots(sample, self._index.vocabulary)
        has_free_text = any(slots.get_kind(leaf) != SlotKind.ENTITY for leaf in leaves)
        # Without a marker, a withdrawal is the message itself where that is missing: "text Ana never mind".
        section = "marked_retraction" if sample.symbols[0] in slots.message_intent_ids else "retraction"
        if rng.random() < 0.2 and (cuts := [i for i in range(command.start + 2, end) if is_word_boundary(pieces, i)]):
            end, section = rng.choice(cuts), "marked_retraction" if has_free_text else section
        elif slots.ends_in_dictation(leaves, end):
            section = "dictation_retraction"
        verb = get_word(pieces, command.start) if command.form in (Form.ACTION, Form.LOOKUP) else "do"
        return _Construction(section, {"text": join_pieces(pieces[:end]), "verb": verb}, "")

    def _build_exclusion(self, command: Command, rng: random.Random) -> _Construction | None:
        sample, slots = command.sample, self._index.slots
        pieces = sample.pieces[: find_text_end(sample.pieces)]
        leaves = find_leaf_slots(sample, self._index.vocabulary)
        if command.form == Form.ACTION and rng.random() < 0.2 and not slots.ends_in_dictation(leaves, len(pieces)):
            return _Construction("appended_exclusion", _build_member_fields(command, self._index, rng), "")
        if not (candidates := slots.select_replaceable(sample, leaves)):
            return None
        leaf = rng.choice(candidates)
        # A slot with a single value, such as "timer", names the command and has no alternative to exclude.
        if not (other_value := slots.sample_other_value(sample, leaf, rng)):
            return None
        if get_word(pieces, leaf.start) in PREPOSITIONS:
            phrase_start, value_start = leaf.start, leaf.start + 1
        else:
            phrase_start = find_phrase_start(pieces, leaf.start)
            value_start = find_phrase_start(pieces, leaf.start, with_preposition=False)
        value = join_pieces(pieces[value_start : leaf.end])
        after = join_pieces(pieces[leaf.end :])
        noun = re.split(r"[\W_]+", re.sub(r"[\W_](name|title)$", "", leaf.label.name.lower()))[-1]
        fields = {"before": join_pieces(pieces[:value_start]), "value": value, "after": after, "noun": noun}
        if rng.random() < 0.35 or slots.ends_in_dictation(leaves, len(pieces)):
            return _Construction("exclusion_in_slot", fields, value)
        next_word = get_word(pieces, leaf.end)
        modifies_noun = next_word.isalpha() and next_word not in FUNCTION_WORDS
        if rng.random() < 0.3 or phrase_start <= command.start:
            determiner = join_pieces(pieces[value_start : leaf.start])
            fields |= {"text": join_pieces(pieces), "value": f"{determiner} {other_value}"}
        elif modifies_noun:  # "turn off all the lights except the kitchen"
            fields["text"] = f"{fields['before']} {expand_section('quantifier', rng)} {after}"
            if rng.random() < 0.25:
                fields["value"] = f"{value} {rng.choice(('one', 'ones', next_word))}"
        elif phrase_start < value_start:  # "turn off the lights except in the kitchen"
            fields["text"] = f"{join_pieces(pieces[:phrase_start])} {after}".rstrip()
            fields["value"] = join_pieces(pieces[rng.choice([phrase_start, value_start]) : leaf.end])
        else:
            indefinite_value = expand_section("indefinite_value", rng).format(noun=noun)
            fields["text"] = f"{fields['before']} {indefinite_value} {after}".rstrip()
        return _Construction("appended_exclusion", fields, value)


def _build_member_fields(command: Command, index: CommandIndex, rng: random.Random) -> dict[str, str]:
    """Return the fields of an exclusion whose value refers to one of the command's objects: "the one for Monday"."""
    pieces = command.sample.pieces
    other = rng.choice(index.commands)
    values = [other.sample.pieces[leaf.start : leaf.end] for leaf in find_leaf_slots(other.sample, index.vocabulary)]
    value = rng.choice(values or [["work"]])
    value = value[get_word(value, 0) in PREPOSITIONS | DETERMINERS :] or value
    member = expand_section("excluded_member", rng).format(value=join_pieces(value))
    return {"text": join_pieces(pieces[: find_text_end(pieces)]), "value": member}


def _build_embedding(command: Command, speech_act: SpeechAct, rng: random.Random) -> _Construction | None:
    """Return the fields of a negation or a report, with each inflection of the command's verb."""
    pieces, form = command.sample.pieces, command.form
    if form not in _SECTIONS[speech_act] or (form == Form.QUESTION and not _accepts_negation(command, rng)):
        return None
    verb = get_word(pieces, command.start)
    rest = _FINAL_PLEASE.sub("", " " + join_pieces(pieces[command.start + 1 : find_text_end(pieces)])).rstrip()
    text = _FINAL_PLEASE.sub("", join_pieces(pieces[command.start : find_text_end(pieces)]))
    if verb in read_words("acquisition_verbs") and rest and rng.random() < 0.25:
        direct_object = _DESTINATION_PHRASE.sub("", rest).strip().removeprefix("me ")
        first_word = direct_object.partition(" ")[0].lower()
        if first_word and (first_word in DETERMINERS or first_word not in FUNCTION_WORDS):
            form, text = Form.OBJECT, direct_object
    if form != Form.OBJECT:
        text = verb + text[len(verb) :]
    forms = inflect_verb(verb)._asdict() if form != Form.OBJECT and verb.isalpha() else {}
    fields = {name: inflected_verb + rest for name, inflected_verb in forms.items()}
    fields |= {"command": text, "object": text, "bare_object": _INDEFINITE_ARTICLE.sub("", text)}
    return _Construction(_SECTIONS[speech_act][form], fields, text)


def _accepts_negation(command: Command, rng: random.Random) -> bool:
    """Return true for a random part of the wh-questions, which are rarely negated."""
    return get_word(command.sample.pieces, command.start).startswith(("wh", "how")) and rng.random() < 0.3
