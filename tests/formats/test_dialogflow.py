import json
import zipfile
from pathlib import Path

import pytest

from deixis import formats
from deixis.core.errors import DataError
from deixis.formats import dialogflow_files
from tests.support.sampled_templates import read_entities_by_slot, sample_parses


def build_phrase(*parts):
    """A part is a text, or (text, entity, parameter)."""
    keys = ("text", "meta", "alias")
    return {
        "data": [{"text": part} if isinstance(part, str) else dict(zip(keys, part, strict=False)) for part in parts]
    }


def build_intent(name, *phrases, parameters=(), **settings):
    return {
        f"intents/{name}.json": {"name": name, "responses": [{"parameters": parameters}], **settings},
        f"intents/{name}_usersays_en.json": phrases,
    }


def build_entity(name, entries, **settings):
    return {
        f"entities/{name}.json": {"name": name, **settings},
        f"entities/{name}_entries_en.json": [{"value": value, "synonyms": texts} for value, texts in entries.items()],
    }


FILES = {
    "agent.json": {"language": "en"},
    "package.json": {"version": "1.0.0"},
    **build_entity("size", {"L": ["large", "big"]}),
    **build_intent("order", build_phrase("a", (" big ", "@size", "size"), ("tea", "@sys.ignore"))),
}
PARSES = {"a large tea": ("order", {"size": "L"}), "a big tea": ("order", {"size": "L"})}


@pytest.fixture
def write_agent(write_file):
    def write_agent(files):
        for name, content in (FILES | files).items():
            write_file(f"agent/{name}", json.dumps(content, indent=2))
        return "agent"

    return write_agent


@pytest.fixture
def write_zip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_zip(files, compression=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile("agent.zip", "w", compression) as archive:
            for name, content in files.items():
                archive.writestr(name, json.dumps(content))
        return "agent.zip"

    return write_zip


def test_directory_export(write_agent, caplog):
    assert sample_parses(path := write_agent({})) == sample_parses("agent/agent.json") == PARSES
    assert read_entities_by_slot(path)["size"].closed
    assert not caplog.messages


@pytest.mark.parametrize("prefix", ["", "Tea Room/", "Tea Room\\", "../", "/"])
def test_zip_export_is_never_extracted(write_zip, tmp_path, prefix):
    files = {prefix + name: content for name, content in FILES.items()}
    assert sample_parses(write_zip(files | {"__MACOSX/intents/._order.json": 0, "../../intents/x.json": 0})) == PARSES
    assert [path.name for path in tmp_path.iterdir()] == ["agent.zip"]


def test_early_export_has_phrases_and_entries_inline(write_zip):
    files = {
        "agent.json": FILES["agent.json"],
        "intents/order.json": {"name": "order", "userSays": FILES["intents/order_usersays_en.json"]},
        "entities/size.json": {"name": "size", "entries": FILES["entities/size_entries_en.json"]},
    }
    assert sample_parses(write_zip(files)) == PARSES


def test_default_language_is_read_and_the_others_are_named(write_agent, caplog):
    files = {
        "agent.json": {"language": "pt-BR", "supportedLanguages": ["en"]},
        "intents/order_usersays_pt-br.json": [build_phrase("um chá")],
    }
    assert sample_parses(write_agent(files)) == {"um chá": ("order", {})}
    [message] = caplog.messages
    assert message.endswith("so these are skipped: 'en'")


def test_fallback_phrases_are_out_of_scope(write_agent):
    dataset = formats.read(write_agent(build_intent("fallback", build_phrase("sing"), fallbackIntent=True)))
    assert [(example.text, example.frame) for example in dataset.examples] == [("sing", None)]
    assert {template.intent for template in dataset.templates} == {"order"}


def test_fixed_and_default_values_are_constants(write_agent):
    parameters = [
        {"name": "size", "dataType": "@size", "value": "$size", "defaultValue": "M"},
        {"name": "count", "dataType": "@sys.number", "value": "$count", "defaultValue": "1"},
        {"name": "drink", "value": "tea"},
    ]
    phrases = build_phrase("tea"), build_phrase(("big", "", "size"), " tea")
    parses = sample_parses(write_agent(build_intent("order", *phrases, parameters=parameters)))
    assert parses["tea"] == ("order", {"size": "M", "count": 1, "drink": "tea"})
    assert parses["big tea"] == ("order", {"size": "L", "count": 1, "drink": "tea"})


def test_original_value_is_the_spoken_text(write_agent):
    parameters = [{"name": "size", "value": "$size.original"}]
    path = write_agent(build_intent("order", build_phrase(("big", "@size", "size")), parameters=parameters))
    assert sample_parses(path) == {text: ("order", {"size": text}) for text in ("large", "big")}


def test_template_mode_phrase(write_agent):
    phrase = build_phrase("a @size:size tea") | {"isTemplate": True}
    assert sample_parses(write_agent(build_intent("order", phrase))) == PARSES


def test_system_entities_train_on_labelled_and_built_in_values(write_agent):
    phrase = build_phrase(("Ys", "@sys.geo-city", "city"), " ", ("at dusk", "@sys.time", "time"))
    note = build_phrase("note ", ("buy oats", "@sys.any", "note"))
    path = write_agent(build_intent("order", phrase, note))
    parses = [slots for _, slots in sample_parses(path).values()]
    assert {"Ys", "Porto"} <= {slots.get("city") for slots in parses}
    assert "buy oats" in {slots.get("note") for slots in parses}
    assert {name: entity.type for name, entity in read_entities_by_slot(path).items()} == {"time": "datetime"}


def test_composite_expanding_and_regexp_entities(write_agent, caplog):
    files = {
        **build_entity("drink", {"tea": ["tea"]}, automatedExpansion=True),
        **build_entity("item", {"@size:size @drink:drink": []}, isEnum=True),
        **build_entity("word", {"@size": [], "@drink": []}, isEnum=True),
        **build_entity("code", {"[A-Z][0-9]+": []}, isRegexp=True),
        **build_intent(
            "order",
            build_phrase("get ", ("big tea", "@item", "item")),
            build_phrase("pour ", ("mate", "@drink", "drink")),
            build_phrase("spell ", ("tea", "@word", "word")),
            build_phrase("track ", ("B12", "@code", "code")),
        ),
    }
    parses = sample_parses(path := write_agent(files))
    assert parses["get large tea"] == ("order", {"item": "large tea"})
    assert parses["spell big"] == ("order", {"word": "L"})
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["'@item'", "'@code'"]
    entities = read_entities_by_slot(path)
    assert (entities["drink"].values, entities["drink"].closed) == (["tea", "mate"], False)
    assert entities["code"].regexes == ["[A-Z][0-9]+"]


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        (build_intent("old", build_phrase("x"), priority=-1), "by a negative priority, and are not trained: 'old'"),
        (build_intent("welcome"), "no training phrases, and are not trained: 'welcome'"),
        (build_intent("yes", build_phrase("yes"), contexts=["order-followup"]), "excludes them: 'yes'"),
        (build_intent("x", build_phrase("x"), parameters=[{"name": "a", "value": "#order.a"}]), "'x: a=#order.a'"),
        (build_intent("x", build_phrase("x"), parameters=[{"name": "a", "required": True}]), "application: 'x'"),
        (build_intent("x", build_phrase(("huge", "@size", "size"))), "in @size, so each is its own value: 'huge'"),
        ({"intents/lost_usersays_en.json": []}, "are skipped: 'intents/lost_usersays_en.json'"),
    ],
)
def test_unsupported_declaration_is_named(write_agent, caplog, files, warning):
    formats.read(write_agent(files))
    [message] = caplog.messages
    assert message.endswith(warning)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"agent.json": {"defaultLanguageCode": "en"}}, "agent.zip/agent.json:1: this is a Dialogflow CX export"),
        (build_intent("x", build_phrase(("a", "@cup", "cup"))), "x_usersays_en.json:1: the entity @cup is not defined"),
        ({"intents/order_usersays_en.json": {}}, "order_usersays_en.json:1: the file's content must be a list"),
        ({"copy/agent.json": {}}, "an agent.json in each of"),
    ],
)
def test_invalid_export_is_located(write_zip, files, cause):
    with pytest.raises(DataError, match=cause):
        formats.read(write_zip(FILES | files))


@pytest.mark.parametrize("limit", ["MAX_MEMBER_BYTES", "MAX_ARCHIVE_BYTES"])
def test_zip_that_expands_too_far_is_refused(write_zip, monkeypatch, limit):
    monkeypatch.setattr(dialogflow_files, limit, 1 << 20)
    with pytest.raises(DataError, match="expands to more than 1 MiB"):
        formats.read(write_zip(FILES | {"intents/large.json": " " * (1 << 20)}))


def test_zip_that_understates_a_size_is_refused(write_zip):
    with zipfile.ZipFile(write_zip(FILES), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("intents/large.json", " " * (1 << 20))
        archive.getinfo("intents/large.json").file_size = 10
    with pytest.raises(DataError, match=r"large\.json: cannot read the file from the zip"):
        formats.read("agent.zip")


def test_other_zips_are_refused_with_the_cause(write_zip):
    with pytest.raises(DataError, match="must be Deflate"):
        formats.read(write_zip(FILES, zipfile.ZIP_BZIP2))
    with pytest.raises(DataError, match="expected a Dialogflow ES export"):
        formats.read(path := Path(write_zip({"notes.json": []})))
    path.write_bytes(path.read_bytes()[:30])
    with pytest.raises(DataError, match="not a readable zip"):
        formats.read(path)
