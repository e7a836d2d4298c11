"""Re-export of a bundle in another precision, for benchmarks."""

from dataclasses import replace
from pathlib import Path

from deixis.core.dataset import Dataset
from deixis.core.errors import OptionError
from deixis.core.storage import get_checkpoint_path, read_artifact_kind
from deixis.inference.bundle import Bundle
from deixis.inference.network import DRAFT_GRAPH, PROJECTION_GRAPH
from deixis.inference.session import get_graph_filename
from deixis_export.bundle import export_checkpoint
from deixis_models.checkpoint import Checkpoint, strip_local_paths

_MAX_DEV_EXAMPLES = 20  # enough for calibration to run; its result is discarded


def export_in_precision(bundle: Path, precision: str, output_directory: Path) -> None:
    """Write a copy of `bundle` whose pointer network is exported from the bundle's checkpoint in `precision`.

    The copy keeps the paraphrase generators and every parameter that was fitted on dev, so the two bundles differ
    only in precision. Raises `OptionError` if `bundle` is a tagger, or its checkpoint is missing or has changed.
    """
    original = Bundle.open(bundle)
    if original.is_tagger:
        raise OptionError(f"{bundle} is a tagger, so precision must be {original.precision}; got {precision!r}")
    checkpoint_path = get_checkpoint_path(bundle)
    if not checkpoint_path.exists() and not read_artifact_kind(checkpoint_path):
        raise OptionError(f"precision {precision} requires the bundle's checkpoint, and {checkpoint_path} is missing")
    checkpoint = Checkpoint.load(checkpoint_path)
    if strip_local_paths(checkpoint.training) != strip_local_paths(original.training):
        raise OptionError(f"{bundle} was not exported from the current {checkpoint_path}: run `deixis export` again")

    # Otherwise the export would spend minutes on generators and calibration that the copy takes from `original`.
    checkpoint.weights = {"model": checkpoint.weights["model"]}
    checkpoint.data["dev"] = Dataset(checkpoint.data["dev"].examples[:_MAX_DEV_EXAMPLES])
    exported = export_checkpoint(checkpoint, output_directory, precision)
    # These graphs exist only in int8, and refer to offsets in the original's weight file.
    int8_suffixes = get_graph_filename("", dequantized=True), *map(get_graph_filename, (DRAFT_GRAPH, PROJECTION_GRAPH))
    files = {name: content for name, content in original.files.items() if not name.endswith(int8_suffixes)}
    replace(original, precision=precision, files=files | exported.files).save(output_directory)
