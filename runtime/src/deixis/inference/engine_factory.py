"""Selects the engine class and the device for a bundle."""

from contextlib import suppress

from deixis.core.errors import DeviceError
from deixis.core.profiling import StageHook
from deixis.inference.bundle import Bundle
from deixis.inference.engine import InferenceEngine, PointerEngine
from deixis.inference.network import OnnxNetwork
from deixis.inference.session import list_candidate_devices


def create_engine(bundle: Bundle, device: str, stage_hook: StageHook) -> tuple[InferenceEngine, str]:
    """Load `bundle` on the first candidate device that initializes, and return the engine and that device."""
    *preferred_devices, last_device = list_candidate_devices(device, bundle.precision)
    for candidate in preferred_devices:
        with suppress(DeviceError):
            return _create_engine_on_device(bundle, candidate, stage_hook), candidate
    return _create_engine_on_device(bundle, last_device, stage_hook), last_device


def _create_engine_on_device(bundle: Bundle, device: str, stage_hook: StageHook) -> InferenceEngine:
    if bundle.is_tagger:
        from deixis.inference.tagger_engine import TaggerEngine

        return TaggerEngine(bundle.schema, bundle.files, device, stage_hook)
    network, calibration = OnnxNetwork(bundle.files, device), bundle.calibration
    is_padded = device == "cuda" and network.supports_padding
    return PointerEngine(
        bundle.schema, network, calibration.draft_threshold, stage_hook, calibration.is_in_scope, is_padded
    )
