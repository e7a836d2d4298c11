"""The language of a set of templates, which selects number words, invented values and paraphrases."""

import re
from collections.abc import Iterable

UNDETERMINED = "und"

_COMMON_WORDS = {
    "en": "the my to is what turn set on off of for and with please how",
    "de": "der die das den dem ist wie mach mache schalte auf aus ein eine im und bitte",
    "fr": "le les du est quel quelle allume éteins mets dans une sur et au",
    "es": "el los las del es qué enciende apaga pon una y por al",
    "it": "il lo gli della è che accendi spegni imposta nel nella di",
    "nl": "het een zet doe aan uit wat hoe van naar op",
    "pt": "os da do é qual ligue desligue liga desliga uma na para",
}


def get_primary_language(language: str) -> str:
    """Return "pt" for "pt-BR" or "pt_BR"."""
    return language.replace("_", "-").partition("-")[0].lower()


def is_english(language: str) -> bool:
    """Return whether `language` is a variant of English."""
    return get_primary_language(language) == "en"


def infer_language(texts: Iterable[str]) -> str:
    """Return the language with the most common words in `texts`, for a format that records none."""
    words = {word for text in texts for word in re.findall(r"\w+", text.lower())}
    counts = {
        language: len(words.intersection(common_words.split())) for language, common_words in _COMMON_WORDS.items()
    }
    language = max(counts, key=counts.__getitem__)
    if counts[language] >= 2:
        return language
    return "en" if len(words) < 50 and all(word.isascii() for word in words) else UNDETERMINED
