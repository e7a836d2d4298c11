"""Encoding of samples for the pointer network, and their collation into padded batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deixis.core.tokenization import Tokens
from deixis.decoding.grammar import INITIAL_STATE, DecoderState, Step
from deixis.decoding.schema import Schema
from deixis.lexicon.hints import append_context_ids, build_hint_ids
from deixis_models.data.grammar_induction import compute_draft_targets
from deixis_models.data.samples import Sample

IGNORE_INDEX = -100  # the target that torch's losses skip

Hint = tuple[int, int, str]  # start word, end word, slot name


class EncodedSample(NamedTuple):
    """The encoder inputs, target symbols and teacher-forcing decoder inputs of one sample."""

    tokens: Tokens
    hints: Sequence[Hint]
    symbols: Sequence[int]
    steps: list[Step]
    source: Sample


def encode_sample(sample: Sample, tokens: Tokens, hints: Sequence[Hint], schema: Schema) -> EncodedSample | None:
    """Compute the decoder steps. Return None if the grammar rejects `sample`, or it exceeds `schema.max_tokens`."""
    state: DecoderState | None = INITIAL_STATE
    steps = []
    for symbol in sample.symbols:
        if state:
            steps.append(state.to_step())
            state = schema.grammar.advance(state, symbol, len(sample.pieces))
    if not state or len(tokens.ids) > schema.max_tokens:
        return None
    return EncodedSample(tokens, hints, sample.symbols, steps, sample)


def collate_samples(samples: Sequence[EncodedSample], schema: Schema) -> dict[str, Tensor]:
    """Stack `samples` into tensors. `token_ids` is padded with -1, `word_starts` with 0, targets with IGNORE_INDEX."""
    chain_ids = {tuple(chain): index for index, chain in enumerate(schema.chains)}
    word_starts = [sample.tokens.word_starts for sample in samples]
    drafts = [
        compute_draft_targets(sample.symbols, schema.vocabulary, len(sample.tokens.word_starts) - 1)
        for sample in samples
    ]
    token_ids = _pad_sequences([sample.tokens.ids for sample in samples], -1)
    hint_ids = build_hint_ids([sample.hints for sample in samples], word_starts, token_ids.shape[1], schema.slot_ids)
    sources = [sample.source for sample in samples]
    hint_ids = append_context_ids(hint_ids, [[schema.context_ids[key] for key in source.context] for source in sources])
    chains = [[chain_ids.get(chain, IGNORE_INDEX) for chain in draft.chains] for draft in drafts]
    disfluencies = [[int(index in source.disfluent_words) for index in range(len(source.pieces))] for source in sources]
    return {
        "token_ids": token_ids,
        "word_starts": _pad_sequences(word_starts, 0),
        "hints": torch.from_numpy(hint_ids),
        "steps": _pad_sequences([sample.steps for sample in samples], INITIAL_STATE.to_step()),
        "symbols": _pad_sequences([sample.symbols for sample in samples], IGNORE_INDEX),
        "chains": _pad_sequences(chains, IGNORE_INDEX),
        "depths": _pad_sequences([draft.depths for draft in drafts], IGNORE_INDEX),
        "speech_acts": torch.tensor([int(source.speech_act) for source in sources]),
        "disfluencies": _pad_sequences(disfluencies, IGNORE_INDEX),
    }


def _pad_sequences(sequences: Sequence[Sequence[object]], padding_value: object) -> Tensor:
    length = max(1, *map(len, sequences))  # a batch of out-of-scope samples has no symbols
    rows = [[*sequence, *[padding_value] * (length - len(sequence))] for sequence in sequences]
    return torch.from_numpy(np.array(rows, np.int64))  # several times faster than `torch.tensor`
