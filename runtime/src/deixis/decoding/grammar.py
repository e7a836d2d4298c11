"""The pushdown automaton that decides which symbols are legal after a prefix.

Every reachable state has a legal continuation to a complete sequence, and every legal sequence is finite.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

# No label may open at or after position SYMBOLS_PER_WORD * word_count + 2 * max_depth.
SYMBOLS_PER_WORD = 8


class Step(NamedTuple):
    """The decoder's input at one position, in the column order of the graph input `steps`. -1 means none."""

    previous_symbol: int
    open_label: int  # of the innermost open node
    position: int  # the number of symbols so far
    last_word: int  # the word of the most recent pointer
    cursor: int  # the first word that no pointer has consumed


type StepFields = tuple[int, int, int, int, int]  # a `Step` as a plain tuple, which is faster to create


# A parse creates these two objects for each symbol. They are immutable by convention: a plain class with slots is
# faster to construct than a frozen dataclass or a named tuple.
class OpenNode:
    """An intent or slot that has been opened and not yet closed."""

    __slots__ = ("depth", "initial_pointer_count", "label", "last_word", "parent")

    def __init__(
        self, label: int, depth: int, initial_pointer_count: int, last_word: int, parent: OpenNode | None
    ) -> None:
        self.label = label
        self.depth = depth  # 1 for the root
        self.initial_pointer_count = initial_pointer_count  # pointers emitted before this node opened
        self.last_word = last_word  # of this node's own pointers; tracked only under `Grammar.free_pointers`
        self.parent = parent


class DecoderState:
    """The automaton's state after a prefix. It has every field of `Step`."""

    __slots__ = (
        "consumed_mask",
        "cursor",
        "last_word",
        "node",
        "open_label",
        "pointer_count",
        "position",
        "previous_symbol",
    )

    def __init__(
        self,
        previous_symbol: int,
        position: int,
        last_word: int,
        cursor: int,
        node: OpenNode | None,
        consumed_mask: int,
        pointer_count: int,
    ) -> None:
        self.previous_symbol = previous_symbol
        self.position = position
        self.last_word = last_word
        self.cursor = cursor
        self.node = node  # the innermost open node
        self.open_label = -1 if node is None else node.label
        self.consumed_mask = consumed_mask  # bit k is set once a pointer has consumed word k
        self.pointer_count = pointer_count

    @property
    def is_complete(self) -> bool:
        """Whether the root has been opened and closed."""
        return self.node is None and self.position > 0

    def to_step(self) -> Step:
        """Return the decoder input from which the next symbol is scored."""
        return Step(*get_step_fields(self))


get_step_fields: Callable[[DecoderState], StepFields] = attrgetter(*Step._fields)

INITIAL_STATE = DecoderState(
    previous_symbol=-1, position=0, last_word=-1, cursor=0, node=None, consumed_mask=0, pointer_count=0
)


@dataclass(frozen=True, slots=True)
class Grammar:
    """The automaton's tables. The field names are manifest keys. `deixis.decoding.vocabulary` defines the symbols."""

    child_sets: list[list[int]]  # distinct sets of labels
    children: list[int]  # for each label, then for the empty stack: the index of the set that may open inside it
    may_be_empty: list[int]  # the labels that may close without a pointer
    max_depth: int
    every_word: bool = True  # the root closes only after all words are consumed
    free_pointers: bool = False  # a slot may skip words, and may point at consumed words

    @property
    def label_count(self) -> int:
        """The number of labels, which is also the first closing symbol. The first pointer is twice this number."""
        return len(self.children) - 1

    def advance(self, state: DecoderState, symbol: int, word_count: int) -> DecoderState | None:
        """Return the state after `symbol` in an utterance of `word_count` words, or None if `symbol` is illegal."""
        label_count = len(self.children) - 1
        node, cursor, pointer_count = state.node, state.cursor, state.pointer_count
        last_word, consumed_mask = state.last_word, state.consumed_mask
        if symbol < label_count:  # an opening
            depth = node.depth if node else 0
            if (
                depth >= self.max_depth
                or symbol not in self.child_sets[self.children[state.open_label]]
                or state.position >= SYMBOLS_PER_WORD * word_count + 2 * self.max_depth
                or (cursor == word_count and not self.free_pointers and symbol not in self.may_be_empty)
            ):
                return None
            node = OpenNode(symbol, depth + 1, pointer_count, -1, node)
        elif node is None:
            return None
        elif (word := symbol - 2 * label_count) >= 0:  # a pointer
            if node.parent is None:
                is_legal = word == cursor and self.every_word
            else:
                is_legal = word > node.last_word if self.free_pointers else word == cursor
            if not is_legal or word >= word_count:
                return None
            if self.free_pointers:
                node = OpenNode(node.label, node.depth, node.initial_pointer_count, word, node.parent)
            consumed_mask |= 1 << word
            cursor = (consumed_mask ^ (consumed_mask + 1)).bit_length() - 1  # the lowest clear bit
            last_word, pointer_count = word, pointer_count + 1
        else:  # a closing
            if node.parent is None:
                may_close = cursor == word_count or not self.every_word
            else:
                may_close = pointer_count > node.initial_pointer_count or node.label in self.may_be_empty
            if not may_close or symbol != label_count + node.label:
                return None
            node = node.parent
        return DecoderState(symbol, state.position + 1, last_word, cursor, node, consumed_mask, pointer_count)
