"""Induction of the grammar and of the draft head's classes from the training samples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from deixis.core.errors import DataError
from deixis.core.frame import COMBINE
from deixis.core.limits import MAX_DEPTH
from deixis.decoding.grammar import Grammar
from deixis.decoding.variants import Variant
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.samples import Sample, has_sequential_pointers

MAX_CHAINS = 320
_ROOT_PARENT = -1  # stands for the parent of the root intent


class DraftTargets(NamedTuple):
    """What the draft head must predict for each word, at the first pointer to that word."""

    chains: list[tuple[int, ...]]  # the labels that open immediately before the pointer
    depths: list[int]  # the depth after the closing symbols that follow it; 0 for a word without a pointer


def compute_draft_targets(symbols: Sequence[int], vocabulary: Vocabulary, word_count: int) -> DraftTargets:
    """Convert a symbol sequence to per-word classes. Repeated pointers to a word are ignored."""
    chains: list[tuple[int, ...]] = [()] * word_count
    depths = [0] * word_count
    chain: tuple[int, ...] = ()
    depth, current_word = 1, None  # the word whose depth the following closing symbols reduce
    for symbol in symbols[1:-1]:
        if symbol < vocabulary.first_close:
            depth, chain, current_word = depth + 1, (*chain, symbol), None
            continue
        if symbol < vocabulary.first_pointer:
            depth -= 1
        else:
            word_index = symbol - vocabulary.first_pointer
            current_word = None if depths[word_index] else word_index
            if current_word is not None:
                chains[current_word] = chain
        if current_word is not None:
            depths[current_word] = depth
        chain = ()
    return DraftTargets(chains, depths)


def find_common_chains(samples: Iterable[Sample], vocabulary: Vocabulary) -> list[list[int]]:
    """Return up to `MAX_CHAINS` classes for the draft head: the empty chain, then the others by frequency."""
    counts = Counter(
        chain
        for sample in samples
        for chain in compute_draft_targets(sample.symbols, vocabulary, len(sample.pieces)).chains
    )
    del counts[()]
    return [[], *(list(chain) for chain, _ in counts.most_common(MAX_CHAINS - 1))]


def induce_grammars(samples: Sequence[Sample], vocabulary: Vocabulary, every_word: bool) -> tuple[Grammar, Grammar]:
    """Return a grammar that allows any slot in any intent, and a strict one that allows only the pairs in `samples`."""
    labels = vocabulary.labels
    nestings = {nesting for sample in samples for nesting in _iterate_nestings(sample.symbols, vocabulary)}
    nestings |= set(_iterate_answer_nestings(nestings, vocabulary))
    observed_depth = max(depth for _, _, depth in nestings)
    if observed_depth > MAX_DEPTH:
        raise DataError(f"an example may nest intents and slots to a depth of {MAX_DEPTH}; got {observed_depth}")
    may_be_empty = {
        symbol
        for sample in samples
        for symbol, next_symbol in pairwise(sample.symbols)
        if next_symbol == symbol + vocabulary.first_close and symbol < vocabulary.first_close
    }
    free_pointers = not all(has_sequential_pointers(sample, vocabulary) for sample in samples if sample.symbols)

    def build_grammar(children_by_parent: list[list[int]]) -> Grammar:
        return Grammar(
            *index_child_sets(children_by_parent),
            may_be_empty=sorted(may_be_empty),
            max_depth=min(observed_depth + 2, MAX_DEPTH),
            every_word=every_word,
            free_pointers=free_pointers,
        )

    parent_ids = [*range(len(labels)), _ROOT_PARENT]
    observed_children = [
        sorted({child for parent, child, _ in nestings if parent == parent_id}) for parent_id in parent_ids
    ]
    intent_ids, slot_ids = (
        [label_id for label_id, label in enumerate(labels) if label.kind == kind and label.name != COMBINE]
        for kind in ("intent", "slot")
    )
    has_nested_intents = any(observed_children[slot_id] for slot_id in slot_ids)
    # A slot that always names its list may open only in a variant that does, so that no closed list is bypassed.
    listed_names = [{name for name, _ in Variant.from_json(label.variant).lists} for label in labels]
    unrestricted_names = {label.name for label in labels}.difference(*listed_names) | {
        labels[child].name
        for parent, child, _ in nestings
        if parent != _ROOT_PARENT and labels[child].name not in listed_names[parent]
    }

    def get_default_children(parent_id: int) -> list[int]:
        if parent_id == _ROOT_PARENT:
            return intent_ids
        if labels[parent_id].kind == "intent":
            allowed_names = set() if labels[parent_id].name == COMBINE else unrestricted_names | listed_names[parent_id]
            return [slot_id for slot_id in slot_ids if labels[slot_id].name in allowed_names]
        return intent_ids if has_nested_intents or labels[parent_id].name == COMBINE else []

    all_children = [
        sorted({*get_default_children(parent_id), *observed_children[parent_id]}) for parent_id in parent_ids
    ]
    return build_grammar(all_children), build_grammar(observed_children)


def index_child_sets(children_by_parent: Sequence[list[int]]) -> tuple[list[list[int]], list[int]]:
    """Return the `child_sets` and `children` of a `Grammar`."""
    child_sets = [list(children) for children in dict.fromkeys(map(tuple, children_by_parent))]
    return child_sets, [child_sets.index(children) for children in children_by_parent]


def _iterate_answer_nestings(
    nestings: Iterable[tuple[int, int, int]], vocabulary: Vocabulary
) -> Iterator[tuple[int, int, int]]:
    """Yield the nestings of the second turns whose intent label differs from their command's."""
    for parent, child, depth in nestings:
        if depth == 2 and (label := vocabulary.labels[parent]).variant:
            answer_id = vocabulary.ids.get(label.to_answer_label(vocabulary.labels[child].name))
            if answer_id is not None:
                yield from [(_ROOT_PARENT, answer_id, 1), (answer_id, child, 2)]


def _iterate_nestings(symbols: Sequence[int], vocabulary: Vocabulary) -> Iterator[tuple[int, int, int]]:
    """Yield (parent label, child label, child depth) for each opening symbol."""
    stack = [_ROOT_PARENT]
    for symbol in symbols:
        if symbol < vocabulary.first_close:
            yield stack[-1], symbol, len(stack)
            stack.append(symbol)
        elif symbol < vocabulary.first_pointer:
            stack.pop()
