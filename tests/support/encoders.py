"""Encoders with random weights, saved in the Hugging Face format."""

from collections import Counter

import torch
import transformers

from deixis_models.pretrained.tokenizer_adaptation import build_wordpiece_tokenizer

BERT_SIZES = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}


def save_random_model(directory, config):
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(directory)
    return model


def save_bert_with_tokenizer(directory, tokenizer):
    special_tokens = {"cls_token": "[CLS]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    save_random_model(directory, transformers.BertConfig(vocab_size=tokenizer.get_vocab_size(), **BERT_SIZES))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special_tokens).save_pretrained(directory)
    return str(directory)


def save_bert_with_words(directory, words):
    return save_bert_with_tokenizer(directory, build_wordpiece_tokenizer(Counter(words * 2), 1000).tokenizer)
