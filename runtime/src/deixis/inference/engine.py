"""The inference engine interface, and the pointer network's engine: encode, draft, verify and search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from deixis.core.profiling import StageHook
from deixis.decoding.budget import compute_budget
from deixis.decoding.draft import DraftLinearizer, DraftPrediction, split_draft_ids
from deixis.decoding.grammar import StepFields
from deixis.decoding.schema import Schema
from deixis.decoding.search import Hypothesis, LogProbs, Search
from deixis.inference.network import EncoderResult, Network
from deixis.inference.padding import group_by_length
from deixis.inference.preprocessing import TokenizedInput, bucket_by_shape
from deixis.inference.search_scheduling import Searches, run_searches_concurrently, run_searches_sequentially
from deixis.lexicon.hints import append_context_ids, build_hint_ids

MAX_PADDED_TOKENS = 1 << 15  # in one batch, including the padding


class Prediction(NamedTuple):
    """An engine's uncalibrated output for one utterance."""

    hypotheses: list[Hypothesis]  # best first; empty if the utterance is rejected or exceeds the work budget
    scope_scores: list[float]  # see `Calibration.find_rejection_reason`
    disfluency_mask: Sequence[bool] = ()  # true for each word that no slot may contain


class InferenceEngine(ABC):
    """Maps tokenized inputs to scored symbol sequences. Implementations are thread-safe."""

    is_padded = False  # whether `create_batches` forms large batches of mixed lengths, for a GPU

    def create_batches(self, inputs: Mapping[int, TokenizedInput]) -> list[list[int]]:
        """Group the keys of `inputs` into batches for `predict_batch`."""
        return bucket_by_shape(inputs)

    @abstractmethod
    def predict_batch(
        self, batch: Sequence[TokenizedInput], beam: int, n_best: int, max_score_gap: float = math.inf
    ) -> list[Prediction]:
        """Return up to `n_best` hypotheses for each input of a batch from `create_batches`.

        The search may omit those whose log-probability is `max_score_gap` below the best.
        No prediction depends on the other inputs in `batch`, except for the rounding of a padded batch.
        """


class PointerEngine(InferenceEngine):
    """Accepts a draft whose log-probability exceeds `draft_threshold`, and verifies any other with the decoder.

    An utterance that fails `is_in_scope(scope_scores, has_context)` is not decoded. By default, every one is decoded.
    `is_padded` selects large batches of mixed lengths, and requires a network that supports padding.
    """

    def __init__(
        self,
        schema: Schema,
        network: Network,
        draft_threshold: float = 0.0,
        stage_hook: StageHook = nullcontext,
        is_in_scope: Callable[[list[float], bool], bool] | None = None,
        is_padded: bool = False,
    ) -> None:
        self.schema, self.network, self.draft_threshold, self._stage_hook = schema, network, draft_threshold, stage_hook
        self._is_in_scope, self.is_padded = is_in_scope, is_padded
        self._linearizer = DraftLinearizer(schema.grammar, schema.chains)

    def create_batches(self, inputs: Mapping[int, TokenizedInput]) -> list[list[int]]:
        """Group the keys of `inputs` by similar length if `is_padded`, and otherwise by equal shape."""
        if not self.is_padded:
            return bucket_by_shape(inputs)
        return group_by_length({key: len(tokenized.tokens.ids) for key, tokenized in inputs.items()}, MAX_PADDED_TOKENS)

    def predict_batch(
        self, batch: Sequence[TokenizedInput], beam: int, n_best: int, max_score_gap: float = math.inf
    ) -> list[Prediction]:
        """Call the encoder once, and search for each input that needs more hypotheses than an accepted draft."""
        encoded = self._encode_batch(batch)
        is_in_scope, draft_threshold = self._is_in_scope, self.draft_threshold
        linearize = self._linearizer.linearize if self.schema.chains and encoded.draft_scores else None
        predictions, searches = [], {}
        for row, tokenized in enumerate(batch):
            word_count, scope_scores = len(tokenized.words), encoded.scope_scores[row]
            hypotheses: list[Hypothesis] = []
            disfluency_mask = encoded.disfluency_masks[row][:word_count] if encoded.disfluency_masks else ()
            predictions.append(Prediction(hypotheses, scope_scores, disfluency_mask))
            if is_in_scope and not is_in_scope(scope_scores, bool(tokenized.context_ids)):
                continue
            if linearize:
                draft_scores = encoded.draft_scores[row][: 1 + word_count]
                score = sum(draft_scores)
                if score > draft_threshold and (accepted := linearize(encoded.draft_ids[row], draft_scores)):
                    hypotheses.append(Hypothesis(accepted[0], score, accepted[1]))
            if len(hypotheses) < n_best:
                budget = compute_budget(len(tokenized.tokens.ids), word_count, beam, n_best)
                draft = self._unpack_draft(encoded.draft_ids[row], word_count)
                searches[row] = Search(self.schema.grammar, word_count, draft, budget).run(beam, n_best, max_score_gap)
        if searches:
            for row, decoded in self._run_searches(searches, batch, encoded.encoder_outputs, beam).items():
                if hypotheses := predictions[row].hypotheses:
                    decoded = [other for other in decoded if other.symbols != hypotheses[0].symbols]
                hypotheses += decoded[: n_best - len(hypotheses)]
        return predictions

    def _encode_batch(self, batch: Sequence[TokenizedInput]) -> EncoderResult:
        _, _, tokens, matches, context_ids = zip(*batch, strict=True)
        token_ids, word_starts = zip(*tokens, strict=True)
        hints = build_hint_ids(matches, word_starts, max(map(len, token_ids)), self.schema.slot_ids)
        if any(context_ids):
            hints = append_context_ids(hints, context_ids)
        with self._stage_hook("encoder"):
            return self.network.encode(token_ids, word_starts, hints)

    def _unpack_draft(self, draft_ids: list[int], word_count: int) -> DraftPrediction | None:
        if not (chains := self.schema.chains):
            return None
        root, chain_ids, depths = split_draft_ids(draft_ids, word_count)
        return DraftPrediction(root, [chains[chain_id] for chain_id in chain_ids], depths)

    def _run_searches(
        self, searches: Searches, batch: Sequence[TokenizedInput], encoder_outputs: Any, beam: int
    ) -> dict[int, list[Hypothesis]]:
        def decode(
            source_rows: list[int], steps: list[list[StepFields]], cache: Any, cache_rows: list[int]
        ) -> tuple[LogProbs, Any]:
            with self._stage_hook("decoder"):
                return self.network.decode(encoder_outputs, source_rows, steps, cache, cache_rows)

        if not self.is_padded:
            return run_searches_sequentially(searches, decode)
        first_pointer = self.schema.vocabulary.first_pointer
        symbol_counts = {row: first_pointer + len(batch[row].words) for row in searches}
        return run_searches_concurrently(searches, decode, symbol_counts, beam)
