"""The words and intent names that determine a command's polarity, which no paraphrase may change."""

import re
from collections.abc import Iterable

_NEGATIONS = (
    "no not never none nothing nobody neither nor without except unless cannot t don dont doesn doesnt didn didnt "
    "isn isnt aren arent wont cant shouldn shouldnt wouldnt couldnt mustnt"
)
_OTHER_LANGUAGE_NEGATIONS = (
    "nicht kein keine keinen nie ohne ne pas jamais sans nunca sin não sem non senza niet geen не нет 不 别 没 勿 "
    "außer sauf excepto tranne"
)
_RETRACTIONS = "nevermind nope nah forget scratch disregard ignore undo wait actually sorry oops mean meant rather"
_EXCLUSIONS = "but besides apart aside excluding exclude instead than skip avoid omit"
_ANTONYMS = (
    "on/off up/down open/close open/shut start/stop start/end play/stop play/pause resume/pause enable/disable "
    "activate/deactivate lock/unlock mute/unmute arm/disarm connect/disconnect add/remove add/delete create/delete "
    "set/cancel book/cancel confirm/cancel accept/decline accept/reject affirm/deny yes/no increase/decrease "
    "raise/lower more/less louder/quieter brighten/dim brighter/dimmer warmer/cooler like/dislike next/previous "
    "before/after an/aus ein/aus auf/zu allume/éteins enciende/apaga accendi/spegni aan/uit включи/выключи 开/关"
)
_ANTONYM_PAIRS = [pair.split("/") for pair in _ANTONYMS.split()]
# In utterances these are too often ordinary verbs and adverbs to indicate polarity, so they count only in intent names.
_AMBIGUOUS_WORDS = {"like", "book", "set", "play", "up"}
# These cancel other words of the utterance, so their meaning depends on the order of the words around them.
ENGLISH_NEGATION_WORDS = frozenset(f"{_NEGATIONS} {_RETRACTIONS} {_EXCLUSIONS}".split())
NEGATION_WORDS = ENGLISH_NEGATION_WORDS.union(_OTHER_LANGUAGE_NEGATIONS.split())
POLARITY_WORDS = NEGATION_WORDS.union(*_ANTONYM_PAIRS) - _AMBIGUOUS_WORDS

_INTENT_NAME_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_REJECTION_INTENT = re.compile(r"unsupported|out.?of.?scope|nlu_fallback|^oos$", re.IGNORECASE)


def find_polarity_words(normalized_words: Iterable[str]) -> list[str]:
    """Return the negations, retractions, exclusions and antonyms among `normalized_words`, in order."""
    return [word for word in normalized_words if word in POLARITY_WORDS]


def has_opposite_polarity(intent: str, other_intent: str) -> bool:
    """Return whether the two names differ by an antonym pair, as `lights_on` and `LightsOff` do."""
    words, other_words = _split_intent_name(intent), _split_intent_name(other_intent)
    unique_words, other_unique_words = words - other_words, other_words - words
    return any(unique_words.intersection(pair) and other_unique_words.intersection(pair) for pair in _ANTONYM_PAIRS)


def is_rejection_intent(intent: str) -> bool:
    """Return whether `intent` is a label with which some datasets mark out-of-scope utterances."""
    return bool(_REJECTION_INTENT.search(intent))


def _split_intent_name(intent: str) -> set[str]:
    return {word.lower() for word in _INTENT_NAME_WORD.findall(intent)}
