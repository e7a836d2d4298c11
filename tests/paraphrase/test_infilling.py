"""Tests the generators' search and exported graphs, on untrained networks with a seven-word vocabulary."""

from itertools import product

import pytest
import torch

from deixis.core.errors import OptionError
from deixis.paraphrase import Generators
from deixis.paraphrase.alignment import TokenizedText
from deixis.paraphrase.generators import get_vocabulary_filename
from deixis.paraphrase.lm_generator import BLANK, select_blank_indices
from deixis.paraphrase.vocabulary import WordList
from deixis_export.recurrent.generators import export_language_models, export_seq2seq
from deixis_models.networks.language_models import LanguageModels
from deixis_models.networks.seq2seq import Seq2Seq

WORDS = ["<s>", "<unk>", "a", "to", "fare", "not", "boston"]
VOCABULARY = WordList(WORDS, context_count=4, information=[0, 0, 0.1, 0.1, 2.0, 0.1, 0])
TEMPLATES = ["a fare to boston", "<?>", "<?> <?>", "<?> to boston", "a fare <?>", "<?> fare <?>", "a <?> <?> Ōsaka"]


@pytest.fixture(scope="module")
def language_models():
    torch.manual_seed(0)
    return LanguageModels(len(WORDS)).eval()


@pytest.fixture(scope="module")
def seq2seq():
    torch.manual_seed(0)
    return Seq2Seq(len(WORDS)).eval()


@pytest.fixture(scope="module")
def generators(language_models, seq2seq):
    vocabulary_files = {get_vocabulary_filename(name): VOCABULARY.to_json() for name in ("lm", "seq2seq")}
    return Generators(vocabulary_files | export_language_models(language_models) | export_seq2seq(seq2seq))


@torch.no_grad()
def compute_reference_score(language_models, text):
    """Return the mean log-probability of `text` under both models, from their training loss."""
    return -float(language_models(torch.tensor([VOCABULARY.encode_words(text.split())]))) / 2


def enumerate_completions(template):
    fillings = product(WORDS[2:], repeat=template.count(BLANK))
    return [template.replace(BLANK, "{}").format(*filling) for filling in fillings]


@pytest.mark.parametrize("template", TEMPLATES)
def test_template_filler_with_wide_beam_matches_exhaustive_search(language_models, generators, template):
    expected = {text: compute_reference_score(language_models, text) for text in enumerate_completions(template)}
    actual = dict(generators.template_filler.fill_template(template, count=25, beam=25))
    assert list(actual) == sorted(expected, key=expected.get, reverse=True)
    assert actual == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("template", [*TEMPLATES, "<?> <?> <?> to <?>"])
def test_template_filler_with_narrow_beam_matches_torch_scores(language_models, generators, template):
    actual = dict(generators.template_filler.fill_template(template, count=2, beam=2))
    eager_scores = dict(language_models.build_eager_generator(VOCABULARY).fill_template(template, count=2, beam=2))
    assert set(actual) <= set(enumerate_completions(template))
    assert actual == pytest.approx(eager_scores, abs=1e-4)
    assert actual == pytest.approx({text: compute_reference_score(language_models, text) for text in actual}, abs=1e-4)


def test_template_filler_copies_fixed_words_verbatim(generators):
    [completion] = generators.template_filler.fill_template("<?> BOSTON at 5:30,  🎷 Björk's", count=1)
    _, _, fixed_text = completion.text.partition(" ")
    assert fixed_text == "BOSTON at 5:30,  🎷 Björk's"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("",), "template must have 1 to .* words; got 0"),
        ((None,), "template must be a str; got NoneType"),
        (("<?> " * 200,), "template must have 1 to .* words; got 200"),
        (("a" * 10**5,), "template must have at most .* characters; got 100000"),
        (("<?>", 0), "count must be .*; got 0"),
        (("<?>", 1, 10**6), "beam must be .*; got 1000000"),
    ],
)
def test_template_filler_rejects_invalid_arguments(generators, arguments, message):
    with pytest.raises(OptionError, match=message):
        generators.template_filler.fill_template(*arguments)


def test_select_blank_indices_returns_context_words_at_or_below_mean_probability():
    source = TokenizedText.from_text("gimme a fare not to boston")
    assert select_blank_indices(source, {5}, [0.5, 0.99, 0.6, 0.4, 0.99, 0.1]) == [0, 2]


def test_lm_generator_neither_replaces_nor_inserts_keywords_negations_or_values(generators):
    source = TokenizedText.from_text("gimme fare not Ōsaka")
    paraphrases = generators.template_filler.generate_paraphrases(source, {3}, [0.5, 0.5, 0.5, 0.5])
    assert {paraphrase.tokenized.text for paraphrase in paraphrases} == {"a fare not Ōsaka", "to fare not Ōsaka"}


@pytest.mark.parametrize(
    ("text", "value_indices"), [("boston", {0}), ("a", set()), ("do not fly to New York at 5:30", {4, 5, 7, 8, 9})]
)
def test_seq2seq_generator_matches_torch_and_copies_each_value_once(seq2seq, generators, text, value_indices):
    source = TokenizedText.from_text(text)
    paraphrases = list(generators.seq2seq_generator.run_decoders(source, value_indices))
    assert paraphrases == list(seq2seq.build_eager_generator(VOCABULARY).run_decoders(source, value_indices))
    for paraphrase in paraphrases:
        assert sorted(index for index in paraphrase.source_indices if index in value_indices) == sorted(value_indices)
        for phrase in ("not", "New York", "5:30"):
            assert paraphrase.tokenized.text.count(phrase) == text.count(phrase)
