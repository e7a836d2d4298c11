"""Rasa's HTTP API: the messages of `POST /model/parse`, and the routes that describe the server."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from importlib.metadata import version
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Body
from pydantic import BeforeValidator

from deixis.core.frame import COMBINE, Frame, Slot
from deixis.core.result import Parse
from deixis.core.tokenization import split_words
from deixis.parsing.parser import Parser
from deixis.server.schemas import RasaRequest

FALLBACK_INTENT = "nlu_fallback"
RASA_API_VERSION = "3.6.21"  # the release whose responses these routes follow

_EXTRACTOR_NAME = "Deixis"
_MULTI_INTENT_SEPARATOR = "+"
# As in Rasa, any text after the confidence or the entities is ignored.
_PAYLOAD_PATTERN = re.compile(r"/(?P<intent>[^{@]++)(?:@(?P<confidence>[0-9.]++))?\s*+(?P<entities>\{.*\})?", re.DOTALL)


class _RankedIntent(NamedTuple):
    name: str
    confidence: float


def _decode_raw_body(body: object) -> object:
    """Decode the bytes that FastAPI passes on when the content type is not JSON."""
    try:
        return json.loads(body) if isinstance(body, bytes) else body
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


# The body of `POST /model/parse`. Rasa ignores the content type, and its documented `curl -d` request sends a form's.
RequestBody = Annotated[RasaRequest, BeforeValidator(_decode_raw_body), Body()]


def format_greeting() -> str:
    """Return the plain text with which Rasa answers `GET /`."""
    return f"Hello from Rasa: {RASA_API_VERSION} (API served by Deixis {version('deixis')})"


def create_router(parser: Parser) -> APIRouter:
    """Return the routes `/version` and `/status`, which Rasa's clients and health checks request."""
    router = APIRouter(include_in_schema=False)
    deixis_version = version("deixis")

    @router.get("/version")
    async def get_version() -> dict[str, str]:
        """Return the versions of Deixis and of the Rasa API that it serves."""
        return {
            "version": RASA_API_VERSION,
            "minimum_compatible_version": RASA_API_VERSION,
            "deixis_version": deixis_version,
        }

    @router.get("/status")
    async def get_status() -> dict[str, str | int]:
        """Return the ID of the model, in Rasa's format."""
        model_id = parser.bundle.training.get("fingerprint", "")
        # A parser does not keep its bundle's path, and a local path is of no use to a client.
        return {"model_file": f"deixis-{model_id[:12]}", "model_id": model_id, "num_active_training_jobs": 0}

    return router


def convert_button_payload(text: str, intents: Collection[str]) -> dict[str, Any] | None:
    """Return the message for a payload such as `/intent@0.9{"entity": "value"}`, or None for any other text.

    A Rasa bot relies on its NLU server to parse these payloads. Its domain can have intents without examples, so only
    a name with whitespace has to be among the model's `intents`.
    """
    text = text.strip()
    payload = _PAYLOAD_PATTERN.match(text)
    if not payload:
        return None
    intent_name = payload["intent"].strip()
    if len(intent_name.split()) != 1 and intent_name not in intents:
        return None
    try:
        values_by_entity = json.loads(payload["entities"] or "{}")
        json.dumps(values_by_entity, allow_nan=False)  # NaN and 1e999 load, but cannot be serialized as JSON
    except ValueError, RecursionError:
        values_by_entity = {}  # Rasa also keeps the intent when the entities are malformed
    start, end = payload.span("entities")
    entities = [
        {"entity": name, "value": value, "start": start, "end": end, "extractor": _EXTRACTOR_NAME}
        for name, values in values_by_entity.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    intent = _RankedIntent(intent_name, _parse_confidence(payload["confidence"] or "1"))
    return _build_message(text, [intent], entities, _find_retrieval_intents([intent.name]))


def convert_parse(parse: Parse, threshold: float, intents: Collection[str]) -> dict[str, Any]:
    """Return the message for `parse`, whose alternatives form the intent ranking. `intents` are the model's.

    As in Rasa's FallbackClassifier, an intent below `threshold` stays in the ranking, after `FALLBACK_INTENT`.
    """
    ranking = [
        _RankedIntent(frame.intent, candidate.confidence)
        for candidate in (parse, *parse.alternatives)
        if (frame := _reduce_to_one_intent(candidate.frame, intents))
    ]
    frame = _reduce_to_one_intent(parse.frame, intents)
    if frame is None or parse.confidence < threshold:
        ranking.insert(0, _RankedIntent(FALLBACK_INTENT, threshold))
    entities = [_build_entity(slot, parse.confidence) for slot in frame.all_slots() if slot.spans] if frame else []
    return _build_message(parse.text, ranking, entities, _find_retrieval_intents(intents))


def _reduce_to_one_intent(frame: Frame | None, intents: Collection[str]) -> Frame | None:
    """Convert several commands to the one intent that a Rasa message has.

    That is the bot's multi-intent, such as `affirm+ask_price`, if it has one. Otherwise it is the intent of the main
    command, with only the slots of the commands that have that intent.
    """
    if frame is None or frame.intent != COMBINE:
        return frame
    commands = [command for command in frame.commands() if command.intent != COMBINE]
    if not commands:
        return None
    intent = _find_multi_intent(commands, intents)
    if intent is None:
        intent = _select_main_command(frame).intent
        commands = [command for command in commands if command.intent == intent]
    return Frame(intent, tuple(slot for command in commands for slot in command.slots))


def _find_multi_intent(commands: Sequence[Frame], intents: Collection[str]) -> str | None:
    """Return the name in `intents` that joins the intents of `commands`, preferably in their order."""
    name = _MULTI_INTENT_SEPARATOR.join(command.intent for command in commands)
    if name in intents:
        return name
    parts = set(name.split(_MULTI_INTENT_SEPARATOR))
    return next((intent for intent in intents if set(intent.split(_MULTI_INTENT_SEPARATOR)) == parts), None)


def _select_main_command(frame: Frame) -> Frame:
    """Return a command of a COMBINE frame. Prefer one with slots, then the one with the most words, then the last."""
    candidates = [(slot.text, command) for slot in frame.slots for command in slot.intents if command.intent != COMBINE]
    _, command = max(reversed(candidates), key=lambda pair: (bool(pair[1].slots), len(split_words(pair[0]))))
    return command


def _parse_confidence(literal: str) -> float:
    """As in Rasa, limit the confidence to 1, and return 0 for a malformed number such as "0.5.1"."""
    try:
        return min(float(literal), 1.0)
    except ValueError:
        return 0.0


def _find_retrieval_intents(intents: Iterable[str]) -> list[str]:
    """Return the sorted, distinct prefixes of the intents that have a response key: `faq` for `faq/ask_hours`."""
    return sorted({_remove_response_key(intent) for intent in intents if "/" in intent})


def _build_entity(slot: Slot, confidence: float) -> dict[str, Any]:
    fields = {
        "entity": slot.name,
        "start": min(start for start, _ in slot.spans),
        "end": max(end for _, end in slot.spans),
        "value": slot.value,
        "role": slot.role,
        "group": slot.group,
        "confidence_entity": confidence,
        "extractor": _EXTRACTOR_NAME,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _build_message(
    text: str, ranking: list[_RankedIntent], entities: list[dict[str, Any]], retrieval_intents: list[str]
) -> dict[str, Any]:
    intents = _deduplicate_ranking(intent._replace(name=_remove_response_key(intent.name)) for intent in ranking)
    intent_ranking = [{"name": intent.name, "confidence": intent.confidence} for intent in intents]
    message: dict[str, Any] = {
        "text": text,
        "intent": intent_ranking[0],
        "entities": entities,
        "intent_ranking": intent_ranking,
    }
    if retrieval_intents:
        selectors = {
            name: selector for name in retrieval_intents if (selector := _build_response_selector(name, ranking))
        }
        message["response_selector"] = {"all_retrieval_intents": retrieval_intents, **selectors}
        if selector := selectors.get(intents[0].name):
            full_name = selector["response"]["intent_response_key"]
            message["intent"] = {**intent_ranking[0], "full_retrieval_intent_name": full_name}
    return message


def _build_response_selector(retrieval_intent: str, ranking: list[_RankedIntent]) -> dict[str, Any] | None:
    intents = _deduplicate_ranking(intent for intent in ranking if intent.name.startswith(f"{retrieval_intent}/"))
    if not intents:
        return None
    responses = [{"intent_response_key": intent.name, "confidence": intent.confidence} for intent in intents]
    return {"response": {**responses[0], "utter_action": f"utter_{intents[0].name}"}, "ranking": responses}


def _deduplicate_ranking(ranking: Iterable[_RankedIntent]) -> list[_RankedIntent]:
    """Keep the first entry for each name."""
    intents_by_name: dict[str, _RankedIntent] = {}
    for intent in ranking:
        intents_by_name.setdefault(intent.name, intent)
    return list(intents_by_name.values())


def _remove_response_key(intent: str) -> str:
    return intent.partition("/")[0]
