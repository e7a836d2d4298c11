"""Finds the cues of declined speech acts that the training data labels as in scope, such as "did I set an alarm"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from deixis_models.data.samples import Sample, find_leaf_slots
from deixis_models.data.speech.commands import CommandIndex, Form
from deixis_models.data.speech.english import FUNCTION_WORDS, VERBS, get_word, inflect_verb, normalize_text

# A cue counts as labeled from this many occurrences, or from this rate per occurrence of its anchor.
_MIN_COUNT = 8
_MIN_RATE = 0.002
_MIN_VERB_RATE = 0.1  # a verb is typical of an intent from this fraction of its imperative commands

_CUE = re.compile(
    r"\b(?:(?P<exception>except|but not|(?:any|every)\w+ but|other than|apart from|aside from|besides|excluding)"
    r"|(?P<omission>without|minus|avoid|avoiding|with no|hold the|leave out|leaving out|skip the|skipping"
    r"|steer clear of|stay away from)"
    r"|(?P<retraction>never ?mind|(?:forget|scratch|cancel) (?:it|that)$)"
    r"|(?P<own_past_question>(?:did|didnt|have|had|(?:check|know|confirm|me) (?:if|whether)) (?:i|we))"
    r"|(?P<past_question>(?:did|didnt|have|havent) you)"
    r"|(?P<third_person_question>(?:did|has) (?:anyone|anybody|someone|somebody|he|she|they)|who)"
    r"|(?P<past_statement>^(?:i|we|ive|weve)(?: have)? (?:already|just))"
    r"|(?P<hypothesis>what if|if i|should i|how do i)"
    r"|(?P<cessation>stop|quit|cease)"
    r"|(?P<prohibition>dont|do not|never)|(?P<negation>not|wont)|(?P<refusal>no))\b"
)
_INTENT_CUES = ("exception", "omission", "retraction")  # anchored to the intent, not to the following word
# A labeled "did I set" also covers "did I create", and every other verb of the intents of which "set" is typical.
_SYNONYM_CUES = ("own_past_question", "cessation")
# A labeled "don't need the alarm" also covers "no alarm". With a verb, each of these cues is labeled on its own, since
# "could you not snooze" would otherwise have no sample at all, and be parsed as "snooze".
_NEGATIVE_CUES = ("prohibition", "negation", "refusal")
_INFINITIVES = {form: verb for verb in sorted(VERBS) for form in inflect_verb(verb) if form not in VERBS}


class LabeledCues:
    """The pairs of a cue class and an anchor, a word or a root intent ID, that occur in the in-scope `samples`."""

    def __init__(self, samples: Iterable[Sample], index: CommandIndex) -> None:
        pair_counts: Counter[tuple[str, str | int]] = Counter()
        anchor_counts: Counter[str | int] = Counter()
        for sample in samples:
            if sample.symbols:
                text = normalize_text("".join(sample.pieces))
                anchor_counts.update([sample.symbols[0], *text.split()])
                if _CUE.search(text):
                    text = normalize_text(index.mask_free_text(sample, find_leaf_slots(sample, index.vocabulary)))
                    pair_counts.update(set(_find_pairs(text, sample.symbols[0])))
        self._pairs = {
            pair for pair, count in pair_counts.items() if count >= min(_MIN_COUNT, _MIN_RATE * anchor_counts[pair[1]])
        }
        intent_ids = _find_typical_intents(index)
        self._pairs |= {
            (cue, intent_id) for cue, anchor in self._pairs if cue in _SYNONYM_CUES for intent_id in intent_ids[anchor]
        }
        negated_nouns = {anchor for cue, anchor in self._pairs if cue in _NEGATIVE_CUES} - VERBS
        self._pairs.update(product(_NEGATIVE_CUES, negated_nouns))
        self._cues = {cue for cue, _ in self._pairs}

    def is_labeled(self, template: str, embedded_text: str, intent_id: int) -> bool:
        """Return whether the data labels a cue of `template` together with `embedded_text` or `intent_id`."""
        cues = self._cues.intersection(match.lastgroup for match in _CUE.finditer(normalize_text(template)))
        return any(
            (cue, intent_id) in self._pairs or (cue, _select_anchor(cue, embedded_text, intent_id)) in self._pairs
            for cue in cues
        )


def _find_typical_intents(index: CommandIndex) -> defaultdict[str | int, list[int]]:
    """Return, for each verb, the IDs of the root intents of which it is typical."""
    verb_counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for sample, form, start in index.commands:
        if form == Form.ACTION:
            verb_counts[sample.symbols[0]][get_word(sample.pieces, start)] += 1
    intent_ids: defaultdict[str | int, list[int]] = defaultdict(list)
    for intent_id, counts in verb_counts.items():
        for verb, count in counts.items():
            if count >= _MIN_VERB_RATE * counts.total():
                intent_ids[verb].append(intent_id)
    return intent_ids


def _find_pairs(text: str, intent_id: int) -> Iterator[tuple[str, str | int]]:
    for match in _CUE.finditer(text):
        cue = str(match.lastgroup)
        if (anchor := _select_anchor(cue, text[match.end() :], intent_id)) is not None:
            yield cue, anchor


def _select_anchor(cue: str | None, text: str, intent_id: int) -> str | int | None:
    if cue in _INTENT_CUES:
        return intent_id
    words = (_INFINITIVES.get(word, word) for word in normalize_text(text).split() if word not in FUNCTION_WORDS)
    return next(words, None)
