"""Entity matching against lookup lists, synonyms, regexes and the `entities` option of a parse."""

from deixis.lexicon.cache import LexiconCache
from deixis.lexicon.lexicon import KnownValues, Lexicon, Match
from deixis.lexicon.list_lexicon import build_model_lexicon

__all__ = ["KnownValues", "Lexicon", "LexiconCache", "Match", "build_model_lexicon"]
