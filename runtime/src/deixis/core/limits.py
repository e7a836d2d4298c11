"""Documented input limits. Input that exceeds one is rejected, never truncated."""

MAX_CHARACTERS = 4096
MAX_WORDS = 128  # punctuation marks and Chinese characters count as words
MAX_TOKENS = 384
MAX_DEPTH = 24  # nesting depth of intents and slots
MAX_BEAM = 64
