"""The labeled tasks of pretraining: their classes, and their augmented samples."""

import random
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from deixis.core.dataset import Example
from deixis.decoding.draft import DraftPrediction, build_draft
from deixis.decoding.grammar import INITIAL_STATE
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis_models.data.augmentation import COMBINE_LABELS, Augmenter
from deixis_models.data.grammar_induction import find_common_chains, induce_grammars
from deixis_models.data.mixture import SampleMixer
from deixis_models.data.samples import Sample, build_samples, has_known_labels, has_sequential_pointers
from deixis_models.recipe import Recipe

# More of the speech augmentations than a user's run has, since that run must only preserve what they teach.
_AUGMENTATION_RATES = Recipe(swap=0.5, nonsense=0.02, context=0, speech=0.22, disfluency=0.22, negatives=0)


class ClassCounts(NamedTuple):
    """The number of classes in each of a task's three draft heads."""

    roots: int
    chains: int
    depths: int


class Task:
    """A labeled dataset. `general_words` is the encoder's whole-word vocabulary, most frequent first."""

    def __init__(self, train: Sequence[Example], dev: Sequence[Example], general_words: Sequence[str]) -> None:
        self.vocabulary = vocabulary = Vocabulary(collect_labels((e.frame for e in train if e.frame), COMBINE_LABELS))
        self.samples, self.dev_samples = self._build_samples(train), self._build_samples(dev)
        self._augmenter = Augmenter(self.samples, [], vocabulary, general_words, is_english=True)
        self._mixer = SampleMixer(_AUGMENTATION_RATES, self._augmenter, self.samples, vocabulary)
        rng = random.Random(0)
        samples = [*self.samples, *(self._augmenter.sample_multi_intent(rng) for _ in range(len(self.samples) // 20))]
        self.chains = find_common_chains(samples, vocabulary)
        self.grammar, _ = induce_grammars(samples, vocabulary, every_word=True)
        self.class_counts = ClassCounts(len(vocabulary.intents), len(self.chains), self.grammar.max_depth + 1)

    def draw_labeled_samples(self, sample_count: int, rng: random.Random) -> list[Sample]:
        """Draw from the training mixture."""
        originals = (rng.choice(self.samples) for _ in count())
        return [self._mixer.draw_sample(originals, rng).sample for _ in range(sample_count)]

    def draw_unlabeled_samples(self, sample_count: int, rng: random.Random, max_edit_count: int = 2) -> list[Sample]:
        """Splice pairs of commands, and delete or insert up to `max_edit_count` words, for a teacher to label."""
        samples = []
        for command in rng.choices(self._augmenter.commands, k=sample_count):
            pieces = self._augmenter.recombine_commands(command, rng)
            for _ in range(rng.choice([0, 0, *range(max_edit_count + 1)])):
                index = rng.randrange(len(pieces))
                insertion = [rng.choice(rng.choice(self.samples).pieces), pieces[index]]
                pieces[index : index + 1] = [] if len(pieces) > 2 and rng.random() < 0.5 else insertion
            samples.append(Sample(pieces, ()))
        return samples

    def decode_draft(self, sample: Sample, root: int, chain_ids: list[int], depths: list[int]) -> Example | None:
        """Convert the draft heads' classes for `sample` to an example, or to None if they form no complete parse."""
        prediction = DraftPrediction(root, [self.chains[chain_id] for chain_id in chain_ids], depths)
        draft = build_draft(INITIAL_STATE, prediction, self.grammar, len(sample.pieces))
        return (
            Sample(sample.pieces, draft.symbols).to_example(self.vocabulary) if draft.states[-1].is_complete else None
        )

    def _build_samples(self, examples: Sequence[Example]) -> list[Sample]:
        known_examples = [example for example in examples if has_known_labels(example.frame, self.vocabulary)]
        samples = build_samples(known_examples, self.vocabulary, every_word=True, quiet=True)
        return [sample for sample in samples if has_sequential_pointers(sample, self.vocabulary)]
