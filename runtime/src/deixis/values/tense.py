"""Detection of English past-tense questions, in which "on June 8" is the previous occurrence and not the next."""

import re
from typing import Literal

from deixis.core.frame import Span

type Tense = Literal["future", "past", "either"]

_PAST_VERB = (
    r"was|were|did|had|wasn't|weren't|didn't|been|happened|occurred|fell|came|went|got|sent|wrote|said|told|won|lost"
    r"|took|spent|paid|bought|made|rang|ran|slept|left|called|texted|messaged|emailed|played|rained|snowed|missed"
    r"|received|arrived|listened|visited|ordered"
)
_PRESENT_VERB = r"is|are|am|do|does|will|would|should|shall|can|could|isn't|won't|\w+'(?:ll|re|m)|(?:wh\w+|how|it)'?s"
_VERB = re.compile(rf"\b(?:(?P<past>{_PAST_VERB})|{_PRESENT_VERB})\b")
_PREAMBLE = (
    r"(?:hey|hi|ok|okay)(?: \w+)??|please|so|well|um|uh|(?:can|could|would|will) you|do you (?:know|remember)"
    r"|i(?:'d| would)? (?:want|wanted|need|like) to (?:know|see)|i(?: was|'m| am)? wonder(?:ing)?|let me know"
    r"|remind me(?= wh| how)"
)
# Matches up to the first word that can be the main verb of a question or of a request for information.
_QUESTION_START = re.compile(
    rf"(?:^|,|\b(?:and|but)\b)\s*(?:(?:{_PREAMBLE})[\s,]+)*"
    r"(?=(?:wh(?:at|en|ere|ich|o|y|ether)s?|how|if|was|were|did|had|has|have|wasn't|weren't|didn't|is|are|will"
    r"|tell me|give me|show|list|read|find|check|look up|get|play)\b)"
)
# A past-tense question with one of these words can be about a future date: "did I set a reminder for Friday".
_PLANNING_WORD = re.compile(
    r"\b(?:set|schedul\w+|plan\w*|book\w*|reserv\w+|remind\w*|alarms?|appointments?|meetings?|forecast\w*|predict\w+"
    r"|expect\w+|supposed|meant|going|gonna|due|again|say|said|told|about|cancel\w*|moved?|will|would|tickets?)\b"
)
_SENTENCE_END = re.compile(r"[.?!;](?:\s|$)")


def detect_tense(command: str, span: Span) -> Tense:
    """Return the tense that applies to the date or time at `span` of `command`, the text of one command."""
    before, phrase, after = (
        text.lower().replace("’", "'") for text in (command[: span[0]], command[slice(*span)], command[span[1] :])
    )
    before, after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
    if re.search(r"\b(?:than|as) (?:it|they) (?:was|were|did) (?:on |at |in )?$", before):
        return "past"
    sentence = f"{before} {after}"
    starts = [match.end() for match in _QUESTION_START.finditer(sentence)]
    if not starts:
        return "future"
    preceding_starts = [start for start in starts if start <= len(before)]
    if not preceding_starts and len(before.split()) > 1:  # the phrase belongs to a clause before the question
        return "future"
    start = preceding_starts[-1] if preceding_starts else starts[0]
    end = next((next_start for next_start in starts if next_start > start), None)
    verb = _VERB.search(sentence[start:end])
    if not verb or not verb["past"]:
        return "future"
    is_certain = not (
        _PLANNING_WORD.search(sentence[start:end])
        or re.search(r"\b(?:and|but|then)\b|\bfor $", before[start:])
        or phrase.startswith("for ")
    )
    return "past" if is_certain else "either"
