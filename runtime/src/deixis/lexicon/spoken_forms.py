"""Canonical forms of the English numbers and symbols that a speech recognizer can write in several ways."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion"
)
_IRREGULAR_ORDINALS = "first second third fifth eighth ninth twelfth"
# Other words never reach text2num, so it is imported only when needed.
NUMBER_WORDS = frozenset(
    [
        *_CARDINALS.split(),
        *_IRREGULAR_ORDINALS.split(),
        *(f"{word[:-1]}ieth" if word.endswith("y") else f"{word}th" for word in _CARDINALS.split()),
    ]
)
_SYMBOL_NAMES = {"&": "and", "+": "plus", "@": "at", "#": "number", "%": "percent"}
_INFIX_CONJUNCTIONS = ("+", "n")  # "Dan + Shay", "Guns N' Roses"
_DECADES = {
    f"{word[:-1]}ies": f"{tens}0s"
    for tens, word in enumerate([word for word in _CARDINALS.split() if word.endswith("ty")], 2)
}
# Single letters are omitted, because they are more often words or initials.
_ROMAN_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_GROUP_SEPARATOR = ","  # folding keeps it only between digits
_REPLACEABLE_WORDS = NUMBER_WORDS.union(
    _SYMBOL_NAMES, _INFIX_CONJUNCTIONS, _DECADES, _ROMAN_NUMERALS, [_GROUP_SEPARATOR]
)
_MAX_NUMBER_LENGTH = 8  # in words


class Token(NamedTuple):
    """The canonical form of the half-open word range from `start` to `end`."""

    text: str
    start: int
    end: int


def list_spoken_forms(words: Sequence[str]) -> list[list[Token]]:
    """Return up to two readings of the folded `words` with numbers in digits and symbols in words.

    The first keeps adjacent numbers apart and reads "+" as "and". The second joins them, as in "one eighty two" for
    182, and reads "+" as "plus". The list is empty if no word can be replaced.
    """
    if _REPLACEABLE_WORDS.isdisjoint(words):
        return []
    tokens = _convert_numbers([Token(word, index, index + 1) for index, word in enumerate(words) if word])
    separate_form: list[Token] = []
    joined_form: list[Token] = []
    previous_is_number = False
    for index, token in enumerate(tokens):
        named_token = token._replace(text=_SYMBOL_NAMES.get(token.text, token.text))
        is_conjunction = token.text in _INFIX_CONJUNCTIONS and 0 < index < len(tokens) - 1
        separate_form.append(token._replace(text="and") if is_conjunction else named_token)
        digits = "0" if previous_is_number and token.text in ("oh", "o") else token.text
        is_number = digits.isdigit() and digits != words[token.start]
        if is_number and previous_is_number:
            previous = joined_form.pop()
            named_token = Token(previous.text + digits, previous.start, token.end)
        joined_form.append(named_token)
        previous_is_number = is_number
    return [separate_form] if separate_form == joined_form else [separate_form, joined_form]


def _convert_numbers(tokens: list[Token]) -> list[Token]:
    """Replace each longest sequence of tokens that forms one number with a token of its plain digits."""
    converted_tokens: list[Token] = []
    start = 0
    while start < len(tokens):
        token, next_start = tokens[start], start + 1
        if token.text in NUMBER_WORDS:
            for end, last in enumerate(tokens[start : start + _MAX_NUMBER_LENGTH], start + 1):
                if last.text == "and":
                    continue
                if last.text not in NUMBER_WORDS:
                    break
                if digits := _parse_number(" ".join([part.text for part in tokens[start:end]])):
                    token, next_start = Token(digits, token.start, last.end), end
        elif token.text in _DECADES:
            token = token._replace(text=_DECADES[token.text])
        elif start > 0 and token.text in _ROMAN_NUMERALS:  # "Rocky II", but not the name "Vi"
            token = token._replace(text=_ROMAN_NUMERALS[token.text])
        elif start > 0 and token.text == _GROUP_SEPARATOR and next_start < len(tokens):
            group = tokens[next_start]
            if len(group.text) == 3 and group.text.isdigit():
                previous = converted_tokens.pop()
                token, next_start = Token(previous.text + group.text, previous.start, group.end), next_start + 1
        converted_tokens.append(token)
        start = next_start
    return converted_tokens


@lru_cache(maxsize=1024)
def _parse_number(phrase: str) -> str | None:
    """Return the digits of `phrase`, such as "21" or "21st", or None if it is not exactly one number."""
    from text_to_num import alpha2digit

    digits: str = alpha2digit(phrase, "en", threshold=0)
    return digits if digits[0].isdigit() and " " not in digits else None
