"""The `--entities` file of the Wyoming server, which is read again whenever it changes."""

import logging
import threading
import time
from pathlib import Path

from deixis import formats
from deixis.core.errors import DeixisError, OptionError
from deixis.formats.discovery import list_input_files
from deixis.lexicon import Lexicon
from deixis.parsing.parser import Parser

DEBOUNCE_SECONDS = 0.2  # a changed file must stay unchanged this long, because a prefix of its lines can be valid

type _Signature = list[tuple[Path, int, int, int]]

logger = logging.getLogger(__name__)


class EntitiesFile:
    """The last valid content of the file or directory `path`. Raises `DeixisError` if it is invalid at first."""

    def __init__(self, path: Path, parser: Parser) -> None:
        self._path, self._parser, self._lock = path, parser, threading.Lock()
        self._signature = self._compute_signature()
        self._lexicon = self._read_lexicon()

    def get_lexicon(self) -> Lexicon:
        """Return the current values, after reloading a changed file. An invalid version is logged once and ignored."""
        with self._lock:
            if (signature := self._compute_signature()) != self._signature:
                self._reload_lexicon(signature)
            return self._lexicon

    def _reload_lexicon(self, signature: _Signature) -> None:
        time.sleep(DEBOUNCE_SECONDS)
        try:
            lexicon = self._read_lexicon()
        except (DeixisError, OSError) as error:
            logger.warning("keeping the previous entities: %s", error)
            lexicon = self._lexicon
        if self._compute_signature() == signature:
            self._signature, self._lexicon = signature, lexicon
        else:
            logger.warning("keeping the previous entities: %s is still being written", self._path)

    def _read_lexicon(self) -> Lexicon:
        if not (entities := formats.read_entities(self._path)):
            raise OptionError(f"--entities {self._path} contains no entities")
        lexicon = Lexicon(entities)
        try:
            self._parser.parse("", entities=lexicon)  # validates the slot names
        except OptionError as error:
            raise OptionError(f"--entities {self._path}: {error}") from None
        return lexicon

    def _compute_signature(self) -> _Signature:
        """Return the metadata of each file, or an empty list if one is missing. A rename changes the ctime."""
        try:
            statuses = {file.path: file.path.stat() for file in list_input_files(self._path) if not file.skip_reason}
        except DeixisError, OSError:
            return []
        return [(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for path, status in statuses.items()]
