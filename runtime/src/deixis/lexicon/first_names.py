"""The short forms by which a contact can be addressed."""

import re
from functools import cache

from deixis.lexicon.fuzzy_matching import fold_phrase

_PERSON_NOUN = re.compile(
    r"(?:addressee|assignee|attendee|callee|caller|colleague|contact|employee|friend|guest|invitee|member|participant"
    r"|payee|people|person|receiver|recipient|sender|user|who)s?"
)
_QUALIFIER = re.compile(r"names?|[a-z]+ed")  # contact_name, PERSON_REMINDED
_SLOT_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_TITLES = frozenset(["aunt", "auntie", "dr", "miss", "mr", "mrs", "ms", "prof", "the", "uncle"])


@cache
def is_contact_slot(slot_name: str) -> bool:
    """Return whether `slot_name` denotes a person. In other slots, "Mexico" is not short for "Mexico City"."""
    words = [word.lower() for word in _SLOT_NAME_WORD.findall(slot_name)]
    if words and _QUALIFIER.fullmatch(words[-1]):
        words.pop()
    return bool(words and _PERSON_NOUN.fullmatch(words[-1]))


def list_first_names(full_name: str) -> list[str]:
    """Return the folded, concatenated leading words after any title: "mary" and "maryann" for "Dr. Mary Ann Lee"."""
    parts = [part for part in ["".join(fold_phrase(word)) for word in full_name.split()] if part]
    start = 1 if parts and parts[0] in _TITLES else 0
    return ["".join(parts[start:end]) for end in range(start + 1, len(parts) + start)]
