"""Builds a generator's vocabulary, with each word's information about the intent, and selects the indexed templates."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from deixis.core.dataset import Example
from deixis.paraphrase.alignment import TokenizedText, find_value_indices
from deixis.paraphrase.nearest_template import IndexedTemplate
from deixis.paraphrase.vocabulary import UNKNOWN_ID, WordList
from deixis_models.data.paraphrase_pairs import extract_template

MAX_VOCABULARY_WORDS = 3000
MAX_TEMPLATES = 3000


def build_vocabulary(examples: Sequence[Example], logs: Sequence[list[str]] = ()) -> tuple[WordList, list[list[str]]]:
    """Return the vocabulary of the most frequent words, and the distinct texts as lists of normalized words.

    A context word is outside slots in at least a third of its occurrences in `examples`. A word that occurs only in
    `logs` may be a slot value, so it is not a context word.
    """
    context_counts: Counter[str] = Counter()
    word_counts: Counter[str] = Counter()
    intent_counts: Counter[str] = Counter()
    intent_counts_by_word: dict[str, Counter[str]] = defaultdict(Counter)
    texts = []
    for example in examples:
        assert example.frame
        tokenized = TokenizedText.from_text(example.text)
        value_indices = find_value_indices(example.frame, tokenized.word_spans)
        context = [word for index, word in enumerate(tokenized.normalized_words) if index not in value_indices]
        context_counts.update(context)
        word_counts.update(tokenized.normalized_words)
        intent_counts[example.frame.intent] += 1
        for word in set(context):
            intent_counts_by_word[word][example.frame.intent] += 1
        texts.append(tokenized.normalized_words)
    frequent_words = [word for word, _ in (word_counts + Counter(chain(*logs))).most_common(MAX_VOCABULARY_WORDS)]
    context_words = dict.fromkeys(
        word for word in frequent_words if context_counts[word] and 3 * context_counts[word] >= word_counts[word]
    )
    words = ["<s>", "<unk>", *context_words, *(word for word in frequent_words if word not in context_words)]
    information = [_compute_information(intent_counts_by_word[word], intent_counts) for word in words]
    distinct_texts = [*map(list, dict.fromkeys(map(tuple, [*texts, *logs])))]
    return WordList(words, len(context_words), information), distinct_texts


def _compute_information(word_intent_counts: Counter[str], intent_counts: Counter[str]) -> float:
    """Return the KL divergence of P(intent | word) from P(intent), with one pseudo-count distributed as P(intent)."""
    example_count, word_count = intent_counts.total(), word_intent_counts.total()
    priors = {intent: count / example_count for intent, count in intent_counts.items()}
    posteriors = {intent: (word_intent_counts[intent] + prior) / (word_count + 1) for intent, prior in priors.items()}
    divergence = sum(posterior * math.log(posterior / priors[intent]) for intent, posterior in posteriors.items())
    return abs(round(divergence, 3))


def select_templates(examples: Sequence[Example], vocabulary: WordList) -> list[IndexedTemplate]:
    """Return one template per sequence of context words, round-robin over intents and most frequent first.

    No template contains a slot value or an unknown word.
    """
    context_counts_by_intent: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    templates_by_context: dict[tuple[int, ...], IndexedTemplate] = {}
    for example in examples:
        assert example.frame
        parts, values = extract_template(example)
        template = [
            vocabulary.ids.get(part, UNKNOWN_ID) if isinstance(part, str) else part.label.name for part in parts
        ]
        context = tuple(part for part in template if isinstance(part, int))
        if context and UNKNOWN_ID not in context and len(values) == len(example.frame.slots):
            context_counts_by_intent[example.frame.intent][context] += 1
            templates_by_context.setdefault(context, template)
    rankings = [[context for context, _ in counts.most_common()] for counts in context_counts_by_intent.values()]
    contexts = dict.fromkeys(filter(None, chain(*zip_longest(*rankings))))
    return [templates_by_context[context] for context in islice(contexts, MAX_TEMPLATES)]
