"""Conversion between frames and symbol sequences.

With L labels, symbol `i` opens label `i`, symbol `L + i` closes it, and symbol `2L + k` points at word `k`.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from deixis.core.errors import DataError
from deixis.core.frame import Frame, Slot, Span
from deixis.decoding.grammar import Grammar
from deixis.decoding.variants import Variant, collect_constants, encode_variant


class Label(NamedTuple):
    """An intent with its variant, or a slot with its role and group. Each combination is a separate output class."""

    kind: str  # "intent" or "slot"
    name: str
    role: str | None = None
    group: str | None = None
    variant: str | None = None  # a result of `encode_variant`

    @classmethod
    def from_node(cls, node: Frame | Slot) -> Label:
        """Return the label of `node` itself. That of an intent includes its constants and its slots' list names."""
        if isinstance(node, Frame):
            return cls("intent", node.intent, variant=encode_variant(node.slots, node.context_slots))
        return cls("slot", node.name, node.role, node.group)

    def to_answer_label(self, slot_name: str) -> Label:
        """Return the label of this intent in a second turn that has only `slot_name`: its list, and no constants."""
        if self.variant is None:
            return self
        list_name = Variant.from_json(self.variant).get_list_name(slot_name, 0)
        return self._replace(variant=encode_variant([Slot(slot_name, "", (), "", list_name=list_name)]))

    def to_stored(self) -> tuple[str | None, ...]:
        """Return the label's manifest entry. An unset variant is omitted, which keeps fingerprints stable."""
        return self[:-1] if self.variant is None else self[:]


def collect_labels(frames: Iterable[Frame], extra_labels: Iterable[Label] = ()) -> list[Label]:
    """Return the distinct labels at every depth of `frames`, and `extra_labels`, sorted with the intents first."""
    labels = set(extra_labels)
    for frame in frames:
        labels.add(Label.from_node(frame))
        for slot in frame.all_slots():
            if not slot.is_constant:
                labels.update([Label.from_node(slot), *map(Label.from_node, slot.intents)])
    return sorted(labels, key=lambda label: [part or "" for part in label])


def find_overlapping_words(spans: Sequence[Span], words: Sequence[Span]) -> list[int]:
    """Return the indices of the words that overlap any of `spans`. A pointer cannot select part of a word."""
    return [k for k, (start, end) in enumerate(words) if any(left < end and start < right for left, right in spans)]


def merge_word_spans(indices: Iterable[int], words: Sequence[Span]) -> tuple[Span, ...]:
    """Return one character span for each run of consecutive word indices, in text order."""
    indices = list(indices)
    if indices and indices == [*range(indices[0], indices[-1] + 1)]:
        return ((words[indices[0]][0], words[indices[-1]][1]),)
    spans: list[Span] = []
    previous_index = -2
    for index in sorted(set(indices)):
        spans.append((spans.pop()[0], words[index][1]) if index == previous_index + 1 else words[index])
        previous_index = index
    return tuple(spans)


def _build_frame(intent: str, variant_json: str | None, slots: list[Slot], spans: tuple[Span, ...] | None) -> Frame:
    if variant_json is None:
        return Frame(intent, tuple(slots), spans)
    variant = Variant.from_json(variant_json)
    return Frame(intent, variant.complete_slots(slots), spans, tuple(variant.context_slots))


class Vocabulary:
    """The output symbols of a model with the given labels."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = list(labels)
        self.ids = {label: index for index, label in enumerate(labels)}
        self.first_close = len(labels)
        self.first_pointer = 2 * len(labels)
        self.intents = [label.name for label in labels if label.kind == "intent"]  # repeats a name for each variant
        self.slot_names = sorted({label.name for label in labels if label.kind == "slot"})  # of slots with words
        self.intent_names = list(dict.fromkeys(self.intents))
        self.has_variants = any(label.variant for label in labels)

    @cached_property
    def constant_labels(self) -> list[Label]:
        """The distinct labels of the constant slots, which are not output classes."""
        return list(dict.fromkeys(map(Label.from_node, collect_constants(label.variant for label in self.labels))))

    @cached_property
    def public_slot_names(self) -> list[str]:
        """The sorted names of all slots that a frame can have, including constants."""
        return sorted({*self.slot_names, *(label.name for label in self.constant_labels)})

    def list_intent_slots(self, grammar: Grammar) -> dict[str, list[str]]:
        """Return the sorted names of each intent's constants and of the slots that `grammar` allows directly in it."""
        slot_names: dict[str, set[str]] = {intent: set() for intent in self.intent_names}
        for intent_id, intent in enumerate(self.intents):
            children = grammar.child_sets[grammar.children[intent_id]]
            slot_names[intent].update(self.labels[child].name for child in children)
            slot_names[intent].update(slot.name for slot in collect_constants([self.labels[intent_id].variant]))
        return {intent: sorted(names) for intent, names in slot_names.items()}

    def to_symbols(self, frame: Frame, words: Sequence[Span], every_word: bool = True) -> list[int]:
        """Linearize `frame`. If `every_word` is false, omit the words outside all slots, as the paper's flat form does.

        Raises `DataError` if a node covers a word that its parent does not.
        """

        def linearize_node(node: Frame | Slot, covered: list[int], include_own_words: bool = True) -> list[int]:
            parts: list[tuple[int, int, list[int]]] = []  # first word, negated length, symbols
            own_words, label = set(covered), Label.from_node(node)
            for child in node.slots if isinstance(node, Frame) else node.intents:
                if isinstance(child, Slot) and child.is_constant:
                    continue
                child_words = covered if child.spans is None else find_overlapping_words(child.spans, words)
                if not set(child_words).issubset(covered):
                    raise DataError(f"{Label.from_node(child).name} covers words outside its parent {label.name}")
                own_words.difference_update(child_words)
                first_word = child_words[0] if child_words else len(words)
                parts.append((first_word, -len(child_words), linearize_node(child, child_words)))
            parts += [(word, 0, [self.first_pointer + word]) for word in own_words if include_own_words]
            label_id = self.ids[label]
            return [label_id, *(symbol for *_, part in sorted(parts) for symbol in part), self.first_close + label_id]

        return linearize_node(frame, list(range(len(words))), every_word)

    def to_frame(
        self, symbols: Sequence[int], text: str, words: Sequence[Span], disfluency_mask: Sequence[bool] = ()
    ) -> Frame:
        """Invert `to_symbols`. `symbols` must be well formed; each slot's value is its text.

        No span covers a word at which `disfluency_mask` is true. A node that has only such words is dropped.
        """
        if any(disfluency_mask):
            symbols = self._remove_words(symbols, disfluency_mask)
        first_close, first_pointer = self.first_close, self.first_pointer
        word_indices: list[int] = []
        slots: list[Slot] = []
        intents: list[Frame] = []
        open_nodes: list[tuple[int, int, int]] = []  # the lengths of the three lists above at each opening
        for symbol in symbols[1:-1]:
            if symbol >= first_pointer:
                word_indices.append(symbol - first_pointer)
            elif symbol < first_close:
                open_nodes.append((len(word_indices), len(slots), len(intents)))
            else:
                word_start, slot_start, intent_start = open_nodes.pop()
                kind, name, role, group, variant = self.labels[symbol - first_close]
                spans = merge_word_spans(word_indices[word_start:], words)
                if kind == "slot":
                    if nested := intents[intent_start:]:
                        nested = [
                            Frame(f.intent, f.slots, None, f.context_slots) if f.spans == spans else f for f in nested
                        ]
                        del intents[intent_start:]
                    slots.append(Slot.from_spans(text, name, spans, intents=nested, role=role, group=group))
                else:
                    intents.append(_build_frame(name, variant, slots[slot_start:], spans))
                    del slots[slot_start:]
        root = self.labels[symbols[0]]
        return _build_frame(root.name, root.variant, slots, None)

    def _remove_words(self, symbols: Sequence[int], mask: Sequence[bool]) -> list[int]:
        kept_symbols = [symbols[0]]
        pointer_count = kept_pointer_count = 0
        open_nodes: list[tuple[int, int, int]] = []  # the length of `kept_symbols` and both counts at each opening
        for symbol in symbols[1:-1]:
            if symbol >= self.first_pointer:
                pointer_count += 1
                if mask[symbol - self.first_pointer]:
                    continue
                kept_pointer_count += 1
            elif symbol < self.first_close:
                open_nodes.append((len(kept_symbols), pointer_count, kept_pointer_count))
            else:
                position, initial_count, initial_kept_count = open_nodes.pop()
                if pointer_count > initial_count and kept_pointer_count == initial_kept_count:
                    del kept_symbols[position:]
                    continue
            kept_symbols.append(symbol)
        return [*kept_symbols, symbols[-1]]
