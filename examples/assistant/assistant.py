"""A timer and weather assistant that asks for what is missing. Requires `pip install ".[values]"`.

Run `python examples/assistant/assistant.py`, and type "set a timer", then "ten minutes".
"""

import sys
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta

import deixis

QUESTIONS = {
    ("CREATE_TIMER", "DATE_TIME"): "For how long?",
    ("GET_WEATHER", "LOCATION"): "For which city?",
    ("GET_WEATHER", "DATE_TIME"): "For which day?",
}


def create_router(parser: deixis.Parser) -> deixis.Router:
    """Register a handler for each supported intent. A parameter without a default is asked for."""
    router = deixis.Router(parser)
    deadlines: dict[str, datetime] = {}  # by timer name, so that "make it five minutes" replaces the timer

    @router.intent("CREATE_TIMER")
    def start_timer(date_time: timedelta, timer_name: str | None = None) -> str:
        name = f"{timer_name} timer" if timer_name else "timer"
        deadlines[name] = datetime.now() + date_time
        return f"Your {name} is set for {date_time}."

    @router.intent("GET_TIMER")
    def list_timers() -> str:
        now = datetime.now()
        lines = [f"Your {name} ends at {deadline:%H:%M:%S}." for name, deadline in deadlines.items() if deadline > now]
        return " ".join(lines) or "No timer is running."

    @router.intent("GET_WEATHER", ignore=["WEATHER_ATTRIBUTE"])  # the whole forecast also answers "will it rain"
    def get_forecast(location: str, date_time: date | datetime | None = None) -> str:
        return f"Here is the forecast for {location} on {date_time or date.today():%Y-%m-%d}."  # call your service here

    return router


def generate_replies(router: deixis.Router, utterances: Iterable[str]) -> Iterator[str]:
    """Yield a reply to each utterance of one conversation, whose only state is `context`."""
    context = None
    for utterance in utterances:
        result = router.dispatch(utterance, context=context)
        context = result.context
        if result.status == "handled":
            yield " ".join(result.values)
        elif result.status == "incomplete" and context and context.slot:
            question = QUESTIONS.get((context.intent, context.slot), "Which one?")
            yield f"{question} {' or '.join(map(str, result.candidates))}".strip()
        else:
            yield f"I did nothing, because {result.reason}."


if __name__ == "__main__":
    for reply in generate_replies(create_router(deixis.load()), map(str.strip, sys.stdin)):
        print(reply, flush=True)
