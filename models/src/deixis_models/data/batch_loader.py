"""The pointer network's augmented training batches."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count

from torch import Tensor

from deixis.core.limits import MAX_WORDS
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.schema import Schema
from deixis.lexicon import Lexicon
from deixis.lexicon.list_lexicon import ListLexicon
from deixis_models.data.batching import EncodedSample, Hint, collate_samples, encode_sample
from deixis_models.data.list_hints import ListHintSampler
from deixis_models.data.mixture import SampleMixer
from deixis_models.data.samples import Sample, find_leaf_slots
from deixis_models.data.workers import map_in_workers
from deixis_models.recipe import Recipe

BATCHES_PER_POOL = 48  # the samples of this many batches are sorted by length together, to minimize padding

type Batch = dict[str, Tensor]


class BatchLoader:
    """Generates batches that depend only on the seed and their index, so a run can resume at any interval."""

    def __init__(
        self, recipe: Recipe, schema: Schema, tokenizer: WordTokenizer, lexicon: Lexicon, mixer: SampleMixer
    ) -> None:
        assert recipe.batch_size
        self._recipe, self._schema, self._tokenizer = recipe, schema, tokenizer
        self._lexicon, self._mixer, self._batch_size = lexicon, mixer, recipe.batch_size
        self._list_hints = (
            ListHintSampler(lexicon.lists, schema, mixer.commands)
            if recipe.hints and isinstance(lexicon, ListLexicon)
            else None
        )

    def encode_sample(self, sample: Sample, hints: Sequence[Hint] | None = None) -> EncodedSample | None:
        """Encode `sample`, or return None if the network cannot produce it. `hints` defaults to the lexicon matches."""
        if len(sample.pieces) > MAX_WORDS:
            return None
        tokens = self._tokenizer(sample.get_words())
        return encode_sample(sample, tokens, self._find_hints(sample) if hints is None else hints, self._schema)

    def iterate_batches(
        self, samples: Sequence[Sample], first_batch: int, batch_count: int, worker_count: int = 0
    ) -> Iterator[Batch]:
        """Yield `batch_count` batches, from index `first_batch` of an endless series of shuffled epochs.

        `worker_count` forked processes build the batches, which do not depend on it. 0 builds them in this process.
        """
        end_batch = first_batch + batch_count

        @lru_cache(maxsize=1)
        def shuffle_epoch(epoch: int) -> list[Sample]:
            return random.Random(f"{self._recipe.seed} epoch {epoch}").sample(samples, len(samples))

        def build_pool(pool_start: int) -> list[Batch]:
            position = int(pool_start * self._batch_size / (1 + self._recipe.generated_rate))
            originals = (shuffle_epoch(index // len(samples))[index % len(samples)] for index in count(position))
            return self._build_pool(originals, pool_start, min(BATCHES_PER_POOL, end_batch - pool_start))

        for pool in map_in_workers(build_pool, range(first_batch, end_batch, BATCHES_PER_POOL), worker_count):
            yield from pool

    def _build_pool(self, original_samples: Iterator[Sample], first_batch: int, batch_count: int) -> list[Batch]:
        rng, batch_size = random.Random(f"{self._recipe.seed} pool {first_batch}"), self._batch_size
        pool: list[EncodedSample] = []
        while len(pool) < batch_size * batch_count:
            sample, unedited_sample, has_simulated_hints = self._mixer.draw_sample(original_samples, rng)
            # No lexicon is complete, so the network also trains on known values without their hints.
            hints = [hint for hint in self._find_hints(sample) if rng.random() < 0.7]
            if has_simulated_hints:
                hints += self._sample_hints(sample, rng)
            if self._list_hints:
                hints += self._list_hints.sample_hints(sample, rng)
            if encoded_sample := self.encode_sample(sample, hints) or self.encode_sample(unedited_sample):
                pool.append(encoded_sample)
        pool.sort(key=lambda encoded_sample: len(encoded_sample.tokens.ids))
        starts = rng.sample(range(0, len(pool), batch_size), batch_count)
        return [collate_samples(pool[start : start + batch_size], self._schema) for start in starts]

    def _find_hints(self, sample: Sample) -> list[Hint]:
        """Return the hints that the exported bundle's lexicon would give."""
        matches = self._lexicon.find_matches(*sample.to_text_and_spans()) if self._lexicon else []
        return [match for match in matches if match.slot in self._schema.slot_ids]

    def _sample_hints(self, sample: Sample, rng: random.Random) -> list[Hint]:
        """Simulate a user's entity lists: most true slot values match, with occasional false positives."""
        leaves = find_leaf_slots(sample, self._schema.vocabulary)
        hints = [(leaf.start, leaf.end, leaf.label.name) for leaf in leaves if rng.random() < 0.8]
        while (slot_names := self._schema.vocabulary.slot_names) and rng.random() < 0.25:
            start = rng.randrange(len(sample.pieces))
            slot_name = rng.choice(leaves).label.name if leaves and rng.random() < 0.3 else rng.choice(slot_names)
            hints.append((start, min(start + rng.choice([1, 1, 1, 2]), len(sample.pieces)), slot_name))
        return hints
