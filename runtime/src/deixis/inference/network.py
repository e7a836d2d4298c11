"""The pointer network's inference interface, and its implementation on the encoder and step graphs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from deixis.decoding.grammar import Step
from deixis.decoding.search import LogProbs
from deixis.inference.padding import StepRows, stack_rows, stack_steps
from deixis.inference.session import OnnxSession, get_graph_filename

ENCODER_GRAPH, STEP_GRAPH = "encoder", "step"
DRAFT_GRAPH, PROJECTION_GRAPH = "draft", "projection"  # the encoder graph in two parts; absent from some bundles

# Stored names of graph inputs and outputs.
DRAFT_OUTPUT = "guess"
DRAFT_SCORES_OUTPUT = "guess_scores"  # absent from format 1 bundles
DISFLUENCY_OUTPUT = "disfluent"  # present only if the schema has speech heads
STATES_OUTPUT = "states"  # of the draft graph; an input of the projection graph
# Outputs of the encoder graph and inputs of the step graph, if these take padded batches.
TOKEN_MASK, WORD_MASK = "token_mask", "word_mask"
PAST_PREFIX, PRESENT_PREFIX = "past_", "present_"  # the step output `present_X` is the next call's input `past_X`

_POSITION_INDEX = Step._fields.index("position")


class EncoderResult(NamedTuple):
    """The encoder's outputs for a batch. Each list has one entry for each utterance.

    In a padded batch, every entry has the length for the largest word count.
    """

    draft_ids: list[list[int]]  # the root intent, then each word's chain, then each word's depth
    draft_scores: list[list[float]]  # log-probabilities of the root and of each word; empty for a format 1 bundle
    # The in-scope logit, the cosine similarity to the nearest intent centroid and, with speech heads, the log-odds of
    # a command against each other `SpeechAct`.
    scope_scores: list[list[float]]
    disfluency_masks: list[list[bool]]  # true for each disfluent word; empty without speech heads
    encoder_outputs: Any  # the memory and the cross-attention keys and values, in the form that `decode` takes


class Network(Protocol):
    """An encoder, and a decoder with a KV cache. Callers treat `encoder_outputs` and the cache as opaque."""

    def encode(
        self, token_ids: Sequence[list[int]], word_starts: Sequence[list[int]], hints: NDArray[np.int64]
    ) -> EncoderResult:
        """Encode a batch. Unless the network supports padding, its token counts and its word counts must be equal."""

    def decode(
        self, encoder_outputs: Any, source_rows: list[int], steps: StepRows, cache: Any, cache_rows: list[int]
    ) -> tuple[LogProbs, Any]:
        """Return the log-probabilities [row, step, symbol] after `steps`, and the extended cache.

        Row `i` attends to utterance `source_rows[i]` and continues row `cache_rows[i]` of `cache`. All rows start at
        the same position, which is 0 if `cache` is None. Attention is causal, so padding the shorter rows at their end
        does not affect their scores.
        """


def get_start_position(steps: StepRows) -> int:
    """Return the position at which all rows of a `decode` call start. Cache entries from there on are discarded."""
    return steps[0][0][_POSITION_INDEX]


class OnnxNetwork:
    """A `Network` on onnxruntime. `encoder_outputs` and the cache map step inputs to values on the device."""

    def __init__(self, files: Mapping[str, bytes], device: str) -> None:
        self._files, self._device = files, device
        self._is_split = device == "cpu" and get_graph_filename(DRAFT_GRAPH) in files
        host_outputs = DRAFT_OUTPUT, "scope", DRAFT_SCORES_OUTPUT, DISFLUENCY_OUTPUT
        self.encoder = OnnxSession(files, DRAFT_GRAPH if self._is_split else ENCODER_GRAPH, device, host_outputs)
        self.supports_padding = TOKEN_MASK in self.encoder.output_names
        if device != "cpu":
            self._decoder = _Decoder(files, device, self._is_split)  # raises any `DeviceError` on load

    @cached_property
    def _decoder(self) -> _Decoder:
        """Loaded on first use, because an accepted draft does not need it."""
        return _Decoder(self._files, self._device, self._is_split)

    def encode(
        self, token_ids: Sequence[list[int]], word_starts: Sequence[list[int]], hints: NDArray[np.int64]
    ) -> EncoderResult:
        """Run the encoder graph. The outputs that only the step graph uses stay on the device."""
        feeds = {"token_ids": stack_rows(token_ids), "word_starts": stack_rows(word_starts), "hints": hints}
        outputs = self.encoder.run(feeds)
        draft_ids, scope_scores = outputs.pop(DRAFT_OUTPUT).tolist(), outputs.pop("scope").tolist()
        draft_scores = outputs.pop(DRAFT_SCORES_OUTPUT).tolist() if DRAFT_SCORES_OUTPUT in outputs else []
        disfluency_masks = outputs.pop(DISFLUENCY_OUTPUT).tolist() if DISFLUENCY_OUTPUT in outputs else []
        if self._is_split:
            outputs["word_starts"] = feeds["word_starts"]
        return EncoderResult(draft_ids, draft_scores, scope_scores, disfluency_masks, outputs)

    def decode(
        self, encoder_outputs: Any, source_rows: list[int], steps: StepRows, cache: Any, cache_rows: list[int]
    ) -> tuple[LogProbs, Any]:
        """Run the step graph, which gathers the source and cache rows itself. See `Network.decode`."""
        decoder = self._decoder
        if decoder.projection and STATES_OUTPUT in encoder_outputs:  # the first call for this batch
            feeds = {name: encoder_outputs.pop(name) for name in decoder.projection.inputs}
            encoder_outputs |= decoder.projection.run(feeds)
        feeds = {
            "steps": stack_steps(steps),
            "source_rows": np.array(source_rows, np.int64),
            "cache_rows": np.array(cache_rows, np.int64),
            "kept": np.arange(get_start_position(steps), dtype=np.int64),
            **encoder_outputs,
            **(cache or decoder.empty_cache),
        }
        outputs = decoder.step.run(feeds)
        return outputs["log_probs"], {past: outputs[present] for past, present in decoder.present_names.items()}


class _Decoder:
    """The sessions that `OnnxNetwork.decode` runs, and the layout of their KV cache."""

    def __init__(self, files: Mapping[str, bytes], device: str, is_split: bool) -> None:
        self.projection = OnnxSession(files, PROJECTION_GRAPH, device) if is_split else None
        self.step = OnnxSession(files, STEP_GRAPH, device, ("log_probs",))
        past_inputs = {name: past for name, past in self.step.inputs.items() if name.startswith(PAST_PREFIX)}
        self.present_names = {name: PRESENT_PREFIX + name.removeprefix(PAST_PREFIX) for name in past_inputs}
        # [rows, heads, steps, head_dim] for each layer's keys and values
        self.empty_cache = {
            name: np.zeros((1, past.shape[1], 0, past.shape[3]), np.float16 if "16" in past.type else np.float32)
            for name, past in past_inputs.items()
        }
