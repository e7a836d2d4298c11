"""Compares the in-graph Unigram tokenizer with the `tokenizers` library, after the adaptations that training makes."""

import itertools
import json
import random
import unicodedata
from collections import Counter

import numpy as np
import pytest
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from deixis.core.limits import MAX_CHARACTERS, MAX_TOKENS, MAX_WORDS
from deixis.core.tokenization import WordTokenizer
from deixis_export.graph.builder import walk_graphs
from deixis_export.single_file.tokenizer.pipeline import get_unsupported_tokenizer_reason
from deixis_models.pretrained.loading import load_tokenizer
from deixis_models.pretrained.tokenizer_adaptation import add_missing_characters, fold_case, trim_vocabulary
from tests.embedding.graph_tokenizer import GraphTokenizer, assert_tokenizers_match_reference
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow  # exports the tokenizer graphs

COMPATIBILITY_CHARACTERS = "ª²½¨ĳſǅͺϒำẛ…™ℹⅷ①㎯㍿ㄱﬁﷺＡａ，ｶﾞ𝐀"
# Each property of grapheme clusters: Extend of 2, 3 and 4 bytes, SpacingMark, ZWJ, Control and Prepend.
JOINING_CHARACTERS = "\u0301\u0323\u0e48\ufe0f\U0001f3fd\u093e\u200c\u200d\u00ad\u200e\u0600\u0d4e"
OTHER_CHARACTERS = "abAB0äÄßİΣσя灯关がกน한क👍👎▁,\ufffd"
# As in SentencePiece's map, NFKC also has rules for sequences, and some invisible characters become a space.
RULES = {
    **{
        key: unicodedata.normalize("NFKC", key) for key in [*COMPATIBILITY_CHARACTERS, "a\u0308", "ª\u0301", "Ａ\u0301"]
    },
    **dict.fromkeys("\u200c\u200d\u200e▁\ufffd", " "),
    "\x01": "",
}
ALPHABET = COMPATIBILITY_CHARACTERS + JOINING_CHARACTERS + OTHER_CHARACTERS


def build_precompiled_normalizer(rules):
    """Serialize `rules` as a double-array trie in which each node has a block of 256 units to itself."""
    keys = [key.encode() for key in rules]
    prefixes = sorted({key[:length] for key in keys for length in range(len(key) + 1)})
    blocks = {prefix: 256 * index for index, prefix in enumerate(prefixes, 1)}
    units, replacements = np.zeros(256 * (len(prefixes) + 1), "<u4"), b""
    units[0] = blocks[b""] << 10
    for prefix in prefixes[1:]:
        index = blocks[prefix[:-1]] + prefix[-1]
        units[index] = (index ^ blocks[prefix]) << 10 | (prefix in keys) << 8 | prefix[-1]
    for key, replacement in rules.items():
        units[blocks[key.encode()]] = 1 << 31 | len(replacements)
        replacements += replacement.encode() + b"\0"
    return normalizers.Precompiled(units.nbytes.to_bytes(4, "little") + units.tobytes() + replacements)


def load_unigram_tokenizer(directory, normalizer):
    """Save a tokenizer like XLM-R's, and load it as training does. "x" and "y" are in tokens, but are not tokens."""
    rng = random.Random(0)
    characters = sorted(set(ALPHABET + "".join(RULES.values())) - set(" 👍👎яصلى"))
    sequences = ["".join(letters) for length in (2, 3) for letters in itertools.product("abA0", repeat=length)]
    tokens = [*characters, *sequences, *(f"▁{token}" for token in sequences[::3]), "xy", "axb", "株式", "ab" * 8]
    vocabulary = [(token, 0.0) for token in ("<s>", "</s>", "<unk>")]
    vocabulary += [(token, rng.uniform(-12, -3)) for token in dict.fromkeys(tokens)]
    backend = Tokenizer(models.Unigram(vocabulary, unk_id=2))
    backend.normalizer, backend.pre_tokenizer = normalizer, pre_tokenizers.Metaspace()
    special_tokens = {"cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special_tokens).save_pretrained(directory)
    return load_tokenizer(str(directory))


@pytest.fixture(scope="module")
def graph_tokenizers(tmp_path_factory):
    """The tokenizer of a newly trained model, and a cased one without a character map."""
    word_counts = Counter([*ALPHABET.replace("я", "").replace("ﷺ", "").replace("👎", ""), "xy"])
    tokenizer = load_unigram_tokenizer(tmp_path_factory.mktemp("nfkc"), build_precompiled_normalizer(RULES))
    tokenizer, _ = trim_vocabulary(fold_case(tokenizer), word_counts, 1000)
    return {
        "adapted": GraphTokenizer(add_missing_characters(tokenizer, Counter("👍"))),
        "plain": GraphTokenizer(load_unigram_tokenizer(tmp_path_factory.mktemp("plain"), None)),
    }


@settings(max_examples=300)
@given(st.text(st.sampled_from(ALPHABET + "  xy") | st.characters(exclude_categories=["Cs"]), max_size=16))
@example("")
@example("灯 a ㍿ ① ½ ㄱ ｶ")  # the marker depends on the first character after normalization
@example("яя я aяяb xxy yx 👍👎")  # unknown tokens fuse within a word only
@example("ΟΔΟΣ İ Ａ\u0301 a\u0308 <s>")
@example("ℹ\u200dℹ\u0301 ℹ\u0301\u200dℹ\u0301 ℹ\u093e\u200dℹ\u0301 a\u200dℹ\u0301")  # emoji sequences are one cluster
def test_unigram_matches_reference_on_unicode(graph_tokenizers, text):
    assert_tokenizers_match_reference(graph_tokenizers, text)


def test_unigram_drops_the_marks_of_short_clusters_as_reference_does(graph_tokenizers):
    characters = JOINING_CHARACTERS + "aªﬁﾞ"
    words = ["".join(word) for word in itertools.product("ªﬁ𝐀\u0d4e", characters, characters, ["", "\u0301"])]
    for batch in itertools.batched(words, 30, strict=False):
        assert_tokenizers_match_reference(graph_tokenizers, " ".join(batch))


def test_unigram_breaks_ties_as_reference_does(graph_tokenizers):
    """The permutations of the same tokens have equal scores, except for rounding."""
    rng = random.Random(0)
    for _ in range(100):
        words = ["".join(rng.choice("aAb0xy,") * rng.randint(1, 9) for _ in range(3)) for _ in range(4)]
        assert_tokenizers_match_reference(graph_tokenizers, " ".join(words))


@pytest.mark.parametrize(
    "text",
    [
        "".join(map(chr, range(128))),
        "ab" * (MAX_CHARACTERS // 2),
        "я" * MAX_CHARACTERS,
        "灯" * MAX_WORDS,
        "a " * (MAX_WORDS - 1) + "ab" * 500,
    ],
    ids=["ascii", "long word", "long unknown word", "max words", "max words and a long word"],
)
def test_unigram_matches_reference_at_limits(graph_tokenizers, text):
    assert_tokenizers_match_reference(graph_tokenizers, text)


def test_unigram_matches_reference_if_unknown_characters_expand(graph_tokenizers):
    assert_tokenizers_match_reference(graph_tokenizers, "ab " + "ﷺ" * 4000 + "b a")


def test_unigram_bounds_its_search_if_text_is_too_long(graph_tokenizers):
    tokenizer = graph_tokenizers["adapted"]
    assert MAX_TOKENS < len(tokenizer.tokenize_bytes("ⅷ".encode() * MAX_CHARACTERS)["token_ids"]) < 2 * MAX_TOKENS
    outputs = tokenizer.tokenize_bytes(b"," * MAX_CHARACTERS)
    assert len(outputs["start_offsets"]) == MAX_CHARACTERS
    assert len(outputs["token_ids"]) <= MAX_WORDS + 2
    assert tokenizer.tokenize_bytes(b"a" * 100_000)["character_count"] > MAX_CHARACTERS


@pytest.mark.parametrize("data", [b"a\xff", b"\xcc", b"\xed\xa0\x80\xcc\x81", b"\xc0\x80 \xf4\x90\x80\x80"])
def test_unigram_reports_invalid_utf8(graph_tokenizers, data):
    assert not graph_tokenizers["adapted"].tokenize_bytes(data)["is_valid_utf8"]


def test_unigram_uses_only_documented_operators(graph_tokenizers):
    section = (ROOT / "docs/embedding.md").read_text(encoding="utf-8").split("## Operators")[1].split("\n## ")[0]
    operators = {node.op_type for graph in walk_graphs(graph_tokenizers["adapted"].model.graph) for node in graph.node}
    assert operators <= set(section.replace(",", " ").replace(".", " ").split())


@pytest.mark.parametrize(
    "normalizer",
    [
        normalizers.NFKC(),
        build_precompiled_normalizer(RULES | {"ab": "b"}),
        build_precompiled_normalizer(RULES | {"ß": ""}),
        build_precompiled_normalizer(RULES | {"a": "bb"}),
    ],
    ids=["other type", "rule for a sequence", "deletion", "ASCII expansion"],
)
def test_unigram_with_other_normalizer_is_unsupported(tmp_path, normalizer):
    assert "does not normalize" in get_unsupported_tokenizer_reason(load_unigram_tokenizer(tmp_path, normalizer))


def test_unigram_with_pre_tokenizer_or_byte_fallback_is_unsupported(graph_tokenizers):
    config = json.loads(graph_tokenizers["plain"].reference.tokenizer.to_str())
    for changes, expected in [
        ({"pre_tokenizer": {"type": "Whitespace"}}, "pre-tokenizer"),
        ({"model": config["model"] | {"byte_fallback": True}}, "unknown characters"),
    ]:
        tokenizer = WordTokenizer(Tokenizer.from_str(json.dumps(config | changes)), 0, 1, 2)
        assert expected in get_unsupported_tokenizer_reason(tokenizer)
