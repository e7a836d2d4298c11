"""Greedy and beam search over scored prefixes. One decoder call scores every symbol of a draft."""

import heapq
import math
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import reduce
from itertools import batched, repeat
from operator import add, ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.decoding.budget import CALL_COST, SYMBOLS_PER_UNIT, Budget
from deixis.decoding.draft import Draft, DraftPrediction, build_draft, predict_symbol
from deixis.decoding.grammar import INITIAL_STATE, DecoderState, Grammar, StepFields

LogProbs = NDArray[np.float32]

LOG_HALF = math.log(0.5)
# The maximum length of each draft after the first. Later symbols of a draft are less likely to be used.
REDRAFT_LENGTH = 24
MAX_ROWS_PER_CALL = 16  # each row copies the encoder outputs and its cache, so this bounds the peak memory
NARROWING_FRACTION = 0.25  # within this last fraction of the budget, the beam width shrinks linearly to 1
_UNSORTED_RANK_COUNT = 4


class Hypothesis(NamedTuple):
    """A complete symbol sequence and its scores."""

    symbols: Sequence[int]
    score: float  # total log-probability, without length normalization
    symbol_scores: Sequence[float] = ()  # the log-probability of each symbol


class DecoderRequest(NamedTuple):
    """The rows that a search needs scored. All of them start at the same position, and they may differ in length."""

    steps: list[list[StepFields]]
    cache: Any  # of an earlier `DecoderResponse`; None for the first request
    cache_rows: list[int]  # the row of `cache` that each row continues


class DecoderResponse(NamedTuple):
    """The decoder's outputs for a `DecoderRequest`."""

    log_probs: LogProbs  # [row, step, symbol]; a row may have more steps than were requested
    cache: Any
    first_cache_row: int = 0  # the row of `cache` that belongs to the first requested row


# A search is a coroutine, so that its caller can combine the requests of several utterances into one decoder call.
type SearchCoroutine[Result] = Generator[DecoderRequest, DecoderResponse, Result]


class ScoredDraft:
    """One row of a decoder call. Its arrays are freed when no live prefix refers to it."""

    __slots__ = ("cache", "cache_row", "draft", "log_probs", "symbol_scores")

    def __init__(self, draft: Draft, response: DecoderResponse, row: int) -> None:
        self.draft, self.cache, self.cache_row = draft, response.cache, response.first_cache_row + row
        self.log_probs: LogProbs = response.log_probs[row]  # [step, symbol]
        steps = range(len(draft.symbols))
        self.symbol_scores: list[float] = list(map(self.log_probs.item, steps, draft.symbols, strict=True))


class Prefix:
    """An incomplete or complete sequence. It has no reference to its parent, so dropping it frees it immediately."""

    __slots__ = ("score", "source", "state", "step_index", "symbol_scores", "symbols")

    def __init__(
        self,
        symbols: tuple[int, ...],
        symbol_scores: tuple[float, ...],
        state: DecoderState,
        score: float,
        source: ScoredDraft,
        step_index: int | None,
    ) -> None:
        self.symbols, self.symbol_scores, self.state, self.score = symbols, symbol_scores, state, score
        self.source = source  # its cache holds the keys and values of at least the steps before this one
        self.step_index = step_index  # the step of `source` that scores the next symbol; None if it left that draft

    def get_draft_symbol(self) -> int | None:
        """Return the symbol with which `source` continues this scored prefix, or None at the end of the draft."""
        assert self.step_index is not None
        symbols = self.source.draft.symbols
        return symbols[self.step_index] if self.step_index < len(symbols) else None

    def follow_draft(self, count: int) -> Prefix:
        """Return this scored prefix extended by the next `count` symbols of its draft."""
        assert self.step_index is not None
        source, start, end = self.source, self.step_index, self.step_index + count
        scores = source.symbol_scores[start:end]
        return Prefix(
            (*self.symbols, *source.draft.symbols[start:end]),
            (*self.symbol_scores, *scores),
            source.draft.states[end],
            reduce(add, scores, self.score),  # unlike `sum`, it rounds in the same way for any `count`
            source,
            end,
        )

    def count_argmax_steps(self) -> int:
        """Return the number of next symbols of the draft that each have a probability above 0.5."""
        assert self.step_index is not None
        scores = self.source.symbol_scores[self.step_index :]
        for count, log_prob in enumerate(scores):
            if not log_prob > LOG_HALF:
                return count
        return len(scores)

    def count_forced_steps(self, min_score: float, max_count: int) -> int:
        """Return how many next symbols of the draft, before its last, are each the only child above `min_score`."""
        assert self.step_index is not None
        scores, score = self.source.symbol_scores[self.step_index : -1][:max_count], self.score
        for count, log_prob in enumerate(scores):
            if not (log_prob > LOG_HALF and score + log_prob > min_score >= score + _bound_other_symbols(log_prob)):
                return count
            score += log_prob
        return len(scores)


class Search:
    """The search for one utterance."""

    def __init__(self, grammar: Grammar, word_count: int, prediction: DraftPrediction | None, budget: Budget) -> None:
        self.grammar, self.word_count, self.prediction, self.budget = grammar, word_count, prediction, budget
        self._work = 0.0
        self._correction_count = self._counted_length = 0  # among the first symbols of the greedy hypothesis
        # The greedy prefixes that leave a draft, by their symbols. The beam search reuses their decoder calls.
        self._greedy_branches: dict[tuple[int, ...], Prefix] = {}

    def run(self, beam: int, n_best: int, max_score_gap: float = math.inf) -> SearchCoroutine[list[Hypothesis]]:
        """Yield each decoder request and receive its response. Return up to `n_best` hypotheses, best first.

        The greedy hypothesis is always a candidate, so no `beam` gives a lower score than `beam=1`. The list is empty
        if the greedy hypothesis needs more than `budget.max_corrections` corrections. The beam search drops a prefix
        that scores `max_score_gap` below the best hypothesis so far.
        """
        symbols, states = draft = build_draft(INITIAL_STATE, self.prediction, self.grammar, self.word_count)
        steps = draft.to_steps()
        source = ScoredDraft(draft, (yield DecoderRequest([steps], None, [0])), 0)
        # Above LOG_HALF, all other sequences together have a lower probability.
        if n_best == 1 and states[-1].is_complete and (score := sum(source.symbol_scores)) > LOG_HALF:
            is_over_budget = self._has_too_many_corrections(states, symbols)
            return [] if is_over_budget else [Hypothesis(symbols, score, source.symbol_scores)]
        self._work = CALL_COST + len(steps)
        active = [Prefix((), (), INITIAL_STATE, 0.0, source, 0)]
        finished = yield from self._search_greedily(active[0])
        if finished and beam > 1 and (n_best > 1 or finished[0].score <= LOG_HALF):
            finished = yield from self._search_beam(active, beam, n_best, max_score_gap, finished)
        self._greedy_branches.clear()
        return finished

    def _has_too_many_corrections(self, states: Sequence[DecoderState], symbols: Sequence[int]) -> bool:
        """Return whether too many of the greedy `symbols` so far deviate from the prediction, if the model makes one.

        `states` has the state before each symbol.
        """
        prediction, max_corrections, start = self.prediction, self.budget.max_corrections, self._counted_length
        if prediction is None or self._correction_count + len(symbols) - start <= max_corrections:
            return False
        predicted_symbols = map(predict_symbol, states[start:], repeat(prediction), repeat(self.grammar.label_count))
        self._correction_count += sum(map(ne, symbols[start:], predicted_symbols, strict=False))
        self._counted_length = len(symbols)
        return self._correction_count > max_corrections

    def _search_greedily(self, prefix: Prefix) -> SearchCoroutine[list[Hypothesis]]:
        """Return the greedy completion of `prefix`, or no hypothesis if it exceeds `budget.max_corrections`."""
        states: list[DecoderState] = []  # the state before each symbol of `prefix`
        while not prefix.state.is_complete:
            if prefix.step_index is None:
                if self._has_too_many_corrections(states, prefix.symbols):
                    return []
                self._greedy_branches[prefix.symbols] = prefix
                yield from self._score_prefixes([prefix])
            if count := prefix.count_argmax_steps():
                states += prefix.source.draft.states[prefix.step_index :][:count]
                prefix = prefix.follow_draft(count)
            else:
                states.append(prefix.state)
                prefix = next(self._iter_children(prefix, [-math.inf]))
        if self._has_too_many_corrections(states, prefix.symbols):
            return []
        return [Hypothesis(prefix.symbols, prefix.score, prefix.symbol_scores)]

    def _search_beam(
        self, active: list[Prefix], beam: int, n_best: int, max_score_gap: float, finished: list[Hypothesis]
    ) -> SearchCoroutine[list[Hypothesis]]:
        """Extend `finished` to the `n_best` best hypotheses that the budget reaches.

        `active` is updated in place, so that the caller keeps no reference to a dead prefix and its cache.

        Scores decrease monotonically, so pruning a prefix that scores below the `n_best`-th finished one is exact. If
        that prunes every alternative to the greedy hypothesis, the decoder is not called again.
        """
        max_work = self.budget.max_work
        while active and self._work < max_work:
            min_score = finished[-1].score if len(finished) == n_best else -math.inf
            min_score = max(min_score, finished[0].score - max_score_gap)
            active[:] = [prefix for prefix in active if prefix.score > min_score]
            for group in _group_unscored_prefixes(active):
                if self._work >= max_work:
                    return finished
                yield from self._score_prefixes(group)
            # Narrowing the beam lets the best prefixes finish, where a fixed width would abandon all of them.
            remaining_fraction = (max_work - self._work) / max_work
            width = max(min(math.ceil(beam * remaining_fraction / NARROWING_FRACTION), beam), 1)
            if len(active) <= width and self._work < max_work:
                active[:] = _skip_forced_steps(active, min_score)
            active[:] = self._select_children(active, width, min_score)
            for hypothesis in [Hypothesis(p.symbols, p.score, p.symbol_scores) for p in active if p.state.is_complete]:
                if all(hypothesis.symbols != other.symbols for other in finished):
                    finished = sorted([*finished, hypothesis], key=_get_cost)[:n_best]
            active[:] = [prefix for prefix in active if not prefix.state.is_complete]
        return finished

    def _select_children(self, prefixes: list[Prefix], width: int, min_score: float) -> list[Prefix]:
        """Return the `width` best legal children of `prefixes` that score above `min_score`, best first."""
        children = []
        top_scores = [min_score] * width  # a min-heap, so `top_scores[0]` is the score that a child must exceed
        for prefix in prefixes:
            for child in self._iter_children(prefix, top_scores):
                heapq.heapreplace(top_scores, child.score)
                children.append(child)
        return sorted(children, key=_get_cost)[:width]

    def _iter_children(self, prefix: Prefix, top_scores: list[float]) -> Iterator[Prefix]:
        """Yield the legal children of a scored prefix, best first, while they score above `top_scores[0]`."""
        assert prefix.step_index is not None
        log_probs, draft_symbol = prefix.source.log_probs[prefix.step_index], prefix.get_draft_symbol()
        yielded_symbol = None
        if draft_symbol is not None and (log_prob := log_probs.item(draft_symbol)) > LOG_HALF:  # the argmax
            if prefix.score + log_prob > top_scores[0]:
                yield prefix.follow_draft(1)
            if prefix.score + _bound_other_symbols(log_prob) <= top_scores[0]:
                return
            yielded_symbol = draft_symbol
        self._work += 1
        for symbol, log_prob in _rank_symbols(log_probs):
            self._work += 1 / SYMBOLS_PER_UNIT
            if prefix.score + log_prob <= top_scores[0]:
                return
            if symbol != yielded_symbol and (child := self._get_child(prefix, symbol, log_prob)):
                yield child

    def _get_child(self, prefix: Prefix, symbol: int, log_prob: float) -> Prefix | None:
        """Return the scored `prefix` extended by `symbol`, or None if `symbol` is illegal."""
        if symbol == prefix.get_draft_symbol():
            return prefix.follow_draft(1)
        if not (state := self.grammar.advance(prefix.state, symbol, self.word_count)):
            return None
        symbols = (*prefix.symbols, symbol)
        return self._greedy_branches.get(symbols) or Prefix(
            symbols, (*prefix.symbol_scores, log_prob), state, prefix.score + log_prob, prefix.source, None
        )

    def _score_prefixes(self, prefixes: Sequence[Prefix]) -> SearchCoroutine[None]:
        """Build a draft from each of `prefixes`, which share a cache, and score the drafts with one decoder call."""
        drafts = [
            build_draft(prefix.state, self.prediction, self.grammar, self.word_count, REDRAFT_LENGTH)
            for prefix in prefixes
        ]
        steps = [draft.to_steps() for draft in drafts]
        cache_rows = [prefix.source.cache_row for prefix in prefixes]
        response = yield DecoderRequest(steps, prefixes[0].source.cache, cache_rows)
        self._work += CALL_COST + len(steps) * max(map(len, steps))
        for row, (prefix, draft) in enumerate(zip(prefixes, drafts, strict=True)):
            prefix.source, prefix.step_index = ScoredDraft(draft, response, row), 0


def _rank_symbols(log_probs: LogProbs) -> Iterator[tuple[int, float]]:
    """Yield each symbol and its log-probability, best first. Most callers stop too early to repay a sort."""
    remaining = log_probs.copy()
    unsorted_count = min(_UNSORTED_RANK_COUNT, len(remaining))
    for _ in range(unsorted_count):
        symbol = int(remaining.argmax())
        yield symbol, remaining.item(symbol)
        remaining[symbol] = -math.inf
    symbols = (-remaining).argsort()[:-unsorted_count]
    yield from zip(symbols.tolist(), remaining[symbols].tolist(), strict=True)


def _bound_other_symbols(log_prob: float) -> float:
    """Return an upper bound on the log-probability of any symbol other than the one with `log_prob`."""
    return math.log(max(-math.expm1(log_prob), 0) + 1e-5)  # 1e-5 covers float32 rounding


def _skip_forced_steps(prefixes: list[Prefix], min_score: float) -> list[Prefix]:
    """Return the scored `prefixes`, best first, after all the steps of a beam search in which none of them branches."""
    count = sys.maxsize
    for prefix in prefixes:
        if not (count := prefix.count_forced_steps(min_score, count)):
            return prefixes
    return sorted([prefix.follow_draft(count) for prefix in prefixes], key=_get_cost)


def _group_unscored_prefixes(prefixes: list[Prefix]) -> list[tuple[Prefix, ...]]:
    """Group the prefixes that need a decoder call by the cache that they continue."""
    by_cache = defaultdict(list)
    for prefix in prefixes:
        if prefix.step_index is None:
            by_cache[id(prefix.source.cache)].append(prefix)
    return [rows for group in by_cache.values() for rows in batched(group, MAX_ROWS_PER_CALL, strict=False)]


def _get_cost(candidate: Prefix | Hypothesis) -> float:
    return -candidate.score
