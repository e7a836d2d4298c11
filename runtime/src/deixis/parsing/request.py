"""Parse options, and their validation against a model."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from deixis.core.context import Context
from deixis.core.errors import OptionError
from deixis.core.frame import COMBINE
from deixis.core.limits import MAX_BEAM
from deixis.core.options import DEFAULT_BEAM, PARAPHRASE_MODES
from deixis.decoding.schema import Schema
from deixis.lexicon import KnownValues, Lexicon, LexiconCache

if TYPE_CHECKING:
    from deixis.paraphrase import Policy


class Options(TypedDict, total=False):
    """The keyword arguments of `Parser.parse`, `Parser.parse_batch` and `Parser.parse_transcripts`."""

    beam: int  # beam width; 1 is greedy
    n_best: int  # above 1, fills `Parse.alternatives`
    threshold: float  # a parse with a lower confidence is declined
    intents: Iterable[str] | None  # a command with any other intent is declined
    entities: KnownValues | Lexicon | None  # additional known values, by slot name
    resolve: bool  # resolves typed slots to numbers, durations and times
    now: datetime | None  # the time-zone-aware reference time of relative dates; implies `resolve`
    paraphrase: str  # one of PARAPHRASE_MODES
    gate: float | None  # an utterance with a lower gate score is paraphrased; defaults to the mode's own gate
    context: Context | None  # the previous turn, which the text may answer or follow up; disables `paraphrase`


class Request(NamedTuple):
    """Validated options, with every default applied."""

    beam: int
    n_best: int
    threshold: float
    intents: frozenset[str] | None
    lexicon: Lexicon
    now: datetime | None  # None disables typed values
    policy: Policy | None  # None disables the paraphrase fallback
    context_ids: tuple[int, ...] = ()  # values of `Schema.context_ids`; empty without a dialogue context


class OptionValidator:
    """Validates options against the labels in `schema`.

    Every request uses `model_lexicon` extended by `user_lexicon`, and then by its own `entities`.
    """

    def __init__(self, schema: Schema, model_lexicon: Lexicon, user_lexicon: Lexicon | None) -> None:
        self._schema, self._vocabulary, self._lexicon_cache = schema, schema.vocabulary, LexiconCache()
        self._lexicon = self._extend_lexicon(model_lexicon, user_lexicon)

    def validate_options(
        self,
        get_policy: Callable[[str, float | None], Policy | None],
        /,
        beam: int = DEFAULT_BEAM,
        n_best: int = 1,
        threshold: float = 0.0,
        intents: Iterable[str] | None = None,
        entities: KnownValues | Lexicon | None = None,
        resolve: bool = False,
        now: datetime | None = None,
        paraphrase: str = "off",
        gate: float | None = None,
        context: Context | None = None,
    ) -> Request:
        """Convert `Options` to a request, or raise `OptionError`.

        `get_policy(paraphrase, gate)` validates those two options. It is called only if `paraphrase` is not "off".
        """
        for name, value in (("beam", beam), ("n_best", n_best)):
            if not isinstance(value, int) or not 1 <= value <= MAX_BEAM:
                raise OptionError(f"{name} must be an integer from 1 to {MAX_BEAM}; got {value!r}")
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise OptionError(f"threshold must be a number from 0 to 1; got {threshold!r}")
        if intents is not None:
            if isinstance(intents, str) or not isinstance(intents, Iterable):
                raise OptionError(f"intents must be an iterable of intent names; got {type(intents).__name__}")
            intents = frozenset(intents)
            check_labels_exist("intent", intents, self._vocabulary.intents)
        if now is not None and (not isinstance(now, datetime) or now.utcoffset() is None):
            raise OptionError(f"now must be a datetime with a time zone; got {now!r}")
        if resolve or now:
            from deixis.values import get_local_now  # raises MissingExtraError before any text is parsed

            now = now or get_local_now()
        lexicon = self._extend_lexicon(self._lexicon, None if entities is None else self._lexicon_cache.get(entities))
        if paraphrase == "off" and gate is not None:
            modes = ", ".join(mode for mode in PARAPHRASE_MODES if mode != "off")
            raise OptionError(f"gate={gate!r} requires paraphrase to be one of {modes}; got 'off'")
        policy = None if paraphrase == "off" else get_policy(paraphrase, gate)
        context_ids = () if context is None else self._get_context_ids(context)
        if context_ids:
            policy = None  # the generators are trained on whole commands, and would expand an answer into one
        return Request(max(beam, n_best), n_best, threshold, intents, lexicon, now, policy, context_ids)

    def _get_context_ids(self, context: Context) -> tuple[int, ...]:
        if not (
            isinstance(context, Context) and isinstance(context.intent, str) and isinstance(context.slot, str | None)
        ):
            raise OptionError(f"context must be a deixis.Context of an intent name and a slot name; got {context!r}")
        if context.intent == COMBINE:
            raise OptionError(f"the intent of context must be that of one command; got {COMBINE!r}")
        keys = [("intent", context.intent)]
        check_labels_exist("intent", frozenset([context.intent]), self._vocabulary.intents)
        if context.slot is not None:
            check_labels_exist("slot", frozenset([context.slot]), self._vocabulary.public_slot_names)
            if context.slot in self._vocabulary.slot_names:  # a constant has no hint
                keys.append(("slot", context.slot))
        if not self._schema.has_context:
            raise OptionError(
                "context requires a model that was trained with dialogue contexts: "
                "retrain this one with `deixis train` and the default preset"
            )
        return tuple(self._schema.context_ids[key] for key in keys)

    def _extend_lexicon(self, lexicon: Lexicon, extension: Lexicon | None) -> Lexicon:
        if extension is None:
            return lexicon
        qualified_keys = extension.slot_names.difference(slot_names := self._vocabulary.public_slot_names)
        check_labels_exist("slot", frozenset(map(lexicon.get_slot_name, qualified_keys)), slot_names)
        return lexicon + extension


def check_labels_exist(kind: str, names: frozenset[str], model_names: list[str]) -> None:
    """Raise `OptionError` unless all `names` are in `model_names`. `kind` is "intent" or "slot"."""
    if unknown_names := names.difference(model_names):
        name = min(map(repr, unknown_names))
        raise OptionError(f"the model has no {kind} {name}: `deixis inspect BUNDLE` lists its labels")
