"""The fallback as the paper describes it: no rule for intent keywords, and a vote that ignores confidence."""

from collections.abc import Mapping
from dataclasses import replace

from deixis.core.result import Parse
from deixis.paraphrase import BaseParser, Generators
from deixis.paraphrase.fallback import generate_candidates, is_below_gate
from deixis.paraphrase.generators import get_vocabulary_filename
from deixis.paraphrase.policy import DEFAULT_GATE
from deixis.paraphrase.vocabulary import WordList
from deixis.paraphrase.voting import select_by_majority

GENERATOR_BY_PAPER_NAME = {"A": "lm", "B": "seq2seq"}


def remove_intent_keywords(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the generators' `files` with vocabularies in which no word carries information about the intent."""
    new_files = dict(files)
    for filename in map(get_vocabulary_filename, GENERATOR_BY_PAPER_NAME.values()):
        vocabulary = WordList.from_json(files[filename])
        new_files[filename] = WordList(
            vocabulary.words, vocabulary.context_count, [0.0] * len(vocabulary.words)
        ).to_json()
    return new_files


def parse_by_plain_vote(base: BaseParser, generators: Generators, generator_name: str, text: str) -> Parse:
    """Return the parse that wins the majority vote below the paper's gate, whatever its confidence."""
    original = base.assess(text)
    parse = original.parse
    if parse.frame is None or not is_below_gate(original, DEFAULT_GATE):
        return parse
    candidates = generate_candidates(original, generators, generator_name, lambda other: base.assess(other).parse)
    winner = select_by_majority(parse.frame, candidates)
    if winner is None or winner.frame.get_structure() == parse.frame.get_structure():
        return parse
    return replace(parse, frame=winner.frame, confidence=winner.confidence, paraphrase=winner.paraphrase)
