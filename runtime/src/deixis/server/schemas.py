"""Request and response bodies. The response models only generate the OpenAPI schema; `Parse.to_dict` writes the JSON.

Class names are OpenAPI schema names, on which generated clients depend. Docstrings are the schemas' descriptions.
"""

from datetime import UTC, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, Field, GetCoreSchemaHandler

from deixis.core import context as dialogue
from deixis.core.limits import MAX_BEAM
from deixis.core.options import ParaphraseMode

MAX_BATCH_SIZE = 1024

_ERROR_SCHEMA_NAME = "Refusal"  # the published name of `ErrorResponse`

# The bounds are far enough inside the range of `datetime` that a time zone conversion cannot overflow.
_ReferenceTime = Annotated[
    AwareDatetime, Field(gt=datetime(1000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]


class Context(BaseModel, extra="forbid"):
    """The previous turn of a dialogue, which the utterance may answer or follow up."""

    intent: str
    slot: str | None = Field(None, description="The slot that the application asked for.")


class Options(BaseModel, extra="forbid"):
    """The parse options of a request. A null or omitted option takes the server's default."""

    beam: int | None = Field(None, ge=1, le=MAX_BEAM)
    n_best: int | None = Field(None, ge=1, le=MAX_BEAM, description="The number of parses, including the best.")
    threshold: float | None = Field(None, ge=0, le=1, description="Decline parses with a lower confidence.")
    intents: list[str] | None = Field(None, description="Decline utterances with any other intent.")
    entities: dict[str, list[str] | dict[str, list[str]]] | None = Field(
        None,
        description="Known values by SLOT or SLOT.LIST: a list of values, or a map from each value to its synonyms.",
    )
    resolve: bool | None = Field(None, description="Resolve numbers, quantities, durations, dates and times.")
    now: _ReferenceTime | None = Field(None, description="The reference time of relative dates. Implies `resolve`.")
    timezone: ZoneInfo | None = Field(None, description="The IANA time zone of resolved values. Implies `resolve`.")
    paraphrase: ParaphraseMode | None = Field(None, description="Also parse paraphrases of utterances below `gate`.")
    gate: float | None = Field(None, ge=0, le=1, description="Paraphrase utterances that score below this value.")
    context: Context | None = None

    def to_parser_options(self) -> dict[str, Any]:
        """Return the options that are set, as keyword arguments of `Parser.parse`. `timezone` is merged into `now`."""
        options = {name: getattr(self, name) for name in Options.model_fields}
        if timezone := options.pop("timezone"):
            options["now"] = (self.now or datetime.now(UTC)).astimezone(timezone)
        if self.context:
            options["context"] = dialogue.Context(self.context.intent, self.context.slot)
        return {name: value for name, value in options.items() if value is not None}


class ParseRequest(Options):
    """One utterance and its parse options."""

    text: str


class BatchRequest(Options):
    """Several utterances, and the parse options that apply to all of them."""

    texts: list[str] = Field(max_length=MAX_BATCH_SIZE)


class RasaRequest(BaseModel):
    """A request from a Rasa bot. Its other fields, `token` and `message_id`, are ignored."""

    text: str


class Slot(BaseModel, extra="forbid"):
    """An argument of an intent. It may contain nested intents."""

    name: str
    text: str
    spans: list[tuple[int, int]] = Field(description="Half-open ranges, in code points of the request's text.")
    value: Any
    candidates: list[Any] = Field([], description="The readings of an ambiguous typed value.")
    role: str | None = None
    group: str | None = None
    list_name: str | None = Field(None, alias="list", description="The list that supplies the value, if it is named.")
    intents: list[Frame] = []


class Frame(BaseModel, extra="forbid"):
    """A nested intent and its slots. It has `spans` only if it covers less than its parent slot."""

    intent: str
    slots: list[Slot]
    spans: list[tuple[int, int]] | None = None


class Paraphrase(BaseModel, extra="forbid"):
    """A paraphrase of the utterance, and the name of the generator that produced it."""

    text: str
    generator: str


class Parse(BaseModel, extra="forbid"):
    """The intent, slots and confidence of an utterance, or the reason why it was declined."""

    text: str
    intent: str | None = Field(description="Null when the utterance is declined.")
    confidence: float
    slots: list[Slot]
    reason: str | None = Field(None, description="Why the utterance was declined.")
    paraphrase: Paraphrase | None = Field(None, description="The paraphrase whose parse replaced that of `text`.")
    alternatives: list[Parse] = []


class ErrorResponse(BaseModel, extra="forbid", title=_ERROR_SCHEMA_NAME):
    """A one-line message that names the invalid field or option."""

    detail: str

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /) -> Any:
        # pydantic derives the key in `components.schemas` from `ref`, which defaults to the class name.
        return {**handler.resolve_ref_schema(handler(source)), "ref": _ERROR_SCHEMA_NAME}
