"""Runs the searches of a batch, and combines their requests into decoder calls."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from deixis.decoding.grammar import StepFields
from deixis.decoding.search import DecoderRequest, DecoderResponse, Hypothesis, LogProbs, SearchCoroutine
from deixis.inference.network import get_start_position
from deixis.inference.padding import group_by_length

MAX_PADDED_STEPS = 1 << 17  # in one decoder call; enough for the first drafts of a full batch
MAX_CONCURRENT_PREFIXES = 4096  # of the searches that advance together; each prefix keeps its log-probabilities

# `Network.decode` with the encoder outputs of the batch
Decode = Callable[[list[int], list[list[StepFields]], Any, list[int]], tuple[LogProbs, Any]]
Searches = Mapping[int, SearchCoroutine[list[Hypothesis]]]  # by the utterance's row in the batch


def run_searches_sequentially(searches: Searches, decode: Decode) -> dict[int, list[Hypothesis]]:
    """Score the first drafts of each length in one call, and then finish one search at a time with its KV cache.

    This computes the fewest steps, which suits a CPU.
    """
    first_steps_by_length: dict[int, dict[int, list[StepFields]]] = defaultdict(dict)
    for row, search in searches.items():
        [steps] = next(search).steps
        first_steps_by_length[len(steps)][row] = steps
    results = {}
    for first_steps in first_steps_by_length.values():
        log_probs, cache = decode([*first_steps], [*first_steps.values()], None, [0] * len(first_steps))
        for index, row in enumerate(first_steps):
            result = _resume_search(searches[row], DecoderResponse(log_probs[index : index + 1], cache, index))
            while isinstance(result, DecoderRequest):
                result = _resume_search(searches[row], DecoderResponse(*decode([row] * len(result.steps), *result)))
            results[row] = result
    return results


class _Pending(NamedTuple):
    row: int  # of the utterance in the batch
    request: DecoderRequest


def run_searches_concurrently(
    searches: Searches, decode: Decode, symbol_counts: Mapping[int, int], beam: int
) -> dict[int, list[Hypothesis]]:
    """Score the first drafts in one padded call, and then the next requests of all unfinished searches in each call.

    This makes the fewest calls, which suits a GPU. The requests of a call start at different positions, so each row is
    decoded from its first step, and a search's cache is the list of those rows. `symbol_counts` has the number of
    symbols of each utterance, without the pointers at padding.
    """
    results = {}
    queue = deque(_Pending(row, next(search)) for row, search in searches.items())
    search_count = len(queue)
    while queue:
        pending = [queue.popleft() for _ in range(min(search_count, len(queue)))]
        for (row, _), response in zip(pending, _score_requests(pending, decode, symbol_counts), strict=True):
            result = _resume_search(searches[row], response)
            if isinstance(result, DecoderRequest):
                queue.appendleft(_Pending(row, result))
            else:
                results[row] = result
        search_count = MAX_CONCURRENT_PREFIXES // beam
    return results


def _score_requests(pending: list[_Pending], decode: Decode, symbol_counts: Mapping[int, int]) -> list[DecoderResponse]:
    """Answer each request, in as few calls as `MAX_PADDED_STEPS` allows."""
    full_rows = [_prepend_cached_steps(request) for _, request in pending]
    lengths = {index: max(map(len, rows)) for index, rows in enumerate(full_rows)}
    max_steps = MAX_PADDED_STEPS // max(map(len, full_rows))
    responses = {}
    for indices in group_by_length(lengths, max_steps):
        source_rows = [pending[index].row for index in indices for _ in full_rows[index]]
        steps = [row_steps for index in indices for row_steps in full_rows[index]]
        log_probs, _ = decode(source_rows, steps, None, [0] * len(steps))
        end = 0
        for index in indices:
            (row, request), start, end = pending[index], end, end + len(full_rows[index])
            position = get_start_position(request.steps)
            view = log_probs[start:end, position : lengths[index], : symbol_counts[row]]
            # A long search must not keep the whole array of each later call.
            responses[index] = DecoderResponse(view.copy() if position else view, full_rows[index])
    return [responses[index] for index in range(len(pending))]


def _prepend_cached_steps(request: DecoderRequest) -> list[list[StepFields]]:
    steps, cache, cache_rows = request
    if cache is None:
        return steps
    position = get_start_position(steps)
    return [cache[cache_row][:position] + row for cache_row, row in zip(cache_rows, steps, strict=True)]


def _resume_search(
    search: SearchCoroutine[list[Hypothesis]], response: DecoderResponse
) -> DecoderRequest | list[Hypothesis]:
    """Return the next request of `search`, or its result."""
    try:
        return search.send(response)
    except StopIteration as stop:
        hypotheses: list[Hypothesis] = stop.value
        return hypotheses
