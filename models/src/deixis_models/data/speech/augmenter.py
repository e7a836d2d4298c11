"""The entry point of the speech augmentation."""

import random
from collections.abc import Sequence

from deixis.core.frame import COMBINE
from deixis.core.limits import MAX_WORDS
from deixis.core.speech_acts import SpeechAct
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.samples import Sample, has_sequential_pointers
from deixis_models.data.speech.commands import CommandIndex
from deixis_models.data.speech.declined import DeclinedGenerator
from deixis_models.data.speech.disfluencies import add_disfluencies
from deixis_models.data.speech.english import is_latin_script
from deixis_models.data.speech.look_alikes import sample_look_alike
from deixis_models.data.speech.non_commands import NonCommandGenerator

_DECLINED_ACTS = (SpeechAct.NEGATION, SpeechAct.RETRACTION, SpeechAct.REPORT, SpeechAct.EXCLUSION)
_DECLINED_ACT_WEIGHTS = (32, 23, 25, 20)
_MAX_ATTEMPTS = 6
_NOISE_RATE = 0.3
_DISFLUENCY_RATE = 0.15
_FINAL_PUNCTUATION_RATE = 0.15  # embedding removes the punctuation that a look-alike keeps


class SpeechAugmenter:
    """Derives spoken English from the commands of `augmenter`, with the random generator that each method is given.

    Wording that `samples` label as in scope is not generated as declined. If `augmenter` has no English command to
    edit, every `sample_` method returns a non-command.
    """

    def __init__(self, augmenter: Augmenter, samples: Sequence[Sample], vocabulary: Vocabulary) -> None:
        self._augmenter = augmenter
        self._vocabulary = vocabulary
        self._index = CommandIndex(augmenter, vocabulary)
        self._declined = DeclinedGenerator(self._index, samples)
        self._non_commands = NonCommandGenerator(samples, vocabulary)

    def sample_declined(self, rng: random.Random) -> Sample:
        """Return a negated, retracted or reported command, or one with an exclusion, without symbols."""
        for _ in range(_MAX_ATTEMPTS if self._index.commands else 0):
            [speech_act] = rng.choices(_DECLINED_ACTS, _DECLINED_ACT_WEIGHTS)
            for _ in range(_MAX_ATTEMPTS):
                if (sample := self._declined.sample_speech_act(speech_act, rng)) and len(sample.pieces) < MAX_WORDS:
                    return self._add_variation(sample, rng)
        return self.sample_non_command(rng)

    def sample_look_alike(self, rng: random.Random) -> Sample:
        """Return a command with its frame, worded with the cue of a declined speech act or of a disfluency."""
        for _ in range(_MAX_ATTEMPTS if self._index.commands else 0):
            if len((sample := sample_look_alike(self._index, rng)).pieces) < MAX_WORDS - 1:
                return self._add_variation(sample, rng)
        return self.sample_non_command(rng)

    def sample_non_command(self, rng: random.Random) -> Sample:
        """Return a lone wake word, thanks, filler or the like, without symbols."""
        return self._non_commands.sample_non_command(rng)

    def add_disfluency(self, sample: Sample, rng: random.Random) -> Sample:
        """Add flagged disfluent words. A COMBINE, non-Latin or non-sequential sample is returned unchanged."""
        if not is_latin_script("".join(sample.pieces)):
            return sample
        if sample.symbols and (
            self._vocabulary.labels[sample.symbols[0]].name == COMBINE
            or not has_sequential_pointers(sample, self._vocabulary)
        ):
            return sample
        edited = add_disfluencies(sample, self._index, rng)
        return edited if len(edited.pieces) <= MAX_WORDS else sample

    def _add_variation(self, sample: Sample, rng: random.Random) -> Sample:
        """Add noise and disfluencies at the same rates to both classes, so that neither predicts the speech act."""
        if rng.random() < _NOISE_RATE:
            sample = self._augmenter.add_noise(sample, rng)._replace(speech_act=sample.speech_act)
        if not sample.symbols and sample.pieces[-1].isalnum() and rng.random() < _FINAL_PUNCTUATION_RATE:
            sample = sample._replace(pieces=[*sample.pieces, rng.choice("..?")])
        return self.add_disfluency(sample, rng) if rng.random() < _DISFLUENCY_RATE else sample
