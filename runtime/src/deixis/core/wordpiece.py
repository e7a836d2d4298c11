"""BERT's tokenization of ASCII words, without the tokenizers library.

The library takes longer to load a vocabulary than onnxruntime takes to load the encoder, and its pipeline costs several
times as much for each word as these dict lookups.
"""

import json
from typing import Any


class AsciiWordPiece:
    """Mirrors the parsed tokenizer.json `config`, which must be one that `from_json` accepts."""

    def __init__(self, config: dict[str, Any]) -> None:
        model = config["model"]
        self._ids: dict[str, int] = model["vocab"]
        self._unknown_id, self._prefix = self._ids[model["unk_token"]], model["continuing_subword_prefix"]
        self._max_length, self._is_uncased = model["max_input_chars_per_word"], config["normalizer"]["lowercase"]

    @classmethod
    def from_json(cls, tokenizer_json: str) -> AsciiWordPiece | None:
        """Return None unless `tokenizer_json` has exactly BERT's pipeline."""
        if '"WordPiece"' not in tokenizer_json:  # avoids parsing another model's vocabulary twice
            return None
        config = json.loads(tokenizer_json)
        types = [(config.get(stage) or {}).get("type") for stage in ("normalizer", "pre_tokenizer", "model")]
        has_other_stages = any(config.get(key) for key in ("added_tokens", "truncation", "padding"))
        if has_other_stages or types != ["BertNormalizer", "BertPreTokenizer", "WordPiece"]:
            return None
        return cls(config)

    def encode_word(self, word: str) -> list[int] | None:
        """Return the token IDs, or None unless `word` is ASCII letters and digits, or one visible ASCII character."""
        if not (word.isascii() and word.isalnum()) and not (len(word) == 1 and "!" <= word <= "~"):
            return None
        if len(word) > self._max_length:
            return [self._unknown_id]
        rest, prefix, ids = word.lower() if self._is_uncased else word, "", []
        while rest:
            end = len(rest)
            while (token_id := self._ids.get(prefix + rest[:end])) is None:
                end -= 1
                if not end:
                    return [self._unknown_id]
            ids.append(token_id)
            rest, prefix = rest[end:], self._prefix
        return ids
