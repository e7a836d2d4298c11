"""CTranslate2 in int8. It has no pointer head, so it is timed on models of matching shape with random weights."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from benchmarks.baselines.shapes import (
    SOURCE_VOCABULARY_SIZE,
    TARGET_VOCABULARY_SIZE,
    BundleTokenizer,
    Job,
    ModelShape,
    StackShape,
)
from benchmarks.runs.build_cache import get_or_build

MAX_BATCH_TOKENS = 1024


def get_or_build_model(shape: ModelShape, cache_directory: Path) -> Path:
    """Return the cached directory of a CTranslate2 model with `shape`."""
    return get_or_build(cache_directory / f"ctranslate2-{shape}", partial(_write_model, shape))


class Translator:
    """Decodes exactly `Job.symbol_count` symbols for each job."""

    def __init__(self, model_directory: Path, tokenizer: BundleTokenizer, beam: int, threads: int = 1) -> None:
        # For throughput, CTranslate2's performance guide recommends `inter_threads` over `intra_threads`.
        self._engine = ctranslate2.Translator(
            str(model_directory), compute_type="int8", inter_threads=threads, intra_threads=1, max_queued_batches=-1
        )
        self._tokenizer, self._beam = tokenizer, beam
        self._source_vocabulary = _build_vocabulary(SOURCE_VOCABULARY_SIZE)

    def __call__(self, job: Job) -> list[str]:
        """Return the symbols of the best hypothesis."""
        [result] = self._translate_texts([job.text], job.symbol_count)
        symbols: list[str] = result.hypotheses[0]
        return symbols

    def translate_batch(self, jobs: Sequence[Job]) -> list[list[str]]:
        """Return the best hypothesis of each job, grouped by `symbol_count` rather than in the order of `jobs`."""
        # A forced length applies to a whole call. Grouping by length also keeps batches from waiting on long outputs.
        texts_by_length = defaultdict(list)
        for job in jobs:
            texts_by_length[job.symbol_count].append(job.text)
        options = {"asynchronous": True, "max_batch_size": MAX_BATCH_TOKENS, "batch_type": "tokens"}
        future_groups = [self._translate_texts(texts, length, **options) for length, texts in texts_by_length.items()]
        return [future.result().hypotheses[0] for futures in future_groups for future in futures]

    def _translate_texts(self, texts: list[str], length: int, **options: object) -> Any:
        sources = [[self._source_vocabulary[token_id] for token_id in self._tokenizer(text)] for text in texts]
        return self._engine.translate_batch(
            sources, beam_size=self._beam, min_decoding_length=length, max_decoding_length=length, **options
        )


def _build_vocabulary(size: int) -> list[str]:
    return ["<unk>", "<s>", "</s>", *map(str, range(3, size))]


def _write_model(shape: ModelShape, output_directory: Path) -> None:
    from ctranslate2 import specs

    rng = np.random.default_rng(0)

    def sample_weights(*dimensions: int) -> Any:
        return 0.02 * rng.standard_normal(dimensions, np.float32)

    def initialize_block(block: Any, linears: Sequence[Any], weight_shapes: list[tuple[int, int]]) -> None:
        for linear, (output_width, input_width) in zip(linears, weight_shapes, strict=True):
            linear.weight, linear.bias = sample_weights(output_width, input_width), sample_weights(output_width)
        block_width, _ = weight_shapes[-1]
        block.layer_norm.gamma, block.layer_norm.beta = 1 + sample_weights(block_width), sample_weights(block_width)

    def build_stack(spec_class: Any, stack: StackShape) -> Any:
        width, inner_width, attention_width = stack.width, stack.feed_forward, stack.attention_width or stack.width
        head_options = {"head_dim": attention_width // stack.heads} if stack.attention_width else {}
        spec = spec_class(stack.layers, stack.heads, pre_norm=False, activation=specs.Activation.GELU, **head_options)
        for layer in spec.layer:
            attention, ffn = layer.self_attention, layer.ffn
            initialize_block(attention, attention.linear, [(3 * attention_width, width), (width, attention_width)])
            initialize_block(ffn, [ffn.linear_0, ffn.linear_1], [(inner_width, width), (width, inner_width)])
        return spec

    encoder = build_stack(specs.TransformerEncoderSpec, shape.encoder)
    decoder = build_stack(specs.TransformerDecoderSpec, shape.decoder)
    encoder_width, width = shape.encoder.width, shape.decoder.width
    cross_attention_shapes = [(width, width), (2 * width, encoder_width), (width, width)]
    for layer in decoder.layer:
        initialize_block(layer.attention, layer.attention.linear, cross_attention_shapes)
    encoder.embeddings[0].weight = sample_weights(SOURCE_VOCABULARY_SIZE, encoder_width)
    decoder.embeddings.weight = sample_weights(TARGET_VOCABULARY_SIZE, width)
    decoder.projection.weight = sample_weights(TARGET_VOCABULARY_SIZE, width)
    model = specs.TransformerSpec(encoder, decoder)
    model.register_source_vocabulary(_build_vocabulary(SOURCE_VOCABULARY_SIZE))
    model.register_target_vocabulary(_build_vocabulary(TARGET_VOCABULARY_SIZE))
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(output_directory))
