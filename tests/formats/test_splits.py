"""Directory traversal and split selection."""

import json
from pathlib import Path

import pytest

from deixis import formats
from deixis.core.errors import DataError


@pytest.fixture
def create_directory(write_file):
    """A function that creates the directory `d`. Each file has one example, whose text is the file's name."""

    def create_directory(*names, intent="a"):
        for name in names:
            write_file(f"d/{name}", f"text,intent\n{name},{intent}\n")
        return "d"

    return create_directory


def read_texts(*paths, split):
    return [example.text for example in formats.read(*paths, split=split).examples]


@pytest.mark.parametrize(
    ("train_file", "dev_file", "test_file"),
    [
        ("train/a.csv", "dev/a.csv", "test/a.csv"),
        ("train.csv", "eval.csv", "Test.CSV"),
        ("alarm_train.csv", "alarm_eval.csv", "alarm_test.csv"),
        ("nlu.csv", "nlu-val.csv", "test_data.csv"),
        ("train_times.csv", "train_times_validate.csv", "train_times_test.csv"),
        ("train_train_times.csv", "dev_train_times.csv", "test_train_times.csv"),
        ("train_5000.csv", "dev_50.csv", "test_500.csv"),
        ("TrainingSet.csv", "devset.csv", "TestData.csv"),
        ("train_10k.csv", "val2.csv", "Copy of test (1).csv"),
        ("phrases.csv", "validation-v2.csv", "held_out.csv"),
        ("jan_train.csv", "feb_dev.csv", "march_test.csv"),
        ("data/a.csv", "other/b_dev.csv", "smoke_tests/a.csv"),
        ("training_data/train.csv", "training_data/dev.csv", "training_data/test.csv"),
        ("train/a_test.csv", "dev/a_test.csv", "test/train.csv"),
    ],
)
def test_read_directory_selects_split_by_name(create_directory, train_file, dev_file, test_file):
    directory = create_directory(train_file, dev_file, test_file)
    assert [read_texts(directory, split=split) for split in formats.SPLITS] == [[train_file], [dev_file], [test_file]]
    assert len(read_texts(directory, split=None)) == 3
    assert formats.has_split(directory, split="dev")


def test_validate_alias_is_test_split_if_no_test_file_exists(create_directory):
    directory = create_directory("train_Play.csv", "validate_Play.csv")
    assert read_texts(directory, split="test") == ["validate_Play.csv"]
    assert not formats.has_split(directory, split="dev")


def test_read_directory_skips_topv2_low_resource_splits(create_directory):
    directory = create_directory("a_train.csv", "a_test.csv", "low_resource_splits/a_train_25spis.csv")
    assert read_texts(directory, split="train") == ["a_train.csv"]


def test_read_directory_skips_checkpoints(create_directory, write_file):
    write_file("d/model.checkpoint/manifest.json", '{"kind": "checkpoint"}')
    assert read_texts(create_directory("a.csv", "model.checkpoint/dev.csv"), split=None) == ["a.csv"]


@pytest.mark.parametrize(
    ("other_file", "topic_file", "intent"),
    [
        ("covid.csv", "covid_test.csv", "covid_test"),
        ("covid.csv", "covid_test.csv", "book_swab"),
        ("book_train.csv", "speed_test.csv", "check_speed"),
        ("book_train.csv", "book_test.csv", "BookTest"),
        ("greet.csv", "validate_email/a.csv", "check_address"),
    ],
)
def test_file_with_its_own_intents_is_not_held_out(create_directory, other_file, topic_file, intent):
    create_directory(other_file)
    directory = create_directory(topic_file, intent=intent)
    expected_texts = sorted([other_file, topic_file])
    assert read_texts(directory, split="train") == read_texts(directory, split="test") == expected_texts
    assert not formats.has_split(directory, split="test")
    assert "move it into a directory named test" in formats.describe_sources(formats.read(directory))[-1]


def test_describe_sources_accounts_for_every_file(create_directory, write_file):
    write_file("d/rows.csv", "text,intent,split\nhi,a,train\nho,a,test\n")
    write_file("d/values.csv", "slot,value\nroom,hall\n")
    write_file("d/README.md", "")
    directory = create_directory("train.csv", "dev.csv", "smoke_test.csv", ".old.csv")
    assert formats.describe_sources(formats.read(directory, split="train")) == [
        "Read d/rows.csv (train): 1 example",
        "Read d/train.csv (train): 1 example",
        "Read d/values.csv (no split): 0 examples, 1 entity",
        "Skipped d/.old.csv: hidden or temporary",
        "Skipped d/README.md: unknown format",
        "Skipped d/dev.csv: in the dev split",
        "Skipped d/rows.csv: the rows of the test split",
        "Skipped d/smoke_test.csv: in the test split",
        "d/smoke_test.csv has an ambiguous name, and is taken as the test split because the training files have its "
        "intents: to train on it, remove 'test' from its name",
    ]


def test_describe_sources_abbreviates_long_lists(create_directory):
    directory = create_directory(*(f"{split}/{name}.csv" for split in ("train", "test") for name in "abc"))
    assert formats.describe_sources(formats.read(directory, split="train"), max_files=1) == [
        "Read d/train/a.csv (train): 1 example",
        "Read 2 more (train): 2 examples",
        "Skipped d/test/a.csv and 2 more: in the test split",
    ]


def test_split_name_of_unknown_format_defines_no_split(create_directory, write_file):
    write_file("d/testing.txt", "Run the tests first.")
    assert read_texts(create_directory("a.csv"), split="test") == ["a.csv"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "hi", "intent": "a", "split": "train"}\n{"text": "ho", "intent": "a", "split": "test"}'),
        ("a.jsonl", '{"text": "hi", "intent": "a"}\n{"text": "ho", "intent": "a", "Partition": "Test"}'),
        ("a.csv", "text,intent,Set\nhi,a,train\nho,a,test\n"),
        ("a.conll", "# intent = a\nhi O\n\n# split = test\n# intent = a\nho O\n"),
    ],
)
def test_row_field_separates_test_rows(write_file, name, content):
    write_file(name, content)
    assert (read_texts(name, split="train"), read_texts(name, split="test")) == (["hi"], ["ho"])
    assert formats.has_split(name, split="test")


def test_read_explicit_file_ignores_split_in_name(create_directory):
    create_directory("train.csv", "test.csv")
    assert read_texts("d/test.csv", split="train") == ["test.csv"]
    assert "is named like the test split" in formats.read("d/test.csv", split="train").sources[0].note


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.csv", ("train.csv", "dev.csv", "test.csv")),
        ("*.csv", ("alarm_train.csv", "alarm_eval.csv", "alarm_test.csv")),
        ("*.csv", ("jan_train.csv", "feb_dev.csv", "march_test.csv")),
        ("*", ("train/a.csv", "dev/a.csv", "test/a.csv")),
        ("*/*.csv", ("train/a.csv", "dev/a.csv", "test/a.csv")),
        ("*/*/*.csv", ("train/en/a.csv", "dev/en/a.csv", "test/en/a.csv")),
    ],
)
def test_read_several_paths_selects_split_by_name(create_directory, pattern, names):
    paths = sorted(Path(create_directory(*names)).glob(pattern))
    assert [read_texts(*paths, split=split) for split in formats.SPLITS] == [[name] for name in names]
    assert len(read_texts(*paths, split=None)) == 3
    assert formats.has_split(*paths, split="dev")


@pytest.mark.parametrize(
    ("names", "split", "expected_names"),
    [
        (["nlu.csv", "test.csv"], "train", ["nlu.csv"]),
        (["nlu/a.csv", "test/a.csv"], "train", ["nlu/a.csv"]),
        (["train.csv", "test.csv", "extra.csv"], "test", ["test.csv", "extra.csv"]),
        (["train.csv"], "test", ["train.csv"]),
        (["train.csv", "dev.csv"], "test", ["train.csv", "dev.csv"]),
        (["dev.csv", "test.csv"], "train", ["dev.csv", "test.csv"]),
        (["test/a.csv", "test/train.csv"], "train", ["test/a.csv", "test/train.csv"]),
        (["dev/bot/a.csv", "shared/b.csv"], "train", ["dev/bot/a.csv", "shared/b.csv"]),
    ],
)
def test_read_follows_names_only_if_a_path_has_the_split(create_directory, names, split, expected_names):
    create_directory(*names)
    assert read_texts(*(f"d/{name}" for name in names), split=split) == expected_names


def test_read_named_test_file_beside_directory_or_entities(create_directory, write_file):
    write_file("test.csv", "text,intent\nheld out,a\n")
    write_file("values.csv", "slot,value\nroom,hall\n")
    assert read_texts(create_directory("a.csv"), "test.csv", split="train") == ["a.csv"]
    assert read_texts("values.csv", "test.csv", split="train") == ["held out"]


def test_read_named_file_with_its_own_intents_is_not_held_out(create_directory):
    create_directory("covid.csv")
    create_directory("covid_test.csv", intent="book_swab")
    assert len(read_texts("d/covid.csv", "d/covid_test.csv", split="train")) == 2


def test_has_split_excludes_named_file_that_training_reads(create_directory):
    create_directory("dev.csv", "test.csv")
    assert not formats.has_split("d/dev.csv", "d/test.csv", split="dev")


def test_read_selects_split_by_row_field(write_file):
    rows = [json.dumps({"utt": split, "intent": "a", "partition": split}) for split in formats.SPLITS]
    paths = write_file("m.jsonl", "\n".join(rows)), write_file("t.csv", "text,intent,split\nsheet,a,Dev\n")
    assert read_texts(*paths, split="train") == ["train"]
    assert read_texts(*paths, split="dev") == ["dev", "sheet"]
    assert formats.has_split("m.jsonl", split="test")
    assert not formats.has_split("t.csv", split="test")


def test_read_dev_split_excludes_files_without_split(create_directory, write_file):
    extra_path = write_file("extra.csv", "text,intent\nextra,a\n")
    assert read_texts(create_directory("train.csv", "dev.csv"), extra_path, split="dev") == ["dev.csv"]
    with pytest.raises(DataError, match="found no dev examples"):
        formats.read(extra_path, split="dev")


def test_read_directory_warns_about_unknown_formats(create_directory, write_file, caplog):
    for name in "README.md", ".hidden.csv", "FAQ.pdf", "LABELS.txt", "domains.json":
        write_file(f"d/{name}", '["a"]')
    assert read_texts(create_directory("a.csv"), split=None) == ["a.csv"]
    assert caplog.messages == [
        "Skipped d/FAQ.pdf, d/LABELS.txt: unknown format",
        "Skipped d/domains.json: unknown JSON format",
    ]


def test_read_rejects_missing_or_unsupported_file(get_read_error):
    assert get_read_error("notes.txt", "hello").startswith("notes.txt: unknown format: expected YAML")
    assert "not a readable workbook" in get_read_error("sheet.xlsx", b"PK\x03\x04\xff")
    with pytest.raises(DataError, match="nowhere: no such file"):
        formats.read("nowhere")
