"""The letters that templates join to a slot's value, as in `{area}s`. The network points at whole words."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from deixis.core.tokenization import split_words
from deixis.templates.graph import (
    AlternativeNode,
    ConcatenationNode,
    Node,
    SlotNode,
    SubstitutionNode,
    TextNode,
)

MAX_FRAGMENTS = 200  # of one expression or slot; the shortest are kept
MAX_AFFIX_LENGTH = 40

type _Fragment = tuple[str, bool]  # leading letters, and whether the word ends after them
type _OpenAffixes = dict[SlotNode, list[str]]  # the letters from each slot to the end of an expression

_BOUNDARY: list[_Fragment] = [("", True)]


def find_affixes(roots: Iterable[Node], *, is_prefix: bool) -> dict[SlotNode, set[str]]:
    """Return the lowercase prefixes or suffixes of each slot. Prefixes are the suffixes of the reversed templates."""
    direction = -1 if is_prefix else 1
    affixes: dict[SlotNode, set[str]] = defaultdict(set)

    def record_affixes(slot: SlotNode, texts: Iterable[str]) -> None:
        affixes[slot].update(text[::direction] for text in texts if text)

    @cache
    def list_fragments(node: Node) -> list[_Fragment]:
        if isinstance(node, TextNode):
            length = split_words(f"a{node.text[::direction]}")[0][1] - 1
            return [(node.text[::direction][:length].lower(), length < len(node.text))]
        if isinstance(node, AlternativeNode):
            return _keep_shortest(fragment for child in node.children for fragment in list_fragments(child))
        if not isinstance(node, ConcatenationNode | SubstitutionNode):
            return _BOUNDARY
        fragments = [("", False)]
        for child in node.children[::direction]:
            if open_texts := [text for text, is_complete in fragments if not is_complete]:
                complete_fragments = [fragment for fragment in fragments if fragment[1]]
                fragments = _keep_shortest([*complete_fragments, *_join_fragments(open_texts, list_fragments(child))])
        return fragments

    @cache
    def list_open_affixes(node: Node) -> _OpenAffixes:
        if isinstance(node, SlotNode):
            return {node: [""]}
        open_affixes: _OpenAffixes = {}
        for child in node.children[::direction] if node.slots else ():
            if not isinstance(node, AlternativeNode):
                next_fragments = list_fragments(child) if isinstance(node, ConcatenationNode) else _BOUNDARY
                for slot, texts in list(open_affixes.items()):
                    fragments = _join_fragments(texts, next_fragments)
                    record_affixes(slot, (text for text, is_complete in fragments if is_complete))
                    open_affixes[slot] = [text for text, is_complete in fragments if not is_complete]
            for slot, texts in list_open_affixes(child).items():
                open_affixes[slot] = sorted({*open_affixes.get(slot, ()), *texts})[:MAX_FRAGMENTS]
            open_affixes = {slot: texts for slot, texts in open_affixes.items() if texts}
        return open_affixes

    for root in roots:
        for slot, texts in list_open_affixes(root).items():
            record_affixes(slot, texts)
    return affixes


def _join_fragments(texts: Iterable[str], fragments: list[_Fragment]) -> list[_Fragment]:
    return _keep_shortest((text + addition, is_complete) for text in texts for addition, is_complete in fragments)


def _keep_shortest(fragments: Iterable[_Fragment]) -> list[_Fragment]:
    distinct_fragments = {fragment for fragment in fragments if len(fragment[0]) <= MAX_AFFIX_LENGTH}
    return sorted(distinct_fragments, key=lambda fragment: (len(fragment[0]), fragment))[:MAX_FRAGMENTS]
