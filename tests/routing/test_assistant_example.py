import runpy
from datetime import date, timedelta

from tests.support.paths import ROOT

EXAMPLE_PATH = ROOT / "examples" / "assistant" / "assistant.py"


def test_assistant_asks_for_missing_arguments_and_handles_follow_ups(built_in_parser):
    example = runpy.run_path(EXAMPLE_PATH)
    today = date.today()
    dialogue = [
        ("set a timer", "For how long?"),
        ("ten minutes", "Your timer is set for 0:10:00."),
        ("what is the weather", "For which city?"),
        ("Chicago", f"Here is the forecast for Chicago on {today}."),
        ("what about tomorrow", f"Here is the forecast for Chicago on {today + timedelta(days=1)}."),
        ("start a timer", "For how long?"),
        ("never mind", "I did nothing, because the command is retracted."),
    ]
    texts, expected_replies = zip(*dialogue, strict=True)
    assert tuple(example["generate_replies"](example["create_router"](built_in_parser), texts)) == expected_replies
