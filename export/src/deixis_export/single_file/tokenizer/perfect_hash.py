"""A static map from integers to integers that a graph can query with a few standard operators."""

import itertools
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from deixis_export.graph.builder import Builder, Value


class PerfectHash:
    """A hash-and-displace table: key `k` is in slot `(k + displacements[k % len(displacements)]) % size`.

    Slot 0 is always empty, and an empty slot's key and value are -1.
    """

    def __init__(self, entries: Mapping[int, int]) -> None:
        keys = np.array(list(entries), np.int64)
        for attempt in itertools.count():
            self.size = len(keys) * 9 // 8 + 8 + 3 * attempt
            if (displacements := _find_displacements(keys, len(keys) // 3 + 1 + attempt, self.size)) is not None:
                self.displacements = displacements
                break
        slots = (keys + self.displacements[keys % len(self.displacements)]) % self.size
        self.keys, self.values = np.full(self.size, -1, np.int64), np.full(self.size, -1, np.int32)
        self.keys[slots], self.values[slots] = keys, list(entries.values())

    def find_slots(self, op: Builder, keys: Value) -> tuple[Value, Value]:
        """Return the slot that each of `keys` hashes to, and whether that slot holds the key."""
        slots, is_found = self.find_vector_slots(op, keys.flatten())
        shape = op.Shape(keys)
        return op.Reshape(slots, shape, allowzero=1), op.Reshape(is_found, shape, allowzero=1)

    def find_vector_slots(self, op: Builder, keys: Value) -> tuple[Value, Value]:
        """Do `find_slots` for a vector. In onnxruntime, GatherElements is about ten times as fast as Gather."""
        slots = (keys + op.GatherElements(self.displacements, keys % len(self.displacements))) % self.size
        return slots, op.GatherElements(self.keys, slots).equals(keys)

    def get_values(self, op: Builder, slots: Value) -> Value:
        """Return the values in `slots` as int64, with -1 for an empty slot."""
        return op.Gather(self.values, slots).cast(np.int64)


def _find_displacements(keys: NDArray[np.int64], bucket_count: int, size: int) -> NDArray[np.int64] | None:
    """Assign each bucket, largest first, the smallest displacement without a collision. Return None if one has none."""
    base_slots_by_bucket = defaultdict(set)
    for key in keys.tolist():
        base_slots_by_bucket[key % bucket_count].add(key % size)
    if sum(map(len, base_slots_by_bucket.values())) < len(keys):
        return None  # two keys of one bucket collide under every displacement
    displacements = np.zeros(bucket_count, np.int64)
    is_free = np.tile(np.arange(size) > 0, 2)  # two copies, so that a slice wraps around
    for bucket in sorted(base_slots_by_bucket, key=lambda bucket: -len(base_slots_by_bucket[bucket])):
        base_slots = base_slots_by_bucket[bucket]
        is_feasible = np.logical_and.reduce([is_free[slot : slot + size] for slot in base_slots])
        displacements[bucket] = displacement = int(is_feasible.argmax())
        if not is_feasible[displacement]:
            return None
        for slot in base_slots:
            is_free[(slot + displacement) % size :: size] = False
    return displacements
