"""The router, which parses a turn, merges it with the earlier ones, and calls the handlers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Unpack

from deixis.core import reasons
from deixis.core.context import Context
from deixis.core.errors import OptionError
from deixis.core.frame import COMBINE, Frame, Slot, get_argument_name
from deixis.core.result import Parse
from deixis.decoding.vocabulary import Vocabulary
from deixis.parsing.parser import Parser
from deixis.parsing.request import Options, check_labels_exist
from deixis.parsing.slot_values import collect_slot_types
from deixis.routing.conversion import SlotConverter
from deixis.routing.handler import Handler, Problem, to_snake_case
from deixis.routing.merging import is_elliptical, merge_turn, select_by_day_part

DEFAULT_THRESHOLD = 0.7


@dataclass(frozen=True, slots=True)
class DispatchResult:
    """The outcome of one turn. Handlers were called only if `status` is "handled"."""

    status: Literal["handled", "incomplete", "declined"]
    parse: Parse  # of this turn alone
    values: tuple[Any, ...] = ()  # what each command's handler returned
    context: Context | None = None  # for the next turn of the same conversation
    reason: str | None = None  # set unless handled; a constant of `deixis.core.reasons`
    argument: str | None = None  # the name of the parameter to ask for
    candidates: tuple[Any, ...] = ()  # the values of that parameter to offer, if they are known
    slot: Slot | None = None  # the slot that is ambiguous, invalid or without a parameter

    @property
    def value(self) -> Any:
        """What the last handler returned, or None if no handler was called."""
        return self.values[-1] if self.values else None


class Router:
    """Calls the function that is registered for each command's intent.

    `options` are the default parse options; `threshold` defaults to 0.7. A router holds no dialogue state, so one
    instance serves any number of conversations and threads.
    """

    def __init__(self, parser: Parser, **options: Unpack[Options]) -> None:
        if "context" in options:
            raise OptionError("context belongs to one conversation: pass it to `dispatch`, not to Router")
        self.parser = parser
        self._options: Options = {"threshold": DEFAULT_THRESHOLD, **options}
        parser.parse_batch([], **self._options)  # validates the options
        self._handlers: dict[str, Handler] = {}
        self._slot_types = collect_slot_types(parser.bundle.entities)
        slot_labels = [label for label in parser.bundle.schema.labels if label.kind == "slot"]
        slot_labels += Vocabulary(parser.bundle.schema.labels).constant_labels
        labels = {get_argument_name(label.name, label.role): label for label in slot_labels}
        self._labels = {to_snake_case(name): label for name, label in labels.items()} | labels

    def intent[F: Callable[..., Any]](self, name: str, *, ignore: Iterable[str] = ()) -> Callable[[F], F]:
        """Return a decorator that registers a function as the handler of the intent `name`.

        Each parameter takes the slot of its name, in snake case, converted to its annotation. A command that has any
        other slot is declined, unless `ignore` names that slot. Raises `OptionError` for an unknown intent or slot.
        """
        if not isinstance(name, str) or name == COMBINE:
            raise OptionError(f'name must be the intent of one command, as in @router.intent("NAME"); got {name!r}')
        if isinstance(ignore, str):
            raise OptionError(f"ignore must be an iterable of slot names; got the str {ignore!r}")
        ignored_slots = frozenset(ignore)
        check_labels_exist("intent", frozenset([name]), self.parser.intents)
        check_labels_exist("slot", ignored_slots, self.parser.slot_names)

        def register_handler(function: F) -> F:
            if name in self._handlers:
                raise OptionError(f"the intent {name!r} already has a handler")
            handler = Handler(function, self._labels, ignored_slots)
            if handler.needs_resolution:
                self.parser.parse_batch([], resolve=True)  # raises MissingExtraError before any text is dispatched
            self._handlers[name] = handler
            return function

        return register_handler

    def dispatch(self, utterance: str | Iterable[tuple[str, float]], **options: Unpack[Options]) -> DispatchResult:
        """Parse a text or a recognizer's n-best list, and call its commands' handlers in order if all are complete.

        Pass the previous result's `context` to continue a dialogue. An exception from a handler propagates.
        """
        options = self._options | options
        if not options.get("now") and any(handler.needs_resolution for handler in self._handlers.values()):
            from deixis.values import get_local_now

            options["now"] = get_local_now()
        if isinstance(utterance, Iterator):
            utterance = list(utterance)  # it may be parsed twice
        parse_utterance: Callable[..., Parse] = (
            self.parser.parse if isinstance(utterance, str) else self.parser.parse_transcripts
        )
        parse = parse_utterance(utterance, **options)
        converter = SlotConverter(self._slot_types, options.get("now"))
        context = options.get("context")
        if context and (commands := self._continue_dialogue(parse, context, converter, options)) is not None:
            return self._run_commands(parse, commands, converter)
        if context and parse.frame:  # a context relaxes out-of-scope rejection, which a new command must pass in full
            parse = parse_utterance(utterance, **(options | {"context": None}))
        return self._run_commands(parse, parse.frame.commands() if parse.frame else (), converter)

    def _continue_dialogue(
        self, parse: Parse, context: Context, converter: SlotConverter, options: Options
    ) -> list[Frame] | None:
        """Return the commands of `context` updated by `parse`, or None if `parse` does not continue them."""
        if not (handler := self._handlers.get(context.intent)):
            return None
        commands = list(context.commands or [Frame(context.intent)])
        command = commands[context.command_index]
        binding = handler.bind_command(command, converter)
        problem = binding if isinstance(binding, Problem) else None
        merged_command = select_by_day_part(command, problem, parse.text, converter) if problem else None
        if not merged_command:
            if not parse.frame or parse.intent != context.intent:
                return None
            is_answer = any(slot.name == context.slot for slot in parse.slots)
            if not is_answer and self._is_whole_command(parse.frame, parse.text, options):
                return None
            if not parse.slots and not problem:
                return []  # "okay" must not repeat a command that was already handled
            merged_command = merge_turn(command, parse.frame, parse.text, handler.parameters, problem, converter)
        commands[context.command_index] = merged_command
        return commands

    def _is_whole_command(self, frame: Frame, text: str, options: Options) -> bool:
        """Return whether `text` has the intent of `frame` even without a context, and so inherits no slots."""
        options = options | {"context": None, "threshold": 0.0}
        return not is_elliptical(frame, text) and self.parser.parse(text, **options).intent == frame.intent

    def _run_commands(self, parse: Parse, commands: Sequence[Frame], converter: SlotConverter) -> DispatchResult:
        if not commands:
            return DispatchResult("declined", parse, reason=parse.reason or reasons.OUT_OF_SCOPE)
        if any(command.intent not in self._handlers for command in commands):
            return DispatchResult("declined", parse, reason=reasons.NO_HANDLER)
        handlers = [self._handlers[command.intent] for command in commands]
        calls, questions = [], []
        for index, (handler, command) in enumerate(zip(handlers, commands, strict=True)):
            match handler.bind_command(command, converter):
                case Problem(reason, None, slot):
                    return DispatchResult("declined", parse, reason=reason, slot=slot)
                case Problem(reason, parameter, slot, candidates) if parameter:
                    context = Context(
                        command.intent, parameter.label.name, commands=tuple(commands), command_index=index
                    )
                    questions.append(
                        DispatchResult("incomplete", parse, (), context, reason, parameter.name, candidates, slot)
                    )
                case dict(arguments):
                    calls.append((handler.function, arguments))
        if questions:
            return questions[0]
        values = tuple([function(**arguments) for function, arguments in calls])
        follow_up_context = Context(commands[-1].intent, commands=(commands[-1],))
        return DispatchResult(
            "handled", parse, values, follow_up_context if self.parser.bundle.schema.has_context else None
        )
