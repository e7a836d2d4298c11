"""A client that makes a Rasa server usable as the fallback's base parser."""

import json
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from deixis.core.errors import DeixisError, OptionError
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse
from deixis.paraphrase.assessment import Assessment

NO_INTENT_REASON = "Rasa gave no intent"


class RasaError(DeixisError, ConnectionError):
    """The server is unreachable, or its response is not a Rasa message."""


class RasaServer:
    """A client of `rasa run --enable-api` at `url`. `timeout` is in seconds.

    Rasa returns no word probabilities, so the lm generator cannot be used with it.
    """

    def __init__(self, url: str, token: str | None = None, timeout: float = 10.0) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise OptionError(f"url must start with http:// or https://; got {url!r}")
        self.url, self.timeout = f"{url.rstrip('/')}/model/parse", timeout
        self._query = f"?{urlencode({'token': token})}" if token else ""
        self._opener = build_opener(ProxyHandler({}))  # ignore proxy settings, so that utterances go only to `url`

    def assess(self, text: str) -> Assessment:
        """Post `text` to `/model/parse`, and use Rasa's confidence as the intent probability. Raises `RasaError`."""
        body = json.dumps({"text": text}).encode()
        request = Request(self.url + self._query, body, {"Content-Type": "application/json"})
        try:
            with self._opener.open(request, timeout=self.timeout) as response:
                parse = _convert_message(text, json.load(response))
        except (OSError, HTTPException) as error:
            raise RasaError(f"{self.url}: {error}") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise RasaError(f"the response from {self.url} is not a Rasa message") from error
        return Assessment(parse, parse.confidence)


def _convert_message(text: str, message: dict[str, Any]) -> Parse:
    intent = message["intent"] or {}
    if intent.get("name") in (None, "nlu_fallback"):
        return Parse(text, None, reason=NO_INTENT_REASON)
    offset = max(text.find(message["text"]), 0)  # Rasa's spans are relative to the stripped text
    slots = [
        Slot.from_spans(
            text,
            entity["entity"],
            [(offset + entity["start"], offset + entity["end"])],
            value=entity.get("value"),
            role=entity.get("role"),
            group=entity.get("group"),
        )
        for entity in message["entities"]
    ]
    return Parse(text, Frame(_get_full_intent_name(message), tuple(slots)), float(intent["confidence"]))


def _get_full_intent_name(message: dict[str, Any]) -> str:
    """Return the intent as the training data names it: `faq/hours` for the retrieval intent `faq`."""
    intent = message["intent"]
    selector = (message.get("response_selector") or {}).get(intent["name"]) or {}
    response_key = (selector.get("response") or {}).get("intent_response_key")  # Rasa 2 sends only this one
    return str(intent.get("full_retrieval_intent_name") or response_key or intent["name"])
