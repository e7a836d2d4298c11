"""The samples, labels and adapted recipe of a training run, for the pointer network and the taggers."""

import pickle
from collections.abc import Sequence
from dataclasses import replace

from deixis.core.dataset import Dataset, Entity, Example
from deixis.core.errors import DataError
from deixis.core.frame import Frame
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis_models.data.augmentation import COMBINE_LABELS
from deixis_models.data.dialogue import collect_answer_labels
from deixis_models.data.samples import build_samples, has_sequential_pointers
from deixis_models.data.source_model import SourceModel, merge_entities
from deixis_models.data.splits import DevSplit, sample_each_intent
from deixis_models.recipe import Recipe


class TrainingSet:
    """The data of a run, in under half the memory of its examples.

    For the pointer network it references none of the examples, so the caller can free them. `pseudo_labeled` examples
    are trained on, and are never part of the dev set. A run that extends `source` also has its labels and entities.
    """

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        dev_split: DevSplit,
        pseudo_labeled: Sequence[Example] = (),
        source: SourceModel | None = None,
    ) -> None:
        examples, is_tagger = [*dataset.examples, *pseudo_labeled], recipe.is_tagger
        self.example_count, self.pseudo_labeled_count = len(dataset.examples), len(pseudo_labeled)
        self.source = source
        source_entities, extra_labels = [], []
        if source and not recipe.fine_tune:
            source_entities = source.checkpoint.data["sample"].entities
            extra_labels += source.checkpoint.schema.labels
        self.entities = merge_entities(source_entities, dataset.collect_entities(source_entities))
        # The pointer network trains on the held-out examples at the end of its run. A tagger never does.
        recipe = recipe.adapt_to_data(len(examples) - (len(dev_split.held_out_indices) if is_tagger else 0))

        frames = [example.frame for example in examples if example.frame]
        has_nested_intents = any(slot.intents for frame in frames for slot in frame.slots)
        combines_commands = bool(recipe.combine) and not is_tagger
        self.every_word = is_tagger or recipe.decoder.cursor or has_nested_intents
        if recipe.context and not is_tagger:
            extra_labels += collect_answer_labels(frames)
        self.vocabulary = Vocabulary(collect_labels(frames, [*COMBINE_LABELS * combines_commands, *extra_labels]))
        _check_list_names(frames, dataset.entities)
        self.samples = build_samples(examples, self.vocabulary, self.every_word)
        self.samples_without_dev = dev_split.exclude_held_out(self.samples)
        if not is_tagger and not any(
            sample.symbols and has_sequential_pointers(sample, self.vocabulary) for sample in self.samples_without_dev
        ):
            recipe = replace(recipe.disable_english_augmentation(), combine=0, context=0)  # no command can be edited
        self.recipe = recipe

        self.dev_split = dev_split._replace(examples=_copy_examples(dev_split.examples))
        # Only a tagger's stored sample includes pseudo-labeled examples.
        candidates = dev_split.exclude_held_out(examples if is_tagger else dataset.examples)
        self.calibration_examples = _copy_examples(sample_each_intent(candidates, recipe.seed))
        self.tagger_examples = examples if is_tagger else []  # parallel to `samples`
        self._origins = "\0".join(example.origin for example in examples)

    @property
    def explicit_dev_examples(self) -> list[Example]:
        """The dev examples that are not also in `samples`: none if the dev set is held out."""
        return [] if self.dev_split.held_out_indices else self.dev_split.examples

    def get_origin(self, index: int) -> str:
        """Return the "file:line" of `samples[index]`."""
        return self._origins.split("\0")[index]


def _check_list_names(frames: Sequence[Frame], entities: Sequence[Entity]) -> None:
    """Raise `DataError` for a slot that has named lists and examples, none of which names a list."""
    if not (list_names := {entity.name: entity.list_name for entity in entities if entity.list_name}):
        return
    slots = [slot for frame in frames for slot in frame.all_slots() if slot.name in list_names and slot.spans]
    listed_names = {slot.name for slot in slots if slot.list_name} | {e.name for e in entities if not e.list_name}
    if unlisted_names := {slot.name for slot in slots} - listed_names:
        name = min(unlisted_names)
        raise DataError(
            f"slot {name!r} has the list {list_names[name]!r}, but no example names a list for it: "
            'add "list" to its slots, or remove "list" from its entity'
        )


def _copy_examples(examples: list[Example]) -> list[Example]:
    """Copy the strings too: a few live objects among the originals would keep Python from releasing their arenas."""
    copies: list[Example] = pickle.loads(pickle.dumps(examples))
    return copies
