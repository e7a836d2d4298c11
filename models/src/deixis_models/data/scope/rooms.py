"""Other domains' commands about the rooms that the training data names, so that a room alone implies no intent."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from deixis_models.data.scope.bank import read_groups
from deixis_models.data.scope.intent_profiles import IntentProfile

MIN_ROOM_RATE = 0.15  # the fraction of a slot's values that must follow "in the"

_SWITCH_PREFIX = re.compile(r"\b(?:turn|switch) (?:on|off)(?: the| my)?$")


def list_rooms(profiles: Sequence[IntentProfile]) -> list[str]:
    """Return the values that follow "in the" in slots where that is frequent, or none if a slot names any device."""
    slot_counts: Counter[int] = Counter()
    rooms_by_slot = defaultdict(list)
    for profile in profiles:
        for command in profile.commands:
            for slot in command.slots:
                slot_counts[slot.label_id] += 1
                prefix = " ".join(command.words[: slot.start])
                if _SWITCH_PREFIX.search(prefix) and command.words[slot.end : slot.end + 1] in ([], ["in"]):
                    return []
                if prefix.endswith(" in the"):
                    rooms_by_slot[slot.label_id].append(command.get_value(slot))
    return sorted(
        {
            room
            for label_id, rooms in rooms_by_slot.items()
            if len(rooms) >= MIN_ROOM_RATE * slot_counts[label_id]
            for room in rooms
        }
    )


def list_room_templates(profiles: Sequence[IntentProfile]) -> list[str]:
    """Return the templates of `rooms.txt` whose groups have no word in common with `profiles`."""
    return [
        template
        for header, templates in read_groups("rooms.txt").items()
        if not any(profile.has_any_word(header.split()) for profile in profiles)
        for template in templates
    ]
