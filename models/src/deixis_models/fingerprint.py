"""Hashing of a training run's inputs, independent of Python class names and `repr`."""

import hashlib
import json
from collections.abc import Iterable

_encode_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def compute_fingerprint(records: Iterable[object]) -> str:
    """Return the SHA-256 hex digest of `records` as canonical JSON Lines, consuming one record at a time.

    Keys are sorted, tuples equal lists, and integral floats equal integers. Where the order of a dict matters, pass its
    items as a list.
    """
    digest = hashlib.sha256()
    for record in records:
        line = _encode_json(record)
        if ".0" in line or "e+" in line:  # every integral float contains one of these, and few samples do
            line = _encode_json(json.loads(line, parse_float=_parse_canonical_number))
        digest.update(f"{line}\n".encode())
    return digest.hexdigest()


def _parse_canonical_number(literal: str) -> int | float:
    number = float(literal)
    return int(number) if number.is_integer() else number
