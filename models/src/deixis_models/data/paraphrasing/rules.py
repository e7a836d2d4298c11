"""Reads and applies the rewrite rules in the `rules` directory.

A rule is one or more pattern lines, and then its replacement lines. A pattern is a regex over a masked text, in which
`#0` is a number slot, `$0` a free-text slot and `@0` any other slot. `= pattern` must match the whole text, and
`~ pattern` a run of whole words. A field such as `{x}` captures `_FIELDS["x"]`, and `<name>` is `_MACROS["name"]`.
A replacement has the syntax of `speech.templates`, with the fields of its patterns.
"""

import random
import re
from functools import cache
from importlib import resources
from typing import NamedTuple

from deixis_models.data.speech.english import VERBS
from deixis_models.data.speech.templates import expand_text

_UNIT = r"[#@]\d+(?: and (?:a )?@\d+)?[ -](?:an? )?(?:hour|minute|second)s?"
_OBJECT_WORD = r"(?!(?:off|out|up|down|to|by|is|are)\b)\S+"
_MACROS = {
    "turn": "(?:turn|switch|change|bring|power|put)",
    "set": "(?:set|change|make|adjust|turn|put)",
    "the": "(?:(?:the|my|our) )?",
    "a": "(?:(?:an?|the|my) )?",
    "all": "(?:(?:all|every|each|single|and|of|the|my|our) )*",
    "light": "(?:lights?|lighting|lamps?)",
    "temperature": "(?:temp|temperature)",
    "what_is": "(?:what is|what's|whats|tell me|how is|how's|hows)",
    "track": "(?:song|track|item)",
    "in": "(?:in|on|at|of|across|around|throughout)",
}
_FIELDS = {
    "x": ".+?",
    "y": ".+?",
    "object": rf"(?!on\b){_OBJECT_WORD}(?: {_OBJECT_WORD})*?",  # has no particle or verb
    "location": r"(?: (?:(?:in|on|at|of|across|around|throughout) .+|here|everywhere|all over))?",
    "rest": "(?: .+)?",
    "target": r"(?: (?:(?:in|on|at|for|of) )?(?:(?:the|my|our) )?@\d+(?: floor)?| (?:in )?here)?",
    "slot": r"@\d+",
    "text": r"\$\d+",
    "number": r"#\d+(?: ?%| ?°| percent| degrees?)?",
    "duration": rf"{_UNIT}(?: (?:and )?{_UNIT})*",
    "timer": r"(?:\S+ )*?(?:timers?|alarms?)(?: (?:in|for|named|called) .+?)?",
    "state": r"on|off|open|closed|shut|locked|unlocked|@\d+",
    "be": "is|are",
}
_FIELD = re.compile(r"\{(\w+)\}")
_MACRO = re.compile(r"(?<!\?P)<(\w+)>")


class Rule(NamedTuple):
    """Patterns that mean the same as each of `replacements`."""

    patterns: list[re.Pattern[str]]
    replacements: list[str]


def apply_random_rule(file_stem: str, text: str, rng: random.Random) -> str:
    """Rewrite `text` with one of the matching rules of a file, or return it unchanged if there is none."""
    matches = [
        (rule, match) for rule in load_rules(file_stem) for pattern in rule.patterns if (match := pattern.search(text))
    ]
    if not matches:
        return text
    [(rule, match)] = rng.choices(matches, [len(rule.replacements) for rule, _ in matches])
    fields = match.groupdict()
    replacement = _FIELD.sub(lambda field: fields.get(field[1]) or "", expand_text(rng.choice(rule.replacements), rng))
    return " ".join(f"{text[: match.start()]}{replacement}{text[match.end() :]}".split()).replace(" ,", ",")


@cache
def load_rules(file_stem: str) -> list[Rule]:
    """Return the rules of `rules/FILE_STEM.txt`."""
    rules: list[Rule] = []
    for line in resources.files(__package__).joinpath("rules", f"{file_stem}.txt").read_text("utf-8").splitlines():
        if line.startswith(("= ", "~ ")):
            if not rules or rules[-1].replacements:
                rules.append(Rule([], []))
            rules[-1].patterns.append(_compile_pattern(line[2:], is_whole_text=line[0] == "="))
        elif line and not line.startswith("# "):
            rules[-1].replacements.append(line)
    return rules


def _compile_pattern(pattern: str, is_whole_text: bool) -> re.Pattern[str]:
    macros = _MACROS | {"verb": f"(?:{'|'.join(sorted(VERBS))})"}
    pattern = _MACRO.sub(lambda macro: macros[macro[1]], pattern)
    pattern = _FIELD.sub(lambda field: f"(?P<{field[1]}>{_FIELDS[field[1]]})", pattern)
    return re.compile(f"^(?:{pattern})$" if is_whole_text else rf"(?<![\w'])(?:{pattern})(?![\w'])")
