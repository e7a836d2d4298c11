"""The work budget of a parse. Work is counted, never timed, so a result does not depend on the machine or its load.

The unit of work is one decoder step. The costs below are measured relative to it, with the default preset.
"""

from typing import Any, NamedTuple

from deixis.core.options import DEFAULT_BEAM

WORK_BUDGET = 1000  # for one utterance under default options; the median parse costs about 45
MAX_BUDGET_FACTOR = 13  # the upper bound of `compute_budget_factor`

TOKEN_COST = 2  # tokenizing and encoding one token
WORD_COST = 2  # the steps of one word in the greedy hypothesis, if the draft is correct
CALL_COST = 10  # one decoder call, excluding its steps
CORRECTION_COST = 36  # one decoder call with a new draft
SYMBOLS_PER_UNIT = 16  # the number of grammar checks that cost one unit


class Budget(NamedTuple):
    """The limits of one search."""

    max_corrections: int  # the greedy search fails if it deviates from the draft prediction at more symbols
    max_work: int  # the beam search stops when the work of both searches reaches this value


def compute_budget_factor(beam: int, n_best: int) -> int:
    """Return the multiple of `WORK_BUDGET` that a search with these options may use."""
    return min(max(beam // DEFAULT_BEAM, n_best), MAX_BUDGET_FACTOR)


def compute_max_corrections(token_count: Any, word_count: Any) -> Any:
    """Return `Budget.max_corrections` before clamping at 0, for integers or values of the single file's graph."""
    return (token_count * -TOKEN_COST - word_count * WORD_COST + WORK_BUDGET) // CORRECTION_COST


def compute_budget(token_count: int, word_count: int, beam: int, n_best: int) -> Budget:
    """Return the limits that remain after encoding. `max_corrections` is the same for every `beam` and `n_best`."""
    max_work = WORK_BUDGET * compute_budget_factor(beam, n_best) - TOKEN_COST * token_count
    return Budget(max(compute_max_corrections(token_count, word_count), 0), max_work)
