"""`deixis train --init`: its validation, the merging of schemas and entities, and one run on a stored bundle."""

import json
import shutil
from dataclasses import replace

import pytest
import torch

import deixis
from deixis import formats
from deixis.core.dataset import Entity
from deixis.core.errors import DataError, OptionError
from deixis.inference.bundle import Bundle
from deixis.metrics import is_exact_match
from deixis.training import train_bundle
from deixis_export.source import load_source
from deixis_models.checkpoint import Checkpoint
from deixis_models.data.source_model import merge_entities
from deixis_models.recipe import build_recipe
from deixis_models.training.pipeline import prepare_job, run_job
from deixis_models.training.run import TrainingRun
from tests.support.commands import invoke_cli
from tests.support.paths import STORED

NAMES = ["ana", "ben", "cleo", "dev"]
NEW_DATA = """
nlu:
- intent: page
  examples: |
""" + "".join(f"    - ring [{name}](contact)\n" for name in NAMES)


@pytest.fixture
def data_path(tmp_path):
    path = tmp_path / "new.yml"
    path.write_text(NEW_DATA)
    return path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"init": "missing"}, "must be a bundle, a checkpoint or 'built-in'; got 'missing'"),
        ({"init": STORED / "checkpoints-0.3.0" / "tagger"}, "is a tagger .* cannot be extended"),
        ({"init": "built-in", "preset": "birnn"}, "so preset cannot be set; got 'birnn'"),
        ({"init": "built-in", "encoder": "scratch"}, "so encoder cannot be set; got 'scratch'"),
        ({"init": "built-in", "settings": {"decoder.layers": 2}}, "so decoder.layers cannot be set; got 2"),
        ({"settings": {"fine_tune": True}}, "fine_tune requires init"),
    ],
)
def test_invalid_init_is_rejected(tmp_path, data_path, arguments, message):
    with pytest.raises(OptionError, match=message):
        train_bundle(data_path, output_directory=tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_network_without_cursor_is_rejected(tmp_path):
    checkpoint = Checkpoint.load(STORED / "checkpoint-2")
    checkpoint.training["recipe"] |= {"preset": "paper-bert", "decoder": {"cursor": False}}
    checkpoint.save(tmp_path / "paper")
    with pytest.raises(OptionError, match=r"decoder.cursor=false \(preset 'paper-bert'\)"):
        load_source(tmp_path / "paper")


@pytest.mark.parametrize(("stored_name", "init_name"), [("bundle-2", "bot"), ("checkpoint-2", "bot.checkpoint")])
def test_output_must_not_replace_the_source(tmp_path, data_path, stored_name, init_name):
    init = shutil.copytree(STORED / stored_name, tmp_path / init_name)
    with pytest.raises(OptionError, match="is also an input"):
        train_bundle(data_path, output_directory=tmp_path / "bot", init=init)


def test_data_outside_the_source_vocabulary_is_rejected(tmp_path):
    (tmp_path / "new.jsonl").write_text(json.dumps({"text": "позвони маме", "intent": "call"}))
    with pytest.raises(DataError, match="maps 100% of the data's words to its unknown token"):
        train_bundle(tmp_path / "new.jsonl", output_directory=tmp_path / "out", init=STORED / "bundle-2")


def test_fingerprint_depends_on_the_source(tmp_path, data_path):
    dataset, recipe = formats.read(data_path), build_recipe()
    jobs = [prepare_job(dataset, recipe, source=load_source(STORED / "bundle-2")) for _ in range(2)]
    jobs.append(prepare_job(dataset, recipe, source=load_source(STORED / "bundle-2")._replace(checksum="other")))
    first, same, other = (TrainingRun(job.training_set, tmp_path / "run").fingerprint for job in jobs)
    assert first == same != other
    assert load_source(STORED / "bundle-1").checksum != load_source(STORED / "bundle-2").checksum


def test_bundle_source_uses_only_its_own_checkpoint(tmp_path):
    bundle, checkpoint = Bundle.open(STORED / "bundle-2"), Checkpoint.load(STORED / "checkpoint-2")
    checkpoint.save(tmp_path / "bot.checkpoint")
    replace(bundle, training=checkpoint.training).save(tmp_path / "bot")
    assert load_source(tmp_path / "bot").checkpoint.data["sample"].examples
    replace(bundle, training=checkpoint.training | {"fingerprint": "other"}).save(tmp_path / "bot")
    assert not load_source(tmp_path / "bot").checkpoint.data["sample"].examples


def test_new_entities_take_precedence():
    old_entities = [Entity("room", synonyms={"office": ["Study", "workroom"]}), Entity("when", type="time")]
    new_entities = [Entity("room", synonyms={"library": ["study"]}), Entity("when", type="duration")]
    expected = [Entity("room", synonyms={"office": ["workroom"]}), Entity("when"), *new_entities]
    assert merge_entities(old_entities, new_entities) == expected


@pytest.mark.slow
def test_fine_tuning_starts_from_the_source_weights(tmp_path, data_path):
    source = load_source(STORED / "checkpoint-2", needs_bundle=False)
    rates = dict.fromkeys(
        ["encoder_rate", "decoder_rate", "combine", "context", "speech", "disfluency", "negatives"], 0
    )
    recipe = build_recipe(fine_tune=True, epochs=1, **rates)
    job = prepare_job(formats.read(data_path), replace(recipe, other_languages=None), source=source)
    checkpoint = run_job(job, tmp_path / "run", "cpu")
    assert checkpoint.schema.vocabulary.intents == ["page"]
    weights, source_weights = checkpoint.weights["model"], source.checkpoint.weights["model"]
    for name in ("encoder.layers.0.expand.weight", "layers.0.expand.weight"):
        assert torch.equal(weights[name], source_weights[name])


@pytest.mark.slow
def test_extension_learns_an_intent_and_keeps_the_rest(tmp_path, data_path):
    source, old_examples = Bundle.open(STORED / "bundle-2"), formats.read(STORED / "checkpoint-2/sample.jsonl").examples
    generator_files = {"seq2seq-words.json": b"{}", "auto-paraphrase.json": b"{}"}
    replace(source, files=source.files | generator_files).save(tmp_path / "source")
    rates = "--set", "encoder_rate=0.01", "--set", "decoder_rate=0.02"  # a width of 16 needs the source's high rates
    invoke_cli("train", data_path, "--init", tmp_path / "source", "--out", tmp_path / "bot", *rates)

    parser = deixis.load(tmp_path / "bot")
    # The source parses "ring NAME" as `call`, and the new data as `page`.
    kept_examples = [example for example in old_examples if not example.text.startswith("ring")]
    for example in (*formats.read(data_path).examples, *kept_examples):
        assert is_exact_match(example.frame, parser.parse(example.text).frame), example.text
    assert parser.bundle.calibration == source.calibration
    assert parser.bundle.entities == source.entities
    assert {name: parser.bundle.files[name] for name in generator_files} == generator_files
    assert not any(b"ring ana" in content for content in parser.bundle.files.values())
