"""JointBERT's architecture, BERT-base with one label per token, in int8 on onnxruntime with random weights."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch
from optimum.onnxruntime import ORTModelForTokenClassification
from transformers import BertForTokenClassification

from benchmarks.baselines.bert_graphs import build_bert_config, create_session_options, fuse_operators, quantize_graph
from benchmarks.baselines.optimum_patch import patch_config_factories
from benchmarks.baselines.shapes import PAPER_SHAPE, TARGET_VOCABULARY_SIZE, BundleTokenizer, Job
from benchmarks.runs.build_cache import get_or_build

_GRAPH_FILE = "model.onnx"


def get_or_build_model(cache_directory: Path) -> Path:
    """Return the cached directory of the exported, fused and quantized tagger."""
    return get_or_build(cache_directory / "tagger", _export_model)


class Tagger:
    """Labels every token with one encoder call on one thread."""

    def __init__(self, model_directory: Path, tokenizer: BundleTokenizer) -> None:
        self._session = onnxruntime.InferenceSession(
            model_directory / _GRAPH_FILE, create_session_options(), ["CPUExecutionProvider"]
        )
        self._tokenizer = tokenizer

    def __call__(self, job: Job) -> list[int]:
        """Return one label ID per token. The label of the first token represents the intent."""
        ids = np.array([self._tokenizer(job.text)], np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [logits] = self._session.run(["logits"], feeds)  # [1, tokens, labels]
        label_ids: list[int] = logits[0].argmax(-1).tolist()
        return label_ids


def _export_model(output_directory: Path) -> None:
    config = build_bert_config(PAPER_SHAPE.encoder)
    config.num_labels = TARGET_VOCABULARY_SIZE
    patch_config_factories()
    torch.manual_seed(0)
    with TemporaryDirectory() as torch_directory:
        BertForTokenClassification(config).save_pretrained(torch_directory)
        ORTModelForTokenClassification.from_pretrained(torch_directory, export=True).save_pretrained(output_directory)
    fuse_operators(output_directory / _GRAPH_FILE, PAPER_SHAPE.encoder)
    quantize_graph(output_directory / _GRAPH_FILE)
