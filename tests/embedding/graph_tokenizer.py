"""Runs the in-graph tokenizer alone, and compares it with the `tokenizers` library."""

from itertools import accumulate

import numpy as np

from deixis.core.tokenization import split_words
from deixis_export.graph.builder import Builder
from deixis_export.single_file.tokenizer.pipeline import get_unsupported_tokenizer_reason, tokenize_text
from tests.embedding.reference import create_session, run_session


class GraphTokenizer:
    """A session of the tokenizer graph that is built from the `WordTokenizer` `reference`."""

    def __init__(self, reference):
        assert get_unsupported_tokenizer_reason(reference) is None
        self.reference = reference
        op = Builder()
        tokens = tokenize_text(op, op.add_input("text", np.uint8, ["bytes"]), reference)
        for name, value in tokens._asdict().items():
            op.add_output(name, value, np.bool_ if name == "is_valid_utf8" else np.int64, None)
        self.model = op.to_model()
        self.session = create_session(self.model.SerializeToString())

    def tokenize_bytes(self, data):
        outputs = run_session(self.session, {"text": np.frombuffer(data, np.uint8)})
        return {name: value.tolist() for name, value in outputs.items()}


def assert_tokenizers_match_reference(graph_tokenizers, text):
    words = split_words(text)
    byte_offsets = [0, *accumulate(len(character.encode()) for character in text)]
    expected_outputs = {
        "start_offsets": [byte_offsets[start] for start, _ in words],
        "end_offsets": [byte_offsets[end] for _, end in words],
        "character_count": len(text),
        "is_valid_utf8": True,
    }
    for variant, tokenizer in graph_tokenizers.items():
        tokens = tokenizer.reference(text[start:end] for start, end in words)
        expected = expected_outputs | {"token_ids": tokens.ids, "word_starts": tokens.word_starts}
        assert tokenizer.tokenize_bytes(text.encode()) == expected, variant
