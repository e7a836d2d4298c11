"""The trained model that a run starts from, and the merging of its schema and entities with those of new data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from deixis.core.dataset import Entity
from deixis.core.frame import COMBINE
from deixis.decoding.grammar import Grammar
from deixis.decoding.schema import Schema
from deixis.inference.bundle import Bundle
from deixis_models.checkpoint import Checkpoint
from deixis_models.data.grammar_induction import index_child_sets
from deixis_models.recipe import Recipe


class SourceModel(NamedTuple):
    """The model of `deixis train --init`."""

    checksum: str  # of the bundle and checkpoint that were read
    checkpoint: Checkpoint  # has no examples if its weights were recovered from a bundle
    bundle: Bundle | None  # the exported `checkpoint`; None if the run only needs the weights


def restrict_augmentation(recipe: Recipe, source: Schema) -> Recipe:
    """Disable the augmentations that teach what `source` lacks: an extension cannot add it for the source's intents."""
    return replace(
        recipe,
        combine=recipe.combine * (COMBINE in source.vocabulary.intents),
        context=recipe.context * source.has_context,
        speech=recipe.speech * source.has_speech_heads,
        disfluency=recipe.disfluency * source.has_speech_heads,
    )


def merge_schemas(source: Schema, schema: Schema) -> Schema:
    """Add the nestings and draft classes of `source` to `schema`, which must have every label of `source`."""
    label_ids = [schema.vocabulary.ids[label] for label in source.labels]
    old, new = source.grammar, schema.grammar
    children = [set(new.child_sets[index]) for index in new.children]
    for parent_id, index in zip([*label_ids, -1], old.children, strict=True):  # the last entry is the empty stack's
        children[parent_id].update(label_ids[child_id] for child_id in old.child_sets[index])
    grammar = Grammar(
        *index_child_sets([sorted(child_ids) for child_ids in children]),
        may_be_empty=sorted({*new.may_be_empty, *(label_ids[label_id] for label_id in old.may_be_empty)}),
        max_depth=max(old.max_depth, new.max_depth),
        every_word=new.every_word,
        free_pointers=old.free_pointers or new.free_pointers,
    )
    chains = [[label_ids[label_id] for label_id in chain] for chain in source.chains]
    chains += [chain for chain in schema.chains if chain not in chains]
    return replace(source, labels=schema.labels, grammar=grammar, chains=chains, hint_keys=schema.hint_keys)


def merge_entities(source_entities: Sequence[Entity], entities: Sequence[Entity]) -> list[Entity]:
    """Return both lists, without the source's types, ranges and phrases that `entities` define again."""
    typed_names = {entity.name for entity in entities if entity.type}
    range_keys = {(entity.name, entity.list_name) for entity in entities if entity.range}
    phrases = {
        (entity.name, entity.list_name, text.casefold())
        for entity in entities
        for texts in (entity.values, entity.outputs, *entity.synonyms.values())
        for text in texts
    }

    def remove_redefined(entity: Entity) -> Entity:
        def filter_texts(texts: Iterable[str]) -> list[str]:
            return [text for text in texts if (entity.name, entity.list_name, text.casefold()) not in phrases]

        return replace(
            entity,
            values=filter_texts(entity.values),
            synonyms={value: filter_texts(texts) for value, texts in entity.synonyms.items()},
            type=None if entity.name in typed_names else entity.type,
            outputs={text: entity.outputs[text] for text in filter_texts(entity.outputs)},
            range=None if (entity.name, entity.list_name) in range_keys else entity.range,
        )

    return [*map(remove_redefined, source_entities), *entities]
