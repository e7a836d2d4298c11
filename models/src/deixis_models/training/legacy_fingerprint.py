"""Recognition of the checkpoints that release 0.3.0 wrote, so that their runs are still reused and resumed.

That release hashed the `repr` of its objects. The class and field names in this module's strings reproduce that text,
and must not follow any renaming. A field that is added to `Recipe` is not part of that text: list it in
`OPTIONAL_SETTINGS`.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from deixis_models.data.training_set import TrainingSet
from deixis_models.recipe import OPTIONAL_SETTINGS
from deixis_models.training.trainer import Schedule

# Each is also a key of the stored recipe.
_RECIPE_FIELDS = (
    "preset", "seed", "encoder", "other_languages", "layers", "feed_forward", "vocabulary", "weights_per_byte",
    "scratch_width", "scratch_heads", "decoder", "epochs", "batch_size", "effort", "encoder_rate", "decoder_rate",
    "noam", "gradual_unfreezing", "label_smoothing", "dropout", "average", "swap", "noise", "hints", "combine",
    "nonsense",
)  # fmt: skip
_DECODER_FIELDS = ("width", "layers", "heads", "feed_forward", "cursor")


def has_legacy_fingerprint(training: Mapping[str, Any], training_set: TrainingSet, schedule: Schedule | None) -> bool:
    """Return whether 0.3.0 wrote the manifest entry `training` for this run. A tagger's `schedule` is None."""
    if any(getattr(training_set.recipe, name) for name in OPTIONAL_SETTINGS):
        return False
    if any(entity.lookup or entity.any_slot or entity.is_list for entity in training_set.entities):
        return False  # 0.3.0 lacked these fields, so the entities in its checkpoint resolve values differently
    recipe = _collect_settings(training_set.recipe, _RECIPE_FIELDS, training["recipe"])
    decoder = _collect_settings(training_set.recipe.decoder, _DECODER_FIELDS, training["recipe"]["decoder"])
    recipe_text = _format_object("Recipe", recipe | {"decoder": _format_object("DecoderShape", decoder)})
    if schedule is None:
        chunks = _format_tagger_run(recipe_text, training_set)
    else:
        schedule_text = (
            f"Schedule(rounds={schedule.interval_count}, batches_per_round={schedule.batches_per_interval}, "
            f"seed={recipe['seed']}, noam={recipe['noam']}, averaged={recipe['average']})"
        )
        chunks = _format_pointer_run(recipe_text, schedule_text, training_set)
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk.encode())
    return bool(digest.hexdigest() == training["fingerprint"])


def compute_legacy_paraphraser_fingerprint(logs: Sequence[Sequence[str]]) -> str:
    """Return the fingerprint that 0.3.0 stored for a paraphraser that was trained with the tokenized lines `logs`."""
    return hashlib.sha256(repr([list(words) for words in logs]).encode()).hexdigest()


def _collect_settings(settings: object, names: tuple[str, ...], stored_values: Mapping[str, Any]) -> dict[str, str]:
    """Return the `repr` of each setting. An equal stored value takes precedence, so that 100 matches 100.0."""
    values = {name: getattr(settings, name) for name in names}
    values |= {name: value for name, value in stored_values.items() if name in values and value == values[name]}
    return {name: repr(value) for name, value in values.items()}


def _format_object(class_name: str, field_texts: Mapping[str, str]) -> str:
    return f"{class_name}({', '.join(f'{name}={text}' for name, text in field_texts.items())})"


def _format_entities(training_set: TrainingSet) -> str:
    return ", ".join(
        f"Entity(name={entity.name!r}, values={entity.values!r}, synonyms={entity.synonyms!r}, "
        f"regexes={entity.regexes!r}, type={entity.type!r})"
        for entity in training_set.entities
    )


def _format_pointer_run(recipe_text: str, schedule_text: str, training_set: TrainingSet) -> Iterator[str]:
    labels_text = ", ".join(
        f"Label(kind={label.kind!r}, name={label.name!r}, role={label.role!r}, group={label.group!r})"
        for label in training_set.vocabulary.labels
    )
    yield f"({recipe_text}, {schedule_text}, [{labels_text}], [{_format_entities(training_set)}])"
    for sample in training_set.samples:
        yield f"Sample(pieces={tuple(sample.pieces)!r}, symbols={tuple(sample.symbols)!r})"
    for example in training_set.explicit_dev_examples:
        yield repr(example.to_dict())


def _format_tagger_run(recipe_text: str, training_set: TrainingSet) -> Iterator[str]:
    dev_split = training_set.dev_split
    yield f"({recipe_text}, [{_format_entities(training_set)}], ["
    for index, example in enumerate([*dev_split.exclude_held_out(training_set.tagger_examples), *dev_split.examples]):
        yield f"{', ' if index else ''}{example.to_dict()!r}"
    yield "])"
