"""The mark of the tests that need a GPU."""

import onnxruntime
import pytest

from deixis.inference.session import CUDA_PROVIDER

requires_cuda = pytest.mark.skipif(
    CUDA_PROVIDER not in onnxruntime.get_available_providers(), reason="requires the CUDA provider"
)
