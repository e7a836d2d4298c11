"""onnxruntime sessions for a bundle's graphs, on the CPU or on CUDA."""

import contextlib
import io
from collections.abc import Collection, Mapping
from typing import Any

import onnxruntime

from deixis.core.errors import BundleError, DeviceError
from deixis.core.options import DEVICES, check_choice

CUDA_PROVIDER = "CUDAExecutionProvider"
CUDA_PROVIDER_OPTIONS = {
    "use_tf32": "0",  # TF32 has 10 mantissa bits, and export checks float32 graphs at full precision
    # Only the unfused attention kernel, which a padding mask needs anyway. By default, fp16 attention on SM 90 and
    # later uses cuDNN, which builds a plan for each batch size, length and thread.
    "sdpa_kernel": "16",
}


def get_graph_filename(name: str, dequantized: bool = False) -> str:
    """Return a graph's file name in a bundle. A `dequantized` graph computes in float from the int8 weights."""
    return f"{name}.float.onnx" if dequantized else f"{name}.onnx"


class OnnxSession:
    """The graph `name` among `files`, loaded on `device`.

    On CUDA, only `host_outputs` are copied to numpy arrays. The others stay on the device, as inputs for later calls.
    """

    def __init__(self, files: Mapping[str, bytes], name: str, device: str, host_outputs: Collection[str] = ()) -> None:
        # The CUDA provider has no fast int8 kernels.
        dequantized = device == "cuda" and get_graph_filename(name, dequantized=True) in files
        self.filename, self.device = get_graph_filename(name, dequantized), device
        # onnxruntime uses these buffers without copying them, so they must outlive the session.
        self._weights = {filename: content for filename, content in files.items() if filename.endswith(".bin")}
        self._session = _create_session(self.filename, files[self.filename], self._weights, device)
        self.inputs = {argument.name: argument for argument in self._session.get_inputs()}
        self.output_names = [output.name for output in self._session.get_outputs()]
        self.host_outputs = host_outputs
        self._output_devices = {name: "cpu" if name in host_outputs else device for name in self.output_names}

    def run(self, feeds: dict[str, Any]) -> dict[str, Any]:
        """Run the graph on `feeds`, and return all of its outputs by name."""
        if self.device == "cpu":
            return dict(zip(self.output_names, self._session.run(self.output_names, feeds), strict=True))
        binding = self._session.io_binding()
        for name, value in feeds.items():
            bind = binding.bind_ortvalue_input if isinstance(value, onnxruntime.OrtValue) else binding.bind_cpu_input
            bind(name, value)
        for name, device in self._output_devices.items():
            binding.bind_output(name, device)
        self._session.run_with_iobinding(binding)
        outputs = zip(self._output_devices.items(), binding.get_outputs(), strict=True)
        return {name: value.numpy() if device == "cpu" else value for (name, device), value in outputs}


def list_candidate_devices(device: str, precision: str) -> list[str]:
    """Return the devices to try, in order. `auto` keeps an int8 bundle on the CPU, where it was calibrated."""
    check_choice("device", device, DEVICES)
    if device == "auto":
        return ["cpu"] if precision == "int8" else ["cuda", "cpu"]
    return [device]


def _create_session(
    filename: str, graph: bytes, weights: Mapping[str, bytes], device: str
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # no thread pool, so no thread spins between parses
    options.enable_mem_pattern = False  # a memory plan for each input shape costs more than it saves
    options.log_severity_level = 3
    # With in-memory external data, onnxruntime opens no file, so a graph cannot reference one outside the bundle.
    options.add_external_initializers_from_files_in_memory(
        [*weights], [*weights.values()], [*map(len, weights.values())]
    )
    if device == "cuda":
        return _create_cuda_session(graph, options)
    options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's exceptions have no other common base class
        version = onnxruntime.__version__
        raise BundleError(f"onnxruntime {version} cannot load {filename}: {_format_error(error)}") from error


def _create_cuda_session(graph: bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    if CUDA_PROVIDER not in onnxruntime.get_available_providers():
        raise DeviceError("this onnxruntime has no CUDA provider: install onnxruntime-gpu instead of onnxruntime")
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # onnxruntime prints diagnostics to stdout, where parses go
            onnxruntime.preload_dlls()
            providers = [(CUDA_PROVIDER, CUDA_PROVIDER_OPTIONS)]
            session = onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=False)
    except Exception as error:
        raise DeviceError(f"CUDA initialization failed: {_format_error(error)}") from error
    if CUDA_PROVIDER not in session.get_providers():  # listed as available, but its libraries did not load
        raise DeviceError("onnxruntime could not load its CUDA provider: check the CUDA and cuDNN libraries")
    return session


def _format_error(error: Exception) -> str:
    return " ".join(str(error).split())
