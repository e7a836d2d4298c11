"""Compare Deixis's ONNX export of the presets' source encoders with Optimum's, which has no code in common."""

from typing import Any

import click
import numpy as np
import onnx
from optimum.onnxruntime import ORTModelForFeatureExtraction

from benchmarks.baselines.optimum_patch import patch_config_factories
from benchmarks.paths import RESULTS_DIRECTORY, write_results
from deixis.bench.sweep import read_built_in_utterances
from deixis.core.limits import MAX_TOKENS
from deixis.core.tokenization import split_words
from deixis.inference.session import OnnxSession, get_graph_filename
from deixis_export.graph.external_data import serialize_graphs
from deixis_export.graph.layers import Array, FloatLayers
from deixis_export.graph.transformer import add_encoder
from deixis_models.pretrained.loading import load_encoder, load_tokenizer

RESULTS_PATH = RESULTS_DIRECTORY / "encoder_check.json"
ENCODER_NAMES = "google/bert_uncased_L-2_H-128_A-2", "intfloat/e5-small-v2"
ABSOLUTE_TOLERANCE = 1e-3

Feeds = dict[str, Array]


def compare_exports(encoder_name: str) -> dict[str, Any]:
    """Return the largest hidden state and the largest difference between the exports, on the built-in utterances."""
    tokenizer = load_tokenizer(encoder_name)
    word_lists = [[text[start:end] for start, end in split_words(text)] for text in read_built_in_utterances()]
    feeds = [{"token_ids": np.array([tokenizer(words).ids])} for words in word_lists]
    layers = FloatLayers()
    token_ids = layers.op.add_input("token_ids", np.int64, ["batch", "tokens"])
    states = add_encoder(layers, load_encoder(encoder_name, MAX_TOKENS), token_ids)
    layers.op.add_output("states", states, np.float32, ["batch", "tokens", "width"])
    expected = _run_optimum_export(encoder_name, feeds)
    actual = _run_deixis_export(layers.op.to_model(), feeds)
    return {
        "encoder": encoder_name,
        "utterances": len(feeds),
        "largest_state": float(np.abs(expected).max()),
        "largest_difference": float(np.abs(actual - expected).max()),
    }


def _run_deixis_export(model: onnx.ModelProto, feeds: list[Feeds]) -> Array:
    session = OnnxSession(serialize_graphs({get_graph_filename("encoder"): model}), "encoder", "cpu")
    return np.concatenate([session.run(feed)["states"][0] for feed in feeds])


def _run_optimum_export(encoder_name: str, feeds: list[Feeds]) -> Array:
    patch_config_factories()
    model = ORTModelForFeatureExtraction.from_pretrained(encoder_name, export=True)
    outputs = (
        model(input_ids=ids, attention_mask=np.ones_like(ids), token_type_ids=np.zeros_like(ids))
        for ids in (feed["token_ids"] for feed in feeds)
    )
    return np.concatenate([output.last_hidden_state[0] for output in outputs])


@click.command(help=__doc__)
def main() -> None:
    """Store the differences, then fail if any exceeds `ABSOLUTE_TOLERANCE` or is NaN."""
    rows = [compare_exports(name) for name in ENCODER_NAMES]
    write_results(RESULTS_PATH, rows)
    for row in rows:
        if not (difference := row["largest_difference"]) <= ABSOLUTE_TOLERANCE:
            raise click.ClickException(
                f"the exports of {row['encoder']} must differ by at most {ABSOLUTE_TOLERANCE}; got {difference:.2g}"
            )


if __name__ == "__main__":
    main()
