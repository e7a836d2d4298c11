"""The fallback's configuration: when to paraphrase, with which generator, and how to select the result."""

from dataclasses import dataclass
from typing import Any

from deixis.core.errors import OptionError
from deixis.core.options import check_choice

DEFAULT_GATE = 0.8  # from Ray, Shen and Jin (2018)
# For each generator, the value of `deixis train --paraphrasers` that trains its model.
PARAPHRASER_BY_GENERATOR = {"respell": "lm", "nearest": "lm", "lm": "lm", "seq2seq": "seq2seq"}


@dataclass(frozen=True, slots=True)
class Policy:
    """One stage of the fallback, linked to the next by `then`. The field names are keys of `auto-paraphrase.json`."""

    generator: str
    gate: float = DEFAULT_GATE  # an utterance with a lower score is paraphrased
    # None selects by the paper's majority vote. With a number, the most confident candidate wins if its confidence
    # exceeds the original's by more than `margin`. Under either rule, a result less confident than the original loses.
    margin: float | None = None
    then: Policy | None = None  # applies to an utterance that is below `gate` and that this stage did not override
    calibrated: bool = False  # whether the score is `Parse.confidence` instead of `Assessment.gate_score`

    def __post_init__(self) -> None:
        check_choice("generator", self.generator, list(PARAPHRASER_BY_GENERATOR))
        margin = 0 if self.margin is None else self.margin
        for name, value, minimum in (("gate", self.gate, 0), ("margin", margin, -1)):
            if isinstance(value, bool) or not isinstance(value, int | float) or not minimum <= value <= 1:
                raise OptionError(f"{name} must be a number from {minimum} to 1; got {value!r}")
        if not isinstance(self.then, Policy | None):
            raise OptionError(f"then must be a Policy or None; got {self.then!r}")
        if not isinstance(self.calibrated, bool):
            raise OptionError(f"calibrated must be a bool; got {self.calibrated!r}")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Policy:
        """Rebuild a policy and its later stages from the output of `dataclasses.asdict`. 0.4.0 had no `calibrated`."""
        next_stage = fields["then"] and cls.from_dict(fields["then"])
        return cls(fields["generator"], fields["gate"], fields["margin"], next_stage, fields.get("calibrated", False))

    @property
    def stages(self) -> list[Policy]:
        """This stage and all later ones, in execution order."""
        return [self, *(self.then.stages if self.then else ())]

    def __str__(self) -> str:
        rule = "by vote" if self.margin is None else f"by a margin of {self.margin:g}"
        gate = f"{'a confidence' if self.calibrated else 'a gate score'} of {self.gate:g}"
        return f"{self.generator} below {gate}, {rule}" + (f"; then {self.then}" if self.then else "")
