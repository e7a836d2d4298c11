"""Greedy decoding by draft and verify, as a `Loop` that carries the KV cache. One iteration is one decoder call."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from deixis.decoding.grammar import Grammar
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.decoder.draft import DraftPlan
from deixis_export.single_file.decoder.grammar import DecoderStates, build_depth_change_table

# (steps [steps, fields], KV cache, the number of cached steps to keep) -> log-probabilities [steps, symbols], cache
DecodeSteps = Callable[[Value, Sequence[Value], Value], tuple[Value, Sequence[Value]]]


class GraphHypothesis(NamedTuple):
    """A complete symbol sequence and its score, as graph values."""

    symbols: Value
    node_starts: Value  # see `DecoderStates`
    score: Value  # [1]: the total log-probability
    is_over_budget: Value  # a scalar; if true, the other fields are unspecified


class DraftAcceptance(NamedTuple):
    """The first draft is returned without a decoder call if it is legal and `is_above_threshold`."""

    score: Value  # [1]: the draft head's total log-probability
    is_above_threshold: Value  # a scalar


def decode_greedily(
    op: Builder,
    grammar: Grammar,
    word_count: Value,
    root: Value,
    plan: DraftPlan | None,
    create_decoder: Callable[[], DecodeSteps],
    empty_cache: Sequence[Any],
    should_decode: Value | bool = True,
    acceptance: DraftAcceptance | None = None,
    max_corrections: Value | None = None,
) -> GraphHypothesis:
    """Add the decoding loop. The first draft opens `root` and follows `plan`; without a plan, drafts only close nodes.

    The nodes that `create_decoder` adds run once, and only if the decoder is called. If `should_decode` is false at
    run time, the result is unspecified. The loop stops when the verified prefix has more than `max_corrections`
    corrections, as `deixis.decoding.search.Search` does.
    """
    label_count = grammar.label_count

    def build_closings(depth: Value) -> Value:
        return op.Expand([label_count], depth)

    def rebuild_draft(states: DecoderStates, position: Value, symbol: Value) -> Value:
        """Keep the symbols before `position`, append `symbol`, and draft the rest from there."""
        depth_change = op.Gather(build_depth_change_table(label_count), symbol)
        depth, cursor = states.depths[position] + depth_change, states.cursors[position]
        if plan is None:
            return op.concatenate(states.symbols[:position], symbol, build_closings(depth))
        next_word = op.Where(depth > 0, cursor + symbol.equals(cursor + 2 * label_count).cast(np.int64), word_count)
        suffix = plan.resume_at_word(op, next_word, depth, depth_change > 0).to_symbols(op, depth, label_count)
        return op.concatenate(states.symbols[:position], symbol, suffix)

    def verify_draft(
        decode_steps: DecodeSteps,
        iteration: Value,
        draft: Value,
        _node_starts: Value,
        score: Value,
        _is_over_budget: Value,
        cache_length: Value,
        *cache: Value,
    ) -> Sequence[Any]:
        """Score the unverified suffix of `draft`, and rebuild it from the first symbol that is not the argmax."""
        states = DecoderStates(op, grammar, draft, word_count)
        log_probs, present_cache = decode_steps(states.steps[cache_length:], cache, cache_length)
        legal_log_probs = op.Where(states.build_legal_mask()[cache_length:], log_probs, -np.inf)
        best_symbols = op.ArgMax(legal_log_probs, axis=1, keepdims=0)
        suffix = states.symbols[cache_length:]
        # After iteration 0, the suffix starts with the previous call's argmax. That symbol is accepted even if a tie
        # now breaks differently, which guarantees termination.
        is_match = best_symbols.equals(suffix) | (suffix.get_indices() < op.Sign(iteration))
        match_count = op.ArgMin(op.concatenate(is_match.cast(np.int32), np.zeros(1, np.int32)))
        symbol_scores = op.GatherElements(log_probs, suffix.to_column(), axis=1)
        score = score + op.ReduceSum(symbol_scores[:match_count], [0], keepdims=0)
        position = cache_length + match_count
        has_mismatch = op.Squeeze(position < draft.get_length())
        (next_draft,) = op.add_if(
            has_mismatch, lambda: [rebuild_draft(states, position, best_symbols[match_count])], lambda: [states.symbols]
        )
        is_over_budget = op.add_constant(False)
        if plan and max_corrections is not None:
            is_correction = ~states.symbols.equals(_predict_symbols(op, states, root, plan))
            correction_count = op.ReduceSum(is_correction.cast(np.int64)[:position], keepdims=0)
            is_over_budget = correction_count > op.Max(max_corrections, 0)
        should_continue = has_mismatch & ~is_over_budget
        return should_continue, next_draft, states.node_starts, score, is_over_budget, position, *present_cache

    root_depth = op.add_constant([1])
    first_draft = op.concatenate(
        root, plan.to_symbols(op, root_depth, label_count) if plan else build_closings(root_depth)
    )
    initial_hypothesis: Sequence[Any] = [first_draft, [0], [0.0]]  # the first three fields of `GraphHypothesis`
    if acceptance:

        def accept_draft() -> Sequence[Any]:
            states = DecoderStates(op, grammar, first_draft, word_count)
            legal_flags = op.GatherElements(
                states.build_legal_mask().cast(np.int32), states.symbols.to_column(), axis=1
            )
            is_legal = op.ReduceMin(legal_flags, keepdims=0).cast(np.bool_)
            return is_legal, states.symbols, states.node_starts, op.Where(is_legal, acceptance.score, 0.0)

        may_accept = acceptance.is_above_threshold & should_decode
        is_accepted, *initial_hypothesis = op.add_if(may_accept, accept_draft, lambda: [False, *initial_hypothesis])
        should_decode = ~is_accepted & should_decode

    def decode_draft() -> Sequence[Value]:
        initial_state = [*initial_hypothesis, False, [0], *empty_cache]
        return op.add_loop(None, initial_state, partial(verify_draft, create_decoder()))[: len(GraphHypothesis._fields)]

    return GraphHypothesis._make(
        op.add_if(op.add_constant(should_decode), decode_draft, lambda: [*initial_hypothesis, False])
    )


def _predict_symbols(op: Builder, states: DecoderStates, root: Value, plan: DraftPlan) -> Value:
    """Mirror `deixis.decoding.draft.predict_symbol` for each of `states`."""
    label_count, cursors = states.grammar.label_count, states.cursors
    excess_depths = op.Max(states.depths - plan.target_depths[cursors], 0)
    is_after_opening = op.concatenate([-1], states.symbols[:-1]) < label_count
    is_closing = cursors.equals(states.word_count) | ((excess_depths > 0) & ~is_after_opening)
    # The opening in column `excess_depth`, or -1 if the chain is shorter.
    is_selected = excess_depths.to_column().equals(plan.openings[0].get_indices())
    openings = op.ReduceMax(op.Where(is_selected, plan.openings[cursors], -1), [1], keepdims=0)
    symbols = op.Where(openings > -1, openings, plan.pointers[cursors])
    return op.Where(states.positions > 0, op.Where(is_closing, states.open_labels + label_count, symbols), root)
