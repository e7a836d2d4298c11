"""The seq2seq generator's network. Submodule names are checkpoint keys."""

from collections.abc import Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis.paraphrase.seq2seq import Seq2SeqGenerator
from deixis.paraphrase.vocabulary import BOUNDARY_ID, UNKNOWN_ID, WordList
from deixis_models.networks.pointer import gather_rows
from deixis_models.networks.recurrent import EagerGraph, WordDropout

WIDTH = 64


class AttentionDecoder(nn.Module):
    """An LSTM decoder with attention and a copy mechanism.

    Symbol `vocabulary_size + k` points at source word `k`, which is row `k + 1` of the encoder's `memory`. Row 0
    represents the whole source.
    """

    def __init__(self, vocabulary_size: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, WIDTH)
        self.feed, self.lstm = nn.Linear(2 * WIDTH, WIDTH), _build_lstm()
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.query, self.mix = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(3 * WIDTH, WIDTH)
        self.to_words, self.to_pointer = nn.Linear(WIDTH, vocabulary_size), nn.Linear(WIDTH, 2 * WIDTH)
        self.dropout = nn.Dropout(dropout)

    def compute_logits(
        self, word_ids: Tensor, memory_rows: Tensor, memory: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """Return the logits [batch, steps, vocabulary + source words] and the LSTM state.

        `word_ids` and `memory_rows` [batch, steps] describe each previous symbol: its word ID and row 0, or for a
        pointer `UNKNOWN_ID` and the row of its source word.
        """
        batch_indices = torch.arange(len(memory), device=memory.device)
        source_features = self.feed(gather_rows(memory, batch_indices, memory_rows))
        outputs, next_state = self.lstm(self.dropout(self.embedding(word_ids) + source_features), state)
        context = (self.query(outputs) @ memory.mT).softmax(-1) @ memory
        features = self.dropout(self.mix(torch.cat([outputs, context], 2)).tanh())
        return torch.cat([self.to_words(features), self.to_pointer(features) @ memory[:, 1:].mT], 2), next_state

    def forward(self, memory: Tensor, symbols: Tensor) -> Tensor:
        """Return the summed cross-entropy of `symbols` [batch, steps] under teacher forcing. Padding is -1."""
        first_pointer = self.embedding.num_embeddings
        previous_symbols = functional.pad(symbols[:, :-1].clamp(min=0), (1, 0), value=BOUNDARY_ID)
        word_ids = previous_symbols.masked_fill(previous_symbols >= first_pointer, UNKNOWN_ID)
        logits, _ = self.compute_logits(word_ids, (previous_symbols - first_pointer + 1).relu(), memory)
        return functional.cross_entropy(logits.flatten(0, 1), symbols.flatten(), ignore_index=-1, reduction="sum")

    def run_step(
        self, word: Tensor, pointed: Tensor, memory: Tensor, hidden: Tensor, cell: Tensor
    ) -> dict[str, Tensor]:
        """Decode one step of one utterance. The parameter names and result keys are those of the exported graph."""
        logits, (next_hidden, next_cell) = self.compute_logits(word[None], pointed[None], memory[None], (hidden, cell))
        return {"logits": logits[0, 0], "next_hidden": next_hidden, "next_cell": next_cell}


class Seq2Seq(nn.Module):
    """A BiLSTM encoder with two decoders: one paraphrases the source, and the other reconstructs it.

    Word counts in `texts` set the word dropout rates.
    """

    def __init__(self, vocabulary_size: int, texts: Iterable[Sequence[int]] = (), dropout: float = 0.0) -> None:
        super().__init__()
        # Frequent words are dropped too, so that reconstruction learns to replace an unknown word with a known one.
        self.word_dropout = WordDropout(vocabulary_size, UNKNOWN_ID, texts, min_probability=0.05)
        self.embedding, self.lstm = nn.Embedding(vocabulary_size, WIDTH), _build_lstm(bidirectional=True)
        self.paraphrase = AttentionDecoder(vocabulary_size, dropout)
        self.reconstruction = AttentionDecoder(vocabulary_size, dropout)

    def compute_memory(self, word_ids: Tensor) -> Tensor:
        """Encode `word_ids` [batch, 1 + words], which start with `BOUNDARY_ID`, as [batch, 1 + words, 2 * WIDTH]."""
        outputs, _ = self.lstm(self.embedding(word_ids))
        return cast(Tensor, outputs)

    def forward(self, source: Tensor, paraphrase_target: Tensor, reconstruction_target: Tensor) -> Tensor:
        """Return the sum of both decoders' losses, for `source` [batch, words] without a boundary symbol."""
        memory = self.compute_memory(functional.pad(self.word_dropout(source), (1, 0), value=BOUNDARY_ID))
        loss: Tensor = self.paraphrase(memory, paraphrase_target) + self.reconstruction(memory, reconstruction_target)
        return loss

    def run_encoder(self, words: Tensor) -> dict[str, Tensor]:
        """Encode one utterance. The parameter name and result key are those of the exported graph."""
        return {"memory": self.compute_memory(words[None])[0]}

    def build_eager_generator(self, vocabulary: WordList) -> Seq2SeqGenerator:
        """Return the runtime's generator, running on these torch modules instead of exported graphs."""
        decoders = EagerGraph(self.paraphrase.run_step), EagerGraph(self.reconstruction.run_step)
        return Seq2SeqGenerator(vocabulary, EagerGraph(self.run_encoder), decoders, WIDTH)


def _build_lstm(bidirectional: bool = False) -> nn.LSTM:
    return nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=bidirectional)
