"""Conversion of a pretrained BERT- or RoBERTa-family model to this package's encoder and tokenizer."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers
from tokenizers.models import Unigram
from torch import Tensor

from deixis.core.errors import OptionError
from deixis.core.tokenization import LETTER, WordTokenizer
from deixis_models.networks.encoder import Encoder, EncoderShape

# The name of each submodule of a layer in the source model.
_BERT_MODULE_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended.linear": "attention.output.dense",
    "attended.norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract.linear": "output.dense",
    "contract.norm": "output.LayerNorm",
}
_DISTILBERT_MODULE_NAMES = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "attended.linear": "attention.out_lin",
    "attended.norm": "sa_layer_norm",
    "expand": "ffn.lin1",
    "contract.linear": "ffn.lin2",
    "contract.norm": "output_layer_norm",
}
_MODEL_TYPES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
DOWNLOAD_ATTEMPT_COUNT = 5  # each attempt keeps the files that earlier ones downloaded
# The hub commit of each model that a preset or the pretraining recipe names.
PINNED_REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "google/bert_uncased_L-2_H-128_A-2": "30b0a37ccaaa32f332884b96992754e246e48c5f",
    "intfloat/e5-base-v2": "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


def load_tokenizer(name: str) -> WordTokenizer:
    """Load the tokenizer of a Hugging Face model name or directory, adapted to encode one word at a time."""
    pretrained = _load_pretrained(transformers.AutoTokenizer, name)
    if not hasattr(pretrained, "backend_tokenizer"):
        raise OptionError(
            f"encoder {name} must have a fast tokenizer (tokenizer.json); got {type(pretrained).__name__}"
        )
    tokenizer = Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # Each word is encoded separately, so the marker of a preceding space must be restored.
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    elif isinstance(tokenizer.model, Unigram):
        # Only words of space-delimited scripts get it. A marker before each Chinese character would double the length.
        marker_removal = normalizers.Replace(Regex(rf"\A▁(?!{LETTER.replace('--[', '&&[^')})"), "")
        steps = [*filter(None, [tokenizer.normalizer]), normalizers.Prepend("▁"), marker_removal]
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Sequence(steps), None
    return WordTokenizer(tokenizer, pretrained.cls_token_id, pretrained.sep_token_id, pretrained.unk_token_id)


def load_encoder(name: str, max_tokens: int, layer_count: int | None = None) -> Encoder:
    """Load the lowest `layer_count` layers, by default all. A larger count repeats the layers from the first."""
    config = _load_pretrained(transformers.AutoConfig, name)
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    position_type = getattr(config, "position_embedding_type", None)
    if config.model_type not in _MODEL_TYPES or activation != "gelu" or position_type not in ("absolute", None):
        raise OptionError(
            f"encoder {name} must be one of {', '.join(_MODEL_TYPES)} with GELU and absolute positions; "
            f"got {config.model_type} with activation {activation} and {position_type or 'absolute'} positions"
        )
    model, loading_info = _load_pretrained(transformers.AutoModel, name, output_loading_info=True)
    # transformers initializes a missing weight at random. The pooler is not used.
    if missing_names := sorted(key for key in loading_info["missing_keys"] if not key.startswith("pooler.")):
        raise OptionError(f"encoder {name} lacks {len(missing_names)} of its weights, such as {missing_names[0]}")
    source_weights: dict[str, Tensor] = model.float().state_dict()

    is_distilbert = config.model_type == "distilbert"
    first_position = 0 if config.model_type in ("bert", "distilbert") else config.pad_token_id + 1
    positions = source_weights["embeddings.position_embeddings.weight"][first_position:][:max_tokens]
    if not is_distilbert:  # every token has type 0, so that embedding is a constant
        positions = positions + source_weights["embeddings.token_type_embeddings.weight"][0]
    weights = {"words.weight": source_weights["embeddings.word_embeddings.weight"], "positions.weight": positions}
    layer_count = layer_count or config.num_hidden_layers
    module_names = _DISTILBERT_MODULE_NAMES if is_distilbert else _BERT_MODULE_NAMES
    for parameter in ("weight", "bias"):
        weights[f"norm.{parameter}"] = source_weights[f"embeddings.LayerNorm.{parameter}"]
        for index in range(layer_count):
            prefix = f"{'transformer' if is_distilbert else 'encoder'}.layer.{index % config.num_hidden_layers}"
            tensors = {
                module: source_weights[f"{prefix}.{source_module}.{parameter}"]
                for module, source_module in module_names.items()
            }
            tensors["query_key_value"] = torch.cat([tensors.pop(module) for module in ("query", "key", "value")])
            weights |= {f"layers.{index}.{module}.{parameter}": tensor for module, tensor in tensors.items()}

    vocabulary_size, width = weights["words.weight"].shape
    shape = EncoderShape(
        vocabulary=vocabulary_size,
        positions=len(positions),
        width=width,
        layers=layer_count,
        heads=config.num_attention_heads,
        feed_forward=len(weights["layers.0.expand.bias"]),
        epsilon=getattr(config, "layer_norm_eps", 1e-12),
    )
    encoder = Encoder(shape)
    encoder.load_state_dict(weights)
    return encoder.eval()


def _load_pretrained(auto_class: Any, name: str, **options: Any) -> Any:
    """Load a directory, or a hub model `NAME` or `NAME@REVISION`."""
    transformers.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    is_directory = Path(name).exists()
    location, _, revision = (name, "", "") if is_directory else name.partition("@")
    revision = revision or PINNED_REVISIONS.get(location, "main")
    for _ in range(1 if is_directory else DOWNLOAD_ATTEMPT_COUNT):
        try:
            return auto_class.from_pretrained(location, revision=revision, trust_remote_code=False, **options)
        except Exception as error:  # transformers, its hub client and safetensors share no exception class
            last_error = error
    source, cause = "directory" if is_directory else "model name", _describe_root_cause(last_error)
    raise OptionError(f"cannot load an encoder from the {source} {name}: {cause}") from last_error


def _describe_root_cause(error: BaseException) -> str:
    """transformers rewords any failed download as a missing file, and keeps the real error as the cause."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip().partition('\n')[0]}"
