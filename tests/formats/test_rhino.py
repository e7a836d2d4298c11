import pytest

from deixis.core.number_range import NumberRange
from tests.support.sampled_templates import read_entities_by_slot, sample_parses


def build_context(expression):
    return f'context:\n  expressions:\n    run:\n      - "{expression}"\n'


def test_choices_optionals_macros_and_slots(write_file):
    content = """\
        context:
          expressions:
            brew:
              - "@order (a, one small) $drink:item"
            off:
              - "[stop, switch $drink:item off]"
          slots:
            drink: [flat white]
          macros:
            order: [make, pour me]
    """
    path = write_file("barista.yml", content)
    item = {"item": "flat white"}
    assert sample_parses(path) == {
        **{
            f"{verb} {article}flat white": ("brew", item)
            for verb in ("make", "pour me")
            for article in ("", "a ", "one small ")
        },
        "stop": ("off", {}),
        "switch flat white off": ("off", item),
    }
    assert read_entities_by_slot(path)["item"].closed


def test_built_in_slots(write_file):
    expression = (
        "$pv.SingleDigitInteger:a $pv.TwoDigitInteger:b $pv.Percent:c $pv.SingleDigitOrdinal:d "
        "$pv.TwoDigitOrdinal:e $pv.Alphabetic:f $pv.Alphanumeric:g"
    )
    entities = read_entities_by_slot(write_file("context.yml", build_context(expression)))
    assert [entities[name].range for name in "abc"] == [NumberRange(0, 9), NumberRange(0, 99), NumberRange(0, 100)]
    assert set(entities["d"].outputs.values()) == set(range(1, 10))
    ordinals = ("third", "11th", "12th", "twentieth", "42nd", "ninety ninth")
    assert [entities["e"].outputs[text] for text in ordinals] == [3, 11, 12, 20, 42, 99]
    assert len(entities["f"].values) == 26
    assert entities["g"].outputs["seven"] == "7"


def test_percent_slot_covers_only_the_number(write_file):
    parses = sample_parses(write_file("context.yml", build_context("$pv.Percent:level")), 2000)
    assert parses["50%"] == parses["50 percent"] == ("run", {"level": 50})


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("go [left, right", "unmatched '['"),
        ("go (left, right]", "unmatched ']'"),
        ("left, right", "a comma must be inside"),
        ("go $side", "$type:name; got '$side'"),
        ("go $pv.Side:side", "pv.Side"),
        ("@move left", "move"),
        pytest.param("(" * 5000, "maximum depth", id="deep"),
    ],
)
def test_invalid_expression_is_located(get_read_error, expression, cause):
    message = get_read_error("context.yml", build_context(expression))
    assert message.startswith("context.yml:4: ")
    assert cause in message


def test_unquoted_choice_is_explained(get_read_error):
    message = get_read_error("context.yml", build_context("[stop, halt]").replace('"', ""))
    assert message == 'context.yml:4: an item of "run" that starts with "[" must be in quotes'


def test_unused_declarations_are_named(write_file, caplog):
    sample_parses(write_file("context.yml", build_context("go") + "    idle: []\n  macro: {}\n"), 1)
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["'macro'", "'idle'"]
