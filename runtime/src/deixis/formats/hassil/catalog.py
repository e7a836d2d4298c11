"""The intents.yaml of the OHF-Voice/intents repository, which describes each file of sentences or tests."""

from pathlib import Path
from typing import Any

from deixis.formats.source import Source, get_field
from deixis.formats.yaml_loader import read_yaml_mapping


class Catalog:
    """Finds slot combinations, and reads each repository's file once."""

    def __init__(self) -> None:
        self._documents: dict[Path, dict[str, Any]] = {}

    def find_combination(self, path: Path) -> dict[str, Any] | None:
        """Return the entry of ROOT/*/LANGUAGE/INTENT/NAME.yaml, which may be empty, or None if ROOT has no catalog."""
        path = path.absolute()
        if len(path.parents) < 4 or not (catalog_path := path.parents[3] / "intents.yaml").is_file():
            return None
        if catalog_path not in self._documents:
            self._documents[catalog_path] = read_yaml_mapping(Source(catalog_path))
        fields = self._documents[catalog_path]
        for key in path.parent.name, "slot_combinations", path.stem:
            fields = get_field(fields, key, dict, {})
        return fields
