"""Restores the known values of several words that the network split into several slots or cut short."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from deixis.core.frame import Frame, Slot, Span
from deixis.decoding.vocabulary import find_overlapping_words, merge_word_spans
from deixis.inference.preprocessing import TokenizedInput
from deixis.lexicon import Lexicon

SEPARATOR_PATTERN = re.compile(r"[,;]")
# The number in "heat the bedroom two degrees" is not part of the value "bedroom 2".
UNIT_PATTERN = re.compile(r"(?i)\s*(?:[%°]|(?:degree|percent|second|minute|hour|day|week|[ap]\.?m|o.?clock)s?\b)")


def repair_slot_spans(
    frame: Frame, tokenized: TokenizedInput, lexicon: Lexicon, disfluency_mask: Sequence[bool] = ()
) -> Frame:
    """Return `frame` with one slot for each known value that the network gave, in part, the value's slot name.

    The slots of `frame` must be unresolved. A value can span the words at which `disfluency_mask` is true.
    """
    text, words = tokenized.text, tokenized.words
    matches: list[tuple[str, Sequence[int]]] = [
        (match.slot, range(match.start, match.end)) for match in tokenized.matches if match.end - match.start > 1
    ]
    if any(disfluency_mask):
        indices = [index for index in range(len(words)) if not disfluency_mask[index]]
        fluent_matches = lexicon.find_matches(text, [words[index] for index in indices])
        matches += [(match.slot, indices[match.start : match.end]) for match in fluent_matches]
    return _SpanRepairer(text, words, lexicon, matches).repair_frame(frame, ((0, len(text)),))


@dataclass(slots=True)
class _SpanRepairer:
    text: str
    words: list[Span]
    lexicon: Lexicon
    matches: list[tuple[str, Sequence[int]]]  # (slot name, word indices)

    def repair_frame(self, frame: Frame, frame_spans: tuple[Span, ...]) -> Frame:
        """Repair the slots at every depth. No slot grows beyond the first or last of its parent's `frame_spans`."""
        slots = tuple([self._repair_nested_frames(slot) if slot.intents else slot for slot in frame.slots])
        for slot_name, indices in [*self.matches, *self._find_split_values(slots)]:
            if frame_spans[0][0] <= self.words[indices[0]][0] and self.words[indices[-1]][1] <= frame_spans[-1][1]:
                slots = self._merge_slots(slots, slot_name, indices)
        return frame if slots == frame.slots else replace(frame, slots=slots)

    def _repair_nested_frames(self, slot: Slot) -> Slot:
        if not slot.spans:
            return slot
        intents = tuple([self.repair_frame(nested, nested.spans or slot.spans) for nested in slot.intents])
        return replace(slot, intents=intents)

    def _find_split_values(self, slots: tuple[Slot, ...]) -> Iterator[tuple[str, Sequence[int]]]:
        """Yield each two adjacent slots of one name, which can form a value that gave no hint, such as a homophone."""
        for first, second in pairwise(slots):
            if first.name == second.name and first.name in self.lexicon.slot_names and first.spans and second.spans:
                spans = merge_word_spans(find_overlapping_words(first.spans + second.spans, self.words), self.words)
                if len(spans) == 1 and not (self._is_known_value(first) and self._is_known_value(second)):
                    yield first.name, find_overlapping_words(spans, self.words)

    def _merge_slots(self, slots: tuple[Slot, ...], slot_name: str, indices: Sequence[int]) -> tuple[Slot, ...]:
        """Give the words at `indices` to one slot named `slot_name`, or return `slots` if the evidence is weak."""
        spans = merge_word_spans(indices, self.words)
        start, end = spans[0][0], spans[-1][1]
        overlapping = [slot for slot in slots if any(left < end and start < right for left, right in slot.spans)]
        parts = [slot for slot in overlapping if slot.name == slot_name]
        if not parts or any(slot.intents for slot in overlapping) or any(part.spans == spans for part in parts):
            return slots
        protruding = [slot for slot in overlapping if slot.spans[0][0] < start or end < slot.spans[-1][1]]
        inner_parts = [part for part in parts if part not in protruding]
        if not inner_parts or any(slot.spans[0][0] <= start and end <= slot.spans[-1][1] for slot in protruding):
            return slots  # The value is part of a longer name, or the slots are nested.
        if any(slot.name != slot_name for slot in protruding) and any(map(self._is_known_value, inner_parts)):
            return slots  # With the contacts Ann and Ann Marie, "tell Ann Marie is late" can mean either.
        merged = self._move_slot(inner_parts[0], spans)
        value = self.lexicon.lookup_value(slot_name, merged.text)
        if value is None or (SEPARATOR_PATTERN.search(merged.text) and not SEPARATOR_PATTERN.search(value)):
            return slots
        if UNIT_PATTERN.match(self.text, end) and end > inner_parts[-1].spans[-1][1]:
            return slots
        repaired_slots = []
        for slot in slots:
            if slot is inner_parts[0]:
                repaired_slots.append(merged)
            elif slot in protruding:
                outer_indices = set(find_overlapping_words(slot.spans, self.words)).difference(indices)
                repaired_slots.append(self._move_slot(slot, merge_word_spans(outer_indices, self.words)))
            elif slot not in overlapping:
                repaired_slots.append(slot)
        return tuple(repaired_slots)

    def _is_known_value(self, slot: Slot) -> bool:
        return self.lexicon.lookup_value(slot.name, slot.text, exact=True) is not None

    def _move_slot(self, slot: Slot, spans: tuple[Span, ...]) -> Slot:
        return Slot.from_spans(self.text, slot.name, spans, role=slot.role, group=slot.group, list_name=slot.list_name)
