"""The mixture of original, generated and edited samples that training and pretraining draw from."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.dialogue import DialogueSampler
from deixis_models.data.samples import Sample
from deixis_models.data.scope.bank import Embed
from deixis_models.data.scope.negatives import NegativeSampler
from deixis_models.data.scope.shortening import CommandShortener
from deixis_models.data.speech.augmenter import SpeechAugmenter
from deixis_models.data.template_samples import TemplateResampler
from deixis_models.recipe import Recipe

LOOK_ALIKE_FRACTION = 0.4  # of the `speech` samples
NON_COMMAND_FRACTION = 0.3  # of the `nonsense` samples
MAX_RANDOM_CONTEXT_RATE = 0.1

type Generator = Callable[[random.Random], Sample | None]


class MixedSample(NamedTuple):
    """A drawn sample, and the unedited one to use if the network cannot produce it."""

    sample: Sample
    unedited_sample: Sample
    has_simulated_hints: bool


class SampleMixer:
    """Applies the augmentation rates of `recipe` to `samples`. `embed` is required if `recipe.negatives` is not 0."""

    def __init__(
        self,
        recipe: Recipe,
        augmenter: Augmenter,
        samples: Sequence[Sample],
        vocabulary: Vocabulary,
        embed: Embed | None = None,
        resampler: TemplateResampler | None = None,
    ) -> None:
        self._recipe, self._augmenter, self._resampler = recipe, augmenter, resampler
        self.commands = augmenter.commands
        self._speech = self._shortener = self._dialogue = None
        non_command_rate = NON_COMMAND_FRACTION * recipe.nonsense * recipe.has_speech_heads
        # Samples of the first group are edited as original samples are. Those of the second are complete.
        editable: list[tuple[float, Generator]] = [
            (recipe.combine, augmenter.sample_multi_intent),
            (recipe.nonsense - non_command_rate, augmenter.sample_out_of_scope),
        ]
        complete: list[tuple[float, Generator]] = []
        if recipe.negatives:
            assert embed
            negatives = NegativeSampler(augmenter, samples, vocabulary, embed, resampler.scope if resampler else None)
            editable.append((recipe.negatives, negatives.sample_negative))
        if recipe.has_speech_heads:
            self._speech = SpeechAugmenter(augmenter, samples, vocabulary)
            self._shortener = CommandShortener(augmenter, samples, vocabulary)
            complete += [
                (non_command_rate, self._speech.sample_non_command),
                (recipe.speech * LOOK_ALIKE_FRACTION, self._speech.sample_look_alike),
                (recipe.speech * (1 - LOOK_ALIKE_FRACTION), self._speech.sample_declined),
            ]
        if recipe.context:
            self._dialogue = DialogueSampler(augmenter.commands, vocabulary, augmenter.is_english)
            complete.append((recipe.context, self._dialogue.sample_turn))
        self._generators = [(None, True), *((g, True) for _, g in editable), *((g, False) for _, g in complete)]
        self._cumulative_rates = list(accumulate((rate for rate, _ in [*editable, *complete]), initial=1.0))

    def draw_sample(self, original_samples: Iterator[Sample], rng: random.Random) -> MixedSample:
        """Generate a sample or take the next of `original_samples`, and edit it."""
        [(generate, is_editable)] = rng.choices(self._generators, cum_weights=self._cumulative_rates)
        sample = unedited_sample = (generate and generate(rng)) or next(original_samples)
        if self._resampler and not generate:
            sample = self._resampler.resample(sample, rng) or sample
        has_simulated_hints = rng.random() < self._recipe.hints
        if is_editable:
            sample = self._edit_sample(sample, has_simulated_hints, rng)
        context_rate = min(self._recipe.context, MAX_RANDOM_CONTEXT_RATE)
        if self._dialogue and not sample.context and rng.random() < context_rate:
            sample = self._dialogue.add_random_context(sample, rng)
        return MixedSample(sample, unedited_sample, has_simulated_hints)

    def _edit_sample(self, sample: Sample, has_simulated_hints: bool, rng: random.Random) -> Sample:
        recipe = self._recipe
        if rng.random() < recipe.swap:
            sample = self._augmenter.swap_values(sample, rng)
        if self._shortener and sample.symbols:
            if rng.random() < recipe.disfluency:
                sample = self._shortener.reword_command(sample, rng)
            if rng.random() < recipe.disfluency / 2:
                sample = self._shortener.shorten_command(sample, rng)
            if rng.random() < recipe.swap:
                sample = self._shortener.lengthen_value(sample, rng)
        if has_simulated_hints and rng.random() < 0.4:
            sample = self._augmenter.randomize_value(sample, rng)
        if rng.random() < recipe.noise:
            sample = self._augmenter.add_noise(sample, rng)
        if self._speech and rng.random() < recipe.disfluency:
            sample = self._speech.add_disfluency(sample, rng)
        return sample
