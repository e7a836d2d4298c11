"""BERT on onnxruntime, optimized as its documentation recommends: operator fusion, then dynamic quantization."""

from pathlib import Path

import onnx
import onnxruntime
from onnxruntime.quantization import quantize_dynamic
from transformers import BertConfig

from benchmarks.baselines.shapes import SOURCE_VOCABULARY_SIZE, StackShape


def build_bert_config(shape: StackShape) -> BertConfig:
    """Return the configuration of an encoder with `shape` and BERT's vocabulary size."""
    return BertConfig(
        vocab_size=SOURCE_VOCABULARY_SIZE,
        hidden_size=shape.width,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        intermediate_size=shape.feed_forward,
    )


def fuse_operators(graph_path: Path, shape: StackShape) -> None:
    """Apply onnxruntime's BERT fusions in place. An unfused attention layer raises, as it would slow the baseline."""
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    model = optimize_model(str(graph_path), "bert", shape.heads, shape.width, FusionOptions("bert"), opt_level=0)
    if (fused_count := model.get_fused_operator_statistics()["Attention"]) != shape.layers:
        raise RuntimeError(f"onnxruntime fused only {fused_count} of {shape.layers} attention layers in {graph_path}")
    model.save_model_to_file(str(graph_path))


def quantize_graph(graph_path: Path) -> None:
    """Apply dynamic int8 quantization in place."""
    # Shape inference cannot determine the output types of the fused operators.
    quantize_dynamic(graph_path, graph_path, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def create_session_options() -> onnxruntime.SessionOptions:
    """Return options that limit a session to one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return options
