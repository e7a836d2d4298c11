"""Atomic writes, and the checksummed directory format of bundles and checkpoints."""

import errno
import hashlib
import json
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from deixis.core.errors import BundleError

MANIFEST_FILE = "manifest.json"
FORMAT_VERSION = 4  # each version has only added fields, so earlier versions need no migration
CHECKPOINT_KIND = "checkpoint"
PENDING_SUFFIX = ".pending"  # of the checkpoint of a run that replaces an earlier run when it finishes
_TOKEN_BYTE_COUNT = 4  # of the random part of a temporary name


class Artifact(NamedTuple):
    """The verified contents of a bundle or checkpoint directory."""

    path: Path
    manifest: dict[str, Any]
    files: dict[str, bytes]  # the bytes whose checksums were verified; use these instead of reading the files again


def get_checkpoint_path(bundle: Path) -> Path:
    """Return the absolute path of `BUNDLE.checkpoint`, the sibling directory of `bundle`."""
    bundle = bundle.resolve()
    return bundle.with_name(f"{bundle.name}.checkpoint")


def read_artifact(path: Path, kind: str) -> Artifact:
    """Read the directory `path`, and raise `BundleError` unless its format version, kind and checksums are valid."""
    path = _locate_artifact(path)
    manifest, manifest_path = _read_manifest(path, kind), path / MANIFEST_FILE
    if manifest.get("format") not in range(1, FORMAT_VERSION + 1):
        raise BundleError(
            f"{manifest_path} has format version {manifest.get('format')}, "
            f"and this release reads up to version {FORMAT_VERSION}: upgrade Deixis"
        )
    if manifest.pop("checksum", None) != _compute_manifest_checksum(manifest):
        raise BundleError(f"{manifest_path} is corrupted: its checksum does not match")
    if manifest["kind"] != kind:
        raise BundleError(f"{path} is a {manifest['kind']}, not a {kind}")
    files, directory = {}, path.resolve()
    for name, expected_checksum in manifest["files"].items():
        file = path / name
        if not file.is_file():
            raise BundleError(f"{file} is missing")
        if file.resolve().parent != directory:
            raise BundleError(f"{file} resolves to a path outside the {kind}")
        files[name] = file.read_bytes()
        if hashlib.sha256(files[name]).hexdigest() != expected_checksum:
            raise BundleError(f"{file} is corrupted: its checksum does not match")
    return Artifact(path, manifest, files)


def read_artifact_kind(path: Path) -> str | None:
    """Return the unverified `kind` field of the manifest in `path`, or None if there is no readable manifest."""
    try:
        return _read_manifest(_locate_artifact(path), "bundle").get("kind")
    except BundleError, OSError:
        return None


def check_replaceable(path: Path, kind: str) -> None:
    """Raise `BundleError` unless `path` is absent, an empty directory, or a `kind` artifact with no other files."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if read_artifact_kind(path) != kind:
        raise BundleError(f"{path} exists and is not a {kind}: choose another path")
    listed_names = {MANIFEST_FILE, *_read_manifest(path, kind).get("files", ())}
    if unlisted_names := sorted({entry.name for entry in path.iterdir()} - listed_names):
        raise BundleError(f"{path / unlisted_names[0]} is not part of the {kind}: move it or choose another path")


def write_artifact(path: Path, kind: str, fields: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write `files` and a manifest with `fields` to the directory `path`.

    If the write is interrupted, `read_artifact` returns the complete previous artifact.
    """
    path = path.resolve()
    check_replaceable(path, kind)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = {**fields, "kind": kind, "format": FORMAT_VERSION, "files": checksums}
    manifest_text = json.dumps({**manifest, "checksum": _compute_manifest_checksum(manifest)})
    partial = _create_partial_path(path)
    try:
        partial.mkdir(parents=True)
        _copy_permissions(path, partial)
        for name, content in {**files, MANIFEST_FILE: manifest_text.encode()}.items():
            write_file_atomically(partial / name, content)
        _swap_directory(partial, path)
    finally:
        _remove_directory(partial)


def move_artifact(source: Path, path: Path, kind: str) -> None:
    """Replace the artifact `path` with its sibling `source`. An interruption leaves both readable."""
    path = path.resolve()
    check_replaceable(path, kind)
    _swap_directory(_locate_artifact(source), path)


def remove_partial_writes(path: Path) -> None:
    """Remove the temporary files and directories of killed writes to `path`. No other process may be writing it."""
    import glob

    path = path.resolve()
    for partial in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 2 * _TOKEN_BYTE_COUNT}.partial"):
        if partial.is_dir():
            _remove_directory(partial)
        else:
            partial.unlink()


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe, a device or a descriptor such as /dev/stdout, which must not be renamed over."""
    if not path.exists() or path.is_dir():
        return False
    if not path.is_file() or path.parent.resolve() == Path("/dev/fd").resolve():
        return True
    return path.is_symlink() and is_stream(path.parent / path.readlink())


def write_file_atomically(path: Path, content: bytes) -> None:
    """Write and sync a temporary file, then rename it to `path`, or to its target if `path` is a symbolic link.

    An existing file keeps its permissions, and missing parent directories are created. A stream is appended to.
    """
    if is_stream(path):
        with path.open("ab") as stream:
            stream.write(content)
        return
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):  # a rename ignores the permissions of the replaced file
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = _create_partial_path(target)
    try:
        with partial.open("xb") as stream:
            _copy_permissions(target, partial)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error  # names `path` instead of `partial`
    finally:
        partial.unlink(missing_ok=True)


def get_sibling_path(path: Path, suffix: str) -> Path:
    """Return the hidden path `.NAME.SUFFIX` beside `path`."""
    return path.parent / f".{path.name}.{suffix}"


def _create_partial_path(path: Path) -> Path:
    """Return a unique temporary path, so that concurrent writers never mix their output."""
    return get_sibling_path(path, f"{os.urandom(_TOKEN_BYTE_COUNT).hex()}.partial")


def _locate_artifact(path: Path) -> Path:
    """Return `path`, or the directory that it was renamed to if `_swap_directory` was killed between its renames."""
    if path.exists():
        return path
    previous = get_sibling_path(path.resolve(), "previous")
    return previous if previous.exists() else path


def _swap_directory(source: Path, path: Path) -> None:
    previous = get_sibling_path(path, "previous")
    if path.exists():
        for file in source.iterdir():
            _copy_permissions(path / file.name, file)
        _copy_permissions(path, source)
        _remove_directory(previous)
        path.rename(previous)
    source.rename(path)
    with suppress(FileNotFoundError):  # renamed first, so that `_locate_artifact` never finds it partly deleted
        _remove_directory(previous.rename(_create_partial_path(path)))


def _remove_directory(path: Path) -> None:
    import shutil  # imports every compression library, which would slow the cold start

    shutil.rmtree(path, ignore_errors=True)


def _copy_permissions(source: Path, destination: Path) -> None:
    """Copy the mode of `source`, if it exists, and its owner and group where this user may assign them."""
    try:
        status = source.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):  # not on Windows
        with suppress(OSError):
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
    destination.chmod(stat.S_IMODE(status.st_mode))


def _compute_manifest_checksum(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest).encode()).hexdigest()


def _read_manifest(path: Path, kind: str) -> dict[str, Any]:
    manifest_path = path / MANIFEST_FILE
    try:
        manifest = json.loads(manifest_path.read_bytes())
    except FileNotFoundError, NotADirectoryError:
        raise BundleError(f"{path} is not a {kind}: {manifest_path} is missing") from None
    except ValueError:
        manifest = None
    if not isinstance(manifest, dict):
        raise BundleError(f"{manifest_path} is corrupted: it is not a JSON object")
    return manifest
