"""Tabulates a tokenizer's normalizer and pre-tokenizer, by running them on every character that can occur in a word."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from deixis_export.single_file.tokenizer.word_splitting import SEPARATOR, build_character_classes

_DELIMITER = "0"  # no other character normalizes to it, and the pre-tokenizer does not split it from adjacent letters
_CHUNK_SIZE = 4096


def get_normalized_forms(tokenizer_config: Mapping[str, Any]) -> Mapping[int, str]:
    """Map each code point that the tokenizer changes to its output, with a space at each split of the pre-tokenizer.

    `tokenizer_config` is a parsed tokenizer.json. The result takes seconds to compute, and is cached.
    """
    stages = {stage: tokenizer_config[stage] for stage in ("normalizer", "pre_tokenizer")}
    return _compute_normalized_forms(json.dumps(stages))


@cache
def _compute_normalized_forms(stages_json: str) -> Mapping[int, str]:
    empty_model = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    tokenizer = Tokenizer.from_str(json.dumps({**json.loads(stages_json), "model": empty_model}))
    is_word_character = build_character_classes() != SEPARATOR
    is_word_character[ord(_DELIMITER)] = False
    characters = list(map(chr, np.flatnonzero(is_word_character).tolist()))
    forms = {}
    for start in range(0, len(characters), _CHUNK_SIZE):
        chunk = characters[start : start + _CHUNK_SIZE]
        text = _DELIMITER.join(["", *chunk, ""])
        output = tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text
        if tokenizer.pre_tokenizer:
            output = " ".join([pretoken for pretoken, _ in tokenizer.pre_tokenizer.pre_tokenize_str(output)])
        if output != text:
            pairs = zip(chunk, output.split(_DELIMITER)[1:-1], strict=True)
            forms.update({ord(character): form for character, form in pairs if form != character})
    return forms
