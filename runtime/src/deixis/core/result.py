"""The result type of `Parser.parse`."""

from dataclasses import dataclass
from typing import Any

from deixis.core.construction import build_fast_constructor
from deixis.core.frame import Frame, Slot
from deixis.core.top_notation import to_top


@dataclass(frozen=True, slots=True)
class Parse:
    """The frame of an utterance and its confidence, or the reason why the utterance was declined."""

    text: str
    frame: Frame | None  # None when declined
    confidence: float = 0.0  # the calibrated probability that the whole frame is correct
    reason: str | None = None  # set when declined; a constant of `deixis.core.reasons`
    alternatives: tuple[Parse, ...] = ()  # up to `n_best` - 1 other parses, best first
    paraphrase: str | None = None  # the paraphrase whose parse replaced that of `text`
    generator: str | None = None  # the generator of `paraphrase`

    @property
    def intent(self) -> str | None:
        """The root intent, or None when declined."""
        return self.frame.intent if self.frame else None

    @property
    def slots(self) -> tuple[Slot, ...]:
        """The root intent's own slots. `frame.all_slots()` includes nested slots."""
        return self.frame.slots if self.frame else ()

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON that `deixis parse` prints, which is also a training format."""
        fields: dict[str, Any] = {
            "text": self.text,
            "intent": self.intent,
            "confidence": self.confidence,
            "slots": [slot.to_dict() for slot in self.slots],
        }
        if self.reason is not None:
            fields["reason"] = self.reason
        if self.paraphrase is not None:
            fields["paraphrase"] = {"text": self.paraphrase, "generator": self.generator}
        if self.alternatives:
            fields["alternatives"] = [parse.to_dict() for parse in self.alternatives]
        return fields

    def to_tool_calls(self) -> list[dict[str, Any]]:
        """Return `{"name": intent, "arguments": {slot: value}}` for each command, or no calls when declined.

        A slot that occurs several times in a command has the list of its values.
        """
        return [
            {
                "name": command.intent,
                "arguments": {
                    name: slots[0].value if len(slots) == 1 else [slot.value for slot in slots]
                    for name, slots in command.group_slots().items()
                },
            }
            for command in (self.frame.commands() if self.frame else ())
        ]

    def to_top(self) -> str:
        """Return the frame in TOP's bracket notation, or an empty string when declined."""
        return to_top(self.text, self.frame) if self.frame else ""


create_parse = build_fast_constructor(Parse)
