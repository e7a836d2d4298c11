"""The Rasa Markdown reader."""

import pytest

from deixis import formats
from deixis.core.dataset import Entity
from deixis.core.errors import DataError

NLU_MARKDOWN = r"""# Garden bot
<!-- two
- lines -->
## intent:water
- water the [ferns](plant) <!-- common -->
* give the [vines](plant:tomatoes) a drink

---
## intent: faq/hours
+ open today?

## synonym:tomatoes
- toms

## regex:bed
- [A-Z]\d

## lookup:plant
- basil
data/plants.txt
"""


def test_markdown_reads_every_section_kind(write_file):
    write_file("bot/data/plants.txt", "rose\n\n sweet pea\n")
    dataset = formats.read(write_file("bot/data/nlu.md", NLU_MARKDOWN))
    assert [(example.text, example.frame.intent, example.origin) for example in dataset.examples] == [
        ("water the ferns", "water", "bot/data/nlu.md:5"),
        ("give the vines a drink", "water", "bot/data/nlu.md:6"),
        ("open today?", "faq/hours", "bot/data/nlu.md:10"),
    ]
    assert dataset.entities == [
        Entity(None, synonyms={"tomatoes": ["toms"]}),
        Entity("bed", regexes=[r"[A-Z]\d"]),
        Entity("plant", lookup=["basil", "rose", "sweet pea"]),
        Entity("plant", synonyms={"tomatoes": ["vines"]}, any_slot=True),
    ]


def test_directory_skips_markdown_stories_and_code_samples(write_file):
    write_file("bot/nlu.md", "## intent:greet\n- hi\n")
    write_file("bot/stories.md", "## happy path\n* greet\n  - utter_greet\n")
    write_file("bot/README.md", "Add examples:\n```\n## intent:sample\n- text\n```\n")
    assert [example.text for example in formats.read("bot").examples] == ["hi"]


@pytest.mark.parametrize("line", ["hello", "## Farewells"])
def test_markdown_warns_of_ignored_line(read_rows, caplog, line):
    assert read_rows("n.md", f"## intent:greet\n- hi\n{line}\n") == [("hi", "greet", [])]
    assert caplog.messages[0].startswith("n.md:3: ")


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ("## intnet:bye", "n.md:3: a section header must be"),
        ("## intent bye", "n.md:3: a section header must be"),
        ("## intent:", "n.md:3: the intent name is empty"),
        ("<!-- unfinished", "n.md:3: the comment has no closing"),
        ("## lookup:city\ncities.txt", "n.md:4: the lookup file 'cities.txt' is not in"),
    ],
)
def test_markdown_error_reports_line_number(get_read_error, lines, expected_message):
    assert get_read_error("n.md", f"## intent:greet\n- hi\n{lines}\n").startswith(expected_message)


def test_lookup_file_cannot_be_outside_the_project(write_file, monkeypatch, tmp_path):
    write_file("private.txt", "secret")
    write_file("bots/garden/data/nlu.md", f"## lookup:plant\n{tmp_path / 'private.txt'}\n")
    monkeypatch.chdir("bots/garden")
    with pytest.raises(DataError, match="is not in the working directory"):
        formats.read("data/nlu.md")
