"""`deixis inspect`: prints the statistics of a dataset or the metadata of a bundle."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import click
import yaml

from deixis import formats
from deixis.cli import _options
from deixis.cli.convert import split_option
from deixis.core.dataset import Entity, Example
from deixis.core.errors import OptionError
from deixis.core.escaping import escape_control_characters
from deixis.core.dataset import get_list_key
from deixis.core.frame import COMBINE
from deixis.core.limits import MAX_CHARACTERS, MAX_WORDS
from deixis.core.storage import MANIFEST_FILE
from deixis.core.table import format_plain_table
from deixis.core.top_notation import to_top
from deixis.formats.statistics import MIN_TEXTS_PER_INTENT, DatasetStatistics, compute_statistics
from deixis.inference.bundle import Bundle
from deixis.paraphrase.generators import read_auto_tuning

_MAX_PRINTED_FINDINGS = 10
_COUNT_TABLE_MIN_WIDTHS = (0, 9)
_INTENT_SLOTS_KEY = "intent_slots"  # in `Bundle.training`
_NO_RECORD_NOTE = "This bundle does not record the slots that each intent had in training"


@click.command()
@_options.data_argument
@_options.table_format_option
@split_option
def inspect(data: tuple[Path, ...], output_format: str, split: formats.Split | None) -> None:
    """Describe DATA and its likely errors, or a bundle."""
    if bundle_path := next((path for path in data if (path / MANIFEST_FILE).is_file()), None):
        if len(data) > 1 or split:
            raise OptionError(f"{bundle_path} is a bundle, so it cannot be combined with other paths or --split")
        bundle = Bundle.open(bundle_path)
        fields, lines = _serialize_bundle_metadata(bundle), _format_bundle(bundle)
    else:
        dataset = formats.read(*data, split=split, warn_skipped=False)
        statistics = compute_statistics(dataset)
        fields = {**statistics.to_dict(), "files": [asdict(file) for file in dataset.sources]}
        lines = chain(_format_statistics(statistics), _format_section("Files", formats.describe_sources(dataset)))
    click.echo(json.dumps(fields) if output_format == "json" else "\n".join(map(escape_control_characters, lines)))


def _serialize_bundle_metadata(bundle: Bundle) -> dict[str, Any]:
    intents, slots = _list_dataset_labels(bundle)
    return {
        "precision": bundle.precision,
        "bytes": bundle.size,
        "intents": len(intents),
        "slots": len(slots),
        "entities": len(bundle.entities),
        "intent_names": intents,
        "slot_names": slots,
        "intent_slots": _get_training_slots(bundle),
        "allowed_slots": _list_allowed_slots(bundle),
        "limits": bundle.limits,
        "training": bundle.training,
        "auto_paraphrase": read_auto_tuning(bundle.files),
    }


def _list_dataset_labels(bundle: Bundle) -> tuple[list[str], list[str]]:
    """Return the intent names and the slot names, without the COMBINE label that training adds."""
    vocabulary = bundle.schema.vocabulary
    intents = [name for name in vocabulary.intent_names if name != COMBINE]
    return intents, [name for name in vocabulary.public_slot_names if name != COMBINE]


def _get_training_slots(bundle: Bundle) -> dict[str, list[str]] | None:
    """Return the slots that each intent had in the training data, or None if the bundle predates that record."""
    if (slots_by_intent := bundle.training.get(_INTENT_SLOTS_KEY)) is None:
        return None
    return {intent: slots_by_intent.get(intent, []) for intent in _list_dataset_labels(bundle)[0]}


def _list_allowed_slots(bundle: Bundle) -> dict[str, list[str]]:
    """Return the slots that the grammar allows in each intent."""
    slots_by_intent = bundle.schema.vocabulary.list_intent_slots(bundle.schema.grammar)
    return {
        intent: [name for name in slot_names if name != COMBINE]
        for intent, slot_names in slots_by_intent.items()
        if intent != COMBINE
    }


def _format_intents(bundle: Bundle) -> list[str]:
    """Return a line for each intent, with its slots as far as the bundle determines them."""
    intents, slots = _list_dataset_labels(bundle)
    if not slots:
        return intents
    notes = []
    if (slots_by_intent := _get_training_slots(bundle)) is None:
        slots_by_intent = _list_allowed_slots(bundle)
        if all(allowed_slots == slots for allowed_slots in slots_by_intent.values()):
            return [*intents, f"({_NO_RECORD_NOTE}, and allows any slot in any intent.)"]
        notes.append(f"({_NO_RECORD_NOTE}. These are the slots that its grammar allows.)")
    return [*(f"{intent}: {', '.join(names) or '(no slots)'}" for intent, names in slots_by_intent.items()), *notes]


def _format_bundle(bundle: Bundle) -> Iterator[str]:
    intents, slots = _list_dataset_labels(bundle)
    yield f"{bundle.size / 1e6:.1f} MB, {bundle.precision}"
    yield from _format_section(f"Intents ({len(intents)})", _format_intents(bundle))
    yield from _format_section(f"Slots ({len(slots)})", slots)
    yield from _format_section("Entities", [_format_entity(entity) for entity in bundle.entities])
    yield from _format_section("Limits", _format_counts(bundle.limits.items()))
    training = {key: value for key, value in bundle.training.items() if key != _INTENT_SLOTS_KEY}
    yield from _format_section("Training", _format_yaml(training))
    yield from _format_section("Policy of --paraphrase auto", _format_yaml(read_auto_tuning(bundle.files)))


def _format_statistics(statistics: DatasetStatistics) -> Iterator[str]:
    yield from _format_counts(
        [
            ("Examples", statistics.examples),
            ("Distinct texts", statistics.distinct_texts),
            ("Exact repeats", statistics.repeats),
            ("Out of scope", statistics.out_of_scope),
            ("Intents", len(statistics.intents)),
            ("Slots", len(statistics.slots)),
        ]
    )
    yield from _format_section("Intents", _format_counts(statistics.intents.most_common()))
    yield from _format_section("Slots", _format_counts(statistics.slots.most_common()))
    yield from _format_section("Entities", [_format_entity(entity) for entity in statistics.entities])
    yield from _format_section(
        f"Intents with fewer than {MIN_TEXTS_PER_INTENT} distinct texts",
        _format_counts(statistics.rare_intents.items()),
    )
    yield from _format_section("Entities that match no slot name", statistics.unused_entities)
    too_long, conflicts = statistics.too_long, statistics.conflicts
    yield from _format_section(
        f"Longer than {MAX_WORDS} words or {MAX_CHARACTERS} characters ({_format_finding_count(len(too_long))})",
        [example.origin for example in too_long[:_MAX_PRINTED_FINDINGS]],
    )
    yield from _format_section(
        f"Texts with conflicting labels ({_format_finding_count(len(conflicts))})",
        [_format_example(example) for examples in conflicts[:_MAX_PRINTED_FINDINGS] for example in examples],
    )


def _format_finding_count(count: int) -> str:
    if count > _MAX_PRINTED_FINDINGS:
        return f"{_MAX_PRINTED_FINDINGS} of {count:,}; all are in --format json"
    return str(count)


def _format_example(example: Example) -> str:
    annotation = to_top(example.text, example.frame) if example.frame else f"{example.text} (out of scope)"
    return f"{example.origin}: {annotation}"


def _format_entity(entity: Entity) -> str:
    fields = {
        "type": entity.type,
        "values": len(entity.values),
        "lookup": len(entity.lookup),
        "synonyms for any slot" if entity.any_slot else "synonyms": sum(map(len, entity.synonyms.values())),
        "regexes": len(entity.regexes),
        "outputs": len(entity.outputs),
        "range": entity.range and f"{entity.range.minimum} to {entity.range.maximum}",
        "domains": " ".join(entity.domains),
    }
    contents = ", ".join(f"{name} {value}" for name, value in fields.items() if value)
    title = get_list_key(entity.name or "any slot", entity.list_name)
    return f"{title}{' (closed)' if entity.closed else ''}: {contents or 'empty'}"


def _format_counts(counts: Iterable[tuple[str, int]]) -> list[str]:
    return format_plain_table([(name, f"{count:,}") for name, count in counts], _COUNT_TABLE_MIN_WIDTHS)


def _format_yaml(fields: dict[str, Any]) -> list[str]:
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True).splitlines() if fields else []


def _format_section(title: str, lines: list[str]) -> list[str]:
    """Return a blank line, `title` and the indented `lines`, or nothing if `lines` is empty."""
    return ["", title, *(f"  {line}" for line in lines)] if lines else []
