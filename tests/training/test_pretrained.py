"""Loading and adapting encoders. The test encoders have random weights, saved in the Hugging Face format."""

import pytest
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from deixis.core.errors import DataError, OptionError
from deixis_models.data.samples import Sample, split_pieces
from deixis_models.pretrained.base_encoder import BASE_ENCODERS_DIRECTORY, BaseEncoder
from deixis_models.pretrained.initialization import detect_english, initialize_encoder
from deixis_models.pretrained.loading import PINNED_REVISIONS, load_encoder, load_tokenizer
from deixis_models.pretrained.pruning import prune_encoder
from deixis_models.recipe import PRESETS, SCRATCH, Recipe, build_recipe
from tests.support.encoders import BERT_SIZES, save_bert_with_tokenizer, save_bert_with_words, save_random_model

DISTILBERT_SIZES = {"dim": 24, "n_layers": 2, "n_heads": 2, "hidden_dim": 48}


def build_unlabeled_samples(*texts):
    return [Sample(split_pieces(text), ()) for text in texts]


@pytest.mark.parametrize("model_type", ["bert", "roberta", "xlm-roberta", "distilbert"])
def test_load_encoder_matches_transformers(model_type, tmp_path):
    sizes = DISTILBERT_SIZES if model_type == "distilbert" else BERT_SIZES
    config = transformers.AutoConfig.for_model(model_type, vocab_size=50, initializer_range=0.3, **sizes)
    model = save_random_model(tmp_path, config)
    token_ids = torch.randint(3, 50, (2, 9))
    expected = model(token_ids).last_hidden_state
    torch.testing.assert_close(load_encoder(str(tmp_path), 16)(token_ids), expected, atol=1e-4, rtol=0)


def test_load_encoder_rejects_unsupported_model_type(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(OptionError, match=r"must be one of bert.*; got gpt2"):
        load_encoder(str(tmp_path), 16)


def test_initialize_encoder_adds_tokens_for_missing_characters(tmp_path):
    recipe = build_recipe(encoder=save_bert_with_words(tmp_path, ["turn", "it", "on"]), feed_forward=32)
    _, encoder, tokenizer, _ = initialize_encoder(
        recipe, build_unlabeled_samples(*["turn it on"] * 20, "👍", "👎", "开"), True
    )
    token_ids = [token_id for word in "👍👎开" for token_id in tokenizer.encode_word(word)]
    assert len({*token_ids, tokenizer.unknown_id}) == 4
    assert len(encoder.words(torch.tensor(token_ids)).unique(dim=0)) == 3
    assert encoder.shape.feed_forward == 32


def test_initialize_encoder_selects_multilingual_encoder_and_drops_unused_scripts(tmp_path):
    english = save_bert_with_words(tmp_path / "english", ["light", "off"])
    multilingual = save_bert_with_words(tmp_path / "multilingual", ["выключи", "свет", "φως"])
    samples = build_unlabeled_samples("выключи свет")
    recipe = Recipe(encoder=english, other_languages=multilingual)
    assert not detect_english(recipe, samples)
    name, _, tokenizer, _ = initialize_encoder(recipe, samples, is_english=False)
    assert name == multilingual
    assert len(tokenizer.encode_word("свет")) == 1
    assert tokenizer.encode_word("φως") == [tokenizer.unknown_id]
    with pytest.raises(DataError, match="maps 100% of the data's words to its unknown token"):
        initialize_encoder(build_recipe(encoder=english), samples, is_english=False)


def test_initialize_encoder_maps_every_casing_to_most_frequent_token(tmp_path):
    tokens = ["[CLS]", "[SEP]", "[UNK]", "▁Uhr", "▁die", "▁Die", "▁uhr", "▁u", "hr", "灯"]
    name = save_bert_with_tokenizer(tmp_path, Tokenizer(Unigram([(token, -1.0) for token in tokens], unk_id=2)))
    recipe = build_recipe(encoder=name, weights_per_byte=0)
    _, encoder, tokenizer, _ = initialize_encoder(recipe, build_unlabeled_samples("die uhr 灯"), False)
    actual = encoder.words(torch.tensor(tokenizer(["uhr", "UHR", "Die", "灯"]).ids))
    expected = load_encoder(name, 16).words(torch.tensor(load_tokenizer(name)(["Uhr", "Uhr", "die", "灯"]).ids))
    assert torch.equal(actual, expected)
    assert encoder.shape.vocabulary == len(tokens) - 2


@pytest.mark.parametrize(
    ("text", "expected"), [("turn off the light", True), ("mach das licht in der küche aus", False), ("关灯", False)]
)
def test_detect_english_without_english_encoder_uses_common_words(text, expected):
    assert detect_english(build_recipe(encoder=SCRATCH), build_unlabeled_samples(text)) == expected


def test_load_encoder_rejects_missing_weight(tmp_path):
    save_random_model(tmp_path, transformers.BertConfig(vocab_size=50, **BERT_SIZES))
    weights = safetensors.torch.load_file(tmp_path / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    safetensors.torch.save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(OptionError, match=r"lacks 1 of its weights, such as encoder\.layer\.1\.output\.dense\.weight"):
        load_encoder(str(tmp_path), 16)


def test_load_tokenizer_rejects_tokenizer_without_fast_backend(tmp_path):
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(OptionError, match="must have a fast tokenizer"):
        load_tokenizer(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "expected_revision"),
    [
        ("intfloat/e5-small-v2", PINNED_REVISIONS["intfloat/e5-small-v2"]),
        ("team/model@v2", "v2"),
        ("team/model", "main"),
    ],
)
def test_failed_download_names_revision_and_root_cause(name, expected_revision, monkeypatch):
    def fail_download(_, revision, **options):
        raise OSError("the model has no config.json") from TimeoutError(f"no response for {revision}")

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", fail_download)
    with pytest.raises(OptionError, match=f"TimeoutError: no response for {expected_revision}$"):
        load_encoder(name, 16)


def test_every_preset_encoder_is_packaged_or_has_pinned_revision():
    names = {name for recipe in PRESETS.values() for name in (recipe.encoder, recipe.other_languages)}
    assert names - {SCRATCH, None, *PINNED_REVISIONS} == {path.name for path in BASE_ENCODERS_DIRECTORY.glob("base-*")}


@pytest.mark.parametrize("preset", ["tiny", "fast", "default", "accurate"])
def test_preset_starts_from_its_base_encoder_without_pruning_or_packing(preset):
    recipe = PRESETS[preset]
    base = BaseEncoder.load(BASE_ENCODERS_DIRECTORY / recipe.encoder)
    initial = initialize_encoder(recipe, [Sample(split_pieces("heat the study"), ())], is_english=True)
    expected_states, states = (
        model.encoder(torch.tensor([model.tokenizer(["heat", "the", "porch"]).ids])) for model in (base, initial)
    )
    assert torch.equal(states, expected_states)
    assert torch.equal(initial.speech_heads.speech_act.weight, base.speech_heads.speech_act.weight)


@torch.no_grad()
def test_prune_encoder_removes_heads_and_units_that_have_no_effect(tmp_path):
    save_random_model(tmp_path, transformers.BertConfig(vocab_size=50, initializer_range=0.3, **BERT_SIZES))
    encoder, token_ids = load_encoder(str(tmp_path), 16), torch.randint(50, (40, 9))
    for layer in encoder.layers:
        layer.attended.linear.weight[:, :12] = 0
        layer.contract.linear.weight[:, ::2] = 0
    expected = encoder(token_ids)
    prune_encoder(encoder, head_count=1, unit_count=24, batches=[token_ids])
    rebuilt_encoder = type(encoder)(encoder.shape)
    rebuilt_encoder.load_state_dict(encoder.state_dict())
    assert (encoder.shape.attention_width, encoder.shape.feed_forward) == (12, 24)
    torch.testing.assert_close(rebuilt_encoder(token_ids), expected, atol=1e-4, rtol=0)
