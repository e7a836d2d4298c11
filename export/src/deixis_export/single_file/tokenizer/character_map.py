"""SentencePiece's precompiled character map, as the `Precompiled` normalizer of `tokenizers` applies it.

The normalizer replaces each character by its rule, with one exception. A grapheme cluster of under 6 bytes is replaced
as a whole by the rule of its shortest prefix, so the marks after a character that has a rule are dropped.
"""

import base64
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex
from tokenizers import normalizers

from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import get_all_characters, look_up_rows

_MAX_SHORT_CLUSTER_BYTES = 5
_ZERO_WIDTH_JOINER = 0x200D
_PROBE_MARK = "\u0301"
_PROBE = "ª" + _PROBE_MARK  # a short cluster, which loses its mark unless an adjacent character joins it


class _Properties[T](NamedTuple):
    """A boolean graph value, or a set of code points, for each property that cluster boundaries depend on."""

    has_rule: T
    joins_previous: T
    joins_next: T
    is_control: T
    is_extender: T
    is_pictograph: T


class CharacterMap:
    """The rules of a `precompiled_charsmap`, which is in base64 as in a tokenizer.json."""

    def __init__(self, precompiled_charsmap: str) -> None:
        content = base64.b64decode(precompiled_charsmap)
        self._normalizer = normalizers.Precompiled(content)
        self.rules = dict(_read_rules(content))

    def is_supported(self) -> bool:
        """Return whether only rules for one character can apply to NFC text, as in the maps that implement NFKC."""
        return _PROBE[0] in self.rules and all(
            key[0] in self.rules or not unicodedata.is_normalized("NFC", key) for key in self.rules
        )

    def find_joining_characters(self) -> tuple[set[int], set[int]]:
        """Return the code points that join the cluster of the previous character, and those that join the next's.

        The normalizer is probed, because its Unicode version differs from that of the `regex` package.
        """
        joins_previous, joins_next = set(), set()
        for code_point in _find_code_points(r"[\p{M}\p{Cf}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=Prepend}]"):
            character = chr(code_point)
            mark_count = self.rules.get(character, character).count(_PROBE_MARK)
            if self._normalizer.normalize_str(_PROBE + character).count(_PROBE_MARK) > mark_count:
                joins_previous.add(code_point)
            if self._normalizer.normalize_str(character + _PROBE).count(_PROBE_MARK) > mark_count:
                joins_next.add(code_point)
        return joins_previous, joins_next

    def remove_dropped_marks(self, op: Builder, code_points: Value) -> Value:
        """Remove the characters that the normalizer drops from `code_points`, which must start and end with a space."""
        properties = self._look_up_properties(op, code_points)
        is_start = op.concatenate([True], ~_find_cluster_continuations(op, code_points, properties))
        starts = is_start.find_nonzero()
        byte_counts = op.ReduceSum(
            (code_points.to_column() >= [0, 0x80, 0x800, 0x10000]).cast(np.int64), [1], keepdims=0
        )
        byte_offsets = op.CumSum(byte_counts, 0, exclusive=1)[starts]
        is_short = op.concatenate(byte_offsets[1:] - byte_offsets[:-1], [1]) <= _MAX_SHORT_CLUSTER_BYTES
        is_replaced = (is_short & properties.has_rule[starts])[op.CumSum(is_start.cast(np.int64), 0) - 1]
        return code_points.apply_mask(is_start | ~is_replaced)

    def _look_up_properties(self, op: Builder, code_points: Value) -> _Properties[Value]:
        joins_previous, joins_next = self.find_joining_characters()
        code_point_sets = _Properties(
            has_rule={ord(key) for key in self.rules if len(key) == 1},
            joins_previous=joins_previous,
            joins_next=joins_next,
            is_control=_find_code_points(r"[\p{GCB=Control} ]"),  # no cluster crosses the space between two words
            is_extender=_find_code_points(r"[\p{GCB=Extend}\p{GCB=ZWJ}]"),
            is_pictograph=_find_code_points(r"\p{Extended_Pictographic}"),
        )
        default_row = [0] * len(code_point_sets)
        rows: dict[int, list[int]] = defaultdict(default_row.copy)
        for column, code_point_set in enumerate(code_point_sets):
            for code_point in code_point_set:
                rows[code_point][column] = 1
        columns = op.Transpose(look_up_rows(op, rows, default_row, code_points)).cast(np.bool_)
        return _Properties(*(columns[column] for column in range(len(default_row))))


def _find_cluster_continuations(op: Builder, code_points: Value, properties: _Properties[Value]) -> Value:
    """Return whether each character after the first continues a cluster, by rules GB4, GB5, GB9 and GB11 of UAX #29.

    The other rules join Hangul jamo, Indic consonants and regional indicators, which have no rule in NFC text.
    """
    is_joined = properties.joins_next[:-1] | properties.joins_previous[1:]
    is_next_to_control = properties.is_control[:-1] | properties.is_control[1:]
    is_base = ~properties.is_extender
    has_pictograph_base = properties.is_pictograph.apply_mask(is_base)[op.CumSum(is_base.cast(np.int64), 0) - 1]
    is_emoji_joiner = has_pictograph_base & code_points.equals(_ZERO_WIDTH_JOINER)
    return (is_joined & ~is_next_to_control) | (is_emoji_joiner[:-1] & properties.is_pictograph[1:])


def _find_code_points(character_class: str) -> set[int]:
    return set(map(ord, regex.findall(character_class, get_all_characters())))


def _read_rules(content: bytes) -> Iterator[tuple[str, str]]:
    """Yield each key that fits in a short cluster, and its replacement.

    `content` is the byte count of a darts-clone double-array trie, that trie, and the NUL-terminated replacements.
    """
    trie_size = int.from_bytes(content[:4], "little")
    units = np.frombuffer(content, "<u4", trie_size // 4, offset=4).astype(np.int64)
    replacements = content[4 + trie_size :]
    child_bases = np.arange(len(units)) ^ ((units >> 10) << ((units & 0x200) >> 6))
    edge_bytes, labels = np.arange(1, 256), units & 0x800000FF
    keys, nodes = [b""], np.zeros(1, np.int64)
    for _ in range(_MAX_SHORT_CLUSTER_BYTES):
        children = child_bases[nodes, None] ^ edge_bytes
        parents, edges = np.nonzero(labels[children] == edge_bytes)
        keys = [keys[parent] + bytes([byte]) for parent, byte in zip(parents, edge_bytes[edges], strict=True)]
        nodes = children[parents, edges]
        for index in np.flatnonzero(units[nodes] & 0x100):
            start = units[child_bases[nodes[index]]] & 0x7FFFFFFF
            yield keys[index].decode(), replacements[start : replacements.index(0, start)].decode()
