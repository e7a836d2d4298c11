"""The Rasa YAML reader."""

import pytest

from deixis import formats
from deixis.core.dataset import Entity
from deixis.lexicon import Lexicon

NLU_YAML = r"""
    version: "3.1"
    nlu:
    - intent: no
      examples: |
        - nope
        # too rare

        - nope
    - intent: faq/hours
      examples:
      - text: |
          is [Oslo]{"entity": "shop", "role": "near"} open?
        metadata: {checked: true}
      - open today?
    - intent: out_of_scope
      examples: |
        - sing: something # loud
    - synonym: 007
      examples: |
        - bond
    - lookup: shop
      examples: |
        - Bergen
    - regex: shop
      examples: |
        - [A-Z]{2}\d(x)
"""


def test_rasa_preserves_intent_names(read_rows):
    assert read_rows("nlu.yml", NLU_YAML) == [
        ("nope", "no", []),
        ("nope", "no", []),
        ("is Oslo open?", "faq/hours", [("shop", "Oslo")]),
        ("open today?", "faq/hours", []),
        ("sing: something # loud", "out_of_scope", []),
    ]


def test_rasa_project_directory_reads_without_warnings(write_file, caplog):
    write_file("bot/data/nlu.yml", NLU_YAML)
    write_file("bot/data/stories.yml", "version: '3.1'\nstories:\n- story: a\n  steps:\n  - intent: no\n")
    write_file("bot/domain.yml", "intents: [no]\n")
    dataset = formats.read("bot")
    assert [example.origin for example in dataset.examples[:2]] == ["bot/data/nlu.yml:6", "bot/data/nlu.yml:9"]
    assert dataset.entities == [
        Entity(None, synonyms={"007": ["bond"]}),
        Entity("shop", lookup=["Bergen"], regexes=[r"[A-Z]{2}\d(x)"]),
    ]
    assert not caplog.text


def test_yaml_resolves_aliases_and_merge_keys(read_rows):
    content = "nlu:\n- &first\n  intent: a\n  examples: &words |\n    - hi\n- {<<: *first, intent: b}\n"
    assert read_rows("nlu.yml", content + "- {intent: c, examples: *words}") == [("hi", name, []) for name in "abc"]


def build_nlu_yaml(*lines):
    return "nlu:\n- intent: a\n  examples: |\n" + "".join(f"    - {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("line", "expected_text", "expected_slots"),
    [
        (r"open [C:\](drive) now", r"open C:\ now", [("drive", "C:\\")]),
        (r"open [\\nas\users](share)", r"open \\nas\users", [("share", r"\\nas\users")]),
        (r"[caf\u00e9](drink) \ud83d\ude00 \U0001F375 \\u00e9", r"café 😀 🍵 \\u00e9", [("drink", "café")]),
        ("play [live] or [] [x](song)", "play [live] or [] x", [("song", "x")]),
        ('[May][{"entity": "month"} {"entity": "name"},]!', "May!", [("month", "May"), ("name", "May")]),
    ],
)
def test_rasa_annotation_is_read_as_in_rasa(read_rows, caplog, line, expected_text, expected_slots):
    assert read_rows("n.yml", build_nlu_yaml(line)) == [(expected_text, "a", expected_slots)]
    assert not caplog.text


def test_rasa_decodes_surrogate_pair_in_quoted_scalar(read_rows):
    assert read_rows("n.yml", r'nlu: [{intent: a, examples: "- \ud83d\ude00"}]') == [("😀", "a", [])]


@pytest.mark.parametrize(
    ("content", "expected_texts", "expected_line", "expected_cause"),
    [
        (build_nlu_yaml("the album [live] (2009)"), ["the album [live] (2009)"], 4, "a space follows ]"),
        (build_nlu_yaml("hi", '[six] {"entity": "n"}'), ["hi", '[six] {"entity": "n"}'], 5, "a space follows ]"),
        (build_nlu_yaml("[x](y"), ["[x](y"], 4, "annotation is incomplete"),
        (build_nlu_yaml("[x][y] z"), ["x z"], 4, "names no entity"),
        (build_nlu_yaml("[a [b](c)"), ["a [b"], 4, "first unclosed ["),
        (build_nlu_yaml("é", r"\u00e9"), ["é", r"\u00e9"], 5, "not all ASCII"),
        (build_nlu_yaml("hi") + "    hello\n", ["hi"], 5, 'must start with "- "'),
        (build_nlu_yaml("hi") + "- intent: planned\n", ["hi"], 5, "'planned', because it has no examples"),
        (build_nlu_yaml("hi") + "- lookup: city\n  examples: |\n", ["hi"], 5, "'city', because it has no examples"),
        (build_nlu_yaml("hi") + "- intent:\n  examples: |\n    - ho\n", ["hi"], 5, "its name is empty"),
        (build_nlu_yaml("hi", "ho").replace("|", ">") + "version: '3.1'", ["hi", "ho"], 2, '"examples: >"'),
    ],
)
def test_rasa_loads_irregular_file_with_warning(
    read_rows, caplog, content, expected_texts, expected_line, expected_cause
):
    assert [text for text, _, _ in read_rows("n.yml", content)] == expected_texts
    [message] = caplog.messages
    assert message.startswith(f"n.yml:{expected_line}: ")
    assert expected_cause in message


@pytest.mark.parametrize(
    ("slot_name", "text", "expected_value"),
    [
        ("seats", "two", "2"),
        ("destination", "The Big Apple", "New York"),
        ("destination", "new york", "New York"),
        ("origin", "the big appel", None),
        ("destination", "Hamburg", None),
        ("destination", "homburg", None),
    ],
)
def test_rasa_values_resolve_as_in_rasa_after_conversion(write_file, slot_name, text, expected_value):
    content = build_nlu_yaml('[two]{"entity": "seats", "value": 2} from [the big apple](origin:New York)')
    dataset = formats.read(write_file("n.yml", content + "- lookup: destination\n  examples: |\n    - Homburg\n"))
    formats.write(dataset, "n.jsonl")
    assert formats.read("n.jsonl") == dataset
    assert Lexicon(dataset.collect_entities()).lookup_value(slot_name, text) == expected_value


YAML_ALIAS_BOMB = "a0: &a0 [ha]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("nlu:\n- intent: a\n  examples: |\n    - hi\n    - [x]{entity: y}\n", "n.yml:5: invalid JSON"),
        ("nlu:\n- intent: a\n  examples: [hi]\n  intent: b\n", "n.yml:4: duplicate key 'intent'"),
        ("nlu:\n- intent: a\n  example: [hi]\n", 'n.yml:2: an item of "nlu" requires "examples"'),
        ("nlu:\n- regex: a\n  examples: |\n    - (x\n", "n.yml:4: the regex '(x' is invalid"),
        ("nlu:\n\t- intent: a\n", "n.yml:2: invalid YAML"),
        ("nlu:\n- intent: \x00\n", "n.yml:2: invalid YAML"),
        ("nlu: &loop [*loop]", "n.yml:1: the alias *loop"),
        ("nlu: " + "[" * 100, "n.yml:1: the YAML exceeds the maximum depth"),
        (YAML_ALIAS_BOMB, "n.yml:7: the YAML aliases expand to more than"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_rasa_error_reports_line_number(get_read_error, content, expected_message):
    assert get_read_error("n.yml", content).startswith(expected_message)
