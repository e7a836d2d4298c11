"""Converts UTF-8 to token IDs inside a graph, with the same result as `split_words` followed by `WordTokenizer`."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis.core import tokenization
from deixis.core.limits import MAX_CHARACTERS
from deixis.core.tokenization import WordTokenizer
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.tokenizer.code_points import ASCII_COUNT, SPACE, look_up_values
from deixis_export.single_file.tokenizer.nfc import normalize_to_nfc
from deixis_export.single_file.tokenizer.unigram import Unigram
from deixis_export.single_file.tokenizer.utf8 import decode_utf8
from deixis_export.single_file.tokenizer.word_splitting import build_character_classes, join_words, split_words
from deixis_export.single_file.tokenizer.wordpiece import WordPiece

MAX_BYTES = 4 * MAX_CHARACTERS

type _SubwordModel = WordPiece | Unigram
_MODEL_CLASSES: dict[str, type[_SubwordModel]] = {"WordPiece": WordPiece, "Unigram": Unigram}


class TokenizedText(NamedTuple):
    """The tokenizer's outputs, as graph values.

    If a text has more than MAX_WORDS words or MAX_TOKENS tokens, the first two fields are unspecified, except that a
    text that is within the word limit has more than MAX_TOKENS `token_ids`.
    """

    token_ids: Value  # [tokens]
    word_starts: Value  # [words + 1], as in `Tokens`
    start_offsets: Value  # [words]: in bytes
    end_offsets: Value  # [words]: exclusive
    character_count: Value  # if it exceeds MAX_CHARACTERS, the other fields are unspecified
    is_valid_utf8: Value


def get_unsupported_tokenizer_reason(tokenizer: WordTokenizer) -> str | None:
    """Return why `tokenize_text` cannot reproduce `tokenizer` exactly, or None if it can."""
    config = json.loads(tokenizer.tokenizer.to_str())
    if (model_type := config["model"]["type"]) not in _MODEL_CLASSES:
        return f"its tokenizer is {model_type}, not {' or '.join(_MODEL_CLASSES)}"
    if config["truncation"] or config["padding"]:
        return "its tokenizer pads or truncates"
    for token in config["added_tokens"]:
        if len(tokenization.split_words(token["content"])) <= 1:
            return f"its tokenizer's added token {token['content']!r} can stand inside a word"
    return _MODEL_CLASSES[model_type].get_unsupported_reason(config)


def tokenize_text(op: Builder, text: Value, tokenizer: WordTokenizer) -> TokenizedText:
    """Tokenize the uint8 vector `text`, which may be of any length and need not be valid UTF-8."""
    config = json.loads(tokenizer.tokenizer.to_str())
    model = _MODEL_CLASSES[config["model"]["type"]](config, tokenizer.first_id, tokenizer.last_id)
    # Any text of more than MAX_BYTES bytes has more than MAX_CHARACTERS characters, so truncation keeps it too long.
    padded_text = op.concatenate([SPACE], text[: MAX_BYTES + 1].cast(np.int64), [SPACE])
    start_offsets, end_offsets, character_count, is_valid_utf8, *encoding = op.add_if(
        op.ReduceMax(padded_text, keepdims=0) < ASCII_COUNT,
        lambda: _encode_ascii(op, padded_text, model),
        lambda: _encode_unicode(op, padded_text, model),
    )
    token_ids, word_starts = model.find_tokens(op, encoding)
    return TokenizedText(token_ids, word_starts, start_offsets, end_offsets, character_count, is_valid_utf8)


def _encode_ascii(op: Builder, padded_text: Value, model: _SubwordModel) -> Sequence[Any]:
    """Build the fast path, where each byte is a character. The outputs are those of `_encode_unicode`."""
    classes = op.GatherElements(build_character_classes()[:ASCII_COUNT].astype(np.int64), padded_text)
    words = split_words(op, classes, has_marks=False)
    return words.starts, words.ends, op.Size(padded_text) - 2, True, *model.encode_ascii(op, padded_text[1:], words)


def _encode_unicode(op: Builder, padded_text: Value, model: _SubwordModel) -> Sequence[Value]:
    """Build the general path. Return the last four fields of `TokenizedText`, then the input of `model.find_tokens`."""
    decoded = decode_utf8(op, padded_text)
    code_points = op.concatenate(decoded.code_points[:-1][: MAX_CHARACTERS + 1], [SPACE])
    words = split_words(op, look_up_values(op, build_character_classes(), code_points), has_marks=True)
    byte_offsets = decoded.byte_offsets[1:] - 1
    encoding = model.encode_unicode(op, normalize_to_nfc(op, join_words(op, code_points[1:], words)))
    return (
        byte_offsets[words.starts],
        byte_offsets[words.ends],
        decoded.character_count - 2,
        decoded.is_valid,
        *encoding,
    )
