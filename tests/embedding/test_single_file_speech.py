"""Compares the single file with the Python runtime, for a network with speech heads and context hints."""

from dataclasses import replace

import pytest
import torch

from deixis.core import reasons
from deixis.core.dataset import Dataset
from deixis.inference.bundle import Calibration
from deixis.lexicon.hints import append_context_ids
from deixis_export.bundle import export_checkpoint
from tests.embedding.reference import TEST_VECTORS, ExportedModel, create_reference_parser
from tests.embedding.test_single_file import SingleFileParser
from tests.support.random_checkpoint import create_random_checkpoint

pytestmark = pytest.mark.slow  # exports a bundle and single files


TEXTS = [text for text in TEST_VECTORS if 0 < len(text.split()) < 7]
CALIBRATION = Calibration(slope=0.02, scope_thresholds=(-1e9, -1.0))  # the slope keeps random confidences above 0


@pytest.fixture(scope="module")
def context_model(tmp_path_factory):
    """A model whose cosine threshold declines every text. The last five root logits are those of the speech acts."""
    checkpoint = create_random_checkpoint()
    checkpoint.data["dev"] = Dataset()
    network, tokenizer = checkpoint.build_network(), checkpoint.create_tokenizer()
    weights, logits = checkpoint.weights["model"], []
    for token_ids, word_starts in (tokenizer(text.split()) for text in TEXTS):
        hints = torch.zeros(1, len(token_ids), 1, dtype=torch.int64)
        states = network.encode(torch.tensor([token_ids]), torch.tensor([word_starts]), hints).pooled_states
        logits.append(network.apply_heads(states).speech_act.detach().flatten())
    weights["root_head.bias"][-5:] -= torch.stack(logits).mean(0)  # so that each speech act occurs
    weights["hint_table.weight"] *= 0.1
    bundle = export_checkpoint(checkpoint, tmp_path_factory.mktemp("export"), "fp32")
    bundle = replace(bundle, calibration=replace(CALIBRATION, scope_thresholds=(-1e9, 2.0)))
    return ExportedModel.from_bundle(bundle, tmp_path_factory.mktemp("context"), TEXTS)


@pytest.fixture(scope="module")
def context_parser(context_model):
    return SingleFileParser(context_model.onnx_path)


def test_speech_act_reasons_match_python_and_precede_out_of_scope(context_model, context_parser):
    parses = list(map(context_parser.parse_text, TEXTS))
    context_model.assert_matches_python(parses)
    assert len({parse["reason"] for parse in parses} & set(reasons.SPEECH_ACT_REASONS)) > 1
    assert all(context_parser.run_graph(text)["status"] == [1] for text in TEXTS)


@pytest.mark.parametrize("label_ids", [[0], [1, -1]], ids=["intent", "intent and slot"])
def test_context_adds_hints_and_disables_cosine_threshold(context_model, context_parser, monkeypatch, label_ids):
    bundle = context_model.parser.bundle
    labels = [bundle.schema.labels[label_id] for label_id in label_ids]
    hint_ids = [bundle.schema.context_ids[label.kind, label.name] for label in labels]
    parser = create_reference_parser(replace(bundle, calibration=CALIBRATION))
    encode = parser.engine.network.encode

    def encode_with_context(token_ids, word_starts, hints):
        return encode(token_ids, word_starts, append_context_ids(hints, [hint_ids]))

    monkeypatch.setattr(parser.engine.network, "encode", encode_with_context)
    context = list(map(bundle.schema.labels.index, labels))
    parses = [context_parser.parse_text(text, context=context) for text in context_model.texts]
    replace(context_model, parser=parser).assert_matches_python(parses)
    assert any(parse["intent"] for parse in parses)


def test_invalid_context_ids_are_ignored(context_parser):
    def run_graph(*context):
        return [context_parser.run_graph(text, context=context) for text in TEXTS[:6]]

    slot_id, expected = len(context_parser.labels) - 1, list(map(context_parser.run_graph, TEXTS[:6]))
    for context in [], [-1], [-2], [slot_id + 1], [slot_id], [2**31 - 1, slot_id]:
        assert run_graph(*context) == expected
    for context in [0, -2], [0, 1], [0, slot_id + 1]:
        assert run_graph(*context) == run_graph(0) != expected
    assert run_graph(0, slot_id, slot_id) == run_graph(0, slot_id) != run_graph(0)
