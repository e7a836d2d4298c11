"""Loading of the bundle or checkpoint that a training run starts from."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from deixis.core.dataset import Dataset
from deixis.core.errors import OptionError
from deixis.core.storage import CHECKPOINT_KIND, MANIFEST_FILE, get_checkpoint_path, read_artifact_kind
from deixis.decoding.schema import TOKENIZER_FILE
from deixis.inference.bundle import Bundle
from deixis.inference.network import ENCODER_GRAPH, STEP_GRAPH
from deixis.inference.session import get_graph_filename
from deixis_export.bundle import export_checkpoint
from deixis_export.calibration.thresholds import fit_centroids
from deixis_export.graph.external_data import load_graph
from deixis_export.graph.recovery import recover_weights
from deixis_export.verification.parity import encode_training_samples
from deixis_models.checkpoint import Checkpoint, strip_local_paths
from deixis_models.data.source_model import SourceModel
from deixis_models.fingerprint import compute_fingerprint
from deixis_models.networks.pointer import DecoderShape
from deixis_models.networks.taggers import TAGGERS

logger = logging.getLogger("deixis")


def load_source(path: Path, needs_bundle: bool = True) -> SourceModel:
    """Read the bundle or checkpoint `path`. Raises `OptionError` unless it has a pointer network with a cursor.

    A bundle's weights come from its checkpoint if that is still beside it, and otherwise from its graphs. If
    `needs_bundle`, a checkpoint is exported, to calibrate it.
    """
    if read_artifact_kind(path) == CHECKPOINT_KIND:
        checkpoint, bundle, paths = Checkpoint.load(path), None, [path]
        _check_architecture(path, checkpoint.training["recipe"])
        if needs_bundle:
            with TemporaryDirectory() as directory:
                bundle = export_checkpoint(checkpoint, Path(directory, "source"))
    else:
        bundle, paths = Bundle.open(path), [path]
        _check_architecture(path, bundle.training["recipe"])
        if stored_checkpoint := _find_checkpoint(path, bundle):
            checkpoint = stored_checkpoint
            paths.append(get_checkpoint_path(path))
        else:
            checkpoint = recover_checkpoint(bundle)
    if needs_bundle and checkpoint.data["sample"].examples:
        network = checkpoint.build_network()
        fit_centroids(network, encode_training_samples(checkpoint), checkpoint.schema)
        checkpoint.weights["model"]["centroids"] = network.centroids
    logger.info("Starting from %s", " and ".join(map(str, paths)))
    checksum = compute_fingerprint((each / MANIFEST_FILE).read_text("utf-8") for each in paths)
    return SourceModel(checksum, checkpoint, bundle if needs_bundle else None)


def recover_checkpoint(bundle: Bundle) -> Checkpoint:
    """Return a checkpoint without examples, whose network computes the same function as the graphs of `bundle`."""
    decoder, is_int8 = DecoderShape(**bundle.training["recipe"]["decoder"]), bundle.precision == "int8"
    encoder_model, step_model = (
        load_graph(bundle.files, get_graph_filename(name, dequantized=is_int8)) for name in (ENCODER_GRAPH, STEP_GRAPH)
    )
    encoder, weights = recover_weights(encoder_model, step_model, bundle.schema, decoder)
    return Checkpoint(
        schema=bundle.schema,
        strict_grammar=bundle.schema.grammar,
        tokenizer_json=bundle.files[TOKENIZER_FILE].decode(),
        encoder=encoder,
        decoder=decoder,
        training=bundle.training,
        data={"sample": Dataset(entities=bundle.entities), "dev": Dataset()},
        weights={"model": weights},
    )


def _find_checkpoint(bundle_path: Path, bundle: Bundle) -> Checkpoint | None:
    path = get_checkpoint_path(bundle_path)
    if read_artifact_kind(path) != CHECKPOINT_KIND:
        return None
    checkpoint = Checkpoint.load(path)
    return checkpoint if strip_local_paths(checkpoint.training) == strip_local_paths(bundle.training) else None


def _check_architecture(path: Path, recipe: Mapping[str, Any]) -> None:
    if recipe["preset"] in TAGGERS or not recipe["decoder"]["cursor"]:
        kind = "a tagger" if recipe["preset"] in TAGGERS else "a network with decoder.cursor=false"
        raise OptionError(
            f"init (--init) {path} is {kind} (preset {recipe['preset']!r}), which cannot be extended: "
            "use a model of the preset tiny, default or accurate"
        )
