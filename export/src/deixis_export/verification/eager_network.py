"""The runtime's `Network` interface on eager torch: the reference for the exported graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from deixis.decoding.search import LogProbs
from deixis.inference.network import EncoderResult, get_start_position
from deixis.inference.padding import StepRows, stack_steps
from deixis_models.networks.pointer import PointerNetwork


class EagerNetwork:
    """A `Network` that runs `network` on the CPU. `encoder_outputs` and the cache are lists of tensors."""

    def __init__(self, network: PointerNetwork) -> None:
        self.network = network

    @torch.inference_mode()
    def encode(
        self, token_ids: Sequence[list[int]], word_starts: Sequence[list[int]], hints: NDArray[np.int64]
    ) -> EncoderResult:
        """Run the encoder and the heads. See `Network.encode`."""
        network = self.network
        memory, cross_cache, states = network.encode(*map(torch.tensor, (token_ids, word_starts, hints)))
        heads = network.apply_heads(states)
        draft_logits = heads.root, heads.chains, heads.depths
        root_score, chain_scores, depth_scores = (logits.log_softmax(-1).amax(-1) for logits in draft_logits)
        command_log_odds = heads.speech_act[..., :1] - heads.speech_act[..., 1:]
        scope_scores = torch.cat([heads.in_scope, network.compute_centroid_similarity(states), command_log_odds], 2)
        return EncoderResult(
            draft_ids=torch.cat([logits.argmax(-1) for logits in draft_logits], 1).tolist(),
            draft_scores=torch.cat([root_score, chain_scores + depth_scores], 1).tolist(),
            scope_scores=scope_scores.squeeze(1).tolist(),
            disfluency_masks=(heads.disfluency.squeeze(2) > 0).tolist() if network.counts.has_speech_heads else [],
            encoder_outputs=[memory, *cross_cache],
        )

    @torch.inference_mode()
    def decode(
        self, encoder_outputs: Any, source_rows: list[int], steps: StepRows, cache: Any, cache_rows: list[int]
    ) -> tuple[LogProbs, Any]:
        """Run the decoder. See `Network.decode`."""
        memory, *cross_cache = (tensor[source_rows] for tensor in encoder_outputs)
        start_position = get_start_position(steps)
        past_cache = [tensor[cache_rows, :, :start_position] for tensor in cache or self.network.create_empty_cache(1)]
        logits, present_cache = self.network.decode(
            torch.from_numpy(stack_steps(steps)), memory, cross_cache, past_cache
        )
        return logits.log_softmax(-1).numpy(), present_cache
