"""Recognition of a table's header, for CSV, TSV and workbooks."""

from collections.abc import Sequence
from typing import NamedTuple

from deixis.formats.source import normalize_key

HEADER_SEARCH_ROWS = 30  # title rows may precede the header
MISSING_HEADER_MESSAGE = "found no header row: expected text,intent for examples, or slot,value for entities"

# The normalized headers of each column, in groups of decreasing precedence. Two from one group are ambiguous.
_EXAMPLE_HEADERS = {
    "text": (
        "text texts utterance utterances sentence sentences query queries phrase phrases example examples message "
        "messages utt question questions input userinput usermessage userutterance usersays trainingphrase "
        "trainingphrases",
        "pattern patterns command request prompt sample",
    ),
    "intent": ("intent intents intentname", "label class category", "intentlabel tag"),
    "tree": ("semanticparse", "seqlogical", "tree", "parse"),
    "tags": ("slotlabels slottags", "bio iob biotags iobtags", "tags", "slots"),
}
_ENTITY_HEADERS = {
    "slot": ("slot slotname entity entityname", "name"),
    "value": ("value values slotvalue entityvalue",),
    "synonyms": ("synonyms synonym",),
}
KNOWN_HEADERS = frozenset(
    name
    for headers in (_EXAMPLE_HEADERS, _ENTITY_HEADERS)
    for groups in headers.values()
    for group in groups
    for name in group.split()
)


class Columns(NamedTuple):
    """The columns of a table of examples or of entities."""

    header: Sequence[str]  # empty strings if the table has no header row
    indices: dict[str, int]  # keyed like _EXAMPLE_HEADERS or _ENTITY_HEADERS
    duplicates: Sequence[tuple[str, int]] = ()  # a key of `indices`, and another column that matches it equally


def parse_header(cells: Sequence[str]) -> Columns | None:
    """Return the columns that `cells` name, or None if they are not a header."""
    columns = _match_headers(cells, _EXAMPLE_HEADERS)
    if "text" in columns.indices:
        return columns if columns.indices.keys() & {"intent", "tree"} else None
    columns = _match_headers(cells, _ENTITY_HEADERS)
    return columns if columns.indices.keys() >= {"slot", "value"} else None


def _match_headers(cells: Sequence[str], groups_by_column: dict[str, tuple[str, ...]]) -> Columns:
    names = [normalize_key(cell) for cell in cells]
    indices, duplicates = {}, []
    for column, groups in groups_by_column.items():
        for group in map(str.split, groups):
            if matches := [index for index, name in enumerate(names) if name in group]:
                indices[column] = matches[0]
                duplicates += [(column, index) for index in matches[1:]]
                break
    return Columns([cell.strip() for cell in cells], indices, duplicates)
