"""Compares the single file, on onnxruntime, with the Python runtime."""

import json
import re
import subprocess
import sys
import unicodedata
from dataclasses import replace

import numpy as np
import onnx
import pytest

from benchmarks.embedding import count_network_bytes
from deixis import Frame, Parse, Slot, formats
from deixis.core.errors import ExportError
from deixis.core.limits import MAX_CHARACTERS, MAX_WORDS
from deixis.decoding.schema import TOKENIZER_FILE
from deixis.decoding.vocabulary import Label, find_overlapping_words
from deixis.inference.bundle import Bundle, Calibration
from deixis.lexicon.hints import build_hint_ids
from deixis_export.graph.builder import Builder, walk_graphs
from deixis_export.single_file import write_single_file
from deixis_export.single_file.decoder import hints
from deixis_export.single_file.tokenizer.pipeline import TokenizedText
from tests.embedding.reference import (
    BOUNDARY_TEXTS,
    CALLER_VALUES,
    VALUES_PATH,
    ExportedModel,
    create_session,
    run_session,
)
from tests.support.markdown import read_code_blocks
from tests.support.paths import ROOT, STORED

pytestmark = pytest.mark.slow  # exports single files


class SingleFileParser:
    """A Python client of the single file's documented inputs, outputs and metadata."""

    def __init__(self, path):
        self.session = create_session(path)
        self.metadata = self.session.get_modelmeta().custom_metadata_map
        lines = self.metadata["deixis.labels"].splitlines()
        self.labels = [Label(*(field or None for field in line.split("\t"))) for line in lines]

    def run_graph(self, text=None, values=None, **inputs):
        """Return the graph's outputs by name, as lists."""
        feeds = {name: np.array(value, np.int32) for name, value in inputs.items()}
        if text is not None:
            feeds["text"] = np.frombuffer(text.encode(errors="surrogateescape"), np.uint8)
        if values is not None:
            feeds["values"] = np.frombuffer(values, np.uint8)
        return {name: value.tolist() for name, value in run_session(self.session, feeds).items()}

    def parse_text(self, text, **inputs):
        """Return the decoded `json` output, after checking that the other outputs describe the same parse."""
        outputs = self.run_graph(text, **inputs)
        parse = json.loads(bytes(outputs["json"]))

        def build_node(node, parent_spans):
            kind, name, role, group, _ = self.labels[outputs["labels"][node]]
            byte_spans = [outputs["spans"][k] for k, span_node in enumerate(outputs["span_nodes"]) if span_node == node]
            spans = tuple(tuple(len(text.encode()[:offset].decode()) for offset in span) for span in byte_spans)
            children = tuple(build_node(k, spans) for k, parent in enumerate(outputs["parents"]) if parent == node)
            if kind == "slot":
                return Slot.from_spans(text, name, spans, intents=children, role=role, group=group)
            return Frame(name, children, None if node == 0 or spans == parent_spans else spans)

        frame = build_node(0, None) if outputs["labels"] else None
        confidence, reason = round(outputs["confidence"][0], 4), bytes(outputs["reason"]).decode() or None
        assert remove_values(Parse(parse["text"], frame, confidence, reason).to_dict()) == remove_values(parse)
        return parse


def remove_values(frame):
    """Return the JSON of a frame or a parse without what only the `json` output has."""
    slots = [slot for slot in frame["slots"] if slot["spans"] or slot["value"] == ""]
    nested = [list(map(remove_values, slot.get("intents", ()))) for slot in slots]
    pairs = zip(slots, nested, strict=True)
    return frame | {"slots": [slot | {"value": None, "list": None, "intents": intents} for slot, intents in pairs]}


@pytest.fixture(scope="module")
def graph_parser(home_model):
    return SingleFileParser(home_model.onnx_path)


def assert_graph_matches_python(model):
    model.assert_matches_python(map(SingleFileParser(model.onnx_path).parse_text, model.texts))


def test_graph_matches_python(any_model):
    assert_graph_matches_python(any_model)


def test_graph_matches_python_when_every_legal_draft_is_accepted(home_model, tmp_path):
    bundle = replace(home_model.parser.bundle, calibration=Calibration(draft_threshold=-50.0))
    assert_graph_matches_python(ExportedModel.from_bundle(bundle, tmp_path, home_model.texts))


def test_draft_whose_score_equals_the_threshold_is_verified(home_model, graph_parser):
    texts = ["is it cold in Montréal"]  # the dev utterance that set the stored bundle's threshold
    home_model.assert_matches_python(map(graph_parser.parse_text, texts), texts)


def test_random_decoder_model_covers_every_frame_structure(random_decoder_model):
    parses = random_decoder_model.parser.parse_batch(random_decoder_model.texts, beam=1)
    slots = [slot for parse in parses if parse.frame for slot in parse.frame.all_slots()]
    assert {0, 1, 2} <= {len(slot.spans) for slot in slots}
    assert {0, 1, 2} <= {len(slot.intents) for slot in slots}
    assert {True, False} == {frame.spans is None for slot in slots for frame in slot.intents}


@pytest.mark.parametrize(
    ("every_word", "has_draft_head"),
    [(True, True), (True, False), (False, True)],
    ids=["draft head", "no draft head", "slot words only"],
)
def test_graph_matches_python_for_each_schema_and_length(random_decoder_model, tmp_path, every_word, has_draft_head):
    bundle = random_decoder_model.parser.bundle
    grammar = replace(bundle.schema.grammar, free_pointers=False, every_word=every_word)
    schema = replace(bundle.schema, grammar=grammar, chains=bundle.schema.chains if has_draft_head else [])
    texts = [" ".join(["tea"] * word_count) for word_count in (1, 2, 9, MAX_WORDS)]
    assert_graph_matches_python(ExportedModel.from_bundle(replace(bundle, schema=schema), tmp_path, texts))


def test_graph_matches_python_at_input_limits(home_model, tmp_path):
    bundle = home_model.parser.bundle
    bundle = replace(bundle, calibration=replace(bundle.calibration, scope_thresholds=(-1e9, -1e9)))
    assert_graph_matches_python(ExportedModel.from_bundle(bundle, tmp_path, BOUNDARY_TEXTS))


@pytest.mark.parametrize(
    ("text", "expected_status"),
    [
        pytest.param("pause the timer", 0, id="parsed"),
        pytest.param("", 1, id="empty"),
        pytest.param(" \u0301 ", 1, id="no words"),
        pytest.param("a " * (MAX_WORDS + 1), 2, id="too many words"),
        pytest.param("🎷" * 10**6, 2, id="too many characters"),
        pytest.param("\udc80" * (MAX_CHARACTERS + 1), 2, id="too many invalid bytes"),
        pytest.param("\udc80" * MAX_CHARACTERS, 3, id="invalid bytes"),
        pytest.param("pause the timer \udcf0\udc9f", 3, id="truncated sequence"),
    ],
)
def test_graph_returns_documented_status(home_model, graph_parser, text, expected_status):
    assert graph_parser.run_graph(text)["status"] == [expected_status]
    home_model.assert_matches_python([graph_parser.parse_text(text)], [text[: MAX_CHARACTERS + 2]])


def test_values_input_matches_python(home_model, graph_parser):
    parses = [graph_parser.parse_text(text, values=VALUES_PATH.read_bytes()) for text in home_model.texts]
    home_model.assert_matches_python(parses, entities=CALLER_VALUES)
    assert {"living room", "Boot Room", "Oyelaran Smith"} <= {s["value"] for parse in parses for s in parse["slots"]}


def test_invalid_values_give_their_own_status(graph_parser):
    outputs = graph_parser.run_graph("pause the timer", values=b"room\tden\nplanet\tMars")
    assert (outputs["status"], outputs["invalid_value_line"], outputs["labels"]) == ([4], [2], [])
    assert json.loads(bytes(outputs["json"]))["intent"] is None


def test_documented_binding_prints_the_parse(home_model, tmp_path, monkeypatch, capsys):
    (tmp_path / "parser.onnx").symlink_to(home_model.onnx_path)
    monkeypatch.chdir(tmp_path)
    [(_, code)] = read_code_blocks("docs/embedding.md", "python")
    assert sum(bool(line) for line in code.splitlines()) <= 10
    exec(code, {})
    parses = [json.loads(capsys.readouterr().out)]
    home_model.assert_matches_python(parses, ["text oye that I am late"], entities=CALLER_VALUES)


def test_graph_matches_python_with_constants_and_lists(tmp_path):
    bundle = Bundle.open(STORED / "bundle-4")
    texts = [example.text for example in formats.read(STORED / "checkpoint-4/sample.jsonl").examples][:60]
    model = ExportedModel.from_bundle(replace(bundle, calibration=Calibration()), tmp_path, texts)
    parser, intent = SingleFileParser(model.onnx_path), bundle.schema.vocabulary.intents[-1]
    parses = list(map(parser.parse_text, texts))
    model.assert_matches_python(parses)
    assert any(not slot["spans"] for parse in parses for slot in parse["slots"])
    intent_id = bundle.schema.vocabulary.intents.index(intent)  # allows the intent's other variants too
    model.assert_matches_python([parser.parse_text(text, intents=[intent_id]) for text in texts], intents=[intent])


def test_graph_parses_nfc_and_nfd_identically(graph_parser):
    nfc, nfd = (graph_parser.run_graph(unicodedata.normalize(form, "play Björk 한")) for form in ("NFC", "NFD"))
    assert nfc["labels"]
    assert (nfc["labels"], nfc["confidence"]) == (nfd["labels"], nfd["confidence"])


@pytest.mark.parametrize("intents", [[], ["pause_timer"], ["pause_timer", "play_music"], ["COMBINE"]], ids=str)
def test_intents_input_matches_python(home_model, graph_parser, intents):
    intent_ids = [graph_parser.labels.index(Label("intent", name)) for name in intents]
    assert home_model.parser.parse("pause the timer and play some jazz").intent == "COMBINE"
    parses = [graph_parser.parse_text(text, intents=intent_ids) for text in home_model.texts]
    home_model.assert_matches_python(parses, intents=intents)


def test_entities_input_matches_python(home_model, graph_parser):
    text, label_id = "🎷 text Oyelaran Smith that I am late", graph_parser.labels.index(Label("slot", "recipient"))
    parse = graph_parser.parse_text(text, entities=[[10, 24, label_id]])
    home_model.assert_matches_python([parse], [text], entities={"recipient": ["Oyelaran Smith"]})
    assert parse != graph_parser.parse_text(text)


def test_build_hint_ids_matches_python_for_any_spans(home_parser):
    schema, rng, op = home_parser.bundle.schema, np.random.default_rng(0), Builder()
    tokenized = home_parser.preprocessor.preprocess_text("add qzv leeks, tofu")
    token_ids, word_starts = tokenized.tokens
    start_offsets, end_offsets = zip(*tokenized.words, strict=True)
    tokens = TokenizedText(*map(op.add_constant, [token_ids, word_starts, start_offsets, end_offsets, 0, True]))
    hint_ids = hints.build_hint_ids(op, op.add_input("entities", np.int32, ["n", 3]), tokens, schema)
    op.add_output("hints", hint_ids, np.int64, None)
    session, label_count = create_session(op.to_model().SerializeToString()), schema.grammar.label_count
    for entity_count in list(range(30)) * 4:
        entities = rng.integers([-2, -2, -3], [22, 22, label_count + 3], (entity_count, 3)).astype(np.int32)
        matches = [
            (words[0], words[-1] + 1, schema.labels[label].name)
            for start, end, label in entities
            if start < end and (words := find_overlapping_words([(start, end)], tokenized.words))
            if 0 <= label < label_count and schema.labels[label].kind == "slot"
        ]
        (expected,) = build_hint_ids([matches], [word_starts], len(token_ids), schema.slot_ids)
        actual = run_session(session, {"entities": entities})["hints"]
        assert [row[row > 0].tolist() for row in actual] == [row[row > 0].tolist() for row in expected]


def test_graph_takes_token_ids_for_unsupported_tokenizer(home_parser, tmp_path):
    bundle = home_parser.bundle
    config = json.loads(bundle.files[TOKENIZER_FILE]) | {"normalizer": {"type": "NFKC"}}
    replace(bundle, files=bundle.files | {TOKENIZER_FILE: json.dumps(config).encode()}).save(tmp_path / "bundle")
    assert "takes token ids and word starts" in write_single_file(tmp_path / "bundle", tmp_path / "parser.onnx")
    parser = SingleFileParser(tmp_path / "parser.onnx")
    token_ids, word_starts = home_parser.preprocessor.preprocess_text("set a timer for ten minutes").tokens
    outputs = parser.run_graph(token_ids=token_ids, word_starts=word_starts)
    assert [parser.labels[label].name for label in outputs["labels"]] == ["set_timer", "duration"]
    assert outputs["spans"] == [[0, 6], [4, 6]]
    assert parser.run_graph(token_ids=token_ids[:2], word_starts=[1])["status"] == [1]
    assert parser.metadata["deixis.input"] == "tokens"


def test_metadata_has_labels_format_and_limits(home_model, graph_parser):
    assert [graph_input.name for graph_input in graph_parser.session.get_inputs()] == ["text"]
    assert graph_parser.labels == home_model.parser.bundle.schema.labels
    assert graph_parser.metadata["deixis.format"] == "1"
    assert json.loads(graph_parser.metadata["deixis.limits"])["words"] == MAX_WORDS


def test_graph_stores_each_weight_once(home_model):
    graphs = walk_graphs(onnx.load(home_model.onnx_path).graph)
    weights = [tensor.raw_data for graph in graphs for tensor in graph.initializer if len(tensor.raw_data) > 4096]
    assert len(weights) == len(set(weights))
    assert home_model.onnx_path.stat().st_size <= count_network_bytes(Bundle.open(home_model.bundle_path)) + 2.5e6


def test_graph_uses_only_documented_operators(home_model):
    """No documented operator is processor-specific, unlike some that onnxruntime's optimizer inserts."""
    section = (ROOT / "docs/embedding.md").read_text(encoding="utf-8").split("## Operators")[1].split("\n## ")[0]
    nodes = [node for graph in walk_graphs(onnx.load(home_model.onnx_path).graph) for node in graph.node]
    assert {node.op_type for node in nodes} <= set(re.findall(r"\w+", section))
    assert {node.domain for node in nodes} == {"", "com.microsoft"}


def test_export_command_is_deterministic_and_imports_no_training_package(built_in_model, tmp_path):
    modules = ["torch", "transformers", "accelerate", "safetensors", "sacrebleu", "tqdm", "deixis_models"]
    program = f"import sys; sys.modules |= dict.fromkeys({modules}); from deixis.cli import main; main()"
    path = tmp_path / "parser.onnx"
    command = [sys.executable, "-c", program, "export", "built-in", "--single-file", path]
    assert "takes UTF-8 text" in subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert path.read_bytes() == built_in_model.onnx_path.read_bytes()


def test_write_single_file_leaves_no_partial_file_on_error(home_bundle, tmp_path):
    (tmp_path / "existing").mkdir()
    with pytest.raises(ExportError, match=r"cannot write .*existing"):
        write_single_file(home_bundle, tmp_path / "existing")
    assert [path.name for path in tmp_path.iterdir()] == ["existing"]


def test_write_single_file_rejects_label_with_tab(home_parser, tmp_path):
    bundle = home_parser.bundle
    labels = [*bundle.schema.labels[:-1], bundle.schema.labels[-1]._replace(role="a\tb")]
    replace(bundle, schema=replace(bundle.schema, labels=labels)).save(tmp_path / "bundle")
    with pytest.raises(ExportError, match=r"no tab.*got 'a\\tb'"):
        write_single_file(tmp_path / "bundle", tmp_path / "parser.onnx")
