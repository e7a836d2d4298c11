"""The bank of other domains' commands, and the selection of the groups that a data set does not cover."""

import heapq
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib import resources

import torch
from torch.nn import functional

from deixis_models.data.samples import Sample, split_pieces
from deixis_models.data.scope.intent_profiles import MAX_PROFILED_SAMPLES, find_content_stems

type Embed = Callable[[Sequence[Sequence[str]]], torch.Tensor]

SMALL_TALK_PREFIX = "chat_"
MAX_EMBEDDED_SAMPLES = 750  # drawn at random, in addition to those retrieved for each group
MAX_COVERAGE = 0.8  # a group with a higher `measure_coverage` is never a negative

_SHRINKAGE = 0.5  # the fraction of the mean variance that is added to each variance before whitening
_ALTERNATION = re.compile(r"\(([^()]*)\)")
_CONTRACTIONS = {"what is ": "what's ", "i am ": "i'm ", "i would ": "i'd ", "do not ": "don't ", "let us ": "let's "}


def read_resource_lines(file_name: str, package: str = __package__) -> list[str]:
    """Return the lines of a text file of `package`, without comments and blank lines."""
    lines = resources.files(package).joinpath(file_name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def read_groups(file_name: str, package: str = __package__) -> dict[str, list[str]]:
    """Return the lines that follow each `[header]` line of a text file of `package`, by header."""
    groups: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in read_resource_lines(file_name, package):
        if line.startswith("["):
            lines = groups[line.strip("[]")] = []
        else:
            lines.append(line)
    return groups


def expand_alternations(template: str, rng: random.Random) -> str:
    """Replace each `(a|b)` in `template` with one random alternative."""
    return " ".join(_ALTERNATION.sub(lambda match: rng.choice(match[1].split("|")), template).split())


def load_bank() -> dict[str, list[str]]:
    """Return the templates of each group, by group name."""
    return read_groups("command_bank.txt")


def sample_wording(templates: Sequence[str], rng: random.Random) -> str:
    """Expand one of `templates`, with contractions half of the time."""
    text = expand_alternations(rng.choice(templates), rng)
    if rng.random() < 0.5:
        for long_form, contraction in _CONTRACTIONS.items():
            if text.startswith(long_form):
                return contraction + text.removeprefix(long_form)
    return text


def generate_bank_commands(rng: random.Random) -> Iterator[tuple[str, str]]:
    """Yield random (group name, text) pairs without end, with equal probability for each group."""
    groups = list(load_bank().items())
    while True:
        name, templates = rng.choice(groups)
        yield name, sample_wording(templates, rng)


def measure_coverage(
    bank: dict[str, list[str]], samples_by_intent: Sequence[Sequence[Sample]], embed: Embed
) -> dict[str, float]:
    """Return each group's similarity to the closest intent or the closest two samples, whichever is higher.

    The unit is the median similarity of a group to its nearest neighbour in `bank`, so that the result does not
    depend on the scale of the encoder's similarities.
    """
    rng = random.Random(0)
    texts = [expand_alternations(template, rng) for templates in bank.values() for template in templates]
    group_sizes = [len(templates) for templates in bank.values()]
    bank_vectors = embed([Sample(split_pieces(text), ()).get_words() for text in texts]).float().cpu()
    selected = _select_samples(samples_by_intent, rng)
    intent_sizes = [len(samples) for samples in selected]
    random_texts = [_get_lowercase_words(sample) for samples in selected for sample in samples]
    word_lists = [*random_texts, *sorted(_retrieve_candidates(bank, samples_by_intent, rng) - set(random_texts))]
    sample_vectors = embed(word_lists).float().cpu()

    # Whitening by the covariance within groups suppresses sentence form, which otherwise outweighs the topic.
    residuals = torch.cat([group - group.mean(0) for group in bank_vectors.split(group_sizes)])
    variances, axes = torch.linalg.eigh(residuals.T @ residuals / len(residuals))
    whitening = axes / (variances + _SHRINKAGE * variances.mean()).sqrt()
    mean = bank_vectors.mean(0)
    bank_vectors, sample_vectors = (
        functional.normalize((vectors - mean) @ whitening) for vectors in (bank_vectors, sample_vectors)
    )

    centroids = _compute_centroids(bank_vectors, group_sizes)
    intent_centroids = _compute_centroids(sample_vectors[: len(random_texts)], intent_sizes)
    intent_similarity = (centroids @ intent_centroids.T).amax(1)
    sample_similarity = (centroids @ sample_vectors.T).topk(min(2, len(sample_vectors))).values.mean(1)
    neighbour_similarity = (centroids @ centroids.T).topk(2).values[:, 1].median()
    coverage = torch.maximum(intent_similarity, sample_similarity) / neighbour_similarity
    return dict(zip(bank, coverage.tolist(), strict=True))


def _select_samples(samples_by_intent: Sequence[Sequence[Sample]], rng: random.Random) -> list[list[Sample]]:
    """Draw an equal quota of `MAX_EMBEDDED_SAMPLES` from each intent. Small intents leave their quota to the rest."""
    selected: list[list[Sample]] = []
    remaining_count = MAX_EMBEDDED_SAMPLES
    for samples in sorted(samples_by_intent, key=len):
        quota = max(3, remaining_count // (len(samples_by_intent) - len(selected)))
        selected.append(rng.sample(samples, min(len(samples), quota)))
        remaining_count -= len(selected[-1])
    return selected


def _retrieve_candidates(
    bank: dict[str, list[str]], samples_by_intent: Sequence[Sequence[Sample]], rng: random.Random
) -> set[tuple[str, ...]]:
    """Return the three samples that share the most distinctive words with each group, for the encoder to compare.

    A random subset of a broad intent, such as one for every device of a home, misses most of its topics.
    """
    texts_by_stem = defaultdict(list)
    for samples in samples_by_intent:
        for sample in rng.sample(samples, min(len(samples), MAX_PROFILED_SAMPLES)):
            words = _get_lowercase_words(sample)
            for stem in find_content_stems(words):
                texts_by_stem[stem].append(words)
    group_stem_counts = [
        Counter(stem for template in templates for stem in sorted(find_content_stems(re.findall(r"\w+", template))))
        for templates in bank.values()
    ]
    total_counts = Counter(stem for stem_counts in group_stem_counts for stem in stem_counts.elements())
    candidates: set[tuple[str, ...]] = set()
    for stem_counts in group_stem_counts:
        scores: dict[tuple[str, ...], float] = defaultdict(float)
        for stem, count in stem_counts.items():
            for words in dict.fromkeys(texts_by_stem[stem][:200]):
                scores[words] += count**2 / total_counts[stem] / (len(words) + 3)
        candidates.update(heapq.nlargest(3, scores, key=scores.__getitem__))
    return candidates


def _get_lowercase_words(sample: Sample) -> tuple[str, ...]:
    return tuple(word.lower() for word in sample.get_words())


def _compute_centroids(vectors: torch.Tensor, group_sizes: list[int]) -> torch.Tensor:
    return functional.normalize(torch.stack([group.sum(0) for group in vectors.split(group_sizes)]))
