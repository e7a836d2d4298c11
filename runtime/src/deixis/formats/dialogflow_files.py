"""Access to the JSON files of a Dialogflow ES export, in a directory or a zip. A zip is never extracted."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from deixis.core.errors import DataError
from deixis.formats.source import Source, UnknownFormatError

AGENT_FILE = "agent.json"
DIRECTORIES = ("intents", "entities")
MAX_MEMBER_BYTES = 16 << 20  # of one file in a zip, uncompressed
MAX_ARCHIVE_BYTES = 128 << 20  # of all the files that are read from a zip, uncompressed


class _ZipMember(NamedTuple):
    """The part of `Path` that `Source` uses."""

    archive: zipfile.ZipFile
    info: zipfile.ZipInfo

    def __str__(self) -> str:
        return f"{self.archive.filename}/{self.info.filename}"

    def read_bytes(self) -> bytes:
        """Decompress at most the declared size, which `_list_members` has checked."""
        if self.info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others have no output limit
            raise DataError("the compression method must be Deflate: extract the zip, and pass its directory")
        try:
            with self.archive.open(self.info) as file:
                return file.read(self.info.file_size)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            cause = "it is encrypted" if self.info.flag_bits & 1 else error
            raise DataError(f"cannot read the file from the zip: {cause}") from error


@contextmanager
def open_export(path: Path) -> Iterator[dict[str, Source]]:
    """Yield agent.json and the files in `DIRECTORIES` by relative path. `path` is the zip or agent.json."""
    if path.suffix.lower() != ".zip":
        paths = [file for name in DIRECTORIES for file in sorted((path.parent / name).glob("[!.]*")) if file.is_file()]
        yield {AGENT_FILE: Source(path), **{f"{file.parent.name}/{file.name}": Source(file) for file in paths}}
        return
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise UnknownFormatError(f"not a readable zip: {error}") from error
    with archive:
        yield {name: Source(cast("Path", _ZipMember(archive, info))) for name, info in _list_members(archive).items()}


def _list_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the export's members, which may be inside one directory. Windows tools write backslashes."""
    members = [(PurePosixPath(info.filename.replace("\\", "/")), info) for info in archive.infolist()]
    roots = {path.parent for path, _ in members if path.name == AGENT_FILE and len(path.parts) <= 2}
    if not roots:
        raise UnknownFormatError(f"unknown format: expected a Dialogflow ES export, with {AGENT_FILE}")
    if len(roots) > 1:
        raise DataError(f"the zip has an {AGENT_FILE} in each of {sorted(map(str, roots))}: extract it, and pass one")
    [root] = roots
    directories = [root / name for name in DIRECTORIES]
    selected: dict[str, zipfile.ZipInfo] = {}
    for path, info in sorted(members, key=lambda member: member[0]):
        if path == root / AGENT_FILE or (path.parent in directories and not info.is_dir() and path.name[0] != "."):
            if selected.setdefault(str(path.relative_to(root)), info) is not info:
                raise DataError(f"the zip contains {info.filename!r} twice")
            if info.file_size > MAX_MEMBER_BYTES:
                raise DataError(f"{info.filename!r} expands to more than {MAX_MEMBER_BYTES >> 20} MiB")
    if sum(info.file_size for info in selected.values()) > MAX_ARCHIVE_BYTES:
        raise DataError(f"the zip expands to more than {MAX_ARCHIVE_BYTES >> 20} MiB")
    return selected
