"""Numbers in the languages other than English that text2num supports."""

import re
from fractions import Fraction

from text_to_num import alpha2digit

# Frequent words of commands. A word of several languages counts for each.
_FUNCTION_WORDS = {
    "en": "the a an to at for of in on and my me i is it please set turn add make what with by up play times",
    "da": "den det en et til på og i af for min mit mig jeg er med sæt skru tænd sluk hvad om venligst",
    "de": "der die das den dem ein eine einen auf für und in im um von mein meine mir mich ich ist mit bitte stell",
    "es": "el la los las un una a al de del en para por y mi me es con pon sube baja qué que favor",
    "fr": "le la les un une à au de du des en pour sur et mon ma moi je est avec mets règle dans plaît",
    "it": "il lo la le gli un una a al di del della in per e mio mia mi è con metti imposta alza che favore",
    "nl": "de het een op naar van voor en in mijn me mij ik is met zet om over alsjeblieft",
    "pt": "o a os as um uma ao de do da em no na para por e meu minha me é com coloque coloca defina que favor",
}
_WORDS_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
_ENGLISH_ONLY_WORDS = _WORDS_BY_LANGUAGE["en"] - {"a", "an", "to", "at", "for", "of", "in", "on", "me", "i", "is", "by"}
LANGUAGES = tuple(_FUNCTION_WORDS)

# English words that text2num reads as a number of another language: "once" is 11 in Spanish.
_ENGLISH_TEXT = re.compile(r"(?:(?:once|um|non|seconds?|miles|doses|cents|six|zero|[mb]illions?)(?: |$))+")
_NEGATIVE_PREFIX = re.compile(r"(?:minus|moins|menos|meno|min) |- ?")
_ARTICLE = re.compile(r"^(?:de[nrt]?|die|das|el|la|le|il|het|[oa]) |^l'")
_ORDINAL = re.compile(r"(?P<number>[1-9][0-9]*)(?:\.?[ºª]|\.|e|de|ste|er|ère|ème|nde?)")
_DECIMAL = re.compile(r"(?P<integer>0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,4})(?:,(?P<decimals>[0-9]+))?")


def detect_language(text: str) -> str | None:
    """Return the language with the most function words in `text`, or None if there is a tie.

    One word that only English has decides for English, since an English command can quote a foreign title.
    """
    words = set(re.findall(r"\w+", text.lower()))
    if words & _ENGLISH_ONLY_WORDS:
        return "en"
    (best_count, best), (second_count, _), *_ = sorted(
        ((len(words & function_words), language) for language, function_words in _WORDS_BY_LANGUAGE.items()),
        reverse=True,
    )
    return best if best_count > second_count else None


def list_foreign_numbers(phrase: str, language: str | None) -> list[Fraction]:
    """Return the readings of `phrase` in `language`, or if it is None, of its number words in any language."""
    prefix = _NEGATIVE_PREFIX.match(phrase)
    numbers = []
    for digits in _convert_number_words(phrase[prefix.end() :] if prefix else phrase, language):
        if match := _DECIMAL.fullmatch(digits):
            number = Fraction(f"{match['integer'].replace('.', '')}.{match['decimals'] or 0}")
            numbers.append(-number if prefix else number)
    return sorted(set(numbers))


def list_foreign_ordinals(phrase: str, language: str | None) -> list[int]:
    """Return the readings of an ordinal such as "der dritte". `language` is as in `list_foreign_numbers`."""
    matches = map(_ORDINAL.fullmatch, _convert_number_words(_ARTICLE.sub("", phrase), language))
    return sorted({int(match["number"]) for match in matches if match})


def _convert_number_words(phrase: str, language: str | None) -> list[str]:
    if language not in (None, "en"):
        return [alpha2digit(phrase, language, threshold=0)]
    if re.search(r"[0-9]", phrase) or _ENGLISH_TEXT.fullmatch(phrase):
        return []
    return [alpha2digit(phrase, other, threshold=0) for other in LANGUAGES if other != "en"]
