from hypothesis import given
from hypothesis import strategies as st

from deixis.core.tokenization import split_words
from deixis.decoding.grammar import INITIAL_STATE, SYMBOLS_PER_WORD, Grammar
from deixis.decoding.vocabulary import Label, Vocabulary
from deixis_models.data.grammar_induction import induce_grammars
from deixis_models.data.samples import Sample

VOCABULARY = Vocabulary([Label("intent", "A"), Label("intent", "B"), Label("slot", "x"), Label("slot", "y")])


@given(st.data(), st.integers(1, 6), st.sampled_from([(True, False), (True, True), (False, True)]), st.booleans())
def test_every_legal_sequence_terminates_in_a_frame(data, word_count, pointer_rules, empty_slots):
    grammar = Grammar([[0, 1], [2, 3]], [1, 1, 0, 0, 0], [3] if empty_slots else [], 5, *pointer_rules)
    rng = data.draw(st.randoms(use_true_random=True))
    state, symbols = INITIAL_STATE, []
    while not state.is_complete:
        legal = {
            s: successor for s in range(8 + word_count + 1) if (successor := grammar.advance(state, s, word_count))
        }
        assert legal
        symbols.append(min(legal) if rng.random() < 0.4 else rng.choice(list(legal)))  # biased towards openings
        state = legal[symbols[-1]]
        assert len(symbols) <= (SYMBOLS_PER_WORD + 6) * word_count + 20
    text = "w " * word_count
    frame = VOCABULARY.to_frame(symbols, text, split_words(text))
    assert len(list(frame.all_slots())) == sum(symbol in (2, 3) for symbol in symbols)
    assert all(slot.spans or (empty_slots and (slot.name == "y" or slot.intents)) for slot in frame.all_slots())


def test_only_the_strict_grammar_forbids_an_unseen_nesting():
    samples = [Sample(["w"], [0, 2, 8, 6, 4]), Sample(["w"], [1, 3, 8, 7, 5])]  # x in A, and y in B
    permissive, strict = induce_grammars(samples, VOCABULARY, True)
    assert permissive.advance(permissive.advance(INITIAL_STATE, 0, 1), 3, 1)
    assert strict.advance(strict.advance(INITIAL_STATE, 0, 1), 3, 1) is None
