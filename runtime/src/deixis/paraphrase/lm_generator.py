"""The lm generator and `Parser.fill`, which replace words of a text by infilling."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from deixis.core.errors import OptionError
from deixis.core.limits import MAX_BEAM, MAX_CHARACTERS, MAX_WORDS
from deixis.core.options import DEFAULT_FILL_BEAM, DEFAULT_FILL_COUNT
from deixis.core.tokenization import split_words
from deixis.paraphrase.alignment import Paraphrase, TokenizedText
from deixis.paraphrase.infilling import LanguageModel, fill_blanks
from deixis.paraphrase.polarity import POLARITY_WORDS
from deixis.paraphrase.vocabulary import Bias, WordList

BLANK = "<?>"
PARAPHRASE_BEAM = 3  # the original and two paraphrases


class Completion(NamedTuple):
    """A template with all of its blanks filled."""

    text: str
    score: float  # the mean log-probability under the two models


def select_blank_indices(
    source: TokenizedText, value_indices: Collection[int], word_probabilities: Sequence[float]
) -> list[int]:
    """Return the context words whose probability is at most the mean over context words, except polarity words."""
    context_indices = [index for index in range(source.word_count) if index not in value_indices]
    mean = sum([word_probabilities[index] for index in context_indices]) / max(len(context_indices), 1)
    return [
        index
        for index in context_indices
        if word_probabilities[index] <= mean + 1e-12 and source.normalized_words[index] not in POLARITY_WORDS
    ]


class TemplateFiller:
    """Replaces selected words of a text, using a `forward` and a `backward` language model over `vocabulary`."""

    def __init__(self, vocabulary: WordList, forward: LanguageModel, backward: LanguageModel) -> None:
        self.vocabulary, self.forward, self.backward = vocabulary, forward, backward

    def fill_template(
        self, template: str, count: int = DEFAULT_FILL_COUNT, beam: int = DEFAULT_FILL_BEAM
    ) -> list[Completion]:
        """Return the `count` most probable texts with one word for each `<?>` in `template`, best first."""
        for name, value in (("count", count), ("beam", beam)):
            if not isinstance(value, int) or not 1 <= value <= MAX_BEAM:
                raise OptionError(f"{name} must be an integer from 1 to {MAX_BEAM}; got {value!r}")
        source, blank_indices = _tokenize_template(template)
        biases = dict.fromkeys(blank_indices, self.vocabulary.any_word_bias)
        return [
            Completion(source.replace_words(replacements).tokenized.text, score)
            for replacements, score in self.search_replacements(source, biases, max(beam, count))
        ][:count]

    def generate_paraphrases(
        self, source: TokenizedText, value_indices: Collection[int], word_probabilities: Sequence[float]
    ) -> Iterator[Paraphrase]:
        """Yield `source` with new words at `select_blank_indices`, best first.

        Intent keywords are not replaced: their tags often have the lowest probability, and the most probable
        replacement is the keyword of another intent.
        """
        biases = {
            index: self.vocabulary.non_keyword_bias
            for index in select_blank_indices(source, value_indices, word_probabilities)
            if source.normalized_words[index] not in self.vocabulary.intent_keywords
        }
        if biases:
            for replacements, _ in self.search_replacements(source, biases, PARAPHRASE_BEAM):
                yield source.replace_words(replacements)

    def search_replacements(
        self, source: TokenizedText, biases: Mapping[int, Bias], beam: int
    ) -> Iterator[tuple[dict[int, str], float]]:
        """Fill the word indices in `biases`. Yield each filling's changed words by index and its score, best first."""
        source_ids = self.vocabulary.encode_words(source.normalized_words)
        template = [biases.get(index, word_id) for index, word_id in enumerate(source_ids)]
        for filling, score in fill_blanks(self.forward, self.backward, template, beam):
            replacements = {
                index: self.vocabulary.words[word_id]
                for index, word_id in zip(biases, filling, strict=True)
                if word_id != source_ids[index]
            }
            yield replacements, score


def _tokenize_template(template: str) -> tuple[TokenizedText, list[int]]:
    """Validate `template`. Return its words, with each `<?>` as one word, and the indices of those blanks."""
    if not isinstance(template, str):
        raise OptionError(f"template must be a str; got {type(template).__name__}")
    if len(template) > MAX_CHARACTERS:
        raise OptionError(f"template must have at most {MAX_CHARACTERS} characters; got {len(template)}")
    word_spans, blank_indices, offset = [], [], 0
    for segment in template.split(BLANK):
        word_spans += [(offset + start, offset + end) for start, end in split_words(segment)]
        offset += len(segment) + len(BLANK)
        if offset <= len(template):  # no blank follows the last segment
            blank_indices.append(len(word_spans))
            word_spans.append((offset - len(BLANK), offset))
    if not 0 < len(word_spans) <= MAX_WORDS:
        raise OptionError(f"template must have 1 to {MAX_WORDS} words; got {len(word_spans)}")
    return TokenizedText.from_text(template, word_spans), blank_indices
