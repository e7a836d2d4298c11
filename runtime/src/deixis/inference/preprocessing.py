"""Input validation, tokenization and lexicon matching, and the grouping of inputs into batches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from deixis.core import reasons
from deixis.core.errors import OptionError
from deixis.core.frame import Span
from deixis.core.limits import MAX_CHARACTERS, MAX_WORDS
from deixis.core.profiling import StageHook
from deixis.core.tokenization import Tokens, WordTokenizer, split_words
from deixis.decoding.schema import Schema
from deixis.lexicon import Lexicon, Match

MAX_BATCH_TOKENS = 384  # the activations of a larger batch exceed the CPU cache


class TokenizedInput(NamedTuple):
    """An utterance that is within the limits, in the form that an inference engine takes."""

    text: str
    words: list[Span]
    tokens: Tokens
    matches: Sequence[Match]  # the known values of the model's slots
    context_ids: Sequence[int] = ()  # values of `Schema.context_ids`; empty without a dialogue context


class Rejection(NamedTuple):
    """The result of preprocessing a text that cannot be passed to the network."""

    reason: str  # a constant of `deixis.core.reasons`


class Preprocessor:
    """Converts texts into inputs for the model that `schema` and `tokenizer` belong to."""

    def __init__(self, schema: Schema, tokenizer: WordTokenizer, stage_hook: StageHook = nullcontext) -> None:
        self.schema, self.tokenizer, self._stage_hook = schema, tokenizer, stage_hook

    def preprocess_text(
        self, text: str, lexicon: Lexicon | None = None, context_ids: Sequence[int] = ()
    ) -> TokenizedInput | Rejection:
        """Return the result of `preprocess_texts` for one text."""
        with self._stage_hook("tokenizer"):
            result = self._tokenize_text(text, context_ids)
        return self._add_matches(result, lexicon) if lexicon else result

    def preprocess_texts(
        self, texts: Iterable[str], lexicon: Lexicon | None = None, context_ids: Sequence[int] = ()
    ) -> list[TokenizedInput | Rejection]:
        """Tokenize each text and match it against `lexicon`. Reject it if it is empty, too long or not valid UTF-8.

        Raises `OptionError` if a text is not a `str`.
        """
        with self._stage_hook("tokenizer"):
            results = [self._tokenize_text(text, context_ids) for text in texts]
        return [self._add_matches(result, lexicon) for result in results] if lexicon else results

    def _tokenize_text(self, text: str, context_ids: Sequence[int]) -> TokenizedInput | Rejection:
        if not isinstance(text, str):
            raise OptionError(f"text must be a str; got {type(text).__name__}")
        if len(text) > MAX_CHARACTERS:
            return Rejection(reasons.TOO_LONG)
        try:
            text.encode()
        except UnicodeEncodeError:
            return Rejection(reasons.INVALID_UTF8)
        if len(text) > MAX_WORDS and len(split_words(text)) > MAX_WORDS:  # before the cost of tokenizing them
            return Rejection(reasons.TOO_LONG)
        words, tokens = self.tokenizer.tokenize_text(text)
        if not words:
            return Rejection(reasons.NO_WORDS)
        if len(tokens.ids) > self.schema.max_tokens:
            return Rejection(reasons.TOO_LONG)
        return TokenizedInput(text, words, tokens, (), context_ids)

    def _add_matches(self, tokenized: TokenizedInput | Rejection, lexicon: Lexicon) -> TokenizedInput | Rejection:
        if isinstance(tokenized, Rejection):
            return tokenized
        slot_ids = self.schema.slot_ids
        matches = [match for match in lexicon.find_matches(tokenized.text, tokenized.words) if match.slot in slot_ids]
        return tokenized._replace(matches=matches) if matches else tokenized


def bucket_by_shape(inputs: Mapping[int, TokenizedInput]) -> list[list[int]]:
    """Group the keys of `inputs` into batches of equal token count and equal word count, which need no padding."""
    by_shape = defaultdict(list)
    for key, tokenized in inputs.items():
        by_shape[len(tokenized.tokens.ids), len(tokenized.words)].append(key)
    buckets = []
    for (token_count, _), keys in by_shape.items():
        batch_size = max(MAX_BATCH_TOKENS // token_count, 1)
        buckets += [keys[start : start + batch_size] for start in range(0, len(keys), batch_size)]
    return buckets
