"""Fits the policy of `paraphrase="auto"` by grid search on clean and perturbed dev examples."""

import logging
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from deixis.core.dataset import Example
from deixis.inference.bundle import Bundle
from deixis.metrics import is_exact_match
from deixis.paraphrase import Policy
from deixis.paraphrase.alignment import ParaphrasePart, Respelling, TokenizedText, find_value_indices, project_frame
from deixis.paraphrase.fallback import generate_candidates, is_below_gate
from deixis.paraphrase.generators import serialize_auto_tuning
from deixis.paraphrase.voting import select_parse
from deixis.parsing.parser import Parser
from deixis_models.data.augmentation import misspell_word

logger = logging.getLogger("deixis")

MAX_DEV_EXAMPLES = 1000  # applies separately to the clean and the perturbed examples
GATES = (0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)  # on the calibrated confidence
# A policy may lose one exact match in this many clean examples, which is far below their standard error.
CLEAN_EXAMPLES_PER_LOSS = 500
MARGINS = (None, 0.4, 0.2, 0.1, 0.0)


class FallbackOutcome(NamedTuple):
    """The effect of each generator and margin on one example whose confidence is below the highest gate."""

    confidence: float
    is_clean: bool
    # For each (generator, margin) that overrides the parse, the change in exact match: 1, 0 or -1.
    deltas: dict[tuple[str, float | None], int]


class PolicySearchResult(NamedTuple):
    """A policy, and the net number of exact matches that it adds on the clean and the perturbed examples."""

    policy: Policy | None
    clean_gain: int
    perturbed_gain: int


def fit_auto_policy(bundle: Bundle, held_out_bundle: Bundle, dev_examples: Sequence[Example]) -> Bundle:
    """Return `bundle` with the best policy for `dev_examples` added to its files.

    Policies are evaluated with `held_out_bundle`, which has the same generators and a parser not trained on dev.
    """
    rng = random.Random(0)
    clean_examples = rng.sample(dev_examples, min(len(dev_examples), MAX_DEV_EXAMPLES))
    in_scope_examples = [example for example in clean_examples if example.frame]
    perturbed_examples = [
        perturb_example(example, rng.choice(in_scope_examples), rng)
        for example in (in_scope_examples * 4)[:MAX_DEV_EXAMPLES]
    ]
    parser = Parser(held_out_bundle, "cpu")
    outcomes = list(_evaluate_generators(parser, clean_examples, perturbed_examples))
    max_clean_loss = len(clean_examples) // CLEAN_EXAMPLES_PER_LOSS
    result = search_policy(outcomes, parser.generators.available_names, max_clean_loss=max_clean_loss)
    logger.info("Policy of --paraphrase auto: %s", result.policy or "off, because no policy improved dev exact match")
    dev_statistics = {
        "dev": len(clean_examples),
        "dev_gain": result.clean_gain,
        "perturbed": len(perturbed_examples),
        "perturbed_gain": result.perturbed_gain,
    }
    return replace(bundle, files=bundle.files | serialize_auto_tuning(result.policy, dev_statistics))


def perturb_example(example: Example, donor_example: Example, rng: random.Random) -> Example:
    """Misspell one or two words of `example`, or delete, replace or insert a context word.

    New words are context words of `donor_example`. Returns `example` if its frame cannot be projected onto the result.
    """
    assert example.frame
    source, donor = TokenizedText.from_text(example.text), TokenizedText.from_text(donor_example.text)
    value_indices = find_value_indices(example.frame, source.word_spans)
    donor_value_indices = find_value_indices(donor_example.frame, donor.word_spans)
    context_indices = [index for index in range(source.word_count) if index not in value_indices]
    donor_words = [word for index, word in enumerate(donor.normalized_words) if index not in donor_value_indices]
    parts: list[ParaphrasePart] = [*range(source.word_count)]
    if rng.random() < 0.5 and len(context_indices) > 1 and donor_words:
        index = rng.choice(context_indices)
        edits: list[list[int | str]] = [[], [rng.choice(donor_words)], [rng.choice(donor_words), index]]
        parts[index : index + 1] = rng.choice(edits)
    else:
        words = source.normalized_words
        eligible_indices = [index for index, word in enumerate(words) if len(word) > 2 and word.isalpha()]
        for index in rng.sample(eligible_indices, min(len(eligible_indices), rng.choice([1, 2]))):
            parts[index] = Respelling(index, misspell_word(words[index], rng))
    paraphrase = source.build_paraphrase(parts)
    target, source_indices = paraphrase.tokenized, paraphrase.source_indices
    target_indices = [
        source_indices.index(index) if index in source_indices else None for index in range(source.word_count)
    ]
    frame = project_frame(example.frame, source, target_indices, target)
    return Example(target.text, frame) if frame else example


def _evaluate_generators(
    parser: Parser, clean_examples: Sequence[Example], perturbed_examples: Sequence[Example]
) -> Iterator[FallbackOutcome]:
    """Generate and parse each paraphrase once, and reuse it for all gates and margins."""
    for index, example in enumerate([*clean_examples, *perturbed_examples]):
        original = parser.assess(example.text)
        if not is_below_gate(original, max(GATES), calibrated=True):
            continue
        was_correct, deltas = is_exact_match(example.frame, original.parse.frame), {}
        for generator_name in parser.generators.available_names:
            candidates = list(generate_candidates(original, parser.generators, generator_name, parser.parse))
            for margin in MARGINS:
                if (parse := select_parse(original.parse, candidates, margin)) is not original.parse:
                    deltas[generator_name, margin] = is_exact_match(example.frame, parse.frame) - was_correct
        yield FallbackOutcome(original.parse.confidence, index < len(clean_examples), deltas)


def search_policy(
    outcomes: Sequence[FallbackOutcome], generator_names: Sequence[str], max_gate: float = 1.0, max_clean_loss: int = 0
) -> PolicySearchResult:
    """Select stages greedily: each is the best one for the `outcomes` that no earlier stage overrides.

    The best stage has the highest total gain among those whose gain exceeds twice its standard error. Together, the
    stages lose at most `max_clean_loss` exact matches on clean examples. Ties go to the lower gate.
    """
    best_stage, best_clean_gain, best_gain = None, 0, 0
    for gate, generator_name, margin in product([gate for gate in GATES if gate <= max_gate], generator_names, MARGINS):
        deltas = [
            (outcome.deltas.get((generator_name, margin), 0), outcome.is_clean)
            for outcome in outcomes
            if outcome.confidence < gate
        ]
        gain, clean_gain = sum(delta for delta, _ in deltas), sum(delta for delta, is_clean in deltas if is_clean)
        min_gain = max(2 * math.sqrt(sum(abs(delta) for delta, _ in deltas)), best_gain)
        if clean_gain >= -max_clean_loss and gain > min_gain:
            best_stage = Policy(generator_name, gate, margin, calibrated=True)
            best_clean_gain, best_gain = clean_gain, gain
    if best_stage is None:
        return PolicySearchResult(None, 0, 0)
    later_stages = search_policy(
        [outcome for outcome in outcomes if (best_stage.generator, best_stage.margin) not in outcome.deltas],
        [name for name in generator_names if name != best_stage.generator],
        best_stage.gate,
        max_clean_loss + min(best_clean_gain, 0),
    )
    return PolicySearchResult(
        replace(best_stage, then=later_stages.policy),
        best_clean_gain + later_stages.clean_gain,
        best_gain - best_clean_gain + later_stages.perturbed_gain,
    )
