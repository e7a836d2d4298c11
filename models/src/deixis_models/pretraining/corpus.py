"""The tokenized pretraining corpus, and its batches. Every utterance in a batch has the same token count."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deixis.core.speech_acts import SpeechAct
from deixis.core.tokenization import WordTokenizer
from deixis_models.data.batching import IGNORE_INDEX
from deixis_models.data.grammar_induction import compute_draft_targets
from deixis_models.data.samples import Sample
from deixis_models.pretraining.tasks import Task

MAX_TOKEN_COUNT = 64  # longer utterances are dropped
NO_TASK = -1
_NO_TARGETS = IGNORE_INDEX, IGNORE_INDEX, IGNORE_INDEX


class Shard(NamedTuple):
    """Encoded utterances. A missing target is `IGNORE_INDEX`."""

    utterances: Tensor  # [utterances, 4]: token count, task, root intent, speech act
    tokens: Tensor  # [tokens of all utterances, 5]: token ID, whether it starts a word, chain, depth, disfluency


class Batch(NamedTuple):
    """The columns of a `Shard` for some utterances. The first three are [batch], and the others [batch, tokens]."""

    tasks: Tensor
    roots: Tensor
    speech_acts: Tensor
    token_ids: Tensor
    is_word_start: Tensor
    chains: Tensor
    depths: Tensor
    disfluencies: Tensor


def is_encodable(sample: Sample, tokenizer: WordTokenizer) -> bool:
    """Return whether `encode_shard` keeps `sample`."""
    return bool(sample.pieces) and len(tokenizer(sample.get_words()).ids) <= MAX_TOKEN_COUNT


def encode_shard(samples: Iterable[Sample], tokenizer: WordTokenizer, task_index: int, task: Task | None) -> Shard:
    """Tokenize `samples`. They get targets only if `task` is given."""
    chain_ids = {tuple(chain): index for index, chain in enumerate(task.chains)} if task else {}
    utterances, tokens = [], []
    for sample in samples:
        if not is_encodable(sample, tokenizer):
            continue
        token_ids, word_starts = tokenizer(sample.get_words())
        word_count = len(sample.pieces)
        targets: Iterable[Sequence[int]] = [_NO_TARGETS] * word_count
        if task:
            chains, depths = [IGNORE_INDEX] * word_count, [IGNORE_INDEX] * word_count
            if sample.symbols:
                draft = compute_draft_targets(sample.symbols, task.vocabulary, word_count)
                chains = [chain_ids.get(chain, IGNORE_INDEX) for chain in draft.chains]
                depths = [min(depth, task.class_counts.depths - 1) for depth in draft.depths]
            targets = zip(chains, depths, [index in sample.disfluent_words for index in range(word_count)], strict=True)
        rows = [(token_id, 0, *_NO_TARGETS) for token_id in token_ids]
        for start, (chain, depth, disfluency) in zip(word_starts, targets, strict=False):
            rows[start] = token_ids[start], 1, chain, depth, disfluency
        tokens += rows
        root = sample.symbols[0] if sample.symbols else IGNORE_INDEX
        # A declined command has no draft targets, so a teacher's draft heads say nothing reliable about it.
        has_draft = sample.speech_act == SpeechAct.COMMAND and (not task or sample.symbols)
        speech_act = sample.speech_act if task else IGNORE_INDEX
        utterances.append((len(token_ids), task_index if has_draft else NO_TASK, root, speech_act))
    return Shard(
        torch.from_numpy(np.array(utterances, np.int16).reshape(-1, 4)),
        torch.from_numpy(np.array(tokens, np.int16).reshape(-1, 5)),
    )


class Corpus:
    """The concatenation of `shards`, in the memory of `device`."""

    def __init__(self, shards: Sequence[Shard], device: torch.device) -> None:
        self._utterances, self._tokens = (torch.cat(tensors).to(device) for tensors in zip(*shards, strict=True))
        lengths = self._utterances[:, 0].long()
        self._starts = lengths.cumsum(0) - lengths
        self._indices_by_length = {length: (lengths == length).nonzero()[:, 0] for length in lengths.unique().tolist()}
        self._token_counts = torch.tensor([length * len(i) for length, i in self._indices_by_length.items()]).float()

    def draw_batch(self, token_count: int) -> Batch:
        """Draw about `token_count` tokens with torch's global generators. Every utterance is equally likely."""
        length = list(self._indices_by_length)[int(torch.multinomial(self._token_counts, 1))]
        indices = self._indices_by_length[length]
        choices = torch.randint(len(indices), (max(token_count // length, 1),), device=indices.device)
        return self._gather_batch(indices[choices], length)

    def iterate_batches(self, token_count: int) -> Iterator[tuple[Tensor, Batch]]:
        """Yield every utterance once, with the index of each row in the corpus."""
        for length, indices in self._indices_by_length.items():
            for chunk in indices.split(max(token_count // length, 1)):
                yield chunk, self._gather_batch(chunk, length)

    def _gather_batch(self, indices: Tensor, length: int) -> Batch:
        tokens = self._tokens[self._starts[indices, None] + torch.arange(length, device=indices.device)]
        return Batch(*self._utterances[indices, 1:].long().unbind(1), *tokens.long().unbind(2))
