"""A cache of lexicons, for callers that pass the same `entities` option with every utterance."""

from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any, NamedTuple

from deixis.lexicon.lexicon import KnownValues, Lexicon, require_mapping

_CACHE_SIZE = 32  # entries in each of the two LRU caches
_MIN_LONG_LIST_LENGTH = 1000  # A long list is cached separately, so a change to another slot does not rebuild it.


class LexiconCache:
    """A thread-safe cache that compares arguments by value, so a list that was mutated in place is rebuilt."""

    def __init__(self) -> None:
        self._long_list_cache, self._short_list_cache = _LruCache(max_versions=2), _LruCache(max_versions=8)

    def get(self, values: KnownValues | Lexicon) -> Lexicon:
        """Return the lexicon of `values`, building only its uncached parts. A `Lexicon` is returned unchanged."""
        if isinstance(values, Lexicon):
            return values
        lexicons, short_lists = [], {}
        for slot_name, slot_values in require_mapping(values).items():
            if isinstance(slot_values, Sized) and len(slot_values) < _MIN_LONG_LIST_LENGTH:
                short_lists[slot_name] = slot_values
            else:
                lexicons.append(self._long_list_cache.get({slot_name: slot_values}))
        if short_lists or not lexicons:
            lexicons.append(self._short_list_cache.get(short_lists))
        return sum(lexicons[1:], lexicons[0])


class _CacheEntry(NamedTuple):
    snapshot: KnownValues
    lexicon: Lexicon


class _LruCache:
    """Keeps at most `max_versions` entries per set of slot names, which bounds the memory of a list that changes."""

    def __init__(self, max_versions: int) -> None:
        self._max_versions = max_versions
        # Most recent first. The tuple is replaced, never mutated, so no lock is needed: at worst, two threads build
        # the same lexicon.
        self._entries: tuple[_CacheEntry, ...] = ()

    def get(self, values: KnownValues) -> Lexicon:
        """Return the lexicon of `values`, building it on a miss, and make its entry the most recent."""
        entry = self._find_entry(values)
        if entry is None:
            values = _take_snapshot(values)
            entry = self._find_entry(values) or _CacheEntry(values, Lexicon.of(values))
        if not self._entries or self._entries[0] is not entry:
            other_entries = [other for other in self._entries if other is not entry]
            version_ids = [id(other) for other in other_entries if other.snapshot.keys() == values.keys()]
            evicted_ids = version_ids[self._max_versions - 1 :]
            self._entries = (entry, *[other for other in other_entries if id(other) not in evicted_ids])[:_CACHE_SIZE]
        return entry.lexicon

    def _find_entry(self, values: KnownValues) -> _CacheEntry | None:
        with suppress(ValueError):  # A NumPy array compares elementwise; the caller retries with its snapshot, a list.
            for entry in self._entries:
                if entry.snapshot == values:
                    return entry
        return None


def _take_snapshot(value: Any, max_depth: int = 3) -> Any:
    """Return a copy that equals `value` until `value` is mutated. A tuple is not copied, so it compares by identity."""
    if not max_depth or isinstance(value, str | bytes | tuple | frozenset) or not isinstance(value, Iterable):
        return value
    if isinstance(value, Mapping):
        return {key: _take_snapshot(item, max_depth - 1) for key, item in value.items()}
    return set(value) if isinstance(value, set) else list(value)
