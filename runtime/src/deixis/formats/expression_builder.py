"""Construction of a template expression from a stream of words, brackets and separators, without recursion."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from deixis.core.errors import DataError
from deixis.core.template import Alternative, Concatenation, Expression

MAX_BRACKET_DEPTH = 24

_CLOSING_BRACKETS = {"(": ")", "[": "]"}


def join_words(items: Sequence[Expression]) -> Expression:
    """Return `items` in order, separated by spaces."""
    if all(isinstance(item, str) for item in items):
        return " ".join(map(str, items))
    return items[0] if len(items) == 1 else Concatenation(tuple(part for item in items for part in (" ", item))[1:])


def join_alternatives(items: Sequence[Expression]) -> Expression:
    """Return the alternative of `items`, or the item itself if there is only one."""
    return items[0] if len(items) == 1 else Alternative(tuple(items))


@dataclass
class _Group:
    bracket: str
    branches: list[list[Expression]] = field(default_factory=lambda: [[]])


class ExpressionBuilder:
    """A stack of open groups. `optional_bracket` opens an optional group, and the other bracket a required one."""

    def __init__(self, optional_bracket: str) -> None:
        self._optional_bracket, self._groups = optional_bracket, [_Group("")]

    @property
    def items(self) -> list[Expression]:
        """The mutable list of the items in the current branch of the innermost open group."""
        return self._groups[-1].branches[-1]

    def open_group(self, bracket: str) -> None:
        """Start a group at "(" or "["."""
        if len(self._groups) > MAX_BRACKET_DEPTH:
            raise DataError(f"the brackets exceed the maximum depth of {MAX_BRACKET_DEPTH}")
        self._groups.append(_Group(bracket))

    def start_branch(self) -> None:
        """Start the next alternative of the innermost open group."""
        self._groups[-1].branches.append([])

    def close_group(self, bracket: str) -> Expression:
        """End the innermost open group at ")" or "]", and return it without adding it to `items`."""
        if bracket != _CLOSING_BRACKETS.get(self._groups[-1].bracket):
            raise DataError(f"unmatched {bracket!r}")
        return self._build_group(self._groups.pop())

    def build_expression(self) -> Expression:
        """Return the whole expression. Raises `DataError` if a group is still open."""
        if len(self._groups) > 1:
            raise DataError(f"unmatched {self._groups[-1].bracket!r}")
        return self._build_group(self._groups[0])

    def _build_group(self, group: _Group) -> Expression:
        branches = [join_words(branch) for branch in group.branches]
        return join_alternatives([*branches, ""] if group.bracket == self._optional_bracket else branches)
