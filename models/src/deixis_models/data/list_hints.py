"""Simulated hints for the lists that are filled on the device, whose values the bundle's lexicon lacks."""

import random

from deixis.decoding.schema import Schema
from deixis.lexicon.list_lexicon import ValueLists
from deixis_models.data.batching import Hint
from deixis_models.data.samples import Sample, find_leaf_slots

HINT_RATE = 0.75  # of the samples: the caller passes values
KEY_HINT_RATE = 0.7  # of those: the caller also states their domains
MISS_RATE = 0.1  # of those samples' values: the lexicon does not match it
# Without wrong domains, the network would copy the list from the hint, and "turn off the front door" would name the
# list of locks. The wording must decide wherever it can, so that the closed list declines such a command.
WRONG_KEY_RATE = 0.15
EXTRA_KEY_RATE = 0.05  # two devices of different domains have the same name


class ListHintSampler:
    """Generates the hints that a caller's `entities` would give to the slots of `lists`."""

    def __init__(self, lists: ValueLists, schema: Schema) -> None:
        self._lists, self._vocabulary = lists, schema.vocabulary
        self._keys_by_slot = {
            slot_name: sorted({key for each in slot_lists.values() for key in each.hint_keys} & {*schema.hint_keys})
            for slot_name, slot_lists in lists.items()
        }

    def sample_hints(self, sample: Sample, rng: random.Random) -> list[Hint]:
        """Return hints by slot name and by hint key for the slots of `sample` whose values come from the caller."""
        if rng.random() >= HINT_RATE:
            return []
        has_keys = rng.random() < KEY_HINT_RATE
        hints: list[Hint] = []
        for label, start, end, list_name in find_leaf_slots(sample, self._vocabulary):
            value_list = self._lists.get(label.name, {}).get(list_name)
            if not (value_list and (value_list.is_device_filled or value_list.domains)) or rng.random() < MISS_RATE:
                continue
            hints.append((start, end, label.name))
            if has_keys and (all_keys := self._keys_by_slot[label.name]):
                own_keys = [key for key in value_list.hint_keys if key in all_keys] or all_keys
                hints.append((start, end, rng.choice(all_keys if rng.random() < WRONG_KEY_RATE else own_keys)))
                if rng.random() < EXTRA_KEY_RATE:
                    hints.append((start, end, rng.choice(all_keys)))
        return hints
