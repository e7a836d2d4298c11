"""Measurement of a tokenizer's coverage of the training data, and adaptation of its vocabulary to that data."""

import json
import unicodedata
from collections import Counter

from tokenizers import Tokenizer, normalizers
from tokenizers.models import Unigram, WordPiece

from deixis.core.tokenization import WordTokenizer

RARE_TOKEN_SCORE = -20.0  # a Unigram log-probability
PLACEHOLDER_PREFIX = "[unused"  # of a token that only reserves its ID, as in BERT
# An English vocabulary has a single token for 90% of the words of English commands, and under 50% of German ones.
MIN_ENGLISH_COVERAGE = 0.72


def has_english_coverage(tokenizer: WordTokenizer, word_counts: Counter[str]) -> bool:
    """Return whether the English `tokenizer` encodes enough alphabetic words as one token for them to be English."""
    alphabetic_counts = {word: count for word, count in word_counts.items() if word.isalpha()}
    single_token_count = sum(
        count for word, count in alphabetic_counts.items() if word.isascii() and len(tokenizer.encode_word(word)) == 1
    )
    return single_token_count >= MIN_ENGLISH_COVERAGE * sum(alphabetic_counts.values())


def compute_unknown_rate(tokenizer: WordTokenizer, word_counts: Counter[str]) -> float:
    """Return the fraction of word occurrences whose encoding contains the unknown token."""
    unknown_count = sum(count for word, count in word_counts.items() if _has_unknown_token(tokenizer, word))
    return unknown_count / word_counts.total()


def fold_case(tokenizer: WordTokenizer) -> WordTokenizer:
    """Make a Unigram tokenizer map every casing of a token to the most frequent one. Other models are unchanged.

    A transcript's "uhr" then gets the ID of "Uhr", instead of "u" and "hr".
    """
    if not isinstance(tokenizer.tokenizer.model, Unigram):
        return tokenizer
    config, lowercase = json.loads(tokenizer.tokenizer.to_str()), normalizers.Lowercase()
    scores: dict[str, float] = {}
    for token_id, (token, score) in enumerate(config["model"]["vocab"]):
        lowercase_token = lowercase.normalize_str(token)
        scores[f"{PLACEHOLDER_PREFIX}{token_id}]" if lowercase_token in scores else lowercase_token] = score
    config["model"]["vocab"] = list(scores.items())
    backend = Tokenizer.from_str(json.dumps(config))
    backend.normalizer = normalizers.Sequence([*filter(None, [backend.normalizer]), lowercase])
    return WordTokenizer(backend, *_get_special_ids(tokenizer))


def trim_vocabulary(tokenizer: WordTokenizer, word_counts: Counter[str], size: int) -> tuple[WordTokenizer, list[int]]:
    """Drop the tokens of scripts that the data lacks, and those beyond the first `size` that the data does not use.

    Returns the new tokenizer, and the original ID of each of its tokens.
    """
    config = json.loads(tokenizer.tokenizer.to_str())
    model = config["model"]
    ids_by_token = tokenizer.tokenizer.get_vocab(with_added_tokens=False)
    tokens = sorted((token_id, token) for token, token_id in ids_by_token.items())  # from frequent to rare
    if model["type"] == "BPE":  # its tokens are bytes, and its merges depend on each other
        return tokenizer, [token_id for token_id, _ in tokens]

    special_ids = _get_special_ids(tokenizer)
    scripts = {"LATIN"} | _find_scripts("".join(word_counts))
    candidates = [
        (token_id, token)
        for token_id, token in tokens
        if (token.isascii() or _find_scripts(token) <= scripts) and not token.startswith(PLACEHOLDER_PREFIX)
    ]
    required_ids = {*special_ids, *(token_id for word in word_counts for token_id in tokenizer.encode_word(word))}
    required_ids.update(token_id for token_id, token in candidates if len(token.removeprefix("##")) == 1)
    original_ids = sorted(required_ids.union(token_id for token_id, _ in candidates[:size]))
    new_ids = {original_id: new_id for new_id, original_id in enumerate(original_ids)}
    if model["type"] == "Unigram":
        model["vocab"] = [model["vocab"][token_id] for token_id in original_ids]
        model["unk_id"] = new_ids[model["unk_id"]]
    else:
        model["vocab"] = {token: new_ids[token_id] for token_id, token in tokens if token_id in new_ids}
    config |= {"added_tokens": [], "post_processor": None}
    backend = Tokenizer.from_str(json.dumps(config))
    return WordTokenizer(backend, *(new_ids[token_id] for token_id in special_ids)), original_ids


def add_missing_characters(tokenizer: WordTokenizer, word_counts: Counter[str]) -> WordTokenizer:
    """Append a token for each character of the data that has none. As the unknown token, 👍 and 👎 would be equal."""
    unknown_words = [unicodedata.normalize("NFC", word) for word in word_counts if _has_unknown_token(tokenizer, word)]
    if not unknown_words:
        return tokenizer
    config = json.loads(tokenizer.tokenizer.to_str())
    model, normalizer = config["model"], tokenizer.tokenizer.normalizer
    characters = {char for word in unknown_words for char in (normalizer.normalize_str(word) if normalizer else word)}
    prefixes = {"WordPiece": ["", "##"], "Unigram": [""]}.get(model["type"], [])
    for token in (prefix + char for char in sorted(characters - {" "}) for prefix in prefixes):
        if tokenizer.tokenizer.token_to_id(token) is not None:
            continue
        if model["type"] == "Unigram":
            model["vocab"].append([token, RARE_TOKEN_SCORE])
        else:
            model["vocab"][token] = len(model["vocab"])
    return WordTokenizer(Tokenizer.from_str(json.dumps(config)), *_get_special_ids(tokenizer))


def build_wordpiece_tokenizer(word_counts: Counter[str], size: int) -> WordTokenizer:
    """Build a lowercase vocabulary of single characters and up to `size` whole words that occur at least twice."""
    normalizer = normalizers.BertNormalizer(lowercase=True, handle_chinese_chars=False)
    counts: Counter[str] = Counter()
    for word, count in word_counts.items():
        counts[normalizer.normalize_str(word)] += count
    characters = sorted({*"".join(counts), *"abcdefghijklmnopqrstuvwxyz0123456789"})
    frequent_words = [word for word, count in counts.most_common(size) if count > 1 and len(word) > 1]
    tokens = ["[CLS]", "[SEP]", "[UNK]", *characters, *(f"##{char}" for char in characters), *sorted(frequent_words)]
    backend = Tokenizer(WordPiece({token: token_id for token_id, token in enumerate(tokens)}, unk_token="[UNK]"))
    backend.normalizer = normalizer
    return WordTokenizer(backend, first_id=0, last_id=1, unknown_id=2)


def list_single_token_words(tokenizer: WordTokenizer) -> list[str]:
    """Return the lowercase words that are one token each, in ID order, which is roughly by descending frequency."""
    ids_by_token = tokenizer.tokenizer.get_vocab()
    words = dict.fromkeys(token.lstrip("▁Ġ") for token in sorted(ids_by_token, key=ids_by_token.__getitem__))
    return [
        word
        for word in words
        if word.isalpha() and word == word.lower() and (len(word) > 1 or word in "ai" or _find_scripts(word) == {"CJK"})
    ]


def _has_unknown_token(tokenizer: WordTokenizer, word: str) -> bool:
    return tokenizer.unknown_id in tokenizer.encode_word(word)


def _get_special_ids(tokenizer: WordTokenizer) -> tuple[int, int, int]:
    return tokenizer.first_id, tokenizer.last_id, tokenizer.unknown_id


def _find_scripts(text: str) -> set[str]:
    """Approximate each letter's script by the first word of its Unicode name."""
    return {unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()}
