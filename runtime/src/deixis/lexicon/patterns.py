"""Matching of entity regexes against whole words, with a timeout."""

import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import regex

from deixis.core.errors import DataError
from deixis.core.frame import Span
from deixis.lexicon.fuzzy_matching import strip_accents
from deixis.lexicon.pattern_size import check_pattern_size

TIMEOUT_SECONDS = 0.05  # for one regex on one utterance
_WORD_BOUNDARY = r"(?:(?<![0-9a-z])|(?![0-9a-z]))"  # makes `cat|catalog` backtrack to its second alternative
_to_nfc = partial(unicodedata.normalize, "NFC")


class SlotPattern:
    """A slot's regex, matched regardless of case and accents.

    Raises `DataError` if `expression` is invalid or too large to compile.
    """

    def __init__(self, slot_name: str, expression: str) -> None:
        self.slot_name = slot_name
        try:
            self._original_regex = self._accentless_regex = _compile_regex(_to_nfc(expression))
        except RecursionError:
            raise DataError(f"the regex {expression!r} of slot {slot_name!r} is nested too deeply") from None
        except (regex.error, ValueError) as error:  # incompatible inline flags raise ValueError
            raise DataError(f"the regex {expression!r} of slot {slot_name!r} is invalid: {error}") from None
        if not expression.isascii():
            with suppress(regex.error, ValueError):  # Stripping accents can reverse the bounds of a character range.
                self._accentless_regex = _compile_regex(_to_accentless_nfc(expression))

    def find_matches(self, text: str, word_spans: list[Span]) -> Iterator[Span]:
        """Yield the matches that consist of whole words, as half-open ranges of word indices. A range can repeat."""
        if text.isascii():
            yield from _find_word_ranges(self._accentless_regex, text, word_spans)
        else:
            yield from _find_word_ranges(self._original_regex, *_transform_words(text, word_spans, _to_nfc))
            yield from _find_word_ranges(
                self._accentless_regex, *_transform_words(text, word_spans, _to_accentless_nfc)
            )


def _to_accentless_nfc(text: str) -> str:
    return _to_nfc(strip_accents(text))


def _compile_regex(expression: str) -> regex.Pattern[str]:
    check_pattern_size(expression)
    flags = regex.compile(expression, regex.IGNORECASE).flags
    comment_terminator = "\n" if flags & regex.VERBOSE else ""
    return regex.compile(f"{_WORD_BOUNDARY}(?:{expression}{comment_terminator}){_WORD_BOUNDARY}", flags)


def _find_word_ranges(pattern: regex.Pattern[str], text: str, word_spans: list[Span]) -> Iterator[Span]:
    for match_start, match_end in _search_with_timeout(pattern, text):
        indices = [index for index, (start, end) in enumerate(word_spans) if start < match_end and match_start < end]
        if indices:
            (words_start, _), (_, words_end) = word_spans[indices[0]], word_spans[indices[-1]]
            if match_start <= words_start and words_end <= match_end:
                yield indices[0], indices[-1] + 1


def _search_with_timeout(pattern: regex.Pattern[str], text: str) -> list[Span]:
    # The `regex` timeout counts the CPU time of all threads, so retry a search that used little of this thread's.
    deadline = time.thread_time() + TIMEOUT_SECONDS / 2
    while time.thread_time() < deadline:
        with suppress(TimeoutError):
            return [match.span() for match in pattern.finditer(text, concurrent=False, timeout=TIMEOUT_SECONDS)]
    return []  # a match is only a hint, so the parse continues without it


def _transform_words(text: str, word_spans: list[Span], transform: Callable[[str], str]) -> tuple[str, list[Span]]:
    """Apply `transform` to each word. Return the new text and the spans of the words in it."""
    new_text, new_spans, position = "", [], 0
    for start, end in word_spans:
        word = transform(text[start:end])
        new_text += text[position:start] + word
        new_spans.append((len(new_text) - len(word), len(new_text)))
        position = end
    return new_text + text[position:], new_spans
