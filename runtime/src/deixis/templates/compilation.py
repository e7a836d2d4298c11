"""Validation of a dataset's templates, and the entities of their slots."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from deixis.core.dataset import Entity
from deixis.core.errors import DataError
from deixis.core.escaping import escape_control_characters
from deixis.core.frame import encode_value
from deixis.core.template import DeviceList, RangeList, Template
from deixis.templates.affixes import find_affixes
from deixis.templates.graph import GeneratorNode, Node, Resolver, SlotNode, list_texts
from deixis.templates.languages import get_primary_language, infer_language
from deixis.templates.phrases import PhraseEnumerator


class CompiledTemplates(NamedTuple):
    """Templates whose references are resolved."""

    roots: list[tuple[Template, Node]]
    entities: list[Entity]  # one for each distinct list of each slot, except a slot's only list if it is plain text
    list_names: dict[SlotNode, str | None]  # the `Slot.list_name` of each slot
    language: str


def compile_templates(templates: Sequence[Template]) -> CompiledTemplates:
    """Resolve `templates`, or raise a `DataError` that starts with the origin of an invalid one."""
    declared_language = _find_language(templates)
    resolvers: dict[tuple[int, int], Resolver] = {}
    roots = []
    for template in templates:
        scope = id(template.rules), id(template.lists)
        if scope not in resolvers:
            resolvers[scope] = Resolver(template.rules, template.lists)
        with add_template_origin(template):
            roots.append((template, resolvers[scope].resolve_expression(template.expression)))
    language = declared_language or infer_language(list_texts(root for _, root in roots))

    entity_by_key: dict[str, Entity] = {}
    key_by_slot: dict[SlotNode, str] = {}
    list_name_by_key: dict[str, str] = {}
    for template, root in roots:
        with add_template_origin(template):
            for slot in root.slots:
                if slot not in key_by_slot:
                    entity = _build_entity(slot, language)
                    key = key_by_slot[slot] = encode_value(entity.to_dict())
                    entity_by_key.setdefault(key, entity)
                    list_name_by_key.setdefault(key, "+".join(entity.domains) or slot.list_name)

    prefixes, suffixes = (find_affixes([root for _, root in roots], is_prefix=flag) for flag in (True, False))
    for slot, key in key_by_slot.items():
        entity = entity_by_key[key]
        entity.prefixes = sorted({*entity.prefixes, *prefixes[slot]})
        entity.suffixes = sorted({*entity.suffixes, *suffixes[slot]})

    keys_by_slot_name = defaultdict(list)
    for key, entity in entity_by_key.items():
        keys_by_slot_name[entity.name].append(key)
    for keys in keys_by_slot_name.values():
        if len(keys) > 1:
            for key, list_name in zip(keys, _make_unique([list_name_by_key[key] for key in keys]), strict=True):
                entity_by_key[key] = replace(entity_by_key[key], list_name=list_name)
    entities = [entity for entity in entity_by_key.values() if entity != Entity(entity.name)]
    list_names = {slot: entity_by_key[key].list_name for slot, key in key_by_slot.items()}
    return CompiledTemplates(roots, entities, list_names, language)


@contextmanager
def add_template_origin(template: Template) -> Iterator[None]:
    """Prefix the message of a `DataError` raised in the block with the origin and the intent of `template`."""
    try:
        yield
    except DataError as error:
        raise DataError(escape_control_characters(f"{template.origin}: in {template.intent}, {error}")) from None


def _find_language(templates: Sequence[Template]) -> str | None:
    first_by_language: dict[str, Template] = {}
    for template in templates:
        if template.language:
            first_by_language.setdefault(get_primary_language(template.language), template)
    if len(first_by_language) > 1:
        first, second, *_ = first_by_language.values()
        raise DataError(
            escape_control_characters(
                f"the templates have {len(first_by_language)} languages, such as {first.language!r} ({first.origin}) "
                f"and {second.language!r} ({second.origin}): pass the file or directory of one language"
            )
        )
    return next((template.language for template in first_by_language.values()), None)


def _build_entity(slot: SlotNode, language: str) -> Entity:
    if isinstance(child := slot.children[0], GeneratorNode):
        if isinstance(child.slot_list, RangeList):
            return Entity(slot.name, range=child.slot_list.range, closed=True)
        if isinstance(child.slot_list, DeviceList):
            return Entity(slot.name, closed=True, domains=sorted(set(child.slot_list.domains)))
        return Entity(slot.name, type=child.slot_list.type)
    phrases = PhraseEnumerator(slot, language).enumerate_phrases()
    if not phrases:
        return Entity(slot.name)
    values = [text for text, value in phrases.items() if value == text]
    outputs = {text: value for text, value in phrases.items() if value != text}
    return Entity(slot.name, values, outputs=outputs, closed=slot.closed)


def _make_unique(names: Sequence[str]) -> list[str]:
    """Append a number to each repeated name."""
    unique_names: dict[str, None] = {}
    for name in names:
        unique_name, number = name, len(unique_names)
        while unique_name in unique_names:
            unique_name, number = f"{name}_{number}", number + 1
        unique_names[unique_name] = None
    return list(unique_names)
