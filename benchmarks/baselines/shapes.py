"""Model shapes and target lengths, which make a baseline with random weights do the same work as a trained model."""

from itertools import cycle
from typing import Any, NamedTuple

from deixis.core.dataset import Example
from deixis.core.tokenization import split_words
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis.inference.bundle import Bundle

SOURCE_VOCABULARY_SIZE = 30522  # BERT's
TARGET_VOCABULARY_SIZE = 128  # a trained model needs about as many symbols, or more


class StackShape(NamedTuple):
    """The dimensions of a stack of transformer layers."""

    layers: int
    width: int
    heads: int
    feed_forward: int
    attention_width: int | None = None  # the total width of the self-attention heads, if some were pruned

    @classmethod
    def from_checkpoint_shape(cls, shape: Any) -> StackShape:
        """Copy the fields of the same names from a checkpoint's `encoder` or `decoder`."""
        return cls(shape.layers, shape.width, shape.heads, shape.feed_forward, getattr(shape, "attention_width", None))


class ModelShape(NamedTuple):
    """The dimensions of an encoder-decoder. Its string form is used in cache keys and in the results."""

    encoder: StackShape
    decoder: StackShape

    def __str__(self) -> str:
        return "-".join("x".join(map(str, filter(None, stack))) for stack in self)


# The paper's decoder has 3 heads, but 3 does not divide its width.
PAPER_SHAPE = ModelShape(encoder=StackShape(12, 768, 12, 3072), decoder=StackShape(4, 128, 4, 512))


class Job(NamedTuple):
    """One input of a baseline."""

    text: str
    symbol_count: int  # the length of the labelled parse, which a baseline is forced to decode


def build_jobs(examples: list[Example]) -> list[Job]:
    """Count each example's symbols in the paper's target format, in which a flat parse omits words outside slots."""
    frames = [example.frame for example in examples if example.frame]
    vocabulary = Vocabulary(collect_labels(frames))
    is_nested = any(slot.intents for frame in frames for slot in frame.slots)
    jobs = []
    for example in examples:
        symbols = vocabulary.to_symbols(example.frame, split_words(example.text), is_nested) if example.frame else []
        symbol_count = len(symbols) if is_nested else len(symbols) - 1  # a flat intent has no closing symbol
        jobs.append(Job(example.text, max(symbol_count, 1)))
    return jobs


def resize_jobs(jobs: list[Job], word_count: int, job_count: int) -> list[Job]:
    """Return `job_count` jobs of exactly `word_count` words, by joining and truncating the jobs of nearest length.

    `symbol_count` is scaled in proportion.
    """
    word_counts = {job: len(split_words(job.text)) for job in jobs}
    candidates = cycle(
        sorted(jobs, key=lambda job: (word_counts[job] < word_count, abs(word_counts[job] - word_count)))
    )
    resized_jobs = []
    for _ in range(job_count):
        texts, total_words, total_symbols = [], 0, 0
        while total_words < word_count:
            job = next(candidates)
            texts.append(job.text)
            total_words += word_counts[job]
            total_symbols += job.symbol_count
        text = " ".join(texts)
        _, last_word_end = split_words(text)[word_count - 1]
        resized_jobs.append(Job(text[:last_word_end], max(round(total_symbols * word_count / total_words), 1)))
    return resized_jobs


class BundleTokenizer:
    """A bundle's tokenizer with its word cache, so that tokenization costs a baseline no more than it costs Deixis."""

    def __init__(self, bundle: Bundle) -> None:
        self._tokenizer = bundle.create_tokenizer()

    def __call__(self, text: str) -> list[int]:
        """Return the token IDs of `text`, including the special tokens."""
        return self._tokenizer([text[start:end] for start, end in split_words(text)]).ids
