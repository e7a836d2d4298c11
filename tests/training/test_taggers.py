"""The BiRNN and BiLSTM-CRF taggers, from training to parsing."""

import json
from itertools import product
from statistics import fmean

import numpy as np
import pytest
import torch

import deixis
from deixis import formats
from deixis.core.dataset import Dataset
from deixis.inference.bundle import TAGGER_GRAPH, Bundle
from deixis.inference.session import OnnxSession
from deixis.inference.tagger_engine import decode_viterbi
from deixis.metrics import is_exact_match
from deixis_export.recurrent.taggers import export_tagger
from deixis_models.networks.taggers import BiLSTMCRF, TagFeedbackBiRNN
from tests.support.commands import invoke_cli
from tests.support.examples import build_example

CITIES = ["rome", "oslo", "new york", "lima", "cape town"]
TRIP_EXAMPLES = [
    build_example(intent, f"{prefix} from [{origin}](from) to [{destination}](to)")
    for intent, prefix in [("flight", "show flights"), ("fare", "what is the fare")]
    for origin, destination in product(CITIES, repeat=2)
    if origin != destination
]


@pytest.fixture(scope="module", params=["birnn", "bilstm-crf"])
def tagger_bundle(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(request.param)
    formats.write(Dataset(TRIP_EXAMPLES), directory / "trips.jsonl")
    options = "--preset", request.param, "--epochs=25", "--set=scratch_width=32", "--paraphrasers=lm"
    invoke_cli("train", directory / "trips.jsonl", *options, "--out", directory / "bundle")
    return directory / "bundle"


@pytest.mark.slow
def test_tagger_bundle_supports_parse_options(tagger_bundle):
    parser = deixis.load(tagger_bundle)
    texts = [example.text.title() for example in TRIP_EXAMPLES]
    parses = parser.parse_batch(texts, n_best=2, paraphrase="lm", gate=1)
    outcomes = [
        is_exact_match(example.frame, parse.frame)
        and {parse.intent, parse.alternatives[0].intent} == {"fare", "flight"}
        and [slot.text for slot in parse.slots] == [slot.text.title() for slot in example.frame.slots]
        for example, parse in zip(TRIP_EXAMPLES, parses, strict=True)
    ]
    assert fmean(outcomes) > 0.7
    assert len(parser.assess("What is the fare from Cape Town to Oslo").word_probabilities) == 9
    assert parser.parse("qzv plorkt").intent is None  # no word is in the vocabulary


@pytest.mark.slow
def test_tagger_export_from_checkpoint_reproduces_bundle(tagger_bundle, tmp_path):
    invoke_cli("export", tagger_bundle.with_suffix(".checkpoint"), "--out", tmp_path / "copy")
    copy = Bundle.open(tmp_path / "copy")
    assert "lm-forward.onnx" in copy.files
    assert copy.files == Bundle.open(tagger_bundle).files


@pytest.mark.slow
def test_tagger_bundle_supports_inspect_but_not_single_file(tagger_bundle, tmp_path):
    assert json.loads(invoke_cli("inspect", tagger_bundle, "--format=json").stdout)["slot_names"] == ["from", "to"]
    assert "Intents (2)" in invoke_cli("inspect", tagger_bundle).stdout
    result = invoke_cli("export", tagger_bundle, "--single-file", tmp_path / "parser.onnx", status=1)
    assert "tagger" in result.stderr.replace(str(tagger_bundle), "")
    assert not (tmp_path / "parser.onnx").exists()


@pytest.mark.parametrize(
    ("slot", "option", "message"),
    [
        ({"spans": [[3, 7]], "intents": [{"intent": "home", "slots": []}]}, "--seed=0", "cannot learn nested intents"),
        ({"spans": [[0, 2], [8, 11]]}, "--seed=0", "cannot learn overlapping, discontinuous or empty slots"),
        ({"spans": [[3, 7]]}, "--encoder=bert", "takes no encoder; got 'bert'"),
    ],
)
def test_tagger_training_rejects_unsupported_input(tmp_path, slot, option, message):
    data_file = tmp_path / "data.jsonl"
    data_file.write_text(json.dumps({"text": "go home now", "intent": "go", "slots": [{"name": "target", **slot}]}))
    result = invoke_cli("train", data_file, "--preset=birnn", option, "--out", tmp_path / "bundle", status=1)
    assert message in result.stderr


@pytest.mark.parametrize("word_count", [1, 4])
def test_crf_matches_enumeration_of_all_paths(word_count):
    rng = np.random.default_rng(word_count)
    emissions, transitions = (rng.normal(size=(row_count, 3)).astype(np.float32) for row_count in (word_count, 3))
    weights = {
        path: np.exp(emissions[range(word_count), path].sum() + transitions[(0, *path), (*path, 0)].sum())
        for path in product(range(3), repeat=word_count)
    }
    best_path, total_weight = max(weights, key=weights.get), sum(weights.values())
    marginals = [
        sum(weight for path, weight in weights.items() if path[index] == tag) / total_weight
        for index, tag in enumerate(best_path)
    ]

    tags, score, word_scores = decode_viterbi(emissions, transitions)
    assert tuple(tags) == best_path
    assert np.exp([score, *word_scores]) == pytest.approx([weights[best_path] / total_weight, *marginals], rel=1e-4)
    network = BiLSTMCRF(vocabulary_size=2, width=2, intent_count=1, tag_count=3, dropout=0.0).requires_grad_(False)
    network.transitions.copy_(torch.from_numpy(transitions))
    loss = network.compute_tag_loss(torch.from_numpy(emissions)[None], torch.tensor([tags]))
    assert loss == pytest.approx(-score, abs=1e-4)


def test_tag_feedback_conditions_graph_and_loss_on_previous_tag():
    torch.manual_seed(0)
    network = TagFeedbackBiRNN(vocabulary_size=4, width=2, intent_count=1, tag_count=3, dropout=0.0).requires_grad_(
        False
    )
    network.tag_embedding.weight.copy_(torch.eye(3, network.tag_embedding.embedding_dim))
    network.to_feedback.weight[:, :3] = 5 * torch.eye(3).roll(1, 0)  # tag k favors tag (k + 1) % 3
    word_ids = torch.tensor([[2, 3, 2, 3, 2]])

    session = OnnxSession(export_tagger(network.eval()), TAGGER_GRAPH, "cpu")
    [log_probs] = session.run({"word_ids": word_ids.numpy()})["tags"]
    assert log_probs.argmax(1).tolist() == [1, 2, 0, 1, 2]
    _, emissions = network.train().compute_scores(word_ids)  # equal to the graph's only without word dropout
    loss = network.compute_tag_loss(emissions, torch.tensor([[1, 2, 0, 1, 2]]))
    assert loss == pytest.approx(-log_probs.max(1).sum(), abs=1e-5)
