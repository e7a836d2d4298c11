"""TOP's bracket notation: `[IN:PLAY play [SL:ARTIST Björk ] ]`.

A backslash makes the next character literal, so words may contain brackets and labels may contain spaces.
"""

import re
from collections.abc import Iterator, Sequence

from deixis.core.errors import DataError
from deixis.core.frame import Frame, Slot, Span
from deixis.core.limits import MAX_DEPTH

_LABEL = r"(?:[^\s\[\]\\]++|\\[^\x00-\x1f\x85\u2028\u2029])++"  # a label cannot contain a line break
# An opening bracket with its kind and label, a run of words, or any other single character.
_TOKEN = re.compile(rf"(?s)\[((?ai:IN|SL)):({_LABEL})(?!\\)|((?:[^\[\]\\]++|\\.)++)|(.)")


def to_top(text: str, frame: Frame) -> str:
    """Serialize `frame`, whose spans index `text`, as a tree on one line.

    Each slot contains all of its words. A word that two slots share is therefore written in both, and the words that
    interrupt a discontinuous slot follow it. The notation cannot represent values, roles and groups.
    """
    return " ".join(_serialize_node(text, frame, [(0, len(text))]))


def _serialize_node(text: str, node: Frame | Slot, spans: Sequence[Span]) -> Iterator[str]:
    children: list[tuple[Frame | Slot, Sequence[Span]]]
    if isinstance(node, Frame):
        kind, label, children = "IN", node.intent, [(slot, slot.spans) for slot in node.slots]
    else:
        kind, label = "SL", node.name
        children = [(frame, spans if frame.spans is None else frame.spans) for frame in node.intents]

    parts: list[tuple[int, list[str]]] = []
    start = 0
    for child, child_spans in children:
        start = min(child_spans)[0] if child_spans else start  # an empty child follows its previous sibling
        parts.append((start, list(_serialize_node(text, child, child_spans))))
    for start, end in _subtract_spans(spans, sorted(span for _, child_spans in children for span in child_spans)):
        parts.append((start, re.sub(r"[\[\]\\]", r"\\\g<0>", text[start:end]).split()))

    yield f"[{kind}:" + re.sub(r"[\s\[\]\\]", r"\\\g<0>", label)
    for _, words in sorted(parts, key=lambda part: part[0]):
        yield from words
    yield "]"


def _subtract_spans(spans: Sequence[Span], covered: list[Span]) -> Iterator[Span]:
    for start, end in spans:
        for covered_start, covered_end in covered:
            if start < min(covered_start, end):
                yield start, min(covered_start, end)
            start = max(start, covered_end)
        if start < end:
            yield start, end


class _OpenBracket:
    """A bracket on the parser's stack. Its span is empty until it contains a word."""

    __slots__ = ("end", "intents", "is_intent", "label", "slots", "start")

    def __init__(self, is_intent: bool, label: str) -> None:
        self.is_intent, self.label = is_intent, label
        self.start = self.end = 0
        self.slots: list[Slot] = []
        self.intents: list[_OpenBracket] = []

    def extend_span(self, start: int, end: int) -> None:
        if start < end:
            self.start, self.end = self.start if self.end else start, end

    @property
    def spans(self) -> tuple[Span, ...]:
        return ((self.start, self.end),) if self.end else ()

    def to_slot(self, text: str) -> Slot:
        spans, words = self.spans, text[self.start : self.end]
        intents = [Frame(i.label, tuple(i.slots), None if i.spans == spans else i.spans) for i in self.intents]
        return Slot(self.label, words, spans, words, tuple(intents))


def from_top(text: str, tree: str) -> Frame:
    """Parse `tree` into a frame whose spans index `text`. The two may differ in whitespace only.

    Raises `DataError` if `tree` is malformed or does not match `text`.
    """
    stack: list[_OpenBracket] = []
    root, position = None, 0
    for kind, label, words, other in _TOKEN.findall(tree.lstrip()):
        if words.isspace():
            continue
        if root is not None:
            raise DataError("the tree has text after the closing bracket of its root")
        if kind:
            is_intent = kind.upper() == "IN"
            if is_intent != (len(stack) % 2 == 0):
                raise DataError(f"invalid nesting of {label!r}: the root is an intent, and intents and slots alternate")
            if len(stack) == MAX_DEPTH:
                raise DataError(f"the tree is nested more than {MAX_DEPTH} deep")
            stack.append(_OpenBracket(is_intent, _unescape_text(label)))
        elif not stack:
            raise DataError("a tree must start with [IN:")
        elif words:
            start, position = locate_words(text, _unescape_text(words), position)
            stack[-1].extend_span(start, position)
        elif other != "]":
            raise DataError(f"the tree has a stray {other}: expected [IN:NAME, [SL:NAME or the escape \\{other}")
        elif len(stack) == 1:
            root = stack.pop()
        else:
            closed = stack.pop()
            stack[-1].extend_span(closed.start, closed.end)
            if closed.is_intent:
                stack[-1].intents.append(closed)
            else:
                stack[-1].slots.append(closed.to_slot(text))
    if root is None:
        raise DataError(f"the bracket of {stack[-1].label!r} is never closed" if stack else "the tree is empty")
    check_text_consumed(text, position)
    return Frame(root.label, tuple(root.slots))


def _unescape_text(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text


def locate_words(text: str, words: str, position: int) -> Span:
    """Return the span of `words`, which must come next in `text` after `position`, ignoring whitespace."""
    words = words.strip()
    if not words:
        return position, position
    while text[position : position + 1].isspace():
        position += 1
    start = position
    if text.startswith(words, start):
        return start, start + len(words)
    for character in "".join(words.split()):
        while text[position : position + 1].isspace():
            position += 1
        if not text.startswith(character, position):
            raise DataError(f"the annotation has {words[:40]!r} where the text has {text[start : start + 40]!r}")
        position += 1
    return start, position


def check_text_consumed(text: str, position: int) -> None:
    """Raise `DataError` if `text` has words after `position`, the end of the last `locate_words` span."""
    if rest := text[position:].strip():
        raise DataError(f"the annotation omits the end of the text, {rest[:40]!r}")
