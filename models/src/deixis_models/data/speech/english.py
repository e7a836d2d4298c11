"""English word classes, verb inflection, and text normalization."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from deixis_models.data.samples import split_pieces
from deixis_models.data.speech.templates import read_words

DETERMINERS = read_words("determiners")
PREPOSITIONS = read_words("prepositions")
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | read_words("function_words")
NUMBER_WORDS = read_words("number_words")

_IRREGULAR_FORMS = {verb: forms for verb, *forms in (entry.split("/") for entry in read_words("irregular_verbs"))}
VERBS = read_words("regular_verbs") | read_words("doubling_verbs") | frozenset(_IRREGULAR_FORMS)

_SHORT_SYLLABLE = re.compile(r"(?:[^aeiou]*|s?qu)[aeiou][^aeiouwxy]")
_WORD = re.compile(r"[^\W_]+")
_NON_LATIN_LETTER = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")


class VerbForms(NamedTuple):
    """The inflected forms of a verb."""

    gerund: str
    past: str
    participle: str


@cache
def inflect_verb(verb: str) -> VerbForms:
    """Return the forms of the lowercase infinitive `verb`."""
    stem = verb + verb[-1] if verb in read_words("doubling_verbs") or _SHORT_SYLLABLE.fullmatch(verb) else verb
    gerund = re.sub(r"(?<=..)(?<![eoy])e$", "", re.sub(r"ie$", "y", stem)) + "ing"
    regular_past = re.sub(r"(?<=[^aeiou])y$", "i", stem).removesuffix("e") + "ed"
    forms = _IRREGULAR_FORMS.get(verb, [regular_past])
    return VerbForms(gerund, forms[0], forms[-1])


def normalize_text(text: str) -> str:
    """Return the lowercase words of `text`, separated by one space, without apostrophes and punctuation."""
    return " ".join(_WORD.findall(text.lower().replace("'", "").replace("\u2019", "")))


def is_latin_script(text: str) -> bool:
    """Return whether `text` has no letter of another script. English data may have examples in other languages."""
    return not _NON_LATIN_LETTER.search(text)


def get_word(pieces: Sequence[str], index: int) -> str:
    """Return the lowercase word at `index`, or an empty string if `index` is out of range."""
    return pieces[index].rstrip().lower() if 0 <= index < len(pieces) else ""


def join_pieces(pieces: Sequence[str]) -> str:
    """Return the text of `pieces`, without trailing whitespace."""
    return "".join(pieces).rstrip()


def split_phrase(text: str) -> tuple[str, ...]:
    """Split `text` into pieces, of which the last has a trailing space."""
    return split_pieces(text + " ")


def find_text_end(pieces: Sequence[str]) -> int:
    """Return the index after the last word that is not final punctuation or an emoji."""
    end = len(pieces)
    while end and not (pieces[end - 1][0].isalnum() or pieces[end - 1][0] in '%°")'):
        end -= 1
    return end


def find_phrase_start(pieces: Sequence[str], index: int, with_preposition: bool = True) -> int:
    """Return `index`, moved left over a determiner and then, if `with_preposition` is true, over a preposition."""
    index -= get_word(pieces, index - 1) in DETERMINERS
    return index - (with_preposition and get_word(pieces, index - 1) in PREPOSITIONS)


def is_word_boundary(pieces: Sequence[str], index: int) -> bool:
    """Return whether whitespace or the start of the text precedes the piece at `index`."""
    return index == 0 or pieces[index - 1].endswith(" ")
