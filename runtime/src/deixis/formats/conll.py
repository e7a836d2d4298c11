"""CoNLL: one word and its tag per line, a blank line between utterances, and a `# intent = NAME` comment."""

import re
from collections.abc import Iterator
from itertools import chain

from deixis.core.dataset import Example
from deixis.core.errors import DataError
from deixis.core.top_notation import check_text_consumed, locate_words
from deixis.formats.bio_tags import decode_tags, is_tag
from deixis.formats.source import Source, SplitExample
from deixis.formats.splits import find_row_split

_INTENT_COMMENT = re.compile(r"(?im)^[ \t]*+#[ \t]*+intent[ \t]*+[=:]")
_METADATA_COMMENT = re.compile(r"#\s*+(?P<key>[\w.-]++)\s*+[=:](?P<value>.*)")


def has_intent_comment(text: str) -> bool:
    """Return whether `text` has a `# intent = NAME` line, which identifies CoNLL whatever the file's suffix."""
    return _INTENT_COMMENT.search(text) is not None


def read_examples(source: Source) -> Iterator[Example | SplitExample]:
    """Yield one example per block of rows. Its origin is the line of the first row."""
    metadata: dict[str, str] = {}
    rows: list[list[str]] = []
    first_line_number = 0
    for line in chain(source.iter_lines(), [""]):
        cells = line.rstrip().lstrip("\t").split("\t") if "\t" in line.strip(" ").rstrip() else line.split()
        line = line.strip()
        is_comment = line.startswith("#") and not _is_hash_word(line, cells, metadata, rows)
        comment = _METADATA_COMMENT.match(line) if is_comment else None
        # A repeated metadata key also starts an utterance, so that a missing blank line cannot merge two.
        if rows and (not line or (comment and comment["key"].lower() in metadata)):
            line_number, source.line_number = source.line_number, first_line_number
            example, split = _build_example(source, metadata, rows), find_row_split(metadata)
            yield SplitExample(split, example) if split else example
            metadata, rows, source.line_number = {}, [], line_number
        if comment:
            key = comment["key"].lower()
            if key == "intent" and "intent" in metadata:
                raise DataError(f"the previous intent, {metadata['intent']!r}, has no words")
            metadata[key] = comment["value"].strip()
        elif line and not is_comment and cells[0] != "-DOCSTART-":
            if len(cells) < 2 or (rows and len(cells) != len(rows[0])):
                raise DataError(f"expected a word and its tag, in the same columns as adjacent rows; got {line[:40]!r}")
            if cells[0].isdigit() and not cells[1]:
                raise DataError(f"the row has an empty word column: {line[:40]!r}")
            if not rows:
                first_line_number = source.line_number
            rows.append([cell.strip() for cell in cells])
    if "intent" in metadata:
        raise DataError(f"the last intent, {metadata['intent']!r}, has no words")


def _is_hash_word(line: str, cells: list[str], metadata: dict[str, str], rows: list[list[str]]) -> bool:
    """Distinguish a word that starts with "#", as in `#1 B-rank` or `#monday hashtag`, from a comment."""
    if len(cells) < 2 or " " in cells[0].strip():
        return False
    if _METADATA_COMMENT.match(line):
        return "\t" in line and is_tag(cells[-1])
    if is_tag(cells[-1]):
        return True
    if "intent" not in metadata or (rows and len(cells) != len(rows[0])):
        return False
    if "\t" in line:
        return True
    if cells[0] == "#" and rows:
        raise DataError(f"{line[:40]!r} is either a comment or the word '#': move a comment above the utterance")
    return cells[0] != "#" and (bool(rows) or len(cells) == 2)


def _build_example(source: Source, metadata: dict[str, str], rows: list[list[str]]) -> Example:
    if "intent" not in metadata:
        raise DataError('the utterance has no "# intent = NAME" comment')
    has_index_column = len(rows[0]) > 2 and all(row[0].isdigit() for row in rows)
    word_column = 1 if has_index_column else 0
    rows = [row for row in rows if row[word_column]]  # tokenizers such as spaCy's emit whitespace as a token
    words = [row[word_column] for row in rows]
    text = metadata.get("text") or " ".join(words)
    word_spans, position = [], 0
    for word in words:
        start, position = locate_words(text, word, position)
        word_spans.append((start, position))
    check_text_consumed(text, position)
    return source.build_example(text, metadata["intent"], decode_tags(text, word_spans, [row[-1] for row in rows]))
