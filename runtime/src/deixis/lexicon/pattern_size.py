"""Estimates the compiled size of a regex. `regex` unrolls repetitions, so nested ones need exponential memory."""

import re

MAX_UNROLLED_CHARACTERS = 50_000  # added to one regex by unrolling; each takes a few hundred bytes when compiled

_CHARACTER_SET = r"\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\]"
_QUANTIFIER = r"\{(?P<min_count>[0-9]*)(?:,[0-9]*)?\}[?+]?|[*+?][?+]?"
_TOKEN = re.compile(
    rf"(?P<comment>\(\?#[^)]*\))|(?P<quantifier>{_QUANTIFIER})|\\[pPN]\{{[^}}]*\}}|\\.|{_CHARACTER_SET}|.", re.DOTALL
)
_VERBOSE_FLAG = re.compile(r"\(\?[A-Za-z01]*x")
_VERBOSE_FILLER = re.compile(rf"(?P<literal>\(\?#[^)]*\)|\\.|{_CHARACTER_SET})|\s+|#[^\n]*", re.DOTALL)


def check_pattern_size(expression: str) -> None:
    """Raise `ValueError` if unrolling the repetitions of `expression` adds over `MAX_UNROLLED_CHARACTERS`."""
    _check_unrolled_size(expression)
    if _VERBOSE_FLAG.search(expression):  # The flag can apply to only a part, so both readings must pass.
        _check_unrolled_size(_VERBOSE_FILLER.sub(lambda match: match["literal"] or "", expression))


def _check_unrolled_size(expression: str) -> None:
    size = added_size = operand_size = 0
    group_starts = []  # the value of `size` at each open group
    for token in _TOKEN.finditer(expression):
        if token["quantifier"]:
            # The compiler emits one copy of the operand for each mandatory repetition, and one for the loop.
            min_count = 1 if token[0].startswith("+") else int(token["min_count"] or 0)
            size += operand_size * min_count
            added_size += operand_size * min_count
            operand_size *= min_count + 1
            if added_size > MAX_UNROLLED_CHARACTERS:
                raise ValueError(
                    f"its repetitions expand to more than {MAX_UNROLLED_CHARACTERS:,} characters "
                    f"at {token[0]!r}; reduce their minimum counts or their nesting"
                )
        elif not token["comment"]:
            if token[0] == "(":
                group_starts.append(size)
            size += len(token[0])
            operand_size = len(token[0])
            if token[0] == ")":
                operand_size = size - (group_starts.pop() if group_starts else 0)
