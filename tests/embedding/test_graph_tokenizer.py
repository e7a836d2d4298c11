"""Compares the in-graph tokenizer with the `tokenizers` library, over all of Unicode."""

import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from deixis.core.limits import MAX_CHARACTERS
from deixis.core.tokenization import WordTokenizer
from deixis_export.graph.builder import Builder
from deixis_export.single_file.tokenizer.pipeline import get_unsupported_tokenizer_reason, tokenize_text
from tests.embedding.graph_tokenizer import GraphTokenizer, assert_tokenizers_match_reference

pytestmark = pytest.mark.slow  # exports the tokenizer graphs

ASSIGNED_CHARACTERS = [
    character
    for character in map(chr, range(sys.maxunicode + 1))
    if unicodedata.category(character) not in ("Cn", "Co", "Cs")
]
COMPOSITES = [character for character in ASSIGNED_CHARACTERS if not unicodedata.is_normalized("NFD", character)]
MARKS = [character for character in ASSIGNED_CHARACTERS if unicodedata.category(character) in ("Mn", "Mc", "Cf")]
SUBWORDS = [
    *("a", "ab", "abc", "abcabcabcabc", "##a", "##b", "##bc", "##ca", "c", "Ab"),
    *("##é", "σ", "##ς", "=", "卧", "#"),
]
TEXT_FRAGMENTS = st.one_of(
    st.characters(exclude_categories=["Cs"]),
    st.characters(max_codepoint=127),
    st.characters(min_codepoint=0x300, max_codepoint=0x330),
    st.characters(min_codepoint=0x1100, max_codepoint=0x11FF),
    st.sampled_from(COMPOSITES),
    st.sampled_from(COMPOSITES[:1000]).map(lambda character: unicodedata.normalize("NFD", character)),
    st.sampled_from(MARKS),
    st.sampled_from([" ", "\ufffd", "[CLS]", *(subword.lstrip("#") for subword in SUBWORDS)]),
)
UTF8_BOUNDARY_BYTES = bytes.fromhex("00417f808f909fa0bfc0c1c2dfe0e1edeff0f1f4f5f8ff")


def build_wordpiece_tokenizer(tokens, lowercase):
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(["[CLS]", "[SEP]", "[UNK]", *tokens]))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(["[CLS]", "[SEP]", "[UNK]"])
    return WordTokenizer(tokenizer, 0, 1, 2)


def build_graph_tokenizer(variant):
    """Most characters are tokens in the vocabulary, so that [UNK] cannot mask a normalization error."""
    characters = [*map(chr, range(33, 0x2400)), *COMPOSITES[::3], *MARKS]
    if variant != "cased":
        characters = [character for character in characters if not unicodedata.combining(character)]
    characters = [character for character in characters if character not in "qz"]
    tokens = [*SUBWORDS, *characters, *(f"##{character}" for character in characters)]
    reference = build_wordpiece_tokenizer(tokens, lowercase=variant != "cased")
    if variant == "scratch":
        reference.tokenizer.normalizer = normalizers.BertNormalizer(handle_chinese_chars=False)
        reference.tokenizer.pre_tokenizer = None
    return GraphTokenizer(reference)


@pytest.fixture(scope="module")
def graph_tokenizers():
    """Each variant by name. The fixture is not parametrized, so that each test generates its texts only once."""
    return {variant: build_graph_tokenizer(variant) for variant in ("uncased", "cased", "scratch")}


@settings(max_examples=700)
@given(st.lists(TEXT_FRAGMENTS, max_size=16).map("".join))
@example("")
@example("\ufffd \ue000\u0301 a")  # words that normalize to nothing
@example("\u1100 \u1161 \uac01 e \u0301")  # characters that would compose without the space
@example("a\u0301\u0323 o\u031b\u0323\u0302 \u0cca\u0cd5 ΟΔΟΣ İ")
@example("b" * 100 + " " + "b" * 101)  # WordPiece maps a word of more than 100 characters to [UNK]
@example("é" * MAX_CHARACTERS)
def test_tokenize_text_matches_reference_on_unicode(graph_tokenizers, text):
    assert_tokenizers_match_reference(graph_tokenizers, text)


@settings(max_examples=200)
@given(st.text("abcqA#= \t\0", max_size=40))
def test_tokenize_text_matches_reference_on_ascii(graph_tokenizers, text):
    assert_tokenizers_match_reference(graph_tokenizers, text)


def test_tokenize_text_matches_reference_on_assigned_characters(graph_tokenizers):
    # The CJK unified ideographs all behave identically, so they are sampled.
    characters = [
        character
        for index, character in enumerate(ASSIGNED_CHARACTERS)
        if index % 50 == 0 or not unicodedata.name(character, "").startswith("CJK UNIFIED")
    ]
    for start in range(0, len(characters), 1000):
        assert_tokenizers_match_reference(graph_tokenizers, "b a".join(characters[start : start + 1000]))
    for code_point in range(128):
        assert_tokenizers_match_reference(graph_tokenizers, f"a{chr(code_point)}b")


@settings(max_examples=500)
@given(st.lists(st.sampled_from(UTF8_BOUNDARY_BYTES), max_size=5).map(bytes))
@example(b"\xed\xa0\x80")  # a surrogate
@example(b"\xe0\x9f\xbf")  # overlong
@example(b"\xf0\x8f\xbf\xbf")
@example(b"\xf4\x8f\xbf\xbf")  # the last code point
@example(b"\xf4\x90\x80\x80")
def test_utf8_validation_matches_python(graph_tokenizers, data):
    outputs = graph_tokenizers["uncased"].tokenize_bytes(data)  # validation does not depend on the variant
    assert outputs["is_valid_utf8"] == (data.decode(errors="ignore").encode() == data)
    assert outputs["character_count"] == len(data.decode(errors="surrogateescape"))


def test_unsupported_tokenizer_reason_names_the_cause():
    assert "BPE" in get_unsupported_tokenizer_reason(WordTokenizer(Tokenizer(models.BPE()), 0, 1, 2))
    # The normalizer strips U+0301, so that token never matches.
    assert get_unsupported_tokenizer_reason(build_wordpiece_tokenizer(["\u0301"], lowercase=True)) is None
    assert "U+302E" in get_unsupported_tokenizer_reason(build_wordpiece_tokenizer(["\u302e"], lowercase=True))
    added_token_tokenizer = build_wordpiece_tokenizer(SUBWORDS, lowercase=True)
    added_token_tokenizer.tokenizer.add_tokens(["wifi"])
    assert "wifi" in get_unsupported_tokenizer_reason(added_token_tokenizer)
    nfkc_tokenizer = build_wordpiece_tokenizer(SUBWORDS, lowercase=True)
    nfkc_tokenizer.tokenizer.normalizer = normalizers.NFKC()
    assert "normalize" in get_unsupported_tokenizer_reason(nfkc_tokenizer)


def test_tokenizer_graph_size_is_bounded_for_40000_tokens():
    op, tokens = Builder(), [f"{prefix}w{number}" for number in range(20_000) for prefix in ("", "##")]
    tokenize_text(op, op.add_input("text", np.uint8, ["bytes"]), build_wordpiece_tokenizer(tokens, lowercase=True))
    assert op.to_model().ByteSize() < 1.45e6
