"""The work budget, on a decoder with random scores, and its effect on the parser's results."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

import deixis
from deixis.core import reasons
from deixis.core.limits import MAX_BEAM, MAX_TOKENS, MAX_WORDS
from deixis.decoding.budget import CALL_COST, Budget, compute_budget
from deixis.decoding.draft import DraftPrediction
from deixis.decoding.grammar import INITIAL_STATE, Grammar
from deixis.decoding.search import Search
from deixis.inference import engine
from deixis.inference.bundle import Calibration
from deixis.inference.padding import stack_steps
from deixis.inference.search_scheduling import run_searches_sequentially

GRAMMAR = Grammar([[0, 1], [2], []], [1, 1, 2, 0], [], 2)
WORD_COUNT = 40
UNLIMITED = 10**9


class RandomDecoder:
    """Scores each step by a hash of its fields, and records its work and the peak number of live caches."""

    def __init__(self):
        self.table = np.log(np.random.default_rng(0).dirichlet(np.ones(6 + WORD_COUNT), 101)).astype(np.float32)
        self.work = self.call_count = self.peak_cache_count = 0
        self.live_caches = weakref.WeakValueDictionary()

    def __call__(self, steps, cache, cache_rows):
        steps = stack_steps(steps)
        self.work += CALL_COST + len(steps) * len(steps[0])
        self.call_count += 1
        self.live_caches[self.call_count] = cache = np.zeros(1)
        self.peak_cache_count = max(self.peak_cache_count, len(self.live_caches))
        return self.table[steps @ [3, 5, 7, 11, 13] % len(self.table)], cache


def run_search(limits, beam, n_best=1):
    decoder = RandomDecoder()
    search = Search(GRAMMAR, WORD_COUNT, DraftPrediction(0, [[]] * WORD_COUNT, [1] * WORD_COUNT), limits)
    results = run_searches_sequentially({0: search.run(beam, n_best)}, lambda _, *request: decoder(*request))
    return results[0], decoder


@pytest.mark.parametrize("beam", [1, MAX_BEAM])
def test_search_returns_nothing_after_max_corrections(beam):
    hypotheses, decoder = run_search(Budget(5, UNLIMITED), beam)
    assert hypotheses == []
    assert decoder.call_count <= 7


@pytest.mark.parametrize("extra_work", [0, 500, 3000])
def test_exhausted_beam_search_returns_complete_hypotheses_with_their_own_scores(extra_work):
    [greedy], greedy_decoder = run_search(Budget(UNLIMITED, 0), 1)
    max_work = greedy_decoder.work + extra_work
    hypotheses, decoder = run_search(Budget(UNLIMITED, max_work), 16, 16)
    assert decoder.work <= max_work + CALL_COST + 16 * 26  # the last call may exceed the budget
    assert decoder.work < run_search(Budget(UNLIMITED, UNLIMITED), 16, 16)[1].work
    assert hypotheses[0].score >= greedy.score
    for hypothesis in hypotheses:
        state, score = INITIAL_STATE, 0.0
        for symbol in hypothesis.symbols:
            score += decoder([[state.to_step()]], None, [0])[0].item(symbol)
            state = GRAMMAR.advance(state, symbol, WORD_COUNT)
        assert state.is_complete
        assert hypothesis.score == pytest.approx(score)


def test_beam_search_frees_dead_caches_without_the_garbage_collector():
    greedy_call_count = run_search(Budget(UNLIMITED, 0), 1)[1].call_count
    gc.disable()
    try:
        _, decoder = run_search(Budget(UNLIMITED, UNLIMITED), 16, 16)
    finally:
        gc.enable()
    assert decoder.peak_cache_count <= greedy_call_count + 2 * 16 < decoder.call_count
    assert not decoder.live_caches


@pytest.mark.parametrize(
    ("token_count", "word_count", "expected"),
    [(12, 10, 26), (MAX_WORDS + 2, MAX_WORDS, 13), (MAX_TOKENS, MAX_WORDS, 0)],
)
def test_max_corrections_matches_the_documentation_for_any_options(token_count, word_count, expected):
    assert {compute_budget(token_count, word_count, n, n).max_corrections for n in (1, MAX_BEAM)} == {expected}


def test_out_of_scope_text_is_declined_without_a_decoder_call(home_parser, monkeypatch):
    parser = deixis.Parser(replace(home_parser.bundle, calibration=Calibration(scope_thresholds=(1e9, 1e9))))
    monkeypatch.setattr(parser.engine.network, "decode", lambda *_: pytest.fail("the decoder was called"))
    assert parser.parse("pause the timer", n_best=4, paraphrase="lm").reason == reasons.OUT_OF_SCOPE
    assert parser.assess("pause the timer").parse.reason == reasons.OUT_OF_SCOPE


def test_text_over_budget_is_declined_as_too_complex(home_parser, monkeypatch):
    parser = deixis.Parser(replace(home_parser.bundle, calibration=Calibration()))
    monkeypatch.setattr(engine, "compute_budget", lambda *_: Budget(max_corrections=-1, max_work=0))
    for options in ({}, {"n_best": 4}, {"paraphrase": "lm"}):
        assert parser.parse("pause the timer", **options) == deixis.Parse(
            "pause the timer", None, 0, reasons.TOO_COMPLEX
        )
