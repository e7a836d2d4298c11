"""The weights, tokenizer and search of Deixis, with eager torch instead of onnxruntime."""

from dataclasses import replace

import torch

from benchmarks.baselines.shapes import Job
from deixis.core.result import Parse
from deixis.inference.bundle import Bundle, Calibration
from deixis.inference.engine import PointerEngine
from deixis.parsing.parser import Parser
from deixis_export.verification.eager_network import EagerNetwork
from deixis_models.checkpoint import Checkpoint


class EagerParser:
    """A parser for `bundle` that runs the network of `checkpoint`. Creating one limits torch to one thread."""

    def __init__(self, bundle: Bundle, checkpoint: Checkpoint) -> None:
        torch.set_num_threads(1)
        # A checkpoint has no intent centroids, so the bundle's `scope_thresholds` would decline every text.
        calibration = replace(bundle.calibration, scope_thresholds=Calibration().scope_thresholds)
        self._parser = Parser(replace(bundle, calibration=calibration), "cpu")
        network = EagerNetwork(checkpoint.build_network())
        self._parser.engine = PointerEngine(bundle.schema, network, calibration.draft_threshold)

    def __call__(self, job: Job) -> Parse:
        """Parse the text of `job` with default options."""
        return self._parser.parse(job.text)
