"""Detection of labels that differ only in case or separators, such as `Greet` and `greet`.

They are reported but never merged, because only the dataset's author knows whether the difference is intended.
"""

import unicodedata
from collections.abc import Iterator

from deixis.core.dataset import Dataset

_DELETE_SEPARATORS = str.maketrans("", "", " _-.")


def normalize_label(name: str) -> str:
    """Return the comparison key of `name`: NFKC-normalized, case-folded and without separators."""
    return unicodedata.normalize("NFKC", name).casefold().translate(_DELETE_SEPARATORS)


def describe_similar_labels(dataset: Dataset) -> Iterator[str]:
    """Yield a warning for each top-level intent, slot or entity name with the same comparison key as an earlier one."""
    intent_origins: dict[str, str] = {}
    slot_origins: dict[str, str] = {}
    for example in dataset.examples:
        if example.frame:
            intent_origins.setdefault(example.frame.intent, example.origin)
            for slot in example.frame.slots:
                slot_origins.setdefault(slot.name, example.origin)
    entity_files = ", ".join(file.path for file in dataset.sources if file.entity_count)
    entity_origins = {entity.name: entity_files for entity in dataset.entities if entity.name}
    for kind, origins in ("intent", intent_origins), ("slot", slot_origins), ("entity", entity_origins):
        first_name_by_key: dict[str, str] = {}
        for name, origin in origins.items():
            first_name = first_name_by_key.setdefault(normalize_label(name), name)
            if first_name != name:
                yield (
                    f"{origin}: the {kind} {name!r} is treated as distinct from {first_name!r} "
                    f"({origins[first_name]}); is it a typo?"
                )
