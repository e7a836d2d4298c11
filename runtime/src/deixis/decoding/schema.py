"""Label vocabulary, grammar and special token IDs of a model."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from deixis.core.tokenization import WordTokenizer
from deixis.decoding.grammar import Grammar
from deixis.decoding.vocabulary import Label, Vocabulary

TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True)
class Schema:
    """The `schema` entry of a bundle's or checkpoint's manifest. The field names are the stored keys."""

    labels: list[Label]  # intents first, then slots
    grammar: Grammar
    chains: list[list[int]]  # the draft head's classes: sequences of labels that open together; empty without the head
    special_ids: list[int]  # the IDs of the first, last and unknown tokens
    max_tokens: int
    has_speech_heads: bool = False  # whether the encoder predicts the speech act and the disfluent words
    has_context: bool = False  # whether the encoder was trained with the hints in `context_ids`
    hint_keys: list[str] = field(default_factory=list)  # keys of `entities=` with hints of their own: "name.lock"

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Schema:
        """Rebuild a schema from the JSON form of `to_dict`, in which labels are lists."""
        labels = [Label(*label) for label in fields["labels"]]
        return cls(**{**fields, "labels": labels, "grammar": Grammar(**fields["grammar"])})

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-serializable manifest entry."""
        return asdict(self) | {"labels": [label.to_stored() for label in self.labels]}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The mapping between frames and symbol sequences over `labels`."""
        return Vocabulary(self.labels)

    @cached_property
    def slot_ids(self) -> dict[str, int]:
        """The index of each slot name and hint key in the hint table. A slot's roles and groups share an index."""
        return {name: index for index, name in enumerate([*self.vocabulary.slot_names, *self.hint_keys])}

    @cached_property
    def context_ids(self) -> dict[tuple[str, str], int]:
        """The hint ID of each ("intent", name) and ("slot", name) that a dialogue context can name."""
        vocabulary = self.vocabulary
        keys = [("intent", name) for name in vocabulary.intent_names]
        keys += [("slot", name) for name in vocabulary.slot_names]
        return {key: hint_id for hint_id, key in enumerate(keys, 1 + 2 * len(self.slot_ids)) if self.has_context}

    def create_tokenizer(self, tokenizer_json: str) -> WordTokenizer:
        """Build a tokenizer, with an empty cache, from the contents of `tokenizer.json` and `special_ids`."""
        return WordTokenizer(tokenizer_json, *self.special_ids)
