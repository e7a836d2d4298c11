"""Compares the search, with its drafts, KV cache and pruning, to a reference that scores each prefix from scratch."""

import random
from collections import Counter
from functools import cache
from typing import NamedTuple

import pytest
import torch

from deixis.decoding.draft import DraftLinearizer, DraftPrediction, build_draft
from deixis.decoding.grammar import INITIAL_STATE, Grammar
from deixis.decoding.schema import Schema
from deixis.decoding.search import LOG_HALF
from deixis.decoding.vocabulary import Label
from deixis.inference.engine import PointerEngine
from deixis.inference.preprocessing import Preprocessor
from deixis.lexicon.hints import build_hint_ids
from deixis_export.verification.eager_network import EagerNetwork
from deixis_models.networks.encoder import EncoderShape
from deixis_models.networks.pointer import DecoderShape, LabelCounts, PointerNetwork
from deixis_models.pretrained.tokenizer_adaptation import build_wordpiece_tokenizer

TEXTS = ["pause the timer", "heat the attic to 19", "tea tea lights", "text play weather in", "a", "add off on 灯 two"]
LABELS = [Label("intent", "A"), Label("intent", "B"), Label("slot", "x")]
GRAMMAR = Grammar([[0, 1], [2], []], [1, 1, 2, 0], [], 2)


class ScoredSequence(NamedTuple):
    score: float
    symbols: tuple


class ReferenceSearch:
    def __init__(self, engine, tokenized):
        self.engine, self.tokenized = engine, tokenized
        token_ids, word_starts = tokenized.tokens
        hints = build_hint_ids([()], [word_starts], len(token_ids), {})
        self.encoder_outputs = engine.network.encode([token_ids], [word_starts], hints).encoder_outputs
        self.expand_prefix, self.get_state = cache(self.expand_prefix), cache(self.get_state)

    def get_state(self, symbols):
        """Return the state after `symbols`, or None if the last symbol is illegal."""
        if not symbols:
            return INITIAL_STATE
        return self.engine.schema.grammar.advance(self.get_state(symbols[:-1]), symbols[-1], len(self.tokenized.words))

    def expand_prefix(self, prefix):
        steps = [self.get_state(prefix.symbols[:length]).to_step() for length in range(len(prefix.symbols) + 1)]
        log_probs, _ = self.engine.network.decode(self.encoder_outputs, [0], [steps], None, [0])
        children = [
            ScoredSequence(prefix.score + score, (*prefix.symbols, symbol))
            for symbol, score in enumerate(log_probs[0, -1].tolist())
        ]
        return [child for child in children if self.get_state(child.symbols)]

    def search_beam(self, width=None):
        """Return every finished sequence, best first. Without a width, the search is exhaustive."""
        active, finished = [ScoredSequence(0.0, ())], []
        while active:
            children = [child for prefix in active for child in self.expand_prefix(prefix)]
            active = []
            for child in sorted(children, key=lambda child: -child.score)[:width]:
                (finished if self.get_state(child.symbols).is_complete else active).append(child)
        return sorted(finished, reverse=True)

    def run_engine(self, beam, n_best=1):
        [prediction] = self.engine.predict_batch([self.tokenized], beam, n_best)
        return [ScoredSequence(hypothesis.score, tuple(hypothesis.symbols)) for hypothesis in prediction.hypotheses]


def assert_same_sequences(actual, expected):
    assert actual == [(pytest.approx(score, abs=1e-3), symbols) for score, symbols in expected]


def create_untrained_search(text, seed, cursor=True):
    torch.manual_seed(seed)
    tokenizer = build_wordpiece_tokenizer(Counter(), 0)
    encoder = EncoderShape(tokenizer.tokenizer.get_vocab_size(), 16, 16, 1, 2, 16)
    network = PointerNetwork(encoder, DecoderShape(16, 2, 2, 16, cursor), LabelCounts(3, 2, 1, 2, 3)).eval()
    schema = Schema(LABELS, GRAMMAR, [[], [2]] if cursor else [], [0, 1, 2], 16)
    tokenized = Preprocessor(schema, tokenizer).preprocess_text(text)
    return ReferenceSearch(PointerEngine(schema, EagerNetwork(network)), tokenized)


def create_trained_search(text, parser, draft_threshold):
    engine = PointerEngine(parser.bundle.schema, parser.engine.network, draft_threshold)
    return ReferenceSearch(engine, parser.preprocessor.preprocess_text(text))


@pytest.mark.parametrize("cursor", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_wide_beam_matches_exhaustive_search(seed, cursor):
    reference = create_untrained_search("a b c", seed, cursor)
    expected = reference.search_beam()
    assert len(expected) == 26
    assert_same_sequences(reference.run_engine(64, 64), expected)
    assert_same_sequences(reference.run_engine(64), expected[:1])


@pytest.mark.parametrize("seed", range(8))
def test_greedy_search_is_unaffected_by_incorrect_drafts(seed):
    reference = create_untrained_search("a b c d e f", seed)
    assert_same_sequences(reference.run_engine(1), reference.search_beam(1))


def test_drafting_and_pruning_match_the_reference(home_parser):
    words = " ".join(TEXTS).split()
    rng = random.Random(0)
    beam_search_count = 0
    for text in [*TEXTS, *(" ".join(rng.sample(words, 5)) for _ in range(25))]:
        reference = create_trained_search(text, home_parser, 0.0)
        [greedy] = reference.search_beam(1)
        assert_same_sequences(reference.run_engine(1), [greedy])
        assert_same_sequences(reference.run_engine(4), [max(greedy, reference.search_beam(4)[0])])
        beam_search_count += greedy.score < LOG_HALF
    assert 3 < beam_search_count < 30  # both code paths ran


@pytest.mark.parametrize(("draft_threshold", "expected_call_count"), [(0.0, 1), (-0.5, 0)])
def test_correct_draft_takes_one_decoder_call_and_accepted_draft_none(
    home_parser, monkeypatch, draft_threshold, expected_call_count
):
    network, calls = home_parser.engine.network, []
    decode = network.decode
    monkeypatch.setattr(network, "decode", lambda *arguments: calls.append(1) or decode(*arguments))
    reference = create_trained_search("turn on the kitchen lights", home_parser, draft_threshold)
    [best] = reference.run_engine(4)
    assert len(calls) == expected_call_count
    assert home_parser.bundle.schema.labels[best.symbols[0]].name == "light_on"
    assert best.symbols == reference.search_beam(1)[0].symbols


def test_accepted_draft_keeps_its_score_and_rank_with_n_best(home_parser):
    reference = create_trained_search("turn on the kitchen lights", home_parser, -0.5)
    best, *alternatives = reference.run_engine(4, 3)
    assert [best] == reference.run_engine(4)
    assert_same_sequences(alternatives, reference.search_beam(4)[1:3])


@pytest.mark.parametrize(
    ("openings", "depths", "is_legal"),
    [([[], [2]], [1, 1], True), ([[2], []], [2, 1], True), ([[], [1]], [1, 1], False), ([[2], [2]], [2, 1], False)],
)
def test_linearize_rejects_an_ungrammatical_prediction(openings, depths, is_legal):
    result = DraftLinearizer(GRAMMAR, openings).linearize([0, 0, 1, *depths], [-1, -2, -4])
    assert (result is not None) == is_legal


@pytest.mark.parametrize(("every_word", "free_pointers"), [(True, False), (True, True), (False, False)])
def test_linearize_accepts_exactly_the_predictions_that_build_draft_keeps(every_word, free_pointers):
    grammar = Grammar([[0, 1], [2], [1]], [1, 1, 2, 0], [], 12, every_word, free_pointers)
    chains = [[], [], [2], [2], [2, 1], [1], [2, 1] * 5, [2, 1] * 6]
    linearizer, rng, accepted_count = DraftLinearizer(grammar, chains), random.Random(0), 0
    for _ in range(2000):
        word_count, padding = rng.randint(1, 4), [0] * rng.randint(0, 2)
        root, chain_ids = rng.choice([0, 0, 1, 2]), rng.choices(range(len(chains)), k=word_count)
        depths, scores = rng.choices([0, 1, 1, 1, 2, 3], k=word_count), [-1.0 - n for n in range(1 + word_count)]
        openings = [chains[chain_id] for chain_id in chain_ids]
        symbols, states = build_draft(INITIAL_STATE, DraftPrediction(root, openings, depths), grammar, word_count)
        expected = None
        if states[-1].is_complete and len(symbols) == word_count + 2 + 2 * sum(map(len, openings)):
            expected = tuple(symbols), [-1.0, *(scores[symbol - 5] if symbol >= 6 else 0.0 for symbol in symbols[1:])]
            accepted_count += 1
        assert linearizer.linearize([root, *chain_ids, *padding, *depths, *padding], scores) == expected
    assert accepted_count > 50
