"""Joint intent and slot taggers: Liu and Lane's attention BiRNN, and a BiLSTM-CRF."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.networks.recurrent import WordDropout

UNKNOWN_WORD_ID = 1  # ID 0 is the boundary token, which every tokenizer adds and no tagger reads
ATTENTION_WIDTH = 32
TAG_EMBEDDING_WIDTH = 32


class Tagger(nn.Module):
    """A BiLSTM over word embeddings, with an intent classifier whose last class is out of scope.

    `texts`, the word IDs of the training utterances, determine the word dropout probabilities.
    """

    def __init__(
        self, vocabulary_size: int, width: int, intent_count: int, dropout: float, texts: Iterable[Sequence[int]] = ()
    ) -> None:
        super().__init__()
        self.word_dropout, self.dropout = WordDropout(vocabulary_size, UNKNOWN_WORD_ID, texts), nn.Dropout(dropout)
        self.embedding = nn.Embedding(vocabulary_size, width)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.to_intents = nn.Linear(2 * width, intent_count + 1)

    def compute_features(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Map the LSTM's `states` to the utterance vector and each word's tag logits."""
        raise NotImplementedError

    def compute_tag_loss(self, tag_log_probs: Tensor, tags: Tensor) -> Tensor:
        """Return the negative log-likelihood of `tags`, summed over the batch."""
        return functional.nll_loss(tag_log_probs.mT, tags, reduction="sum")

    def compute_scores(self, word_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Return the intent logits [batch, intents + 1] and the tag log-probabilities [batch, words, tags]."""
        states, _ = self.lstm(self.dropout(self.embedding(self.word_dropout(word_ids))))
        utterance_vector, tag_logits = self.compute_features(self.dropout(states))
        return self.to_intents(utterance_vector), tag_logits.log_softmax(-1)

    def forward(self, word_ids: Tensor, intent_ids: Tensor, tags: Tensor) -> Tensor:
        """Return the intent and tag losses, summed over the batch. `intent_ids` has shape [batch, 1]."""
        intent_logits, tag_log_probs = self.compute_scores(word_ids)
        intent_loss = functional.cross_entropy(intent_logits, intent_ids[:, 0], reduction="sum")
        return intent_loss + self.compute_tag_loss(tag_log_probs, tags)

    def predict(self, word_ids: Tensor) -> dict[str, Tensor]:
        """Return the exported graph's outputs. `scope` is the in-scope logit, and 1 if any word is known or else 0."""
        intent_logits, tag_log_probs = self.compute_scores(word_ids)
        in_scope_logit = intent_logits[:, :-1].logsumexp(-1) - intent_logits[:, -1]
        scope = torch.stack([in_scope_logit, (word_ids != UNKNOWN_WORD_ID).float().amax(1)], 1)
        return {"intents": intent_logits[:, :-1].log_softmax(-1), "tags": tag_log_probs, "scope": scope}


class AttentionBiRNN(Tagger):
    """Predicts each tag from its word's state and an attention over all states, and the intent from one more."""

    def __init__(
        self,
        vocabulary_size: int,
        width: int,
        intent_count: int,
        tag_count: int,
        dropout: float,
        texts: Iterable[Sequence[int]] = (),
    ) -> None:
        super().__init__(vocabulary_size, width, intent_count, dropout, texts)
        self.keys, self.queries = nn.Linear(2 * width, ATTENTION_WIDTH), nn.Linear(2 * width, ATTENTION_WIDTH)
        self.energy = nn.Linear(ATTENTION_WIDTH, 1)
        self.to_tags = nn.Linear(4 * width, tag_count)

    def compute_features(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Apply additive attention. The mean state is the query for the utterance vector."""
        mean_state = states.mean(1, keepdim=True)
        query_key_sums = self.queries(torch.cat([mean_state, states], 1))[:, :, None] + self.keys(states)[:, None]
        contexts = self.energy(query_key_sums.tanh()).squeeze(3).softmax(-1) @ states
        return contexts[:, 0] + mean_state[:, 0], self.to_tags(torch.cat([states, contexts[:, 1:]], 2))


class TagFeedbackBiRNN(AttentionBiRNN):
    """Also conditions each tag on the previous one, and has no word dropout, like the model of Liu and Lane (2016).

    The previous tag enters the output layer. In the forward LSTM, it would make the attention depend on later tags.
    """

    def __init__(
        self,
        vocabulary_size: int,
        width: int,
        intent_count: int,
        tag_count: int,
        dropout: float,
        texts: Iterable[Sequence[int]] = (),
    ) -> None:
        super().__init__(vocabulary_size, width, intent_count, tag_count, dropout, texts)
        self.word_dropout.probabilities.zero_()
        self.tag_embedding = nn.Embedding(tag_count, TAG_EMBEDDING_WIDTH)
        self.to_feedback = nn.Linear(TAG_EMBEDDING_WIDTH, tag_count, bias=False)

    def compute_feedback_logits(self) -> Tensor:
        """Return the logits [previous tag, tag] that each tag adds to the next word's. The first word follows tag 0."""
        logits: Tensor = self.to_feedback(self.tag_embedding.weight)
        return logits

    def compute_tag_loss(self, tag_log_probs: Tensor, tags: Tensor) -> Tensor:
        """Return the negative log-likelihood of `tags` with teacher forcing, summed over the batch."""
        logits = tag_log_probs + self.compute_feedback_logits()[functional.pad(tags, (1, -1))]
        return super().compute_tag_loss(logits.log_softmax(-1), tags)

    def predict(self, word_ids: Tensor) -> dict[str, Tensor]:
        """Decode greedily: each row of `tags` is conditioned on the most probable tag of the previous row."""
        outputs, feedback_logits = super().predict(word_ids), self.compute_feedback_logits().detach()
        previous_tags, rows = torch.zeros_like(word_ids[:, 0]), []
        for log_probs in outputs["tags"].unbind(1):
            rows.append((log_probs + feedback_logits[previous_tags]).log_softmax(-1))
            previous_tags = rows[-1].argmax(-1)
        return outputs | {"tags": torch.stack(rows, 1)}


class BiLSTMCRF(Tagger):
    """Scores whole tag sequences with a linear-chain CRF."""

    def __init__(
        self,
        vocabulary_size: int,
        width: int,
        intent_count: int,
        tag_count: int,
        dropout: float,
        texts: Iterable[Sequence[int]] = (),
    ) -> None:
        super().__init__(vocabulary_size, width, intent_count, dropout, texts)
        self.to_tags = nn.Linear(2 * width, tag_count)
        # [from, to]; the positions before and after the utterance have tag 0
        self.transitions = nn.Parameter(torch.zeros(tag_count, tag_count))

    def compute_features(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Max-pool `states` for the utterance vector, and project each state to tag logits."""
        return states.amax(1), self.to_tags(states)

    def compute_tag_loss(self, tag_log_probs: Tensor, tags: Tensor) -> Tensor:
        """Return the log partition function minus the score of `tags`, summed over the batch."""
        path = functional.pad(tags, (1, 1))
        loss = super().compute_tag_loss(tag_log_probs, tags) - self.transitions[path[:, :-1], path[:, 1:]].sum()
        transition_weights = self.transitions.exp()
        incoming_weights = transition_weights[0]
        for emission_weights in tag_log_probs.exp().unbind(1):  # the forward algorithm, rescaled at each word
            forward_weights = incoming_weights * emission_weights
            scale = forward_weights.sum(1, keepdim=True)
            incoming_weights, loss = forward_weights / scale @ transition_weights, loss + scale.log().sum()
        return loss + incoming_weights[:, 0].log().sum()

    def predict(self, word_ids: Tensor) -> dict[str, Tensor]:
        """Return the base outputs and the `transitions` that Viterbi decoding needs."""
        return super().predict(word_ids) | {"transitions": self.transitions.detach()}


TAGGERS: dict[str, type[AttentionBiRNN | BiLSTMCRF]] = {  # by preset
    "birnn": AttentionBiRNN,
    "paper-birnn": TagFeedbackBiRNN,
    "bilstm-crf": BiLSTMCRF,
}
