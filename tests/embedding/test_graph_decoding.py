"""Compares in-graph decoding with the runtime's grammar and frames, using a decoder that is a random lookup table."""

import numpy as np
import pytest

from deixis.decoding.draft import DraftPrediction, predict_symbol
from deixis.decoding.grammar import INITIAL_STATE, Grammar
from deixis.decoding.vocabulary import Label, Vocabulary
from deixis_export.graph.builder import Builder
from deixis_export.single_file.decoder.draft import DraftPlan
from deixis_export.single_file.decoder.frame import build_flat_frame
from deixis_export.single_file.decoder.search import decode_greedily
from tests.embedding.reference import create_session, run_session

VOCABULARY = Vocabulary([Label("intent", name) for name in "ABC"] + [Label("slot", name) for name in "wxyz"])
LABEL_COUNT, MAX_WORD_COUNT, TABLE_ROW_COUNT = 7, 6, 53
HASH_WEIGHTS = np.array([1, 3, 7, 11, 17])


def build_grammar(every_word, free_pointers):
    return Grammar(
        child_sets=[[0, 1, 2], [3, 4, 5, 6], [3, 6], [1], []],
        children=[1, 2, 4, 0, 3, 4, 4, 0],
        may_be_empty=[2, 6],
        max_depth=5,
        every_word=every_word,
        free_pointers=free_pointers,
    )


def create_decoding_session(grammar, has_plan, has_budget=False):
    """The decoder selects a table row by a hash of all steps so far, so it depends on every field and on the cache."""
    op = Builder()
    score_table = op.add_input("score_table", np.float32, [TABLE_ROW_COUNT, "symbols"])
    root = op.add_input("root", np.int64, [1])
    openings, depths = op.add_input("openings", np.int64, ["words", 2]), op.add_input("depths", np.int64, ["words"])

    def decode_steps(steps, cache, cache_length):
        (past_hashes,) = cache
        step_hashes = op.concatenate(
            past_hashes[:cache_length], op.ReduceSum((steps + 1) * HASH_WEIGHTS, [1], keepdims=0)
        )
        return score_table[op.CumSum(step_hashes, 0)[cache_length:] % TABLE_ROW_COUNT], [step_hashes]

    plan = DraftPlan.from_prediction(op, openings, depths, LABEL_COUNT) if has_plan else None
    max_corrections = op.add_input("max_corrections", np.int64, []) if has_budget else None
    cache = [np.zeros(0, np.int64)]
    hypothesis = decode_greedily(
        op, grammar, op.Size(depths), root, plan, lambda: decode_steps, cache, max_corrections=max_corrections
    )
    if has_budget:
        op.add_output("is_over_budget", hypothesis.is_over_budget, np.bool_, [])
        return create_session(op.to_model().SerializeToString())
    start_offsets = depths.get_indices() * 2
    disfluency_mask = op.add_input("disfluency_mask", np.bool_, ["words"])
    frame = build_flat_frame(op, hypothesis, LABEL_COUNT, op.Size(depths), disfluency_mask)
    spans = frame.find_spans(op)
    outputs = {"labels": frame.labels, "parents": frame.parents, "span_nodes": spans.nodes}
    outputs["spans"] = spans.get_bounds(op, start_offsets, start_offsets + 1)
    op.add_output("score", hypothesis.score, np.float32, [1])
    for name, value in {"symbols": hypothesis.symbols, **outputs}.items():
        op.add_output(name, value, np.int64, None)
    return create_session(op.to_model().SerializeToString())


def run_reference_search(grammar, score_table, word_count):
    """Decode greedily, one symbol at a time. Return the symbols and their total score."""
    state, symbols, score, prefix_hash = INITIAL_STATE, [], 0.0, 0
    while not state.is_complete:
        prefix_hash += (np.array(state.to_step()) + 1) @ HASH_WEIGHTS
        scores = score_table[prefix_hash % TABLE_ROW_COUNT]
        symbol = next(s for s in np.argsort(-scores).tolist() if grammar.advance(state, s, word_count))
        state, score = grammar.advance(state, symbol, word_count), score + scores[symbol]
        symbols.append(symbol)
    return symbols, score


def convert_frame_to_tree(frame, slot_spans=None):
    """Return (name, spans, children). A nested intent without spans of its own has those of its slot."""
    slots = [
        (slot.name, slot.spans, [convert_frame_to_tree(intent, slot.spans) for intent in slot.intents])
        for slot in frame.slots
    ]
    return frame.intent, slot_spans if frame.spans is None else frame.spans, slots


def convert_outputs_to_tree(outputs, node=0):
    """Return (name, spans, children) for `node` of a flat frame."""
    children = [convert_outputs_to_tree(outputs, child) for child in np.flatnonzero(outputs["parents"] == node)]
    spans = tuple(map(tuple, outputs["spans"][outputs["span_nodes"] == node].tolist()))
    return VOCABULARY.labels[outputs["labels"][node]].name, spans, children


@pytest.mark.parametrize("has_plan", [True, False])
@pytest.mark.parametrize("free_pointers", [True, False])
@pytest.mark.parametrize("every_word", [True, False])
def test_decode_greedily_matches_reference_for_any_draft(every_word, free_pointers, has_plan):
    grammar, rng = build_grammar(every_word, free_pointers), np.random.default_rng(0)
    session = create_decoding_session(grammar, has_plan)
    for _ in range(80):
        word_count = int(rng.integers(1, MAX_WORD_COUNT + 1))
        # A bias toward openings, closings or pointers drives the search to the grammar's limits.
        logit_bias = np.repeat(rng.normal(size=3), [LABEL_COUNT, LABEL_COUNT, word_count])
        score_table = (rng.normal(size=(TABLE_ROW_COUNT, len(logit_bias))) + logit_bias - 9).astype(np.float32)
        prediction = {
            "root": rng.integers(0, 3, 1),
            "openings": np.maximum(rng.integers(-9, LABEL_COUNT, (word_count, 2)), -1),
            "depths": rng.integers(0, 5, word_count),
        }
        mask = rng.random(word_count) < rng.choice([0, 0.3, 0.7])
        outputs = run_session(session, {"score_table": score_table, "disfluency_mask": mask, **prediction})
        expected_symbols, expected_score = run_reference_search(grammar, score_table, word_count)
        assert outputs["symbols"].tolist() == expected_symbols
        assert outputs["score"].item() == pytest.approx(expected_score, rel=1e-4)
        words = [(2 * k, 2 * k + 1) for k in range(word_count)]
        expected_frame = VOCABULARY.to_frame(expected_symbols, "w " * word_count, words, mask.tolist())
        expected_intent, _, expected_slots = convert_frame_to_tree(expected_frame)
        intent, _, slots = convert_outputs_to_tree(outputs)
        assert (intent, slots) == (expected_intent, expected_slots)


@pytest.mark.parametrize("free_pointers", [True, False])
def test_decode_greedily_counts_the_same_corrections_as_the_runtime(free_pointers):
    grammar, rng = build_grammar(True, free_pointers), np.random.default_rng(0)
    session = create_decoding_session(grammar, has_plan=True, has_budget=True)
    for _ in range(40):
        word_count = int(rng.integers(1, MAX_WORD_COUNT + 1))
        score_table = (rng.normal(size=(TABLE_ROW_COUNT, 2 * LABEL_COUNT + word_count)) - 9).astype(np.float32)
        chains = [rng.integers(0, LABEL_COUNT, rng.integers(3)).tolist() for _ in range(word_count)]
        prediction = DraftPrediction(int(rng.integers(3)), chains, rng.integers(0, 5, word_count).tolist())
        state, correction_count = INITIAL_STATE, 0
        for symbol in run_reference_search(grammar, score_table, word_count)[0]:
            correction_count += symbol != predict_symbol(state, prediction, LABEL_COUNT)
            state = grammar.advance(state, symbol, word_count)
        feeds = {
            "score_table": score_table,
            "root": np.array([prediction.root]),
            "openings": np.array([[*chain, -1, -1][:2] for chain in chains]),
            "depths": np.array(prediction.depths),
        }
        for max_corrections in (0, correction_count - 1, correction_count):
            outputs = run_session(session, {**feeds, "max_corrections": np.array(max_corrections)})
            assert outputs["is_over_budget"] == (correction_count > max_corrections)


def test_draft_plan_yields_complete_sequence_for_correct_prediction():
    op, closing, pointer = Builder(), LABEL_COUNT, 2 * LABEL_COUNT
    openings, depths = op.add_input("openings", np.int64, ["words", 2]), op.add_input("depths", np.int64, ["words"])
    plan = DraftPlan.from_prediction(op, openings, depths, LABEL_COUNT)
    op.add_output("first_draft", plan.to_symbols(op, op.add_constant([1]), LABEL_COUNT), np.int64, None)
    depth = op.add_constant([2])
    suffix_plan = plan.resume_at_word(op, op.add_constant([1]), depth, is_after_opening=op.add_constant([True]))
    op.add_output("suffix_draft", suffix_plan.to_symbols(op, depth, LABEL_COUNT), np.int64, None)
    prediction = {"openings": np.array([[-1, -1], [3, 1], [6, -1], [-1, -1]]), "depths": np.array([1, 3, 1, 1])}
    outputs = run_session(create_session(op.to_model().SerializeToString()), prediction)
    expected = [pointer, 3, 1, pointer + 1, 6, pointer + 2, closing, closing, closing, pointer + 3, closing]
    assert outputs["first_draft"].tolist() == expected
    assert outputs["suffix_draft"].tolist() == expected[2:]


def test_builder_does_not_treat_unknown_method_as_operator():
    with pytest.raises(AttributeError, match="'concat'"):
        Builder().concat([1], [2])
