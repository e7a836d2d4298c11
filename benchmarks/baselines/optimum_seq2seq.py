"""An encoder-decoder of matching shape with random weights, which Optimum exports and runs on onnxruntime."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from optimum.onnxruntime import ORTModelForSeq2SeqLM
from transformers import EncoderDecoderConfig, EncoderDecoderModel, TrOCRConfig

from benchmarks.baselines.bert_graphs import build_bert_config, create_session_options, fuse_operators, quantize_graph
from benchmarks.baselines.optimum_patch import patch_config_factories
from benchmarks.baselines.shapes import TARGET_VOCABULARY_SIZE, BundleTokenizer, Job, ModelShape
from benchmarks.runs.build_cache import get_or_build


def get_or_build_model(shape: ModelShape, cache_directory: Path) -> Path:
    """Return the cached directory of the exported, fused and quantized graphs of a model with `shape`."""
    return get_or_build(cache_directory / f"optimum-{shape}", partial(_export_model, shape))


class Generator:
    """Decodes exactly `Job.symbol_count` symbols for each job, on one thread."""

    def __init__(self, model_directory: Path, tokenizer: BundleTokenizer, beam: int) -> None:
        self._model = ORTModelForSeq2SeqLM.from_pretrained(
            model_directory, session_options=create_session_options(), use_io_binding=False
        )
        self._tokenizer, self._beam = tokenizer, beam

    def __call__(self, job: Job) -> list[int]:
        """Return the symbol IDs of the best hypothesis, without the start token."""
        ids = torch.tensor([self._tokenizer(job.text)])
        lengths = {"min_new_tokens": job.symbol_count, "max_new_tokens": job.symbol_count}
        output = self._model.generate(ids, attention_mask=torch.ones_like(ids), num_beams=self._beam, **lengths)
        symbol_ids: list[int] = output[0, 1:].tolist()
        return symbol_ids


def _export_model(shape: ModelShape, output_directory: Path) -> None:
    # Optimum exports no KV cache for a BERT decoder. It does for TrOCR's decoder, which has the same layers.
    decoder_config = TrOCRConfig(
        vocab_size=TARGET_VOCABULARY_SIZE,
        d_model=shape.decoder.width,
        decoder_layers=shape.decoder.layers,
        decoder_attention_heads=shape.decoder.heads,
        decoder_ffn_dim=shape.decoder.feed_forward,
        cross_attention_hidden_size=shape.encoder.width,
    )
    config = EncoderDecoderConfig.from_encoder_decoder_configs(
        build_bert_config(shape.encoder), decoder_config, pad_token_id=0, decoder_start_token_id=1, eos_token_id=2
    )
    patch_config_factories()
    torch.manual_seed(0)
    with TemporaryDirectory() as torch_directory:
        EncoderDecoderModel(config).save_pretrained(torch_directory)
        onnx_model = ORTModelForSeq2SeqLM.from_pretrained(torch_directory, export=True, use_merged=False)
        onnx_model.save_pretrained(output_directory)
    # Optimum's own optimizer does not support encoder-decoder models.
    fuse_operators(output_directory / "encoder_model.onnx", shape.encoder)
    for graph_path in sorted(output_directory.glob("*.onnx")):
        quantize_graph(graph_path)
