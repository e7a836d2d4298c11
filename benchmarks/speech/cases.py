"""Utterances with the expected properties of their parses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import yaml

from deixis.core.result import Parse

DEV_SET_PATH = Path(__file__).with_name("cases.yml")
EXPECTATION_KEYS = {"intent", "not_intent", "commands", "has_slots", "not_slots", "slot_count", "groups", "or_declined"}


@dataclass(frozen=True)
class Case:
    """An utterance, the model that parses it, and the conditions that the parse must satisfy.

    The keys of `expected`:

    - `intent`: the root intent or a list of accepted ones, where null means declined.
    - `not_intent`: intents that no command may have.
    - `commands`: the intents of all commands, in order.
    - `has_slots`, `not_slots`: [name, value] pairs that are required or forbidden at any depth.
    - `slot_count`, `groups`: the number and the groups of the root intent's slots.
    - `or_declined`: if true, a declined parse satisfies every key.
    """

    kind: str
    model: str  # "builtin" or "home"
    text: str
    expected: Mapping[str, Any]
    options: Mapping[str, Any] = field(default_factory=dict)  # keyword arguments of `Parser.parse`

    def __post_init__(self) -> None:
        """Raise `ValueError` for an unknown model, and for an expectation that could not be checked."""
        if self.model not in {"builtin", "home"}:
            raise ValueError(f"model of {self.text!r} must be 'builtin' or 'home'; got {self.model!r}")
        if not self.expected or not self.expected.keys() <= EXPECTATION_KEYS:
            raise ValueError(
                f"expected of {self.text!r} must have keys among {sorted(EXPECTATION_KEYS)}; got {list(self.expected)}"
            )

    def find_violations(self, parse: Parse) -> list[str]:
        """Return the keys of `expected` that `parse` does not satisfy."""
        expected, frame = self.expected, parse.frame
        if frame is None and expected.get("or_declined"):
            return []
        commands = [command.intent for command in frame.commands()] if frame else []
        slot_pairs = list_slot_pairs(parse)
        actual = {"commands": commands, "slot_count": len(parse.slots), "groups": [slot.group for slot in parse.slots]}
        violations = [key for key, value in actual.items() if expected.get(key, value) != value]
        accepted = expected.get("intent", parse.intent)
        if parse.intent not in (accepted if isinstance(accepted, list) else [accepted]):
            violations.append("intent")
        if any(intent in commands for intent in expected.get("not_intent", ())):
            violations.append("not_intent")
        if any(pair not in slot_pairs for pair in expected.get("has_slots", ())):
            violations.append("has_slots")
        if any(pair in slot_pairs for pair in expected.get("not_slots", ())):
            violations.append("not_slots")
        return violations


def list_slot_pairs(parse: Parse) -> list[list[Any]]:
    """Return [name, value] of the slots at every depth."""
    return [[slot.name, slot.value] for slot in parse.frame.all_slots()] if parse.frame else []


def load_dev_set() -> list[Case]:
    """Return the cases of cases.yml."""
    return [
        Case(kind, model, text, expected, {"resolve": model == "builtin"})
        for kind, models in yaml.safe_load(DEV_SET_PATH.read_bytes())["cases"].items()
        for model, expectations in models.items()
        for text, expected in expectations.items()
    ]


def load_json_lines(path: Path) -> list[Case]:
    """Read one object with the fields of `Case` per line. The option `now` is an ISO 8601 time in `timezone`.

    Raises `ValueError`, with the path and the line number, for an invalid line.
    """
    cases = []
    for line_number, line in enumerate(path.read_bytes().splitlines(), start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            options = fields.get("options", {})
            if "now" in options:
                timezone = ZoneInfo(options.pop("timezone"))
                options["now"] = datetime.fromisoformat(options["now"]).replace(tzinfo=timezone)
            cases.append(Case(**fields))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path}:{line_number}: {type(error).__name__}: {error}") from error
    return cases
