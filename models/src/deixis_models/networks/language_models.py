"""The lm generator's forward and backward language models. Submodule and parameter names are checkpoint keys."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis.paraphrase.infilling import LanguageModel
from deixis.paraphrase.lm_generator import TemplateFiller
from deixis.paraphrase.vocabulary import BOUNDARY_ID, UNKNOWN_ID, WordList
from deixis_models.networks.recurrent import EagerGraph, WordDropout

WIDTH = 64


class LstmLanguageModel(nn.Module):
    """A unidirectional LSTM whose output projection is tied to its word embeddings."""

    def __init__(self, vocabulary_size: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.lstm = nn.Embedding(vocabulary_size, WIDTH), nn.LSTM(WIDTH, WIDTH)
        self.output_bias, self.dropout = nn.Parameter(torch.zeros(vocabulary_size)), nn.Dropout(dropout)
        nn.init.normal_(self.embedding.weight, std=0.2)

    def compute_log_probs(
        self, word_ids: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """Map `word_ids` [steps, rows] to next-word log-probabilities [steps, rows, vocabulary] and the LSTM state."""
        outputs, next_state = self.lstm(self.dropout(self.embedding(word_ids)), state)
        logits = functional.linear(self.dropout(outputs), self.embedding.weight, self.output_bias)
        return logits.log_softmax(-1), next_state

    def forward(self, word_ids: Tensor) -> Tensor:
        """Return the summed negative log-likelihood of `word_ids[1:]`, for `word_ids` [steps, rows]."""
        log_probs, _ = self.compute_log_probs(word_ids[:-1])
        return functional.nll_loss(log_probs.flatten(0, 1), word_ids[1:].flatten(), reduction="sum")

    def run_step(
        self, words: Tensor, parents: Tensor, hidden: Tensor, cell: Tensor, scores: Tensor, bias: Tensor, count: Tensor
    ) -> dict[str, Tensor]:
        """Run one beam search step. The parameter names and result keys are those of the exported graph.

        Each row continues from the state of its entry in `parents`, and `totals` adds the log-probability of
        `words[1:]` to `scores`. `best` has the top `count` (row, next word) pairs under `bias`, as flat indices.
        """
        log_probs, (next_hidden, next_cell) = self.compute_log_probs(words, (hidden[:, parents], cell[:, parents]))
        totals = scores + log_probs.gather(2, words[1:, :, None]).sum((0, 2))
        best = (totals[:, None] + log_probs[-1] + bias).flatten().topk(int(count))
        return {
            "totals": totals,
            "best_scores": best.values,
            "best": best.indices,
            "next_hidden": next_hidden,
            "next_cell": next_cell,
        }


class LanguageModels(nn.Module):
    """The forward model `ahead` and the backward model `behind`. Word counts in `texts` set the word dropout rates."""

    def __init__(self, vocabulary_size: int, texts: Iterable[Sequence[int]] = (), dropout: float = 0.0) -> None:
        super().__init__()
        self.word_dropout = WordDropout(vocabulary_size, UNKNOWN_ID, texts)
        self.ahead = LstmLanguageModel(vocabulary_size, dropout)
        self.behind = LstmLanguageModel(vocabulary_size, dropout)

    def forward(self, texts: Tensor) -> Tensor:
        """Return the sum of both models' losses on `texts` [rows, words], with a boundary symbol added at each end."""
        word_ids = functional.pad(self.word_dropout(texts), (1, 1), value=BOUNDARY_ID).T
        loss: Tensor = self.ahead(word_ids) + self.behind(word_ids.flip(0))
        return loss

    def build_eager_generator(self, vocabulary: WordList) -> TemplateFiller:
        """Return the runtime's generator, running on these torch modules instead of exported graphs."""
        graphs = EagerGraph(self.ahead.run_step), EagerGraph(self.behind.run_step)
        return TemplateFiller(vocabulary, *(LanguageModel(graph, WIDTH, len(vocabulary.words)) for graph in graphs))
