"""Opposite actions and questions about state, derived from the commands of intents that have no such counterpart."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from deixis_models.data.scope.bank import read_groups
from deixis_models.data.scope.intent_profiles import (
    ACTION_WORDS,
    MIN_EVIDENCE_RATE,
    Command,
    IntentProfile,
    find_content_stems,
    split_word_set,
    stem_word,
)
from deixis_models.data.speech.english import VERBS, inflect_verb

MAX_EDITED_COMMANDS = 60  # per intent
MIN_VERB_RATE = 0.15  # the fraction of an intent's commands that must start with a verb for it to name the action
MAX_OPPOSITE_RATE = 0.05  # an intent with this fraction of opposite commands handles both directions

_PREFIX = r"^(?P<prefix>(?:please |(?:can|could|would|will) you |i (?:want|need) to )*)"
_SWITCH = r"(?P<verb>turn|switch|power)"
_NOUN_PHRASE = r"(?:the|my) (?:(?!(?:to|in|on|off|for|at|of|and|from|the|my|up|down) )\S+ ){0,2}?"
_NOUN_PHRASE_END = r"(?= (?:$|(?:on|off|in|to|for|at|please|,) ))"
_VERB_PHRASE = re.compile(
    _PREFIX + r"(?P<verb>[a-z]+) (?:me |up |down )?(?P<object>(?:\S+ )*?)"
    r"(?P<rest>(?:(?:to|in|on|off|for|at|from|by|with|about|that|saying|until|and|please|now|again|,) .*)?)$"
)
_DEFINITE_OBJECT = re.compile(r"(?:the|my|this|these|all) ")


class _Rule(NamedTuple):
    """A rewrite of a masked command, unless the data applies one of `result_actions` to the same topic."""

    pattern: re.Pattern[str]
    replacement: str
    result_actions: Sequence[str]
    source_action: str | None  # if set, most samples of the intent must express this action


def _build_rule(pattern: str, replacement: str, result_actions: str, source_action: str | None = None) -> _Rule:
    return _Rule(re.compile(_PREFIX + pattern), r"\g<prefix>" + replacement, result_actions.split(), source_action)


_OPPOSITE_RULES = [
    _build_rule(rf"{_SWITCH} (?P<object>(?:\S+ ){{0,3}}?)on ", r"\g<verb> \g<object>off ", "stop"),
    _build_rule(rf"{_SWITCH} (?P<object>(?:\S+ ){{0,3}}?)off ", r"\g<verb> \g<object>on ", "start", "stop"),
    _build_rule(r"(?P<object>(?:\S+ ){1,2})on (?=$|please )", r"\g<object>off ", "stop", "start"),
    _build_rule(
        r"play (?:me )?(?!.*\bagain )", "(stop playing|pause|stop|turn off|quit playing|switch off) ", "stop pause"
    ),
    _build_rule(
        r"(?:add|put(?=.*list )) (?P<item>.+?) (?:to|on|onto|into) (?!$|for |in |at )",
        r"(remove|remove|delete|drop|erase|clear) \g<item> from ",
        "remove",
    ),
    _build_rule(
        r"(?:add|put(?=.*list )) (?P<item>.+?) (?:to|on|onto) (?=my |the )",
        r"(take|take|cross|scratch|strike|tick) \g<item> off ",
        "remove",
    ),
    _build_rule(r"add (?P<item>(?:#\d+ |and |, )+)$", r"(remove|delete) \g<item>", "remove"),
    _build_rule(r"(?:remove|delete) (?P<item>.+?) from ", r"add \g<item> to ", "add"),
    _build_rule(
        r"(?:set|create|make) (?:up )?an? ", "(cancel|delete|remove|clear|get rid of|unset) (the|my) ", "remove"
    ),
    _build_rule(r"turn (?P<object>(?:\S+ ){0,3}?)up (?!to )", r"turn \g<object>down ", "down", "up"),
    _build_rule(r"turn (?P<object>(?:\S+ ){0,3}?)down (?!to )", r"turn \g<object>up ", "up", "down"),
]
# The verbs that have no opposite with the prefix "un".
_IRREVERSIBLE_VERBS = split_word_set(
    """be do get give go have let make put take turn switch show tell find look search check see read open close stop
    play cancel"""
)
# The verbs that start a lasting mode.
_MODE_VERBS = split_word_set(
    "shuffle loop repeat heat cool record charge vacuum clean water navigate share track brew warm preheat stream"
)
_MODE_NOUNS = {
    "shuffle": "shuffle", "loop": "(loop|looping|repeat)", "heat": "the (heat|heating|heater)",
    "cool": "the cooling", "navigate": "(the|) navigation", "record": "(the|) recording",
}  # fmt: skip
_MODE_TEMPLATES = ["(turn|switch) off {}", "(turn|switch|shut) {} off", "(disable|stop|cancel) {}", "{} off"]
_PLAYBACK_MODE_TEMPLATES = [
    "take {object} (off|out of) {verb} (mode|)",
    "(end|exit|leave|deactivate|get out of) {verb} (mode|)",
    "(no more|enough) {gerund}",
]

_SWITCH_QUESTIONS = [
    "{be} {} (still|) (on|off)",
    "{be} {} (turned|switched) (on|off)",
    "did i (leave|turn) {} (on|off)",
    "(check|tell me|do you know) (if|whether) {} {be} (on|off)",
    "why {be} {} (on|off)",
    "(was|has someone left|did anyone leave) {} on",
    "{be} {} on or off",
    "(what is|what's|check) the (status|state) of {}",
    "how long (has|have) {} been (on|off)",
    "{} {be} (on|off) (right|isn't it|correct)",
]
_SETTING_QUESTIONS = [
    "what {be} {} set (to|at)",
    "{be} {} (still|) on",
    "what did i set {} to",
    "how high {be} {} set",
    "(what's|what temperature is|what level is) {} (set to|set at|at|on) (now|right now|)",
    "(check|tell me|read me) (the setting of|the current setting on|the status of) {}",
    "{be} {} (still|already|) (at|set to|on) (5|20|70|180|350|high|low)",
]
_TIMER_QUESTIONS = [
    "how (long|much time) is (left|remaining) on {}",
    "{be} {} (still|) (running|going|paused|done)",
    "when (does|will) {} (end|finish|go off)",
]
_ALARM_QUESTIONS = ["{be} {} (still|) (set|on)", "(when|what time) {be} {} set for"]
_OPENING_QUESTIONS = ["{be} {} (still|) (open|closed|shut)", "did i leave {} open", "check if {} {be} (open|closed)"]
_LOCK_QUESTIONS = ["{be} {} (still|) (locked|unlocked)", "did i leave {} unlocked", "check if {} {be} locked"]
_LIST_QUESTIONS = [
    "(is|are) {item} (already|still|) on {}",
    "do (i|we) have {item} on {}",
    "(what is|what's) on {}",
    "how many (things|items) are on {}",
    "(check|see|tell me) (if|whether) {item} is on {}",
    "(read|show|read out|tell me what's on) {}",
    "is {} (empty|long|up to date)",
]
_LIST_COMMAND = re.compile(_PREFIX + r"(?:add|put) (?P<item>.+?) (?:to|on|onto) (?P<list>(?:my|the) .*list) ")
_SETTING_COMMAND = re.compile(_PREFIX + r"(?:set|adjust|preheat) (?:the|my) .* to ")
_QUESTIONS_BY_COMMAND = [
    (re.compile(r"\b(?:timer|countdown|stopwatch) "), _TIMER_QUESTIONS),
    (re.compile(r"\balarms? "), _ALARM_QUESTIONS),
    (re.compile(r"\b(?:turn|switch|power) (?:\S+ ){0,4}(?:on|off) "), _SWITCH_QUESTIONS),
    (re.compile(_PREFIX + r"(?:un)?lock "), _LOCK_QUESTIONS),
    (re.compile(_PREFIX + r"(?:open|close) "), _OPENING_QUESTIONS),
    (_SETTING_COMMAND, _SETTING_QUESTIONS),
]
_OPPOSITE_ACTIONS = [("start", "stop"), ("up", "down"), ("lock", "unlock"), ("open", "close")]
_BIDIRECTIONAL_NAME_WORDS = frozenset({"settings", "control", "manage", "toggle", "change"})
_DEVICE_NOUNS = frozenset({"thermostat", "heating", "heater", "lamp", "fan"})


class CommandEditor:
    """Derives templates, with `(a|b)` alternations, of the utterances that no intent in `profiles` handles."""

    def __init__(self, profiles: Iterable[IntentProfile]) -> None:
        profiles = list(profiles)
        self._profiles = profiles
        self._counterparts = [
            (split_word_set(verbs), split_word_set(guards), templates)
            for header, templates in read_groups("counterparts.txt").items()
            for verbs, guards in [header.split(" > ")]
        ]
        self._handled_stems: dict[str, set[str]] = {}
        for profile in profiles:
            for action, stems in profile.action_stems.items():
                self._handled_stems.setdefault(action, set()).update(stems)
            if profile.action_rates["stop"] >= 0.25 and profile.action_rates["pause"] < 0.5:
                self._handled_stems["remove"] |= profile.topics  # "cancel the X" is a wording of "stop the X"
            if profile.action_rates["remove"] >= 0.25:
                self._handled_stems["stop"] |= profile.topics

    def list_opposites(self, profile: IntentProfile) -> list[str]:
        """Return the templates of the unhandled opposites of the commands of `profile`."""
        if profile.has_action_slot or _is_bidirectional(profile) or profile.action_rates["question"] >= 0.5:
            return []
        templates = self._list_counterparts(profile, is_question=False)
        for text, values, stems in _mask_commands(profile):
            edited_texts = [
                rule.pattern.sub(rule.replacement, text)
                for rule in _OPPOSITE_RULES
                if rule.pattern.match(text)
                and (not rule.source_action or profile.action_rates[rule.source_action] >= 0.5)
                and all(profile.action_rates[action] < MAX_OPPOSITE_RATE for action in rule.result_actions)
                and not self._is_handled(rule.result_actions, stems)
            ]
            if match := _VERB_PHRASE.match(text):
                edited_texts += self._negate_verb(match, profile, stems)
            noun_phrase = _SETTING_COMMAND.match(text) and _find_noun_phrase(text, profile)
            if noun_phrase and not self._is_handled(["stop"], stems):
                edited_texts += [template.format(noun_phrase) for template in _MODE_TEMPLATES[:2]]
            templates += [_unmask_values(edited_text, values) for edited_text in edited_texts]
        return templates

    def list_questions(self, profile: IntentProfile) -> list[str]:
        """Return the templates of the unhandled questions about the state that the commands of `profile` change."""
        templates = self._list_counterparts(profile, is_question=True)
        for text, values, stems in _mask_commands(profile):
            if self._is_handled(["question"], stems):
                continue
            questions = []
            if match := _LIST_COMMAND.match(text):
                questions = [question.format(match["list"], item=match["item"]) for question in _LIST_QUESTIONS]
            elif noun_phrase := _find_noun_phrase(text, profile):
                verb = "are" if noun_phrase.endswith("s") else "is"
                forms = next((forms for pattern, forms in _QUESTIONS_BY_COMMAND if pattern.search(text)), [])
                questions = [question.format(noun_phrase, be=verb) for question in forms]
            templates += [_unmask_values(question, values) for question in questions]
        return templates

    def _list_counterparts(self, profile: IntentProfile, is_question: bool) -> list[str]:
        """Return the templates of `counterparts.txt` for the commands of `profile`: its questions, or its opposites."""
        commands = [
            (match, values, stems)
            for text, values, stems in _mask_commands(profile)
            # The opposite of "remove X from Y" is an addition, which `_OPPOSITE_RULES` derives.
            if (match := _VERB_PHRASE.match(text)) and not match["rest"].startswith("from ")
        ]
        results = []
        for verbs, guards, templates in self._counterparts:
            matches = [command for command in commands if command[0]["verb"] in verbs]
            if ("question" in guards) != is_question or len(matches) < max(1, MIN_VERB_RATE * len(commands)):
                continue
            actions = guards & {"question", *ACTION_WORDS}
            if not self._has_any_word(guards - actions):
                results += [
                    _unmask_values(_fill_template(template, match), values)
                    for match, values, stems in matches
                    if not (actions and self._is_handled(actions, stems))
                    for template in templates
                ]
        return results

    def _negate_verb(self, match: re.Match[str], profile: IntentProfile, stems: set[str]) -> list[str]:
        """Return the masked templates that reverse the verb of `match` with the prefix "un", or end its mode."""
        verb, templates = match["verb"], []
        has_common_opposite = f"un{verb}" in ACTION_WORDS["undo"]
        is_main_verb = verb in VERBS and verb not in _IRREVERSIBLE_VERBS and profile.has_any_word([verb], MIN_VERB_RATE)
        if not (has_common_opposite or is_main_verb):
            return []
        # "unset" and "unblock" are wordings of an intent that removes, and "unpause" of one that resumes.
        guards = ["resume"] if verb in ACTION_WORDS["pause"] else ["remove", "stop", "undo"]
        is_reversed_by_removal = verb not in ACTION_WORDS["remove"] | _MODE_VERBS | {"snooze"}
        if (
            (has_common_opposite or _DEFINITE_OBJECT.match(match["object"]))
            and not self._has_any_word([f"un{verb}"])
            and not (is_reversed_by_removal and self._is_handled(guards, stems))
        ):
            templates.append("(un|un|un|un-){verb} {object} {rest}")
        if verb in _MODE_VERBS and not self._is_handled(["stop"], {stem_word(verb)}):
            templates.append("(stop|quit) {gerund} {object}")
            if verb in _MODE_NOUNS:
                templates += [template.format(_MODE_NOUNS[verb]) for template in _MODE_TEMPLATES]
            if verb in ("shuffle", "loop", "repeat"):
                templates += _PLAYBACK_MODE_TEMPLATES
        return [_fill_template(template, match) for template in templates]

    def _has_any_word(self, words: Collection[str]) -> bool:
        return any(profile.has_any_word(words, MIN_EVIDENCE_RATE) for profile in self._profiles)

    def _is_handled(self, actions: Iterable[str], stems: set[str]) -> bool:
        """Return whether the data applies one of `actions` to one of `stems`. Without a stem, assume that it does."""
        return not stems or any(not stems.isdisjoint(self._handled_stems.get(action, ())) for action in actions)


def _is_bidirectional(profile: IntentProfile) -> bool:
    """Return whether one intent has both directions of an action, so that it would have other opposites too."""
    rates = profile.action_rates
    has_both = any(min(rates[first], rates[second]) >= 0.15 for first, second in _OPPOSITE_ACTIONS)
    return has_both or not _BIDIRECTIONAL_NAME_WORDS.isdisjoint(profile.name_words)


def _fill_template(template: str, verb_phrase: re.Match[str]) -> str:
    """Fill the fields that `counterparts.txt` describes from a match of `_VERB_PHRASE`."""
    verb, noun_phrase = verb_phrase["verb"], re.sub(r"^an? ", "the ", verb_phrase["object"]).strip() or "it"
    return template.format(
        verb=verb,
        object=noun_phrase,
        rest=verb_phrase["rest"],
        be="are" if noun_phrase.endswith("s") else "is",
        **inflect_verb(verb)._asdict(),
    )


def _mask_commands(profile: IntentProfile) -> Iterator[tuple[str, list[str], set[str]]]:
    """Yield each command's masked text, its masked values, and the stems of its topic."""
    if "unsupported" in profile.name_words:
        return
    for command in profile.commands[:MAX_EDITED_COMMANDS]:
        if not any(character in word for word in command.words for character in "()|#"):
            stems = find_content_stems(profile.list_context_words(command))
            yield *_mask_values(command, profile), profile.topics | stems


def _mask_values(command: Command, profile: IntentProfile) -> tuple[str, list[str]]:
    """Replace each slot value, except `topic_values`, with `#index`. Each word of the text ends with a space."""
    words = list(command.words)
    values: list[str] = []
    for slot in reversed(command.slots):
        if command.get_value(slot) not in profile.topic_values:
            words[slot.start : slot.end] = [f"#{len(values)}"]
            values.append("".join(command.sample.pieces[slot.start : slot.end]).strip())
    return "".join(f"{word} " for word in words if word not in ".?!"), values


def _unmask_values(text: str, values: Sequence[str]) -> str:
    return re.sub(r"#(\d+)", lambda match: values[int(match[1])], text).replace(" ,", ",").strip()


def _find_noun_phrase(text: str, profile: IntentProfile) -> str | None:
    """Return the first definite noun phrase of the masked `text` whose head is a topic of `profile`."""
    for word in text.split():
        is_topic = word.isalpha() and (stem_word(word) in profile.topics or word in _DEVICE_NOUNS)
        if is_topic and (match := re.search(rf"\b{_NOUN_PHRASE}{word}{_NOUN_PHRASE_END}", text)):
            return match[0]
    return None
