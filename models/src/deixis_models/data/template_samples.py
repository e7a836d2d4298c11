"""Replacement of a run's stored template samples with new ones, so that no epoch repeats another."""

import random
from collections.abc import Iterable

from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.samples import Sample, build_samples, has_known_labels
from deixis_models.data.template_source import TemplateSource


class TemplateResampler:
    """Draws from `source` in place of `stored_samples`, which were drawn from it."""

    def __init__(
        self, source: TemplateSource, stored_samples: Iterable[Sample], vocabulary: Vocabulary, every_word: bool
    ) -> None:
        self.fingerprint, self.scope = source.fingerprint, source.scope
        self._source, self._vocabulary, self._every_word = source, vocabulary, every_word
        self._stored_samples = frozenset(stored_samples)

    def resample(self, sample: Sample, rng: random.Random) -> Sample | None:
        """Return a new sample, or None if `sample` is not from a template or the vocabulary lacks a drawn label."""
        if sample not in self._stored_samples:
            return None
        example = self._source.sample_example(rng)
        if not has_known_labels(example.frame, self._vocabulary):
            return None
        return build_samples([example], self._vocabulary, self._every_word, quiet=True)[0]
