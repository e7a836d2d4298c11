"""Converts an engine's predictions to parses: rejection, slot values, confidence and alternatives."""

from collections.abc import Sequence
from dataclasses import replace

from deixis.core import reasons
from deixis.core.dataset import Entity
from deixis.core.frame import Frame
from deixis.core.result import Parse
from deixis.decoding.vocabulary import Vocabulary, collect_labels
from deixis.inference.bundle import Calibration
from deixis.inference.engine import Prediction
from deixis.inference.preprocessing import TokenizedInput
from deixis.parsing.device_slots import DeviceSlots
from deixis.parsing.request import Request
from deixis.parsing.slot_values import apply_utterance_context, collect_slot_types, resolve_slot_values
from deixis.parsing.span_repair import repair_slot_spans


def select_best_parse(parses: list[Parse], request: Request) -> Parse:
    """Return the first of `parses` with the others as its alternatives, or decline it if it is below the threshold."""
    best = parses[0]
    if best.confidence < request.threshold:
        candidates = tuple(parses) if request.n_best > 1 else ()
        return Parse(best.text, None, best.confidence, reasons.LOW_CONFIDENCE, candidates)
    return replace(best, alternatives=tuple(parses[1:])) if len(parses) > 1 else best


def _list_list_values(frame: Frame) -> list[object]:
    return [slot.value for slot in frame.all_slots() if slot.list_name]


class Postprocessor:
    """Builds the parses of one model. `entities` supplies the slot types."""

    def __init__(self, vocabulary: Vocabulary, calibration: Calibration, entities: Sequence[Entity]) -> None:
        self._vocabulary, self._calibration = vocabulary, calibration
        self._slot_types = collect_slot_types(entities)
        self._device_slots = DeviceSlots(vocabulary.labels, entities)

    def build_parse(self, tokenized: TokenizedInput, prediction: Prediction, request: Request) -> Parse:
        """Return the best hypothesis as a parse with the others as its alternatives, or a declined parse.

        The confidences of a parse and its alternatives sum to at most 1.
        """
        text = tokenized.text
        if reason := self._calibration.find_rejection_reason(prediction.scope_scores, bool(tokenized.context_ids)):
            return Parse(text, None, reason=reason)
        if not prediction.hypotheses:
            return Parse(text, None, reason=reasons.TOO_COMPLEX)
        parses: list[Parse] = []
        structures = []
        remaining_probability, has_lexicon = 1.0, bool(request.lexicon)
        for hypothesis in prediction.hypotheses:
            frame = self._vocabulary.to_frame(hypothesis.symbols, text, tokenized.words, prediction.disfluency_mask)
            if has_lexicon:
                frame = repair_slot_spans(frame, tokenized, request.lexicon, prediction.disfluency_mask)
            if request.intents is not None and any(c.intent not in request.intents for c in frame.commands()):
                if not parses:
                    return Parse(text, None, reason=reasons.INTENT_NOT_ALLOWED)
                continue
            if has_lexicon or request.now:
                resolved_frame = self._resolve_values(frame, text, request)
                if resolved_frame is None or (
                    self._device_slots and self._device_slots.is_slot_missing(hypothesis.symbols, frame)
                ):
                    if not parses:
                        return Parse(text, None, reason=reasons.UNKNOWN_VALUE)
                    continue
                frame = resolved_frame
            if request.n_best > 1:
                if (structure := (frame.get_structure(), _list_list_values(frame))) in structures:
                    continue  # under free pointers, several symbol sequences can encode the same frame
                structures.append(structure)
            confidence = self._calibration.compute_confidence(hypothesis.score)
            if parses:
                remaining_probability = round(remaining_probability - parses[-1].confidence, 4)
                confidence = min(confidence, remaining_probability)
            parses.append(Parse(text, frame, confidence))
        return select_best_parse(parses, request)

    def merge_fallback_parse(self, original: Parse, fallback: Parse, request: Request) -> Parse:
        """Return `fallback` with resolved values and with `original` as its first alternative.

        Returns `original` if the fallback's confidence is below the threshold, or its frame is not one of the model's.
        """
        if fallback.frame is None or fallback.confidence < request.threshold:
            return original
        # A vote can combine the intent of one parse with the constants and lists of another.
        if self._vocabulary.has_variants and not self._vocabulary.ids.keys() >= {*collect_labels([fallback.frame])}:
            return original
        structure = fallback.frame.get_structure()
        candidates = replace(original, alternatives=()), *original.alternatives
        alternatives = [parse for parse in candidates if parse.frame and parse.frame.get_structure() != structure]
        frame = self._resolve_values(fallback.frame, original.text, request)
        if frame is None:
            return original
        return replace(fallback, frame=frame, alternatives=tuple(alternatives[: request.n_best - 1]))

    def _resolve_values(self, frame: Frame, text: str, request: Request) -> Frame | None:
        resolved = resolve_slot_values(frame, request.lexicon, self._slot_types, request.now)
        return resolved and apply_utterance_context(resolved, text, request.lexicon, self._slot_types, request.now)
