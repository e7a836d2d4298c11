"""The run set-up that the pointer network and the taggers share: the fingerprint and the checkpoint."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from deixis.core.dataset import Dataset, Example
from deixis.core.storage import CHECKPOINT_KIND, PENDING_SUFFIX, check_replaceable, read_artifact_kind
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.schema import Schema
from deixis.lexicon.list_lexicon import collect_hint_keys
from deixis_models.checkpoint import Checkpoint, CheckpointConflictError, strip_local_paths
from deixis_models.data.grammar_induction import find_common_chains, induce_grammars
from deixis_models.data.samples import Sample
from deixis_models.data.training_set import TrainingSet
from deixis_models.fingerprint import compute_fingerprint
from deixis_models.networks.encoder import EncoderShape
from deixis_models.recipe import OPTIONAL_SETTINGS
from deixis_models.training.legacy_fingerprint import has_legacy_fingerprint
from deixis_models.training.trainer import Schedule

logger = logging.getLogger("deixis")


class TrainingRun:
    """A run on `training_set` that writes the checkpoint directory `path`. A tagger's run has no `schedule`.

    Raises `BundleError` if `path` contains anything but a checkpoint.
    """

    def __init__(self, training_set: TrainingSet, path: Path, schedule: Schedule | None = None) -> None:
        check_replaceable(path, CHECKPOINT_KIND)
        self._training_set, self._path, self._schedule = training_set, path, schedule
        self.fingerprint = compute_fingerprint(self._iterate_inputs())  # equal for runs that yield the same weights

    def find_checkpoint(self) -> Checkpoint | None:
        """Load the checkpoint at `path`, finished or not, or return None if the run starts from the beginning.

        Raises `CheckpointConflictError` if it is from other data or settings, unless it is a pending checkpoint.
        """
        if read_artifact_kind(self._path) != CHECKPOINT_KIND:
            return None
        checkpoint = Checkpoint.load(self._path)
        is_same_run = checkpoint.training["fingerprint"] == self.fingerprint or (
            not self._training_set.source
            and has_legacy_fingerprint(checkpoint.training, self._training_set, self._schedule)
        )
        if is_same_run:
            return checkpoint
        conflict = f"{self._path} is from a run with other data or settings"
        if self._path.suffix != PENDING_SUFFIX:
            raise CheckpointConflictError(conflict)
        logger.warning("%s, which did not finish: this run replaces it", conflict)
        return None

    def create_checkpoint(
        self,
        encoder_name: str,
        encoder_shape: EncoderShape,
        tokenizer: WordTokenizer,
        samples: Sequence[Sample],
        extra_calibration_examples: Sequence[Example] = (),
    ) -> Checkpoint:
        """Build an unsaved checkpoint without weights, whose grammar and draft classes are induced from `samples`."""
        training_set = self._training_set
        recipe, vocabulary = training_set.recipe, training_set.vocabulary
        grammar, strict_grammar = induce_grammars(samples, vocabulary, training_set.every_word)
        has_draft_head = recipe.decoder.cursor and not recipe.is_tagger
        schema = Schema(
            labels=vocabulary.labels,
            grammar=grammar,
            chains=find_common_chains(samples, vocabulary) if has_draft_head else [],
            special_ids=[tokenizer.first_id, tokenizer.last_id, tokenizer.unknown_id],
            max_tokens=encoder_shape.positions,
            has_speech_heads=recipe.has_speech_heads and not recipe.is_tagger,
            has_context=bool(recipe.context) and not recipe.is_tagger,
            hint_keys=[] if recipe.is_tagger else collect_hint_keys(training_set.entities, vocabulary.slot_names),
        )
        training: dict[str, Any] = {
            "recipe": asdict(replace(recipe, encoder=encoder_name)),
            "examples": training_set.example_count,
            **({} if recipe.is_tagger else {"examples_from_teacher": training_set.pseudo_labeled_count}),
            "fingerprint": self.fingerprint,
            **({"source_checksum": training_set.source.checksum} if training_set.source else {}),
            "intent_slots": vocabulary.list_intent_slots(strict_grammar),
        }
        calibration_examples = [*training_set.calibration_examples, *extra_calibration_examples]
        return Checkpoint(
            schema=schema,
            strict_grammar=grammar if recipe.is_tagger else strict_grammar,  # a tagger's decoding uses no grammar
            tokenizer_json=tokenizer.tokenizer.to_str(),
            encoder=encoder_shape,
            decoder=recipe.decoder,
            training=strip_local_paths(training),
            data={
                "sample": Dataset(calibration_examples, training_set.entities),
                "dev": Dataset(training_set.dev_split.examples),
            },
        )

    def _iterate_inputs(self) -> Iterator[object]:
        """Yield all that determines the weights, as JSON data. Changing these records invalidates checkpoints."""
        training_set = self._training_set
        # An unset setting that release 0.4.0 lacked is omitted, so that its checkpoints keep their fingerprints.
        settings = asdict(training_set.recipe)
        yield {name: value for name, value in settings.items() if value or name not in OPTIONAL_SETTINGS}
        yield self._schedule and astuple(self._schedule)
        if training_set.source:
            yield training_set.source.checksum
        yield [label.to_stored() for label in training_set.vocabulary.labels]
        for entity in training_set.entities:
            yield entity.to_dict() | {"synonyms": list(entity.synonyms.items())}  # augmentation depends on their order
        yield training_set.example_count  # with the seed, it determines which samples are held out
        yield from ((sample.pieces, sample.symbols) for sample in training_set.samples)
        for example in training_set.explicit_dev_examples:
            yield example.to_dict()
