"""Cross-compiles examples/c for Windows with mingw-w64, and inspects the binaries without running them."""

import re
import subprocess

import pytest

from benchmarks.embedding import C_EXAMPLE_DIRECTORY, TOOLS_DIRECTORY
from tests.embedding.test_c_example import WARNING_FLAGS

pytestmark = pytest.mark.slow

TOOL_PREFIX = "x86_64-w64-mingw32-"


@pytest.fixture(scope="module")
def build_directory(require_tools, tmp_path_factory):
    require_tools("cmake", f"{TOOL_PREFIX}gcc", TOOLS_DIRECTORY / "conda")
    directory = tmp_path_factory.mktemp("windows")
    # Linking needs only an import library, and every other function of onnxruntime is reached through this one.
    (directory / "onnxruntime.def").write_text("LIBRARY onnxruntime.dll\nEXPORTS\nOrtGetApiBase\n")
    subprocess.run(
        [f"{TOOL_PREFIX}dlltool", "-d", "onnxruntime.def", "-l", "onnxruntime.lib"], cwd=directory, check=True
    )
    options = [
        "-DCMAKE_SYSTEM_NAME=Windows",
        f"-DCMAKE_C_COMPILER={TOOL_PREFIX}gcc",
        f"-DCMAKE_C_FLAGS={WARNING_FLAGS} -Wvla",  # MSVC has no variable-length arrays
        "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--exclude-all-symbols",  # like MSVC, export only what is declared dllexport
        "-DBUILD_SHARED_LIBS=ON",
        f"-DCMAKE_PREFIX_PATH={TOOLS_DIRECTORY / 'conda'}",
        f"-DONNXRUNTIME_LIBRARY={directory / 'onnxruntime.lib'}",
    ]
    subprocess.run(["cmake", "-S", C_EXAMPLE_DIRECTORY, "-B", directory, *options], check=True)
    subprocess.run(["cmake", "--build", directory], check=True)
    return directory


def read_headers(binary_path):
    return subprocess.check_output([f"{TOOL_PREFIX}objdump", "--private-headers", binary_path], text=True)


def test_dll_exports_exactly_the_functions_in_the_header(build_directory):
    declared_names = re.findall(r"\b(deixis_\w+)\(", (C_EXAMPLE_DIRECTORY / "deixis.h").read_text())
    exported_names = re.findall(r"^\t\[ *\d+\] (\w+)$", read_headers(build_directory / "libdeixis.dll"), re.MULTILINE)
    assert "deixis_parse" in exported_names
    assert set(exported_names) == set(declared_names)


@pytest.mark.parametrize(
    ("filename", "expected_dll"), [("libdeixis.dll", "onnxruntime.dll"), ("parse.exe", "libdeixis.dll")]
)
def test_binary_needs_no_compiler_runtime_dll(build_directory, filename, expected_dll):
    imported_dlls = set(re.findall(r"DLL Name: (\S+)", read_headers(build_directory / filename)))
    assert imported_dlls - {"KERNEL32.dll", "msvcrt.dll"} == {expected_dll}
