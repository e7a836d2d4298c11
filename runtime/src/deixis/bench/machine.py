"""The hardware and package versions that are recorded with a measurement."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import onnxruntime

# The instruction set extensions that determine the speed of int8 inference.
_INT8_CPU_FLAGS = ("avx2", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")


def describe_machine(cuda: bool = False, packages: Iterable[str] = ()) -> dict[str, Any]:
    """Return the hardware and the versions of the runtime and of `packages`. The GPU is queried only if `cuda`."""
    versions = {"python": platform.python_version(), "onnxruntime": onnxruntime.__version__}
    return {
        "cpu": _describe_cpu(),
        "cores": os.cpu_count(),
        "gpu": _query_gpu_name() if cuda else None,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": versions | {name: version(name) for name in ("deixis", "tokenizers", "numpy", *packages)},
    }


def format_machine(machine: dict[str, Any]) -> str:
    """Format a result of `describe_machine` as one line."""
    hardware = [machine["cpu"], f"{machine['cores']} cores", machine["gpu"], machine["system"]]
    versions = (f"{package} {package_version}" for package, package_version in machine["versions"].items())
    return f"{', '.join(filter(None, hardware))}; {', '.join(versions)}"


def _describe_cpu() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = (line.partition(":") for line in (cpuinfo.read_text().splitlines() if cpuinfo.exists() else ()))
    fields = {key.strip(): value.strip() for key, _, value in lines}
    flags = fields.get("flags", fields.get("Features", "")).split()
    int8_flags = [flag for flag in _INT8_CPU_FLAGS if flag in flags]
    name = fields.get("model name") or platform.processor() or platform.machine()
    return f"{name} ({' '.join(int8_flags)})" if int8_flags else name


def _query_gpu_name() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.partition("\n")[0] or None
