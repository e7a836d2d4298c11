"""`AsciiWordPiece` against the tokenizers library."""

import json
import random
import string

import pytest
from tokenizers import Tokenizer

from deixis.core.tokenization import WordTokenizer
from deixis.core.wordpiece import AsciiWordPiece
from deixis.decoding.schema import TOKENIZER_FILE


@pytest.fixture
def config(built_in_parser):
    return json.loads(built_in_parser.bundle.files[TOKENIZER_FILE])


@pytest.mark.parametrize("lowercase", [True, False])
def test_stored_tokenizer_matches_library(config, lowercase):
    config["normalizer"]["lowercase"] = lowercase
    tokenizer_json, rng = json.dumps(config), random.Random(0)
    assert AsciiWordPiece.from_json(tokenizer_json)
    words = ["".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(1, 12))) for _ in range(500)]
    words += [*map(chr, range(128)), "", "Playlists", "a" * 100, "a" * 101, "it's", "two words", "Björk", "²", "卧"]
    actual, expected = (
        WordTokenizer(source, 2, 3, 1) for source in (tokenizer_json, Tokenizer.from_str(tokenizer_json))
    )
    assert actual(words) == expected(words)


@pytest.mark.parametrize(
    "changes",
    [{"normalizer": None}, {"pre_tokenizer": {"type": "Metaspace"}}, {"added_tokens": [{"id": 5, "content": "pm"}]}],
)
def test_from_json_rejects_other_pipeline(config, changes):
    assert AsciiWordPiece.from_json(json.dumps(config | changes)) is None
