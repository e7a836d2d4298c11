"""The syntax of date and time phrases: days, a part of the day, times of day and a frequency, in any order."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from deixis.core.numbers import ORDINAL_SUFFIX_PATTERN, convert_number_words
from deixis.values import dates, times
from deixis.values.dates import MONTH_NAME, WEEKDAY_NAME, Component
from deixis.values.times import DAY_PART_PATTERN

_RELATIONS = {
    **{word: word for word in ("before", "after", "by", "around", "from", "since")},
    **dict.fromkeys(["until", "till", "til", "through"], "until"),
    **dict.fromkeys(["starting", "beginning"], "from"),
    "about": "around",
}
_FREQUENCY_UNIT = r"minute|hour|day|week|month|year"
# Each component can follow prepositions and an article, which are ignored.
_COMPONENT_PATTERNS = [
    (name, re.compile(rf"(?:(?:at|on|in|of|for|during|over) ){{0,2}}(?:the )?(?:{pattern})(?: |$)"))
    for name, pattern in [
        *dates.PATTERNS,
        ("day_part", rf"(?P<day_part>{DAY_PART_PATTERN})(?P<plural>s)?"),
        (
            "frequency",
            rf"every(?: (?P<interval>other|[1-9][0-9]*(?={ORDINAL_SUFFIX_PATTERN}? (?:{_FREQUENCY_UNIT})(?! of)))"
            rf"{ORDINAL_SUFFIX_PATTERN}?)?(?: (?P<unit>{_FREQUENCY_UNIT})s?)?",
        ),
        ("time_of_day", times.TIME_OF_DAY_PATTERN),
        ("link", rf"(?P<word>and|to|between|{'|'.join(_RELATIONS)})"),
    ]
]
_DAY_NAMES = {name for name, _ in dates.PATTERNS}
_RANGE_WORDS = ("to", "until", "till", "til", "through")
_DAY_NUMBER = rf"(?:the )?[0-3]?[0-9]{ORDINAL_SUFFIX_PATTERN}?"
_LINK = r"(?:to|until|till|through|and)"

# These apply before number words become digits.
_SPELLING_RULES = [
    (rf"\b({WEEKDAY_NAME})'s(?= at )", r"\1s"),
    (r"(?<= )'(?=[0-3][0-9]$)", "20"),
    (r" ?' ?s\b|(?<=s)'", ""),
    (r"(?<=[0-9]) ?([:/]) ?(?=[0-9])", r"\1"),
    (r"(?<![a-z])([ap]) ?\.? ?m\b(?: ?\.)?|(?<=[0-9])([ap])\b", r"\1\2m"),
    (r"(?<![a-z])o ?'? ?clock\b", "oclock"),
    (r"\boh\b", "zero"),
    (r"\ba quarter\b", "quarter"),
    (r"\bmins?\b", "minutes"),
    (r"\b(?:tom+or+ow|tomrrow|tmrw?)", "tomorrow"),
    (r"\bxmas\b", "christmas"),
    (r"\barvo\b", "afternoon"),
    (r"\bmid day\b", "midday"),
    (r"\bthru\b", "through"),
    (r"\bweek (end|day)", r"week\1"),
    (r"\b(?:a )?fortnight\b", "2 weeks"),
    (r"&", "and"),
    (r"@ ?|\bat(?=[0-9])", "at "),
    # Separates the hours of "eighteen hundred" from "hundred", which text2num would multiply them by.
    (r"(?<!\ba) hundred\b(?! and| (?:day|week|month|year|minute))", " xhundred"),
    (r"(?<!from )\b(ten|twenty|twenty five) (to|till?|of|before) (?!eleven|twelve)", r"\1 minutes \2 "),
]
_WORDING_RULES = [
    (r"xhundred", "hundred"),
    (r"\b(?:later(?: on)?|earlier|early|late|sometime) (?=to(?:day|night|morrow)|this |morning|afternoon|evening)", ""),
    (r"^(?:for )?(?:all day|the (?:rest of the |whole |entire )?day)$", "today"),
    (r"\b(?:all day|sharp|exactly|on the dot)\b", ""),
    (r"(?:^overnight (?:tonight)?|\b(?:tonight|tonite)s?\b|^overnight$)", "today night"),
    (rf"\bthis ({DAY_PART_PATTERN})s?\b", r"today \1"),
    (rf"\b(today|tomorrow|yesterday)s? ({DAY_PART_PATTERN})s\b", r"\1 \2"),
    (r"\bin the am\b", "in the morning"),
    (r"\blast ?night\b", "yesterday night"),
    (r"\b(?:this |the )?(?:up)?coming\b", "coming"),
    (r"\b(?:the current|(?:the|this) (?:whole|entire))\b", "this"),
    (r"\bthis next\b", "next"),
    (rf"\b(?:the )?(?:previous|(?<!this )past) (?={WEEKDAY_NAME})", "last "),
    (rf"\bthe next (?={WEEKDAY_NAME})", "next "),
    (r"\b1st day of (?=(?:this|next|last|the) (?:week|year))", "start of "),
    (r"\b([012]?[0-9])h([0-5][0-9])\b", r"\1:\2"),
    (r"\b(20[0-9]{2})([01][0-9])([0-3][0-9])\b", r"\1-\2-\3"),
    (r"(?<=[a-z])(?=[0-9]{4}\b)|[()]", " "),
    (r"\b(this|next|last) month ([0-3]?[0-9])$", r"the \2th of \1 month"),
    (r"^(?=.*[0-9] ?[ap]m)(.*)\ball (?:this )?week\b", r"\1every day this week"),
    (r"\ball (?:this )?(week|weekend|month|year)\b", r"this \1"),
    (r"\ball (?:of )?(?=next )", ""),
    (r"\bduring the week$", "weekdays"),
    (r"\b(christmas|thanksgiving) week$", r"week of \1"),
    (r"\b(days?|weeks?|months?|years?) from now\b", r"\1 from today"),
    (r"\b(?:each|every single)\b", "every"),
    (rf"(?<!every )\b((?:a|[0-9]+) weeks?) (?:on (?={WEEKDAY_NAME})|(?=today|tomorrow))", r"\1 from "),
    (r"\bweek after next\b", "week of 2 weeks from today"),
    (r"^from now (?=until |till )", ""),
    (r"\b(?:everyday|daily)\b", "every day"),
    (r"\b(hour|week|month|year|night)ly\b|\bonce an? (hour|day|week|month|year)\b", r"every \1\2"),
    (r"\bannually\b", "every year"),
    (r"\bevery half(?: an)? hour\b", "every 30 minutes"),
    (r"\band (?:on )?every\b", "and"),
    (r"\bweeknights\b", "weekdays night"),
    (r"\bhalf (?=[0-9])", "half past "),
    (r"\b([0-9:]+|noon) ?ish\b", r"around \1"),
    (r"(?<=[0-9]{4}-[0-9]{2}-[0-9]{2})t(?=[0-9])", " "),
    (rf"\b({MONTH_NAME})\.?[-/]([0-9]+)(?:[-/](?=[0-9]{{4}}))?", r"\1 \2 "),
    (rf"(?<=[0-9])/(?={MONTH_NAME})", " "),
    (r"(?<![-0-9])([0-9:.]{1,5}(?: ?[ap]m|st|nd|rd|th)?) ?[-–] ?(?=[0-9]{1,2}(?![-0-9]))| [-–] ", r"\1 through "),
    # Both days of "June 3 to 5" and of "3 to 5 June" get the month.
    (rf"\b({MONTH_NAME}) ({_DAY_NUMBER} {_LINK}) (?={_DAY_NUMBER}(?:$| (?:at |{dates.YEAR})))", r"\1 \2 \1 "),
    (rf"(?<![0-9:])({_DAY_NUMBER}) (?={_LINK} {_DAY_NUMBER} (?:of )?({MONTH_NAME})\b)", r"\1 \2 "),
    (r"(?<=[^0-9][0-9]) ?,|,(?=[0-9]{4})", " "),
]
_COMPILED_SPELLING_RULES, _COMPILED_WORDING_RULES = (
    [(re.compile(pattern), replacement) for pattern, replacement in rules]
    for rules in (_SPELLING_RULES, _WORDING_RULES)
)
# Each adds a wording: "5.12" and "6 through 11" can be dates, and the last number of "May 5 12" can be a year.
_ALTERNATIVE_RULES = [
    (re.compile(r"^(?:on )?([0-3]?[0-9])(?:\.| through )([0-3]?[0-9])$"), r"\1/\2"),
    (
        re.compile(
            rf"((?:{MONTH_NAME})\.? (?!19 |20 ){_DAY_NUMBER}|{_DAY_NUMBER} (?:of )?(?:{MONTH_NAME})) ([0-3][0-9])$"
        ),
        r"\1 20\2",
    ),
]
_MINUTES_TO_HOUR = re.compile(
    r"(?<![0-9:.] )(?<![0-9:.])(?<!from )\b(5|10|20|25) (to|till?|of|before) (?=[0-9]|noon|mid)"
)


@dataclass(slots=True)
class Expression:
    """A parsed phrase. Several days or times are a list, or the two ends of a range."""

    days: list[list[Component]] = field(default_factory=list)  # each day can have several components
    is_day_range: bool = False
    times: list[re.Match[str]] = field(default_factory=list)
    is_time_range: bool = False
    day_part: str | None = None
    relation: str | None = None
    frequency: re.Match[str] | None = None
    is_recurring: bool = False


@lru_cache(maxsize=256)  # the slots of a parse are classified, resolved, and resolved again in its alternatives
def list_wordings(phrase: str) -> tuple[str, ...]:
    """Return the canonical wording of `phrase`, or several if its syntax is ambiguous, like that of "10 to 6"."""
    for pattern, replacement in _COMPILED_SPELLING_RULES:
        phrase = pattern.sub(replacement, phrase)
    phrase = convert_number_words(phrase)
    for pattern, replacement in _COMPILED_WORDING_RULES:
        phrase = pattern.sub(replacement, phrase)
    phrase = " ".join(phrase.split())
    wordings = [phrase]
    if match := _MINUTES_TO_HOUR.search(phrase):
        as_time = _MINUTES_TO_HOUR.sub(r"\1 minutes \2 ", phrase)
        wordings = [as_time] if phrase[: match.start()].endswith(("at ", "for ")) else [as_time, phrase]
    for pattern, replacement in _ALTERNATIVE_RULES:
        if pattern.search(phrase):
            wordings.append(pattern.sub(replacement, phrase))
    return tuple(wordings)


def parse_expression(wording: str) -> Expression | None:
    """Parse a result of `list_wordings`. Return None if a word is unrecognized or out of place."""
    components = _split_into_components(wording)
    if not components or components[-1].name == "link":
        return None
    expression = Expression()
    links: list[str] = []  # those that do not join two days or two times
    previous = None
    for index, component in enumerate(components):
        name, match = component
        if name == "link":
            links.append(match["word"])
            continue
        is_same_kind = previous in _DAY_NAMES if name in _DAY_NAMES else previous == name == "time_of_day"
        link = links.pop() if is_same_kind and components[index - 1].name == "link" else None
        if link and link not in ("and", *_RANGE_WORDS):
            return None
        is_range = link in _RANGE_WORDS or (link == "and" and "between" in links)
        if is_range and links[-1:] in (["from"], ["between"]):
            links.pop()
        if not _add_component(expression, component, is_linked=bool(link), is_range=is_range):
            return None
        previous = name
    if links[:1] == ["to"] and len(expression.days) < 2:  # as in "change it to 5 pm"
        links.pop(0)
    if len(links) > 1 or (links and links[0] not in _RELATIONS):
        return None
    expression.relation = _RELATIONS[links[0]] if links else None
    return expression if _is_well_formed(expression, components) else None


def _split_into_components(wording: str) -> list[Component] | None:
    components, position = [], 0
    while position < len(wording):
        for name, pattern in _COMPONENT_PATTERNS:
            if match := pattern.match(wording, position):
                components.append(Component(name, match))
                position = match.end()
                break
        else:
            return None
    return components


def _add_component(expression: Expression, component: Component, *, is_linked: bool, is_range: bool) -> bool:
    """Add `component` to `expression`. Return False if it conflicts with an earlier one."""
    name, match = component
    groups = match.groupdict()
    if name in ("frequency", "weekday_set") or (groups.get("plural") and not groups.get("modifier")):
        expression.is_recurring = True
    if name == "frequency":
        if match["unit"] or match["interval"]:
            if expression.frequency:
                return False
            expression.frequency = match
    elif name == "day_part":
        if expression.day_part not in (None, match["day_part"]):
            return False
        expression.day_part = match["day_part"]
    elif name == "time_of_day":
        if expression.times and not is_linked:
            return False
        expression.times.append(match)
        expression.is_time_range |= is_range
    elif is_linked or not expression.days or (name == "weekday" == expression.days[-1][-1].name):
        expression.days.append([component])
        expression.is_day_range |= is_range
    else:  # "next week" applies to both days of "Monday and Friday next week"
        for day in expression.days if name in ("period", "month") else expression.days[-1:]:
            day.append(component)
    return True


def _is_well_formed(expression: Expression, components: list[Component]) -> bool:
    if (expression.is_day_range and len(expression.days) > 2) or (
        expression.is_time_range and len(expression.times) > 2
    ):
        return False
    for (_, link), (name, _) in pairwise(components):
        # A relation that is not the first word must be that of the time, unlike in "the night before Christmas".
        is_relation = link.groupdict().get("word") in _RELATIONS and link.start() > 0 and expression.relation
        if is_relation and name != "time_of_day":
            return False
    for (name, _), (next_name, _) in pairwise(components):
        if name == "time_of_day" and next_name == "link" and expression.relation and len(expression.times) == 1:
            return False
    for match in filter(times.is_bare_number, expression.times):
        prefix, suffix = match.string[: match.start("hour")], match.string[match.end() :]
        if re.search(r"\b(?:in|on|during|over) $", prefix):
            return False
        # A bare number next to a part of the day may not be an hour, as in "one morning" or "Friday 5, evening".
        is_hour = re.search(rf"\b(?:at|for|to|and|between|{'|'.join(_RELATIONS)}) $", prefix) or re.match(
            rf"(?:in the|at night|today|tomorrow|on|every|{_LINK})\b", suffix
        )
        if expression.day_part and not is_hour:
            return False
    return True
