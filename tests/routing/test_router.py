"""The router's logic, on a stub parser whose input is annotated: "INTENT words [SLOT value] [SLOT:role value]"."""

import pickle
import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from enum import Enum
from types import SimpleNamespace
from typing import Literal
from zoneinfo import ZoneInfo

import pytest

from deixis import Context, Frame, Parse, Router, Slot
from deixis.core import reasons
from deixis.core.dataset import Entity
from deixis.core.errors import OptionError
from deixis.core.frame import COMBINE
from deixis.decoding.vocabulary import Label
from deixis.lexicon import Lexicon
from deixis.parsing.slot_values import resolve_slot_values

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2027, 6, 9, 14, 20, tzinfo=ZONE)  # a Wednesday
SLOT_TYPES = {"DATE_TIME": "time", "level": "quantity"}


def at(day, hour, minute=0):
    return datetime(2027, 6, day, hour, minute, tzinfo=ZONE)


class StubParser:
    """A text without an intent takes that of its context. Without either it is declined."""

    intents = ("CREATE_TIMER", "ALARM", "OTHER")
    slot_names = ("DATE_TIME", "METHOD_TIMER", "TIMER_NAME", "untyped", "level", "city", "from")

    def __init__(self):
        labels = [Label("slot", name) for name in self.slot_names] + [Label("slot", "city", r) for r in ("from", "to")]
        entities = [Entity(name, type=kind) for name, kind in SLOT_TYPES.items()]
        self.bundle = SimpleNamespace(schema=SimpleNamespace(labels=labels, has_context=True), entities=entities)

    def parse_batch(self, texts, **options):
        return []

    def parse(self, text, context=None, now=None, threshold=0.0):
        self.last_threshold = threshold
        if " & " in text:
            frames = [self.parse(part, now=now).frame for part in text.split(" & ")]
            return Parse(text, Frame(COMBINE, tuple(Slot(COMBINE, "", (), "", (frame,)) for frame in frames)), 0.9)
        intent = text.split()[0] if text.split()[0] in self.intents else context and context.intent
        if not intent or text == "never mind":
            return Parse(text, None, reason=reasons.RETRACTED if intent else reasons.OUT_OF_SCOPE)
        slots = []
        while match := re.search(r"\[(\w+)(?::(\w+))? (.*?)]", text):
            text = text[: match.start()] + match[3] + text[match.end() :]
            slots.append(
                Slot.from_spans(text, match[1], [(match.start(), match.start() + len(match[3]))], role=match[2])
            )
        return Parse(text, resolve_slot_values(Frame(intent, tuple(slots)), Lexicon(), SLOT_TYPES, now), 0.9)


class Speed(Enum):
    LOW = 1
    VERY_HIGH = "turbo"


@pytest.fixture
def router():
    router = Router(StubParser(), now=NOW)
    router.calls = []

    @router.intent("CREATE_TIMER")
    def start_timer(date_time: timedelta, timer_name: str | None = None):
        router.calls.append("timer")
        return date_time, timer_name

    @router.intent("ALARM", ignore=["TIMER_NAME"])
    def set_alarm(date_time: datetime):
        router.calls.append("alarm")
        return date_time

    return router


def run_dialogue(router, *texts):
    context = None
    for text in texts:
        result = router.dispatch(text, context=context)
        context = result.context
    return result


def dispatch_slots(annotation, slot_name, *texts):
    router = Router(StubParser(), now=NOW)
    namespace = {"annotation": annotation}
    exec(f"def handle({slot_name.lower()}: annotation): return {slot_name.lower()}", namespace)
    router.intent("OTHER")(namespace["handle"])
    return router.dispatch(" ".join(["OTHER", *(f"[{slot_name} {text}]" for text in texts)]))


@pytest.mark.parametrize(
    ("annotation", "slot_name", "texts", "expected"),
    [
        (timedelta, "DATE_TIME", ["for ten minutes"], timedelta(minutes=10)),
        (timedelta, "DATE_TIME", ["in ten minutes"], timedelta(minutes=10)),
        (timedelta, "untyped", ["an hour"], timedelta(hours=1)),
        (datetime, "DATE_TIME", ["ten minutes"], at(9, 14, 30)),
        (datetime, "DATE_TIME", ["on Friday", "at 6 am"], at(11, 6)),
        (date, "DATE_TIME", ["tomorrow"], date(2027, 6, 10)),
        (date | datetime, "DATE_TIME", ["at 5 pm"], at(9, 17)),
        (time, "DATE_TIME", ["at 5 pm"], time(17)),
        (str | date, "DATE_TIME", ["Friday"], date(2027, 6, 11)),
        (date | str, "DATE_TIME", ["later"], "later"),
        (str, "DATE_TIME", ["tomorrow"], "tomorrow"),
        (dict, "level", ["50 percent"], {"amount": 50, "unit": "percent"}),
        (int, "level", ["fifty"], 50),
        (int, "untyped", ["zero"], 0),
        (float, "untyped", ["21.5"], 21.5),
        (bool, "untyped", ["false"], False),
        (Literal["low", "high"], "untyped", ["High"], "high"),
        (Speed, "untyped", ["very high"], Speed.VERY_HIGH),
        (Speed, "untyped", ["turbo"], Speed.VERY_HIGH),
        (list[str], "untyped", ["milk", "eggs"], ["milk", "eggs"]),
        (list[date], "DATE_TIME", ["Friday and Sunday"], [date(2027, 6, 11), date(2027, 6, 13)]),
        (int | None, "untyped", [], None),
    ],
)
def test_slots_convert_to_annotation(annotation, slot_name, texts, expected):
    result = dispatch_slots(annotation, slot_name, *texts)
    assert (result.status, result.value, type(result.value)) == ("handled", expected, type(expected))


@pytest.mark.parametrize(
    ("annotation", "slot_name", "text"),
    [
        (timedelta, "DATE_TIME", "seven"),
        (timedelta | None, "DATE_TIME", "a few minutes"),
        (datetime, "DATE_TIME", "tomorrow"),
        (datetime, "DATE_TIME", "before 5 pm"),
        (datetime, "DATE_TIME", "every day at 5 pm"),
        (date, "DATE_TIME", "tomorrow morning"),
        (time, "DATE_TIME", "Friday at 5 pm"),
        (int, "untyped", "21.5"),
        (int, "level", "70 degrees"),
        (Literal["low"], "untyped", "medium"),
    ],
)
def test_lossy_conversion_is_asked_for_again(annotation, slot_name, text):
    result = dispatch_slots(annotation, slot_name, text)
    assert (result.status, result.reason, result.slot.text) == ("incomplete", reasons.INVALID_ARGUMENT, text)


def test_question_lists_candidates():
    assert dispatch_slots(datetime, "DATE_TIME", "at seven").candidates == (at(10, 7), at(9, 19))
    assert dispatch_slots(str, "untyped", "milk", "eggs").candidates == ("milk", "eggs")
    assert dispatch_slots(Speed, "untyped").candidates == tuple(Speed)


def test_missing_argument_returns_context_that_holds_the_only_state(router):
    pasta = router.dispatch("CREATE_TIMER set a [TIMER_NAME pasta] [METHOD_TIMER timer]")
    eggs = router.dispatch("CREATE_TIMER [TIMER_NAME egg]")
    assert (pasta.status, pasta.reason, pasta.argument) == ("incomplete", reasons.MISSING_ARGUMENT, "date_time")
    assert (pasta.context, router.calls) == (Context("CREATE_TIMER", "DATE_TIME"), [])
    for context, name in [
        (pickle.loads(pickle.dumps(pasta.context)), "pasta"),
        (eggs.context, "egg"),
        (Context("CREATE_TIMER", "DATE_TIME"), None),
    ]:
        assert router.dispatch("[DATE_TIME ten minutes]", context=context).value == (timedelta(minutes=10), name)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["tomorrow at 6 pm", "make it [DATE_TIME 7 pm]"], at(10, 19)),
        (["tomorrow at 6 pm", "[DATE_TIME 7 pm]", "[DATE_TIME 8 pm]"], at(10, 20)),
        (["at 6 pm", "what about [DATE_TIME Friday]"], at(11, 18)),
        (["at 6 am", "[DATE_TIME 7 pm]"], at(9, 19)),
        (["on Friday", "[DATE_TIME 6 am]"], at(11, 6)),
        (["Friday evening", "[DATE_TIME seven]"], at(11, 19)),
        (["Friday at seven", "[DATE_TIME 7 pm]"], at(11, 19)),
        (["Friday at seven", "P.M."], at(11, 19)),
        (["on Friday", "[DATE_TIME seven]", "in the morning"], at(11, 7)),
        (["Friday at 6 pm", "[DATE_TIME in ten minutes]"], at(9, 14, 30)),
        (["next week", "[DATE_TIME 7 pm]"], None),
        (["next week", "[DATE_TIME 7 pm]", "[DATE_TIME Monday at 7 pm]"], at(14, 19)),
    ],
)
def test_later_turn_keeps_the_day_or_time_that_it_does_not_state(router, texts, expected):
    assert run_dialogue(router, f"ALARM [DATE_TIME {texts[0]}]", *texts[1:]).value == expected


def test_follow_up_inherits_slots_and_whole_command_does_not(router):
    first = "CREATE_TIMER [TIMER_NAME pasta] [DATE_TIME ten minutes]"
    assert run_dialogue(router, first, "make it [DATE_TIME an hour]").value == (timedelta(hours=1), "pasta")
    assert run_dialogue(router, first, "CREATE_TIMER start [DATE_TIME an hour]").value == (timedelta(hours=1), None)
    assert run_dialogue(router, first, "CREATE_TIMER start").status == "incomplete"
    assert run_dialogue(router, "CREATE_TIMER", "ALARM [DATE_TIME at 5 pm]").value == at(9, 17)


def test_turn_without_slots_repeats_no_command(router):
    assert run_dialogue(router, "ALARM [DATE_TIME at 5 pm]", "okay").status == "declined"
    assert router.calls == ["alarm"]


def test_other_intent_is_dispatched_only_if_it_parses_without_the_context(router, monkeypatch):
    alarm = router.parser.parse("ALARM [DATE_TIME at 5 pm]", now=NOW)
    declined = Parse(alarm.text, None, reason=reasons.OUT_OF_SCOPE)
    monkeypatch.setattr(router.parser, "parse", lambda text, context, **options: alarm if context else declined)
    assert router.dispatch("at 5 pm", context=Context("CREATE_TIMER")).status == "declined"


def test_dismissal_ends_the_dialogue(router):
    result = run_dialogue(router, "CREATE_TIMER", "never mind")
    assert (result.status, result.reason, result.context) == ("declined", reasons.RETRACTED, None)


def test_several_commands_run_in_order_once_all_are_complete(router):
    question = router.dispatch("ALARM [DATE_TIME at 5 pm] & CREATE_TIMER")
    assert (question.context, router.calls) == (Context("CREATE_TIMER", "DATE_TIME"), [])
    result = router.dispatch("[DATE_TIME an hour]", context=question.context)
    assert result.values == (at(9, 17), (timedelta(hours=1), None))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ALARM [DATE_TIME at 5 pm] & OTHER", reasons.NO_HANDLER),
        ("ALARM [DATE_TIME at 5 pm] [untyped on weekdays]", reasons.UNHANDLED_SLOT),
        ("CREATE_TIMER [METHOD_TIMER stopwatch]", reasons.UNHANDLED_SLOT),
        ("CREATE_TIMER & ALARM [untyped on weekdays]", reasons.UNHANDLED_SLOT),
        ("gibberish", reasons.OUT_OF_SCOPE),
    ],
)
def test_declined_utterance_calls_no_handler(router, text, reason):
    result = router.dispatch(text)
    assert (result.status, result.reason, router.calls) == ("declined", reason, [])


def test_ignored_slot_does_not_decline(router):
    assert router.dispatch("ALARM [TIMER_NAME gym] [DATE_TIME at 5 pm]").value == at(9, 17)


def test_bare_answer_takes_the_role_that_was_asked_for(router):
    router.intent("OTHER")(lambda city_from, city_to, from_=None: (city_from, city_to))
    assert run_dialogue(router, "OTHER [city:from Oslo]", "[city:from Porto]").value == ("Oslo", "Porto")


def test_threshold_has_a_default_that_a_call_overrides(router):
    router.dispatch("OTHER")
    assert router.parser.last_threshold == 0.7
    router.dispatch("OTHER", threshold=0.2)
    assert router.parser.last_threshold == 0.2


def test_registration_errors_name_the_cause(router):
    def handle_set(untyped: set[str]): ...

    for register, message in [
        (lambda: router.intent("TIMER"), "no intent 'TIMER'"),
        (lambda: router.intent(handle_set), "name must be the intent"),
        (lambda: router.intent("OTHER", ignore=["town"]), "no slot 'town'"),
        (lambda: router.intent("ALARM")(lambda: None), "already has a handler"),
        (lambda: router.intent("OTHER")(lambda datetime: None), "'datetime' .* did you mean 'date_time'"),
        (lambda: router.intent("OTHER")(lambda **slots: None), "'slots' .* named keyword parameter"),
        (lambda: router.intent("OTHER")(handle_set), r"'untyped' of handle_set .* got set\[str\]"),
    ]:
        with pytest.raises(OptionError, match=message):
            register()


def test_router_runs_on_a_model_without_contexts(home_parser):
    router = Router(home_parser)
    router.intent("light_on")(lambda room: room)
    assert router.dispatch("turn on the kitchen light").value == "kitchen"
    assert router.dispatch([("turn on the kitchen light", -0.1)]).value == "kitchen"
    assert router.dispatch("turn on the kitchen light").context is None


def test_tool_calls_have_one_entry_for_each_command():
    parser = StubParser()
    parse = parser.parse("ALARM [DATE_TIME tomorrow] & OTHER [city:to Oslo] [untyped a] [untyped b]", now=NOW)
    assert parse.to_tool_calls() == [
        {"name": "ALARM", "arguments": {"DATE_TIME": {"date": "2027-06-10"}}},
        {"name": "OTHER", "arguments": {"city_to": "Oslo", "untyped": ["a", "b"]}},
    ]
    assert replace(parse, frame=None).to_tool_calls() == []
