"""Rewording of a template's utterance that keeps its intent and its slot values."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from deixis.core.frame import encode_value
from deixis.templates.expansion import Expansion, SlotSegment, ValueKind
from deixis_models.data.paraphrasing.rules import apply_random_rule

# The files of `rules`, in the order of application, each with its probability.
_STAGES = (("commands", 0.8), ("commands", 0.15), ("phrases", 0.4), ("phrases", 0.15), ("order", 0.25), ("frames", 0.4))
_UNMASKING_RATE = 0.5
_SIGILS = {ValueKind.NUMBER: "#", ValueKind.FREE_TEXT: "$"}
_PLACEHOLDER = re.compile(r"[#$@](\d+)")
# A listed value that rules may reword, as "up" in "volume up" to "louder". Its slot then becomes a constant.
_ACTION_VALUE = re.compile(r"(?i)on|off|up|down|(in|de)crease|raise|lower|open|closed?|(un)?lock(ed)?|(en|dis)able")
_IGNORED_WORDS = frozenset(("the", "my", "our", "a", "an", "please"))

type _Meaning = tuple[str, tuple[str, ...]]  # the intent and its context slots


class Paraphraser:
    """Rewords English utterances. `expansions` represent all templates, so that no result has another's meaning."""

    def __init__(self, expansions: Iterable[Expansion]) -> None:
        self._meanings_by_wording: dict[str, set[_Meaning]] = defaultdict(set)
        paraphrase_meanings: dict[str, set[_Meaning]] = defaultdict(set)
        rng = random.Random(0)
        for expansion in expansions:
            self._meanings_by_wording[_build_wording_key(expansion)].add(_get_meaning(expansion))
            paraphrase_meanings[_build_wording_key(_rewrite_expansion(expansion, rng))].add(_get_meaning(expansion))
        self._meanings_by_wording = paraphrase_meanings | self._meanings_by_wording

    def paraphrase(self, expansion: Expansion, rng: random.Random) -> Expansion:
        """Return a paraphrase, or `expansion` if the drawn one is also a wording of another intent."""
        result = _rewrite_expansion(expansion, rng)
        meanings = self._meanings_by_wording.get(_build_wording_key(result), set())
        return result if meanings <= {_get_meaning(expansion)} else expansion


def _rewrite_expansion(expansion: Expansion, rng: random.Random) -> Expansion:
    if any(isinstance(segment, str) and re.search("[#$@]", segment) for segment in expansion.segments):
        return expansion
    slots = {index: item for index, item in enumerate(expansion.segments) if isinstance(item, SlotSegment)}
    action_indices = [
        index for index, slot in slots.items() if slot.kind == ValueKind.LISTED and _ACTION_VALUE.fullmatch(slot.text)
    ]
    unmasked_index = rng.choice(action_indices) if action_indices and rng.random() < _UNMASKING_RATE else None
    pieces = [
        segment if isinstance(segment, str) else segment.text if index == unmasked_index else _mask_slot(segment, index)
        for index, segment in enumerate(expansion.segments)
    ]
    text = original_text = " ".join("".join(pieces).lower().split())
    for file_stem, rate in _STAGES:
        if rng.random() < rate:
            text = apply_random_rule(file_stem, text, rng)

    constants = expansion.constants
    if unmasked_index is not None:
        slot = slots[unmasked_index]
        word = re.compile(rf"\b{slot.text.lower()}\b")
        if len(word.findall(original_text)) != 1:
            return expansion
        text, count = word.subn(_mask_slot(slot, unmasked_index), text)
        if not count:
            constants = {**constants, slot.name: slot.text if slot.value is None else slot.value}
            del slots[unmasked_index]
    parts = _PLACEHOLDER.split(text)
    if sorted(map(int, parts[1::2])) != list(slots):
        return expansion  # a rule dropped or repeated a slot
    segments = [slots[int(part)] if index % 2 else part for index, part in enumerate(parts)]
    return Expansion(expansion.template, segments, constants)


def _get_meaning(expansion: Expansion) -> _Meaning:
    return expansion.template.intent, expansion.template.context_slots


def _mask_slot(slot: SlotSegment, index: int) -> str:
    return f"{_SIGILS.get(slot.kind, '@')}{index}"


def _build_wording_key(expansion: Expansion) -> str:
    """Return the text without articles, and with each slot's name and list in place of its words."""
    pieces = [
        segment if isinstance(segment, str) else encode_value([segment.name, segment.list_name])
        for segment in expansion.segments
    ]
    return " ".join(word for word in "".join(pieces).lower().split() if word not in _IGNORED_WORDS)
