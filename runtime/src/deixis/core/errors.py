"""The exception hierarchy. Each message is one line that names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class DeixisError(Exception):
    """Base class of every exception that Deixis raises deliberately."""


class DataError(DeixisError, ValueError):
    """A data file is missing or malformed."""


class BundleError(DeixisError, ValueError):
    """A bundle or checkpoint is missing, corrupted or from a newer release."""


class OptionError(DeixisError, ValueError):
    """An argument has the wrong type or is out of range."""


class DeviceError(DeixisError, RuntimeError):
    """The requested device cannot run the model."""


class ExportError(DeixisError, RuntimeError):
    """A model cannot be exported, or an exported graph differs from the trained network."""


class MissingExtraError(DeixisError, ImportError):
    """A feature requires optional dependencies that are not installed."""


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Convert a failed import in the block into a `MissingExtraError` that gives the install command for `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this feature requires the '{extra}' extra (module {error.name} is missing): "
            f'run pip install ".[{extra}]" in the Deixis checkout'
        ) from error
