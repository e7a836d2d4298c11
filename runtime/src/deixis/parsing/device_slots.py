"""The slots that an intent label requires because its variant names a list that the device fills.

A parse without such a slot is declined: by skipping an unknown name, it would bypass the closed list.
"""

from collections import Counter
from collections.abc import Sequence

from deixis.core.dataset import Entity
from deixis.core.frame import Frame
from deixis.decoding.variants import Variant
from deixis.decoding.vocabulary import Label


class DeviceSlots:
    """The requirements of `labels`, given a model's `entities`. It is false if there are none."""

    def __init__(self, labels: Sequence[Label], entities: Sequence[Entity]) -> None:
        self._lists = {
            (entity.name, entity.list_name) for entity in entities if entity.closed and not entity.has_values
        }
        self.names_by_label = {
            index: names
            for index, label in enumerate(labels if self._lists else ())
            if (names := {pair[0] for pair in Variant.from_json(label.variant).lists if tuple(pair) in self._lists})
        }

    def __bool__(self) -> bool:
        return bool(self.names_by_label)

    def is_slot_missing(self, symbols: Sequence[int], frame: Frame) -> bool:
        """Return whether an intent of `frame`, which was decoded from `symbols`, lacks one of its required slots."""
        required_counts = Counter(name for symbol in symbols for name in self.names_by_label.get(symbol, ()))
        for each in frame, *(nested for slot in frame.all_slots() for nested in slot.intents):
            required_counts.subtract({slot.name for slot in each.slots if (slot.name, slot.list_name) in self._lists})
        return bool(+required_counts)
