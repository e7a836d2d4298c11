"""Escaping of untrusted text for terminal output."""

import re

# Control characters, surrogates, line and paragraph separators, and bidirectional formatting characters.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"


def escape_control_characters(text: str) -> str:
    """Replace each character that could control a terminal with its JSON `\\uXXXX` escape."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda match: f"\\u{ord(match[0]):04x}", text)
