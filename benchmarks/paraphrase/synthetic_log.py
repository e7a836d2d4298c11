"""Generates a synthetic log of long utterances by recombining flat examples. The output is not manually filtered."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from deixis.core.dataset import Example
from deixis.core.errors import DataError
from deixis.core.frame import Frame, Slot
from deixis.core.tokenization import split_words

MIN_WORDS = 16  # an ATIS test utterance has 10 on average
ATTEMPTS_PER_UTTERANCE = 200
DONORS_PER_ATTEMPT = 30


def generate_synthetic_log(examples: Sequence[Example], size: int = 1000, seed: int = 0) -> list[Example]:
    """Return `size` distinct new examples of at least `MIN_WORDS` words, or raise `DataError`.

    Each extends an example after its last slot, with the text that follows a slot of the same name in donor examples.
    Splicing at a common slot keeps the labels correct: "on tuesday" after an arrival time is still an arrival date.
    """
    rng = random.Random(seed)
    bases = [(example.text, example.frame) for example in examples if example.frame and example.frame.slots]
    donors_by_slot_name = defaultdict(list)
    for text, frame in bases:
        for slot_index, slot in enumerate(frame.slots[:-1]):
            donors_by_slot_name[slot.name].append((text, frame, slot_index))
    # Clauses of the most frequent intent are neutral modifiers. Those of another intent could add a second question.
    neutral_intents = [intent for intent, _ in Counter(frame.intent for _, frame in bases).most_common(1)]
    source_texts = {example.text for example in examples}
    examples_by_text: dict[str, Example] = {}
    for text, frame in rng.choices(bases, k=ATTEMPTS_PER_UTTERANCE * size) if bases else ():
        for _ in range(DONORS_PER_ATTEMPT):
            if donors := donors_by_slot_name[frame.slots[-1].name]:
                donor_text, donor_frame, slot_index = rng.choice(donors)
                new_slot_names = {slot.name for slot in donor_frame.slots[slot_index + 1 :]}
                has_duplicate_slot = any(slot.name in new_slot_names for slot in frame.slots)
                if donor_frame.intent in (frame.intent, *neutral_intents) and not has_duplicate_slot:
                    text, frame = _splice_clause(text, frame, donor_text, donor_frame.slots[slot_index:])
            if text not in source_texts and len(split_words(text)) >= MIN_WORDS:
                examples_by_text[text] = Example(text, frame)
                break
        if len(examples_by_text) == size:
            return list(examples_by_text.values())
    raise DataError(f"size={size} is too large: the examples recombine into only {len(examples_by_text)} utterances")


def _splice_clause(text: str, frame: Frame, donor_text: str, donor_slots: Sequence[Slot]) -> tuple[str, Frame]:
    """Insert `donor_text`, from the end of its first slot to the end of its last, after the last slot of `frame`."""
    position = _get_end_offset(frame.slots[-1])
    clause_start, clause_end = _get_end_offset(donor_slots[0]), _get_end_offset(donor_slots[-1])
    text, shift = text[:position] + donor_text[clause_start:clause_end] + text[position:], position - clause_start
    new_slots = [
        Slot.from_spans(text, slot.name, [(start + shift, end + shift) for start, end in slot.spans])
        for slot in donor_slots[1:]
    ]
    return text, Frame(frame.intent, (*frame.slots, *new_slots))


def _get_end_offset(slot: Slot) -> int:
    _, end = slot.spans[-1]
    return end
