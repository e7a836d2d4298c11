"""The fallback pipeline around any base parser: gate, generate paraphrases, parse them and vote."""

from collections.abc import Callable, Iterator

from deixis.core.result import Parse
from deixis.paraphrase.alignment import TokenizedText
from deixis.paraphrase.assessment import Assessment, BaseParser
from deixis.paraphrase.generators import Generators
from deixis.paraphrase.polarity import is_rejection_intent
from deixis.paraphrase.policy import Policy
from deixis.paraphrase.voting import Candidate, align_candidate, select_parse


class Fallback:
    """Applies `policy` to the parses of `base`. Raises `OptionError` if `generators` lacks one that `policy` names."""

    def __init__(self, base: BaseParser, generators: Generators, policy: Policy) -> None:
        for stage in policy.stages:
            generators.require_generator(stage.generator)
        self.base, self.generators, self.policy = base, generators, policy

    def parse(self, text: str) -> Parse:
        """Return the base parser's parse of `text`, or the paraphrase parse that overrides it."""
        return run_fallback(self.base.assess(text), self.generators, self.policy, self._parse_paraphrase)

    def _parse_paraphrase(self, text: str) -> Parse:
        return self.base.assess(text).parse


def is_below_gate(original: Assessment, gate: float, *, calibrated: bool = False) -> bool:
    """Return whether to paraphrase `original`. A declined utterance is never paraphrased, so it stays declined.

    `gate` is compared with the confidence if `calibrated` is set, and otherwise with the gate score.
    """
    frame, score = original.parse.frame, original.parse.confidence if calibrated else original.gate_score
    return frame is not None and score < gate and not is_rejection_intent(frame.intent)


def run_fallback(
    original: Assessment, generators: Generators, policy: Policy, parse_paraphrase: Callable[[str], Parse]
) -> Parse:
    """Run the stages of `policy` in order. Return the first winning paraphrase parse, or `original.parse` itself.

    A stage runs only if the utterance is below its own gate and the gates of all earlier stages.
    """
    for stage in policy.stages:
        if not is_below_gate(original, stage.gate, calibrated=stage.calibrated):
            break
        candidates = generate_candidates(original, generators, stage.generator, parse_paraphrase)
        if (parse := select_parse(original.parse, candidates, stage.margin)) is not original.parse:
            return parse
    return original.parse


def generate_candidates(
    original: Assessment, generators: Generators, generator_name: str, parse_paraphrase: Callable[[str], Parse]
) -> Iterator[Candidate | None]:
    """Lazily parse each paraphrase, and yield its candidate, or None if the paraphrase abstains."""
    source = TokenizedText.from_text(original.parse.text)
    for paraphrase in generators.generate_paraphrases(generator_name, source, original):
        parse = parse_paraphrase(paraphrase.tokenized.text)
        frame = align_candidate(parse.frame, paraphrase, original, source)
        yield Candidate(frame, parse.confidence, parse.text, generator_name) if frame else None
