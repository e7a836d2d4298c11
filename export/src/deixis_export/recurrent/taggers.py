"""Export of a recurrent tagger to `tagger.onnx`."""

import numpy as np

from deixis.core.limits import MAX_WORDS
from deixis.inference.bundle import TAGGER_GRAPH
from deixis_export.graph.builder import Builder, Value
from deixis_export.recurrent.layers import add_linear, add_lstm, add_tensor, serialize_verified_graph
from deixis_models.networks.taggers import UNKNOWN_WORD_ID, AttentionBiRNN, BiLSTMCRF, TagFeedbackBiRNN, Tagger

_TEST_SHAPES = ((1, 1), (3, 9), (1, MAX_WORDS))  # [batch, words] of the parity check's inputs


def export_tagger(network: Tagger) -> dict[str, bytes]:
    """Return the file of a graph that computes `network.predict`. Raises `ExportError` if their outputs differ."""
    op = Builder()
    word_ids = op.add_input("word_ids", np.int64, ["batch", "words"])
    states, _, _ = add_lstm(op, network.lstm, add_tensor(op, network.embedding.weight)[op.Transpose(word_ids)])
    states = op.Transpose(states, perm=[1, 0, 2])  # [batch, words, width]
    if isinstance(network, AttentionBiRNN):
        pooled_state, tag_logits = _add_attention(op, network, states)
    else:
        assert isinstance(network, BiLSTMCRF)
        pooled_state, tag_logits = op.ReduceMax(states, [1], keepdims=0), add_linear(op, network.to_tags, states)
    if isinstance(network, TagFeedbackBiRNN):
        tag_logits = _add_tag_feedback(op, network, tag_logits)
    intent_count, tag_count = network.to_intents.out_features - 1, network.to_tags.out_features
    class_logits = add_linear(op, network.to_intents, pooled_state)
    intent_logits, out_of_scope_logit = op.add_node("Split", [class_logits, [intent_count, 1]], 2, axis=1)
    has_known_word = op.ReduceMax((~word_ids.equals(UNKNOWN_WORD_ID)).cast(np.float32), [1])
    scope_scores = op.concatenate(op.ReduceLogSumExp(intent_logits, [1]) - out_of_scope_logit, has_known_word, axis=1)
    op.add_output("intents", op.LogSoftmax(intent_logits), np.float32, ["batch", intent_count])
    op.add_output("tags", op.LogSoftmax(tag_logits), np.float32, ["batch", "words", tag_count])
    op.add_output("scope", scope_scores, np.float32, ["batch", 2])
    if isinstance(network, BiLSTMCRF):
        op.add_output("transitions", add_tensor(op, network.transitions), np.float32, [tag_count, tag_count])

    rng, vocabulary_size = np.random.default_rng(0), network.embedding.num_embeddings
    test_feeds = [{"word_ids": rng.integers(vocabulary_size, size=shape)} for shape in _TEST_SHAPES]
    return serialize_verified_graph(TAGGER_GRAPH, op, network.predict, test_feeds)


def _add_tag_feedback(op: Builder, network: TagFeedbackBiRNN, tag_logits: Value) -> Value:
    """Add the greedy decoding loop. Return `tag_logits` [batch, words, tags] plus each previous tag's feedback."""
    feedback_logits = add_tensor(op, network.compute_feedback_logits())
    logits_by_word = op.Transpose(tag_logits, perm=[1, 0, 2])

    def decode_word(word_index: Value, previous_tags: Value) -> list[bool | Value]:
        logits = logits_by_word[word_index] + feedback_logits[previous_tags]
        return [True, op.ArgMax(logits, axis=1, keepdims=0), logits]

    initial_tags = op.Expand(0, tag_logits.get_length())
    _, logits = op.add_loop(op.Squeeze(logits_by_word.get_length()), [initial_tags], decode_word)
    return op.Transpose(logits, perm=[1, 0, 2])


def _add_attention(op: Builder, network: AttentionBiRNN, states: Value) -> tuple[Value, Value]:
    """Add additive attention, queried by the mean state and by each word. Return the pooled state and tag logits."""
    mean_state = op.ReduceMean(states, [1])
    queries = op.Unsqueeze(add_linear(op, network.queries, op.concatenate(mean_state, states, axis=1)), [2])
    pair_features = op.Tanh(queries + op.Unsqueeze(add_linear(op, network.keys, states), [1]))
    contexts = op.MatMul(op.Softmax(op.Squeeze(add_linear(op, network.energy, pair_features), [3])), states)
    utterance_context = op.Slice(contexts, [0], [1], [1])
    word_contexts = op.Slice(contexts, [1], [MAX_WORDS + 1], [1])
    pooled_state = op.Squeeze(utterance_context + mean_state, [1])
    return pooled_state, add_linear(op, network.to_tags, op.concatenate(states, word_contexts, axis=2))
