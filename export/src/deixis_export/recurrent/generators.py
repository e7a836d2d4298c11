"""Exports a checkpoint's paraphrase generators as ONNX graphs and data files."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.paraphrase.seq2seq import DECODER_NAMES
from deixis_export.graph.builder import Builder
from deixis_export.recurrent.layers import add_linear, add_lstm, add_tensor, serialize_verified_graph
from deixis_models.networks.language_models import LanguageModels, LstmLanguageModel
from deixis_models.networks.seq2seq import AttentionDecoder, Seq2Seq
from deixis_models.training.paraphrase import load_paraphraser
from deixis_models.training.trainer import Weights


def export_generators(weights: Mapping[str, Weights]) -> dict[str, bytes]:
    """Return the bundle files of every paraphraser in a checkpoint's `weights`, by file name."""
    files: dict[str, bytes] = {}
    if "lm" in weights:
        language_models, data_files = load_paraphraser("lm", weights["lm"], LanguageModels)
        files |= data_files | export_language_models(language_models)
    if "seq2seq" in weights:
        network, data_files = load_paraphraser("seq2seq", weights["seq2seq"], Seq2Seq)
        files |= data_files | export_seq2seq(network)
    return files


def export_language_models(models: LanguageModels) -> dict[str, bytes]:
    """Return the forward and backward graphs by file name. Raises `ExportError` if one differs from torch."""
    return _export_language_model("lm-forward", models.ahead) | _export_language_model("lm-backward", models.behind)


def export_seq2seq(network: Seq2Seq) -> dict[str, bytes]:
    """Return the encoder graph and both decoder graphs by file name. Raises `ExportError` if one differs from torch."""
    files = _export_encoder("seq2seq-encoder", network)
    for name in DECODER_NAMES:
        files |= _export_decoder(f"seq2seq-{name}", getattr(network, name))
    return files


def _export_language_model(graph_name: str, model: LstmLanguageModel) -> dict[str, bytes]:
    op, (vocabulary_size, width) = Builder(), model.embedding.weight.shape
    words, parents = op.add_input("words", np.int64, ["steps", "rows"]), op.add_input("parents", np.int64, ["rows"])
    state = [
        op.Gather(op.add_input(name, np.float32, [1, "past", width]), parents, axis=1) for name in ("hidden", "cell")
    ]
    scores, bias = (
        op.add_input("scores", np.float32, ["rows_or_1"]),
        op.add_input("bias", np.float32, [vocabulary_size]),
    )
    count = op.add_input("count", np.int64, [1])
    embeddings = add_tensor(op, model.embedding.weight)
    outputs, hidden, cell = add_lstm(op, model.lstm, embeddings[words], state)
    # The file stores the tied embeddings once; onnxruntime constant-folds the transposition at load time.
    log_probs = op.LogSoftmax(op.MatMul(outputs, op.Transpose(embeddings)) + add_tensor(op, model.output_bias))
    word_log_probs = op.GatherElements(log_probs, op.Unsqueeze(words[1:], [2]), axis=2)
    totals = scores + op.ReduceSum(word_log_probs, [0, 2], keepdims=0)
    best_scores, best_indices = op.add_node("TopK", [(totals.to_column() + log_probs[-1] + bias).flatten(), count], 2)
    op.add_output("totals", totals, np.float32, ["rows"])
    op.add_output("best_scores", best_scores, np.float32, ["count"])
    op.add_output("best", best_indices, np.int64, ["count"])
    op.add_output("next_hidden", hidden, np.float32, [1, "rows", width])
    op.add_output("next_cell", cell, np.float32, [1, "rows", width])

    def build_test_feeds(step_count: int, row_count: int) -> dict[str, Any]:
        shapes = {"hidden": (1, 2, width), "cell": (1, 2, width), "scores": (row_count,), "bias": (vocabulary_size,)}
        return {
            "words": _sample_ids(vocabulary_size, step_count, row_count),
            "parents": _sample_ids(2, row_count),
            "count": np.array([2]),
            **_sample_floats(shapes),
        }

    test_feeds = [build_test_feeds(1, 1), build_test_feeds(1, 3), build_test_feeds(12, 4)]
    return serialize_verified_graph(graph_name, op, model.run_step, test_feeds)


def _export_encoder(graph_name: str, network: Seq2Seq) -> dict[str, bytes]:
    op, (vocabulary_size, width) = Builder(), network.embedding.weight.shape
    words = op.add_input("words", np.int64, ["words_plus_1"])
    outputs, _, _ = add_lstm(op, network.lstm, add_tensor(op, network.embedding.weight)[words.to_column()])
    op.add_output("memory", op.Squeeze(outputs, [1]), np.float32, ["words_plus_1", 2 * width])
    test_feeds = [{"words": _sample_ids(vocabulary_size, word_count)} for word_count in (2, 30)]
    return serialize_verified_graph(graph_name, op, network.run_encoder, test_feeds)


def _export_decoder(graph_name: str, decoder: AttentionDecoder) -> dict[str, bytes]:
    op, (vocabulary_size, width) = Builder(), decoder.embedding.weight.shape
    word, memory_row = op.add_input("word", np.int64, [1]), op.add_input("pointed", np.int64, [1])
    memory = op.add_input("memory", np.float32, ["words_plus_1", 2 * width])
    state = [op.add_input(name, np.float32, [1, 1, width]) for name in ("hidden", "cell")]
    lstm_input = add_tensor(op, decoder.embedding.weight)[word] + add_linear(op, decoder.feed, memory[memory_row])
    _, hidden, cell = add_lstm(op, decoder.lstm, op.Unsqueeze(lstm_input, [0]), state)
    context = op.MatMul(op.Softmax(op.Gemm(add_linear(op, decoder.query, hidden[0]), memory, transB=1)), memory)
    features = op.Tanh(add_linear(op, decoder.mix, op.concatenate(hidden[0], context, axis=1)))
    pointer_logits = op.Gemm(add_linear(op, decoder.to_pointer, features), memory[1:], transB=1)
    word_logits = add_linear(op, decoder.to_words, features)
    op.add_output("logits", op.concatenate(word_logits, pointer_logits, axis=1).flatten(), np.float32, ["symbols"])
    op.add_output("next_hidden", hidden, np.float32, [1, 1, width])
    op.add_output("next_cell", cell, np.float32, [1, 1, width])

    def build_test_feeds(row_count: int) -> dict[str, Any]:
        shapes = {"memory": (row_count, 2 * width), "hidden": (1, 1, width), "cell": (1, 1, width)}
        return {"word": _sample_ids(vocabulary_size, 1), "pointed": _sample_ids(row_count, 1), **_sample_floats(shapes)}

    return serialize_verified_graph(graph_name, op, decoder.run_step, [build_test_feeds(2), build_test_feeds(30)])


def _sample_ids(upper_bound: int, *shape: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(upper_bound, size=shape)


def _sample_floats(shapes: Mapping[str, tuple[int, ...]]) -> dict[str, NDArray[np.float32]]:
    rng = np.random.default_rng(0)
    return {name: rng.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()}
