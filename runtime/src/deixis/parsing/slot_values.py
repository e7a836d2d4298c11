"""Resolution of slot values: canonical values from a lexicon, and typed values from the slot's text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from deixis.core.dataset import Entity
from deixis.core.frame import Frame
from deixis.lexicon import Lexicon


def resolve_slot_values(
    frame: Frame, lexicon: Lexicon, slot_types: Mapping[str, str], now: datetime | None
) -> Frame | None:
    """Return `frame` with the slot values at every depth resolved, or None if a closed list lacks one of them.

    Typed values are resolved only if `now` is set.
    """
    known_frame = resolve_known_values(frame, lexicon)
    if known_frame is None or now is None:
        return known_frame
    from deixis.values.frames import TypedSlotResolver

    return TypedSlotResolver(slot_types, lexicon.lookup_value, now).resolve_frame(known_frame)


def apply_utterance_context(
    frame: Frame, text: str, lexicon: Lexicon, slot_types: Mapping[str, str], now: datetime | None
) -> Frame:
    """Correct the typed values in a result of `resolve_slot_values` that depend on other words of `text`."""
    if now is None:
        return frame
    from deixis.values.frames import TypedSlotResolver

    return TypedSlotResolver(slot_types, lexicon.lookup_value, now).apply_context(frame, text)


def resolve_known_values(frame: Frame, lexicon: Lexicon) -> Frame | None:
    """Return `frame` with the values that `lexicon` gives its slots, or None if a closed list lacks one of them."""
    slots = []
    for slot in frame.slots:
        resolved_slot = lexicon.resolve_slot(slot) if slot.spans else slot
        if resolved_slot is None:
            return None
        if slot.intents:
            intents = [nested for each in slot.intents if (nested := resolve_known_values(each, lexicon))]
            if len(intents) < len(slot.intents):
                return None
            resolved_slot = replace(resolved_slot, intents=tuple(intents))
        slots.append(resolved_slot)
    return Frame(frame.intent, tuple(slots), frame.spans)


def collect_slot_types(entities: Sequence[Entity]) -> dict[str, str]:
    """Return the type of each typed slot. Ranges and outputs take precedence over a type."""
    listed_names = {entity.name for entity in entities if entity.range or entity.outputs}
    return {e.name: e.type for e in entities if e.name and e.type and e.name not in listed_names}
