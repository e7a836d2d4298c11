"""Combines the parses of a speech recognizer's n-best list."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, SupportsFloat

from deixis.core import reasons
from deixis.core.errors import OptionError
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse

# A misrecognized command is often out of scope, so such transcripts prevail only if they are this much more probable.
MAX_UNPARSED_RATIO = 10

_VETO_REASONS = frozenset({*reasons.SPEECH_ACT_REASONS, reasons.INTENT_NOT_ALLOWED})
_MAX_LOG_PROB = 1e-4  # allows for rounding errors
_FORMATTING = re.compile(r"(?<!\d)[\s.,!?'’]|[\s.,!?'’](?!\d)")  # between digits, these characters change the value


def normalize_transcripts(transcripts: Iterable[tuple[str, float]]) -> tuple[tuple[str, ...], list[float]]:
    """Return the texts of `transcripts` and their probabilities, scaled to sum to 1. Raises `OptionError`."""
    if isinstance(transcripts, str | bytes) or not isinstance(transcripts, Iterable):
        raise OptionError(f"transcripts must be (text, log-probability) pairs; got {type(transcripts).__name__}")
    texts: list[str] = []
    log_probs: list[float] = []
    for index, transcript in enumerate(transcripts):
        match transcript:
            case [str(text), score] if isinstance(score, SupportsFloat) and float(score) <= _MAX_LOG_PROB:
                texts.append(text)
                log_probs.append(float(score))
            case _:
                raise OptionError(
                    f"transcripts[{index}] must be a text and its log-probability, at most 0; got {transcript!r:.80}"
                )
    max_log_prob = max(log_probs, default=0.0)
    if max_log_prob == -math.inf:
        raise OptionError("transcripts must include a finite log-probability; got only -inf")
    weights = [math.exp(log_prob - max_log_prob) for log_prob in log_probs]
    total_weight = sum(weights)
    return tuple(texts), [weight / total_weight for weight in weights]


def rank_pooled_parses(parses: Sequence[Parse], probabilities: Sequence[float]) -> list[Parse]:
    """Return one parse for each distinct frame, best first, or only a declined parse if that outcome prevails.

    A frame's confidence is the sum, over the transcripts that give it, of `probability * confidence`.
    """
    pools: dict[Any, list[tuple[float, Parse]]] = defaultdict(list)
    vetoes: list[tuple[float, Parse]] = []
    unparsed: list[tuple[float, Parse]] = []
    for probability, parse in sorted(zip(probabilities, parses, strict=True), key=itemgetter(0), reverse=True):
        if parse.frame is None:
            (vetoes if parse.reason in _VETO_REASONS else unparsed).append((probability, parse))
        for candidate in parse, *parse.alternatives:
            if candidate.frame:
                pools[_get_frame_key(candidate.frame)].append((probability * candidate.confidence, candidate))
    ranked_pools = sorted(pools.values(), key=_sum_weights, reverse=True)
    best_weight = _sum_weights(ranked_pools[0]) if ranked_pools else 0.0
    veto_weight, unparsed_weight = _sum_weights(vetoes), _sum_weights(unparsed) / MAX_UNPARSED_RATIO
    if vetoes and veto_weight >= max(best_weight, unparsed_weight):
        return [vetoes[0][1]]
    if unparsed and unparsed_weight >= best_weight:
        return [unparsed[0][1]]
    return [
        replace(max(pool, key=itemgetter(0))[1], confidence=round(min(_sum_weights(pool), 1.0), 4), alternatives=())
        for pool in ranked_pools
    ]


def _sum_weights(weighted_parses: Iterable[tuple[float, Parse]]) -> float:
    return sum(weight for weight, _ in weighted_parses)


def _get_frame_key(frame: Frame) -> tuple[Any, ...]:
    """Return the labels and values of `frame`. Spans are excluded, because they differ between transcripts."""
    slot_keys = [
        (slot.name, slot.role or "", slot.group or "", _get_value_key(slot), *map(_get_frame_key, slot.intents))
        for slot in frame.slots
    ]
    return frame.intent, *sorted(slot_keys)


def _get_value_key(slot: Slot) -> str:
    if slot.candidates or not isinstance(slot.value, str):
        return repr(slot.candidates or slot.value)
    return _FORMATTING.sub("", slot.value.casefold())
