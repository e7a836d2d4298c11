"""Replay examples: texts that cover what a source model knows, obtained without its training data."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deixis.core import reasons
from deixis.core.dataset import Example
from deixis.core.limits import MAX_WORDS
from deixis.core.tokenization import split_words
from deixis.decoding.vocabulary import Label, collect_labels
from deixis.inference.session import OnnxSession
from deixis.metrics import is_exact_match
from deixis.paraphrase.alignment import TokenizedText, find_value_indices
from deixis.paraphrase.generators import TEMPLATES_FILE, get_vocabulary_filename
from deixis.paraphrase.vocabulary import BOUNDARY_ID, UNKNOWN_ID, WordList
from deixis.parsing.parser import Parser
from deixis_models.data.samples import has_known_labels
from deixis_models.data.scope.bank import generate_bank_commands

TEXTS_PER_LABEL = 20  # the number of texts to parse, for each label of the source
TEXT_COUNT_RANGE = 1000, 3500
# Fractions of that number. Mutations make up the rest.
LANGUAGE_MODEL_FRACTION, TEMPLATE_FRACTION, BANK_FRACTION = 0.5, 0.2, 0.12
MUTATIONS_PER_ROUND = 200
MAX_GENERATED_WORDS = 30
MAX_DECLINED_FRACTION = 0.2  # of the replay examples
# A replay example is removed if a contradicting example is among this many of its nearest neighbors, or the reverse.
ACCEPTED_NEIGHBOR_COUNT, DECLINED_NEIGHBOR_COUNT = 3, 15
_SHRINKAGE = 0.5  # the fraction of the mean variance that is added to each variance before whitening

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_a-z]+")


class ReplayGenerator:
    """Generates texts and labels them with `parser`. `general_words` are the tokenizer's, most frequent first."""

    def __init__(self, parser: Parser, general_words: Sequence[str], seed: int) -> None:
        self._parser, self._general_words, self._rng = parser, general_words, random.Random(seed)
        self._examples: dict[str, Example] = {}
        self._words_by_label: dict[Label, list[list[str]]] = defaultdict(list)
        self._slot_values: dict[str | None, list[str]] = defaultdict(list)
        for entity in parser.bundle.entities:
            self._slot_values[entity.name] += [*entity.values, *entity.synonyms, *entity.lookup, *entity.outputs]

    def generate_examples(self, stored_examples: Sequence[Example]) -> list[Example]:
        """Return `stored_examples`, which are a checkpoint's, followed by generated examples."""
        bundle, rng = self._parser.bundle, self._rng
        text_count = int(np.clip(TEXTS_PER_LABEL * len(bundle.schema.labels), *TEXT_COUNT_RANGE))
        for example in stored_examples:
            self._add_example(example)
        if vocabulary_json := bundle.files.get(get_vocabulary_filename("lm")):
            vocabulary = WordList.from_json(vocabulary_json)
            self._label_texts(
                islice(self._sample_language_model(vocabulary), int(LANGUAGE_MODEL_FRACTION * text_count))
            )
            templates = json.loads(bundle.files[TEMPLATES_FILE])[: int(TEMPLATE_FRACTION * text_count)]
            self._label_texts(self._fill_template(template, vocabulary) for template in templates)
        self._label_texts(text for _, text in islice(generate_bank_commands(rng), int(BANK_FRACTION * text_count)))
        self._label_texts(" ".join(_NAME_WORD.findall(name)).lower() for name in self._parser.intents)
        for _ in range(len(self._examples), text_count, MUTATIONS_PER_ROUND):
            self._label_texts(self._mutate_texts(MUTATIONS_PER_ROUND))
        accepted = [example for example in self._examples.values() if example.frame]
        declined = [example for example in self._examples.values() if not example.frame]
        return accepted + rng.sample(declined, min(len(declined), int(MAX_DECLINED_FRACTION * len(self._examples))))

    def _label_texts(self, texts: Iterable[str]) -> None:
        vocabulary = self._parser.bundle.schema.vocabulary
        new_texts = [text for text in dict.fromkeys(texts) if text not in self._examples]
        for parse in self._parser.parse_batch(text for text in new_texts if 0 < len(split_words(text)) <= MAX_WORDS):
            # A closed list, not the network, declines an unknown value. A variant can name the list of an absent slot.
            if has_known_labels(parse.frame, vocabulary) if parse.frame else parse.reason != reasons.UNKNOWN_VALUE:
                self._add_example(Example(parse.text, parse.frame))

    def _add_example(self, example: Example) -> None:
        self._examples[example.text] = example
        if example.frame:
            for label in collect_labels([example.frame]):
                self._words_by_label[label].append(example.text.split())
            for slot in example.frame.all_slots():
                if not slot.is_constant:
                    self._slot_values[slot.name].append(slot.text)

    def _sample_language_model(self, vocabulary: WordList) -> Iterator[str]:
        """Yield texts without end. The graph returns the best word, so a Gumbel bias makes that word a sample."""
        session = OnnxSession(self._parser.bundle.files, "lm-forward", "cpu")
        word_count, zero_state = len(vocabulary.words), np.zeros((1, 1, session.inputs["hidden"].shape[-1]), np.float32)
        noise = np.random.default_rng(self._rng.getrandbits(32)).gumbel(size=100 * word_count).astype(np.float32)
        feeds = {"parents": np.zeros(1, np.int64), "scores": np.zeros(1, np.float32), "count": np.ones(1, np.int64)}
        while True:
            word_ids, hidden, cell = [BOUNDARY_ID], zero_state, zero_state
            for _ in range(MAX_GENERATED_WORDS):
                bias = noise[self._rng.randrange(len(noise) - word_count) :][:word_count]
                words = np.array([word_ids[-1:]], np.int64)
                outputs = session.run({**feeds, "words": words, "hidden": hidden, "cell": cell, "bias": bias})
                if (word_id := int(outputs["best"][0])) == BOUNDARY_ID:
                    break
                word_ids.append(word_id)
                hidden, cell = outputs["next_hidden"], outputs["next_cell"]
            yield " ".join(
                self._sample_word() if word_id == UNKNOWN_ID else vocabulary.words[word_id] for word_id in word_ids[1:]
            ).replace(" ' ", "'")

    def _fill_template(self, template: Sequence[int | str], vocabulary: WordList) -> str:
        return " ".join(
            vocabulary.words[part] if isinstance(part, int) else self._sample_value(part) for part in template
        ).replace(" ' ", "'")

    def _mutate_texts(self, count: int) -> Iterator[str]:
        """Splice and edit accepted texts. The labels with the fewest texts are mutated most often."""
        rng, groups = self._rng, [*self._words_by_label.values()] or [[[self._sample_word()]]]
        for group in rng.choices(groups, [len(group) ** -0.5 for group in groups], k=count):
            words, draw = rng.choice(group), rng.random()
            start = rng.randint(0, len(words))
            if draw < 0.4:
                other_words = rng.choice(group if draw < 0.25 else rng.choice(groups))
                words = [*words[: max(start, 1)], *other_words[rng.randrange(len(other_words)) :]]
            else:
                slot_name = rng.choice([None, *self._parser.slot_names])
                insertion = self._sample_value(slot_name) if draw < 0.65 else self._sample_word()
                words = [*words[:start], insertion, *words[start + rng.randint(0, 1) :]]
            yield " ".join(words[:MAX_GENERATED_WORDS])

    def _sample_value(self, slot_name: str | None) -> str:
        values = self._slot_values[slot_name]
        return self._rng.choice(values) if values else self._sample_word()

    def _sample_word(self) -> str:
        words = self._general_words or ["?"]
        return words[int(len(words) * self._rng.random() ** 3)]


def _find_context_words(example: Example) -> frozenset[str]:
    """Return the normalized words outside all slots."""
    tokenized = TokenizedText.from_text(example.text)
    value_indices = find_value_indices(example.frame, tokenized.word_spans) if example.frame else set()
    return frozenset(word for index, word in enumerate(tokenized.normalized_words) if index not in value_indices)


def remove_contradicted(
    replay_examples: Sequence[Example],
    examples: Sequence[Example],
    parser: Parser,
    embed: Callable[[Sequence[Sequence[str]]], Tensor],
) -> list[Example]:
    """Drop the replay examples that resemble one of the new `examples` whose parse by `parser` is wrong."""
    parses = parser.parse_batch(example.text for example in examples)
    conflicts = [
        (e, parse) for e, parse in zip(examples, parses, strict=True) if not is_exact_match(e.frame, parse.frame)
    ]
    texts = [example.text for example, _ in conflicts]
    # Variants of one wording are each other's nearest neighbors, so they are found by their words instead.
    wordings = defaultdict(set)
    for example, parse in conflicts:
        if context_words := _find_context_words(example):
            wordings[parse.intent].add(context_words)

    def has_contradicted_wording(example: Example) -> bool:
        words = set(TokenizedText.from_text(example.text).normalized_words)
        return any(wording <= words for wording in wordings[example.frame.intent if example.frame else None])

    replay_examples = [example for example in replay_examples if not has_contradicted_wording(example)]
    if not texts or len(replay_examples) < 2:
        return replay_examples
    replay_vectors, vectors = (
        embed([[text[start:end] for start, end in split_words(text)] for text in group])
        for group in ([example.text for example in replay_examples], texts)
    )
    mean = replay_vectors.mean(0)
    variances, axes = torch.linalg.eigh(replay_vectors.T.cov())
    whitening = axes / (variances + _SHRINKAGE * variances.mean()).sqrt()
    replay_vectors, vectors = (functional.normalize((each - mean) @ whitening) for each in (replay_vectors, vectors))

    counts = torch.tensor([ACCEPTED_NEIGHBOR_COUNT if e.frame else DECLINED_NEIGHBOR_COUNT for e in replay_examples])
    counts = counts.clamp(max=len(replay_examples) - 1)
    similarities, top_count = replay_vectors @ vectors.T, int(counts.max()) + 1
    replay_radii = (replay_vectors @ replay_vectors.T).topk(top_count).values.gather(1, counts[:, None])
    example_radii = similarities.topk(top_count, 0).values[counts]
    is_contradicted = (similarities > torch.minimum(replay_radii, example_radii)).any(1)
    return [example for example, is_removed in zip(replay_examples, is_contradicted, strict=True) if not is_removed]
