"""Unusual commands that stay in scope: terse wordings, synonyms, and compound nouns as slot values."""

import random
from collections import Counter
from collections.abc import Sequence

from deixis.core.limits import MAX_WORDS
from deixis.decoding.variants import Variant
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.editing import apply_edits, build_value_edits
from deixis_models.data.samples import Sample, find_leaf_slots, has_sequential_pointers, split_pieces
from deixis_models.data.scope.bank import read_resource_lines
from deixis_models.data.scope.intent_profiles import (
    PREPOSITIONS,
    Command,
    RootSlot,
    build_profiles,
    find_content_stems,
    parse_command,
    split_word_set,
    stem_word,
)
from deixis_models.data.scope.synonyms import SynonymReplacer

MIN_GROCERY_HEAD_COUNT = 15  # a slot with this many head nouns of `compounds.txt` accepts any of its compounds

_ARTICLES = split_word_set("the a an my some")
_OPTIONAL_WORDS = split_word_set("the a an some please kindly thanks . , ? !")
_QUANTIFIERS = split_word_set("little bit lot few while moment of")
_POLITE_PREFIXES = [
    prefix.split()
    for prefix in ("can you", "could you", "would you", "will you", "i want to", "i need to", "i would like to")
]
_MOTION_WORDS = split_word_set("navigate directions drive route")
_SLOT_INTRODUCERS = PREPOSITIONS - {"of"} | {"and"}
_LINKING_WORDS = PREPOSITIONS | _ARTICLES | split_word_set("and or is are be me it than until get go")


def load_compounds() -> dict[str, list[str]]:
    """Return the modifiers of each head noun, such as "almond" for "milk"."""
    entries = (line.split(": ") for line in read_resource_lines("compounds.txt"))
    return {head: modifiers.split(", ") for head, modifiers in entries}


class CommandShortener:
    """Edits English commands of `samples` so that their frames stay right."""

    def __init__(self, augmenter: Augmenter, samples: Sequence[Sample], vocabulary: Vocabulary) -> None:
        self._augmenter, self._vocabulary = augmenter, vocabulary
        profiles = build_profiles(samples, vocabulary) if augmenter.is_english else {}
        total_rates: Counter[str] = Counter()
        for profile in profiles.values():
            total_rates.update(profile.stem_rates)
        self._characteristic_stems = {
            intent_id: {stem for stem, rate in profile.stem_rates.items() if rate >= max(0.1, 0.7 * total_rates[stem])}
            for intent_id, profile in profiles.items()
        }
        self._intents_with_context_slots = {
            label.name for label in vocabulary.labels if Variant.from_json(label.variant).context_slots
        }
        self._topic_values = {intent_id: profile.topic_values for intent_id, profile in profiles.items()}
        self._free_text_slots = {intent_id: profile.free_text_slots for intent_id, profile in profiles.items()}
        self._slot_sets = {
            (intent_id, frozenset(slot.label_id for slot in command.slots))
            for intent_id, profile in profiles.items()
            for command in profile.commands
        }
        self._synonyms = SynonymReplacer(profiles, vocabulary)
        compounds = load_compounds()
        self._modifiers = {stem_word(head): modifiers for head, modifiers in compounds.items()}
        self._compounds = [f"{modifier} {head}" for head, modifiers in compounds.items() for modifier in modifiers]
        self._head_counts = {  # of the open-class slots of common nouns
            (intent_id, vocabulary.labels[label_id]): head_count
            for intent_id, profile in profiles.items()
            for label_id, values in profile.slot_values.items()
            if (head_count := self._count_open_class_heads(values))
        }

    def reword_command(self, sample: Sample, rng: random.Random) -> Sample:
        """Replace the first words of `sample` with a synonym, or return `sample` if they have none."""
        return self._synonyms.replace_start(sample, rng) if self._is_editable(sample) else sample

    def shorten_command(self, sample: Sample, rng: random.Random) -> Sample:
        """Delete politeness, articles and trailing optional slots, or return `sample` if that is not safe."""
        if not self._is_editable(sample):
            return sample
        command = parse_command(sample, self._vocabulary)
        words, carrier_indices = command.words, set(command.list_carrier_indices())
        deleted = {
            index
            for index in carrier_indices
            if words[index] in _OPTIONAL_WORDS
            and _QUANTIFIERS.isdisjoint(words[index + 1 : index + 2])
            and (words[index : index + 2] != ["a", "."])  # the abbreviation "a.m."
        }
        start = int(words[0] == "please")
        for prefix in _POLITE_PREFIXES:
            indices = range(start, start + len(prefix))
            if words[start : indices.stop] == prefix and carrier_indices.issuperset(indices):
                deleted.update(indices)

        slots, symbols = list(command.slots), list(sample.symbols)
        # Without its area, "turn off the lights in the hall" would need the label of a context slot.
        keeps_slots = self._vocabulary.labels[symbols[0]].name in self._intents_with_context_slots
        while slots and not keeps_slots and rng.random() < 0.5:
            slot_indices = self._find_deletable_words(command, slots, deleted)
            if not slot_indices:
                break
            slot = slots.pop()
            deleted.update(slot_indices)
            # The pointers stay until `apply_edits` removes them with their words.
            symbols[slot.first_symbol : slot.end_symbol] = [
                symbol
                for symbol in symbols[slot.first_symbol : slot.end_symbol]
                if symbol >= self._vocabulary.first_pointer
            ]
        if len(slots) == 1 and (index := slots[0].start - 1) > 0 and index in carrier_indices:
            is_optional = words[index] == "to" and words[index - 1] in _MOTION_WORDS
            if is_optional and rng.random() < 0.5:
                deleted.add(index)

        kept_words = [word for index, word in enumerate(words) if index not in deleted]
        if not deleted or not find_content_stems(kept_words):
            return sample
        pieces = list(sample.pieces)
        for index in sorted(deleted, reverse=True):
            if index and pieces[index].endswith(" "):  # "milk, eggs" must not become "milkeggs"
                pieces[index - 1] = pieces[index - 1].rstrip(" ") + " "
            elif index and not pieces[index - 1].endswith(" ") and index + 1 < len(pieces):
                return sample  # punctuation inside a token
        return apply_edits(Sample(pieces, symbols), dict.fromkeys(deleted, ()), self._vocabulary)

    def lengthen_value(self, sample: Sample, rng: random.Random) -> Sample:
        """Replace a one-word value of an open-class slot of common nouns with a compound, if `sample` has one."""
        if not self._head_counts or not self._is_editable(sample) or len(sample.pieces) + 3 > MAX_WORDS:
            return sample
        leaves = [
            leaf
            for leaf in find_leaf_slots(sample, self._vocabulary)
            if (sample.symbols[0], leaf.label) in self._head_counts
            and not self._augmenter.has_fixed_values(leaf)
            and leaf.end - leaf.start == 1
        ]
        if not leaves:
            return sample
        leaf = rng.choice(leaves)
        head = sample.pieces[leaf.start].rstrip(" ")
        if self._head_counts[sample.symbols[0], leaf.label] >= MIN_GROCERY_HEAD_COUNT:
            compound = rng.choice(self._compounds)
        elif modifiers := self._modifiers.get(stem_word(head.lower())):
            compound = f"{rng.choice(modifiers)} {head}"
        else:
            return sample
        return apply_edits(sample, build_value_edits(sample, leaf, split_pieces(compound)), self._vocabulary)

    def _is_editable(self, sample: Sample) -> bool:
        has_profile = bool(sample.symbols) and sample.symbols[0] in self._topic_values
        return has_profile and has_sequential_pointers(sample, self._vocabulary)

    def _count_open_class_heads(self, values: Counter[str]) -> int:
        """Return the number of `values` with a known head noun, or 0 if they are not an open class of such nouns."""
        head_count = sum(stem_word(value.rpartition(" ")[2]) in self._modifiers for value in values)
        is_open_class = head_count >= max(3, 0.3 * len(values)) and len(values) > 0.15 * values.total()
        return head_count if is_open_class else 0

    def _find_deletable_words(self, command: Command, slots: list[RootSlot], deleted: set[int]) -> range:
        """Return the word indices of the last of `slots` and its preposition, or none if the rest is not a command."""
        *other_slots, slot = slots
        intent_id, words = command.sample.symbols[0], command.words
        if (
            not deleted.issuperset(range(slot.end, len(words)))
            or command.get_value(slot) in self._topic_values[intent_id]
        ):
            return range(0)
        start, min_start = slot.start, other_slots[-1].end if other_slots else 1
        while start > min_start and words[start - 1] in _ARTICLES:
            start -= 1
        if start > min_start and words[start - 1] in _SLOT_INTRODUCERS:
            if words[start - 1] == "on" and not other_slots:
                return range(0)  # possibly a particle: "turn on the X"
            start -= 1
        elif not other_slots or start > min_start or slot.label_id not in self._free_text_slots[intent_id]:
            return range(0)  # the slot is the object or the head of the word before it
        if start > min_start and words[start - 1] in _LINKING_WORDS - {"on"}:
            return range(0)
        if "between" in words or "both" in words:
            return range(0)  # the slots are a pair
        is_observed = (intent_id, frozenset(other.label_id for other in other_slots)) in self._slot_sets
        carrier_words = [words[index] for index in command.list_carrier_indices() if index < start]
        is_characteristic = not self._characteristic_stems[intent_id].isdisjoint(find_content_stems(carrier_words))
        return range(start, slot.end) if is_characteristic and (is_observed or other_slots) else range(0)
