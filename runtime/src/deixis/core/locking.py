"""Exclusive access to the outputs of a training run or an export. Requires the `export` extra."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from deixis.core.errors import OptionError, require_extra
from deixis.core.storage import get_sibling_path, is_stream, remove_partial_writes


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Hold a lock on the output `path` in the block, or raise `OptionError` if another run holds it.

    The operating system releases the lock of a killed process.
    """
    with require_extra("export"):
        from filelock import FileLock, Timeout

    if is_stream(path):
        yield
        return
    lock_path = get_sibling_path(path.resolve(), "lock")
    lock = FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise OptionError(
            f"{path} is locked by another training run or export: wait for it to finish, or choose another path"
        ) from None
    try:
        remove_partial_writes(path)
        yield
    finally:
        # filelock never accepts a lock on an unlinked file, so the holder may unlink it. Windows denies the unlink.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()
