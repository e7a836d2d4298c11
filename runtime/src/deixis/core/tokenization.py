"""Splits text into words, which pointers index, and words into the encoder's subword tokens."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from deixis.core.frame import Span
from deixis.core.wordpiece import AsciiWordPiece

if TYPE_CHECKING:
    import regex
    from tokenizers import Tokenizer

# A code point is a separator (GAP), a combining mark, a letter, or otherwise a word by itself: punctuation,
# symbols, emoji, and the characters of scripts that are written without spaces.
GAP = r"[\p{Z}\p{Cc}\p{Cs}\u200b\ufeff]"
MARK = rf"[[\p{{M}}\p{{Cf}}\p{{Emoji_Modifier}}]--{GAP}]"
LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_ASCII_WORD = re.compile(r"[0-9A-Za-z]+|[!-~]")  # equivalent to the Unicode pattern on ASCII text
_MAX_CACHED_CHUNK_LENGTH = 32  # in characters; text without spaces rarely repeats


def split_words(text: str) -> list[Span]:
    """Return the span of each run of letters and digits, and of each other visible character, with its marks."""
    pattern = _ASCII_WORD if text.isascii() else _compile_unicode_word_pattern()
    return [match.span() for match in pattern.finditer(text)]


@cache
def _compile_unicode_word_pattern() -> regex.Pattern[str]:
    import regex  # deferred, because importing it takes about 5% of the cold start

    return regex.compile(rf"{LETTER}[{LETTER}{MARK}]*|[^{GAP}{MARK}]{MARK}*", regex.VERSION1)


class Tokens(NamedTuple):
    """The tokens of an utterance, including the special first and last tokens."""

    ids: list[int]
    word_starts: list[int]  # the index of each word's first token, then the index of the last token


class WordTokenizer:
    """Tokenizes each word separately, so that word boundaries are the same for every encoder.

    `tokenizer` may be the contents of a tokenizer.json. If that is BERT's kind, only non-ASCII words load the library.
    """

    def __init__(self, tokenizer: Tokenizer | str, first_id: int, last_id: int, unknown_id: int) -> None:
        self._source = tokenizer
        self._wordpiece = AsciiWordPiece.from_json(tokenizer) if isinstance(tokenizer, str) else None
        if self._wordpiece is None:
            _ = self.tokenizer  # every word needs it, so the first parse should not wait for it
        self.first_id, self.last_id, self.unknown_id = first_id, last_id, unknown_id
        self.encode_word = lru_cache(maxsize=4096)(self._encode_word)
        self._tokenize_cached_chunk = lru_cache(maxsize=8192)(self._tokenize_chunk)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The library's tokenizer."""
        from tokenizers import Tokenizer

        return Tokenizer.from_str(self._source) if isinstance(self._source, str) else self._source

    def clear_caches(self) -> None:
        """Forget the tokens of all earlier words."""
        self.encode_word.cache_clear()
        self._tokenize_cached_chunk.cache_clear()

    def _encode_word(self, word: str) -> list[int]:
        if self._wordpiece and (ascii_ids := self._wordpiece.encode_word(word)):
            return ascii_ids
        ids: list[int] = self.tokenizer.encode(unicodedata.normalize("NFC", word), add_special_tokens=False).ids
        return ids or [self.unknown_id]

    def __call__(self, words: Iterable[str]) -> Tokens:
        """Tokenize `words`. Every word yields at least one token."""
        ids, word_starts = [self.first_id], [1]
        for word in words:
            ids += self.encode_word(word)
            word_starts.append(len(ids))
        ids.append(self.last_id)
        return Tokens(ids, word_starts)

    def tokenize_text(self, text: str) -> tuple[list[Span], Tokens]:
        """Return `split_words(text)` and the tokens of those words, with one cache lookup between any two spaces."""
        spans, ids, word_starts, offset = [], [self.first_id], [1], 0
        tokenize_cached_chunk = self._tokenize_cached_chunk
        for chunk in text.split(" "):
            length = len(chunk)
            words = tokenize_cached_chunk(chunk) if length <= _MAX_CACHED_CHUNK_LENGTH else self._tokenize_chunk(chunk)
            for start, end, word_ids in words:
                spans.append((offset + start, offset + end))
                ids += word_ids
                word_starts.append(len(ids))
            offset += length + 1
        ids.append(self.last_id)
        return spans, Tokens(ids, word_starts)

    def _tokenize_chunk(self, chunk: str) -> list[tuple[int, int, list[int]]]:
        if chunk.isascii() and chunk.isalnum():  # one word
            return [(0, len(chunk), self.encode_word(chunk))]
        return [(start, end, self.encode_word(chunk[start:end])) for start, end in split_words(chunk)]
