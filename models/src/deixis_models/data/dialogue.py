"""Answers and follow-ups under a dialogue context, derived from the slots of single-turn commands."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from deixis.core.frame import Frame
from deixis.core.speech_acts import SpeechAct
from deixis.decoding.vocabulary import Label, Vocabulary
from deixis_models.data.samples import Sample, split_pieces

MAX_OCCURRENCES = 2000  # of each slot under each intent

_PREPOSITIONS = frozenset({"for", "at", "to", "in", "on", "by", "from", "with", "about", "until"})
_ANSWER_TEMPLATES = (
    *["{}"] * 14,
    *("{} please", "it's {}", "let's say {}", "make it {}", "maybe {}", "{} I think", "how about {}", "let's do {}"),
    *("just {}", "that would be {}", "{} is fine", "I'd like {}", "oh {}", "I said {}", "go with {}", "{} works"),
)
_FOLLOW_UP_TEMPLATES = (
    *["what about {}", "how about {}", "and {}", "make it {}", "{} instead", "{}"] * 2,
    *("and what about {}", "and how about {}", "make it {} instead", "make that {}", "actually {}", "no {}"),
    *("actually make it {}", "change it to {}", "change that to {}", "I meant {}", "try {}", "now {}", "{} too"),
    *("same for {}", "also {}", "{} as well", "do {} instead", "can you make it {}", "okay and {}", "what if it's {}"),
    *("switch to {}", "let's do {} instead", "no make it {}", "then {}", "sorry I mean {}", "and for {}", "or {}"),
)
_DISMISSALS = (
    *("never mind", "nevermind", "oh never mind", "forget it", "forget about it", "forget that", "cancel", "nothing"),
    *("cancel that", "no thanks", "don't bother", "leave it", "scratch that", "I changed my mind", "not now"),
    *("actually no", "no never mind", "actually forget it", "it doesn't matter", "I don't know", "drop it", "abort"),
)


class _SlotOccurrence(NamedTuple):
    """A top-level slot of a command."""

    symbols: Sequence[int]  # from its opening to its closing symbol
    sample: Sample
    start: int  # word indices in `sample`
    end: int


def collect_answer_labels(frames: Iterable[Frame]) -> set[Label]:
    """Return the intent labels of second turns, which must not repeat or guess the first turn's constants."""
    pairs = {
        (label, slot.name)
        for frame in frames
        if (label := Label.from_node(frame)).variant
        for slot in frame.slots
        if slot.spans
    }
    return {label.to_answer_label(slot_name) for label, slot_name in pairs}


class DialogueSampler:
    """Generates second turns from `commands`, which must have sequential pointers.

    Only English data gets words around the value. Other languages get the value alone.
    """

    def __init__(self, commands: Sequence[Sample], vocabulary: Vocabulary, is_english: bool) -> None:
        self._commands, self._vocabulary, self._is_english = commands, vocabulary, is_english
        occurrences: dict[tuple[int, str], list[_SlotOccurrence]] = defaultdict(list)
        for sample in commands:
            for occurrence in self._iterate_slots(sample):
                occurrences[sample.symbols[0], vocabulary.labels[occurrence.symbols[0]].name].append(occurrence)
        self._occurrences = [group[:MAX_OCCURRENCES] for group in occurrences.values()]
        # Square roots give a rare pair of intent and slot enough samples.
        self._weights = [len(group) ** 0.5 for group in occurrences.values()]
        texts = {"".join(sample.pieces).strip(" .!").lower() for sample in commands}
        self._dismissals = [text for text in _DISMISSALS if is_english and text.lower() not in texts]

    def sample_turn(self, rng: random.Random) -> Sample | None:
        """Generate an answer, a follow-up or a dismissal. Return None if the data has no slots."""
        if not self._occurrences:
            return None
        occurrence = self._choose_occurrence(rng)
        is_answer = rng.random() < 0.5
        context = self._build_context(occurrence, is_answer)
        if self._dismissals and rng.random() < 0.07:
            return Sample(split_pieces(rng.choice(self._dismissals)), (), SpeechAct.RETRACTION, context=context)
        template = rng.choice(_ANSWER_TEMPLATES if is_answer else _FOLLOW_UP_TEMPLATES) if self._is_english else "{}"
        return self._fill_template(template, occurrence, rng)._replace(context=context)

    def add_random_context(self, sample: Sample, rng: random.Random) -> Sample:
        """Attach an unrelated context, which a whole command must override."""
        if not self._occurrences or rng.random() < 0.3:
            intent = self._vocabulary.labels[rng.choice(self._commands).symbols[0]]
            return sample._replace(context=[("intent", intent.name)])
        return sample._replace(context=self._build_context(self._choose_occurrence(rng), rng.random() < 0.7))

    def _choose_occurrence(self, rng: random.Random) -> _SlotOccurrence:
        [group] = rng.choices(self._occurrences, self._weights)
        return rng.choice(group)

    def _build_context(self, occurrence: _SlotOccurrence, has_slot: bool) -> list[tuple[str, str]]:
        label_ids = [occurrence.sample.symbols[0], occurrence.symbols[0]][: 1 + has_slot]
        return [(label.kind, label.name) for label in map(self._vocabulary.labels.__getitem__, label_ids)]

    def _iterate_slots(self, sample: Sample) -> Iterator[_SlotOccurrence]:
        first_close, first_pointer = self._vocabulary.first_close, self._vocabulary.first_pointer
        depth = cursor = open_position = start = 0
        for position, symbol in enumerate(sample.symbols):
            if symbol >= first_pointer:
                cursor += 1
                continue
            depth += 1 if symbol < first_close else -1
            if symbol < first_close and depth == 2:
                open_position, start = position, cursor
            elif symbol >= first_close and depth == 1 and start < cursor:
                yield _SlotOccurrence(sample.symbols[open_position : position + 1], sample, start, cursor)

    def _fill_template(self, template: str, occurrence: _SlotOccurrence, rng: random.Random) -> Sample:
        """Put the slot into `template`, with or without the preposition that it has in its command."""
        first_pointer, (slot_symbols, sample, start, end) = self._vocabulary.first_pointer, occurrence
        prefix, suffix = (list(split_pieces(text + " ")) for text in template.split("{}"))
        words = [word.lower() for word in sample.get_words()]
        follows_preposition = bool(prefix) and prefix[-1].strip() in _PREPOSITIONS - {"about"}
        omits_preposition = follows_preposition or rng.random() < 0.55
        if self._is_english and words[start] in _PREPOSITIONS and end - start > 1:
            if omits_preposition and slot_symbols[1] >= first_pointer:
                slot_symbols, start = [slot_symbols[0], *slot_symbols[2:]], start + 1
        elif self._is_english and start and words[start - 1] in _PREPOSITIONS and not omits_preposition:
            prefix.append(sample.pieces[start - 1])
        if rng.random() < 0.15:
            suffix.append(rng.choice(".?"))
        pieces = [*prefix, *sample.pieces[start : end - 1], sample.pieces[end - 1].rstrip() + " ", *suffix]
        pointers = range(first_pointer, first_pointer + len(pieces))
        labels, label_ids = self._vocabulary.labels, self._vocabulary.ids
        root_id = label_ids.get(
            labels[sample.symbols[0]].to_answer_label(labels[slot_symbols[0]].name), sample.symbols[0]
        )
        symbols = [
            root_id,
            *pointers[: len(prefix)],
            *(symbol + (len(prefix) - start) * (symbol >= first_pointer) for symbol in slot_symbols),
            *pointers[len(pieces) - len(suffix) :],
            self._vocabulary.first_close + root_id,
        ]
        return Sample(pieces, symbols)
