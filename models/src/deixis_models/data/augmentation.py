"""Data augmentation: slot value substitution, transcription noise, and multi-intent and out-of-scope samples."""

import random
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from importlib import resources

from deixis.core.dataset import Entity
from deixis.core.frame import COMBINE
from deixis.decoding.vocabulary import Label, Vocabulary
from deixis.lexicon.list_lexicon import collect_value_lists
from deixis_models.data.editing import apply_edits, build_value_edits, insert_pieces
from deixis_models.data.samples import LeafSlot, Sample, find_leaf_slots, has_sequential_pointers, split_pieces

COMBINE_LABELS = [Label("intent", COMBINE), Label("slot", COMBINE)]
MIN_DOMAIN_WORD_RATE = 1 / 2000  # a word with more occurrences per sample than this belongs to the data's domain
FUNCTION_WORD_COUNT = 120  # the most frequent general words are treated as function words

_CONJUNCTIONS = ["und", "und dann", "et", "et puis", "y", "y luego", "e", "en", "и", "然后", "并且", "そして", "그리고"]
_ENGLISH_CONJUNCTIONS = ["and", "and", "and", "and then", "then", ", and", ", then", "and also"]
_CASE_TRANSFORMS: list[Callable[[str], str]] = [str.lower, str.lower, str.upper, str.capitalize, str]


class Augmenter:
    """Derives new samples from `samples` and `entities`, with the random generator that each method is given.

    `general_words` is the vocabulary of the language beyond the training data, most frequent first.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        entities: Sequence[Entity],
        vocabulary: Vocabulary,
        general_words: Iterable[str],
        is_english: bool,
    ) -> None:
        self._vocabulary = vocabulary
        self.commands = [  # the single-intent samples whose words can be edited
            sample
            for sample in samples
            if sample.symbols
            and vocabulary.labels[sample.symbols[0]].name != COMBINE
            and has_sequential_pointers(sample, vocabulary)
        ]
        # Keyed by root intent and slot name, because a slot often has another meaning under another intent.
        self.observed_values: dict[tuple[int, str], list[Sequence[str]]] = defaultdict(list)
        for sample in self.commands:
            for leaf in find_leaf_slots(sample, vocabulary):
                self.observed_values[sample.symbols[0], leaf.label.name].append(sample.pieces[leaf.start : leaf.end])
        self._entity_values: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)  # by slot and list
        for entity in entities:
            self._entity_values[entity.name, entity.list_name] += entity.list_phrases()
        self._value_lists = collect_value_lists(entities)

        counts = Counter(word.lower() for sample in samples for word in sample.get_words())
        self._training_words = set(counts)
        general_words = list(general_words)
        self._function_words = set(general_words[:FUNCTION_WORD_COUNT])
        self._unseen_words = [word for word in general_words if word not in counts]
        observed_conjunctions = [
            conjunction
            for conjunction in _CONJUNCTIONS
            if all(counts[piece.strip()] > 2 for piece in split_pieces(conjunction))
        ]
        self.is_english = is_english
        self._conjunctions = (
            _ENGLISH_CONJUNCTIONS if self.is_english or not observed_conjunctions else observed_conjunctions
        )
        domain_words = {word for word, count in counts.items() if count > MIN_DOMAIN_WORD_RATE * len(samples)}
        self._off_topic_sentences = (
            _load_off_topic_sentences(domain_words, self._function_words) if self.is_english else []
        )

    def has_fixed_values(self, leaf: LeafSlot) -> bool:
        """Return whether `leaf` has a range or a closed list with values in the bundle, so none may be invented."""
        value_list = self._value_lists.get(leaf.label.name, {}).get(leaf.list_name)
        return value_list is not None and value_list.is_closed and value_list.has_values

    def swap_values(self, sample: Sample, rng: random.Random) -> Sample:
        """Replace random leaf slot values with values of the same slot, from other samples or from the entities."""
        if not has_sequential_pointers(sample, self._vocabulary):
            return sample
        edits: dict[int, Sequence[str]] = {}
        for leaf in find_leaf_slots(sample, self._vocabulary):
            observed_values = self.observed_values.get((sample.symbols[0], leaf.label.name))
            entity_values = self._entity_values.get((leaf.label.name, leaf.list_name))
            if observed_values and rng.random() < 0.6:
                if entity_values and rng.random() < 0.3:
                    edits |= build_value_edits(sample, leaf, split_pieces(rng.choice(entity_values)))
                else:
                    edits |= build_value_edits(sample, leaf, rng.choice(observed_values))
        return apply_edits(sample, edits, self._vocabulary)

    def recombine_commands(self, sample: Sample, rng: random.Random) -> list[str]:
        """Return unlabeled pieces: `sample` with swapped values, spliced at a shared word to a same-intent command."""
        pieces = list(self.swap_values(sample, rng).pieces)
        for command in rng.choices(self.commands, k=20):
            if command.symbols[0] != sample.symbols[0]:
                continue
            if shared_pieces := [piece for piece in pieces[1:] if piece in command.pieces]:
                pivot = rng.choice(shared_pieces)
                return [*pieces[: pieces.index(pivot)], *command.pieces[command.pieces.index(pivot) :]]
        return pieces

    def randomize_value(self, sample: Sample, rng: random.Random) -> Sample:
        """Replace one slot value with random words, so that only a hint or the context identifies the slot."""
        leaves = find_leaf_slots(sample, self._vocabulary) if has_sequential_pointers(sample, self._vocabulary) else []
        if not leaves:
            return sample
        leaf = rng.choice(leaves)
        if self.has_fixed_values(leaf):
            return sample
        observed_values = self.observed_values.get((sample.symbols[0], leaf.label.name), [])
        first_values = observed_values[:40]
        if len({"".join(value).strip().lower() for value in first_values}) <= 0.3 * len(first_values):
            return sample  # a closed-class slot, with few distinct values
        words = [
            rng.choice(rng.choice(self.commands).get_words()) if rng.random() < 0.3 else self._sample_unseen_word(rng)
            for _ in range(rng.choice([1, len(rng.choice(observed_values))]))
        ]
        return apply_edits(sample, build_value_edits(sample, leaf, [f"{word} " for word in words]), self._vocabulary)

    def add_noise(self, sample: Sample, rng: random.Random) -> Sample:
        """Randomly misspell a word or insert punctuation or an emoji, and randomly change the case."""
        pieces, symbols = list(sample.pieces), sample.symbols
        draw, word_index = rng.random(), rng.randrange(len(pieces))
        if draw < 0.3:
            word = pieces[word_index].rstrip()
            if len(word) > 3 and word.isalpha():
                pieces[word_index] = misspell_word(word, rng) + pieces[word_index][len(word) :]
        elif not symbols:  # otherwise final punctuation would predict "in scope"
            pieces += rng.choice([[], ["."], ["?"]])
        elif has_sequential_pointers(sample, self._vocabulary):
            if draw < 0.6:
                sample = insert_pieces(sample, word_index + 1, [", "], self._vocabulary)
            elif draw < 0.65:
                emoji_index = rng.choice([0, len(pieces)])
                sample = insert_pieces(sample, emoji_index, [rng.choice("🙂🎵👍❤") + " "], self._vocabulary)
            if sample.pieces[-1].rstrip().isalnum() and rng.random() < 0.6:
                sample = insert_pieces(sample, len(sample.pieces), [rng.choice("..?!")], self._vocabulary)
            pieces, symbols = list(sample.pieces), sample.symbols
        change_case = rng.choice(_CASE_TRANSFORMS)
        return Sample([change_case(piece) for piece in pieces], symbols)

    def sample_multi_intent(self, rng: random.Random) -> Sample:
        """Join two random commands, or sometimes three, with conjunctions under a COMBINE root."""
        root_id, slot_id = (self._vocabulary.ids[label] for label in COMBINE_LABELS)
        first_close, first_pointer = self._vocabulary.first_close, self._vocabulary.first_pointer
        pieces: list[str] = []
        symbols = [root_id]
        for command in rng.choices(self.commands, k=3 if rng.random() < 0.1 else 2):
            if pieces:
                conjunction = split_pieces(rng.choice(self._conjunctions) + " ")
                symbols += range(first_pointer + len(pieces), first_pointer + len(pieces) + len(conjunction))
                pieces += conjunction
            last_index = len(command.pieces) - 1
            ends_outside_slots = command.symbols[-2] == first_pointer + last_index
            if last_index and command.pieces[last_index].rstrip() in ".?!" and ends_outside_slots:
                command = apply_edits(command, {last_index: ()}, self._vocabulary)
            shifted_symbols = [symbol + len(pieces) * (symbol >= first_pointer) for symbol in command.symbols]
            symbols += [slot_id, *shifted_symbols, first_close + slot_id]
            pieces += [*command.pieces[:-1], command.pieces[-1].rstrip() + " "]
        return Sample(pieces, [*symbols, first_close + root_id])

    def sample_out_of_scope(self, rng: random.Random) -> Sample:
        """Generate an off-topic sentence, random letters or punctuation, or unseen words.

        The unseen words stand alone, or replace the content words of a command.
        """
        if self._off_topic_sentences and rng.random() < 0.5:
            pieces = [
                piece
                if piece.strip() in self._function_words or rng.random() < 0.8
                else f"{self._sample_unseen_word(rng)} "
                for piece in rng.choice(self._off_topic_sentences)
            ]
            return Sample(pieces, ())
        draw, length = rng.random(), rng.choice([1, 1, 2, 2, 3, 4, 6])
        if draw < 0.25:
            words = [word for word in (_sample_letters(rng) for _ in range(length)) if word not in self._training_words]
        elif draw < 0.3:
            words = rng.choices("?!.,-*#", k=length)
        elif draw < 0.4 or not self.commands:
            words = [self._sample_unseen_word(rng) for _ in range(length + 2)]
        else:
            template = [word.lower() for word in rng.choice(self.commands).get_words()[:12]]
            words = [word if word in self._function_words else self._sample_unseen_word(rng) for word in template]
            if sum(word not in template for word in words) < 2:  # too similar to the command to be out of scope
                words = []
        return Sample([f"{word} " for word in words or ["?"]], ())

    def _sample_unseen_word(self, rng: random.Random) -> str:
        """Draw a word that is not in the training data, with a bias towards frequent words."""
        if not self._unseen_words:
            return _sample_letters(rng)
        return self._unseen_words[int(len(self._unseen_words) * rng.random() ** 3)]


def misspell_word(word: str, rng: random.Random) -> str:
    """Delete, transpose, double or substitute one interior letter. `word` must have at least three letters."""
    index = rng.randrange(1, len(word) - 1)
    prefix, letter, suffix = word[:index], word[index], word[index + 1 :]
    endings = [suffix, suffix[0] + letter + suffix[1:], letter * 2 + suffix, rng.choice(word) + suffix]
    return prefix + rng.choice(endings)


def _load_off_topic_sentences(domain_words: set[str], function_words: set[str]) -> list[Sequence[str]]:
    """Read the general English sentences in which fewer than half of the content words are `domain_words`."""
    sentences: list[Sequence[str]] = []
    for line in resources.files(__package__).joinpath("off_topic.txt").read_text("utf-8").splitlines():
        pieces = split_pieces(line)
        content_words = [word for piece in pieces if len(word := piece.strip()) > 3 and word not in function_words]
        if 2 * sum(word in domain_words for word in content_words) < len(content_words):
            sentences.append(pieces)
    return sentences


def _sample_letters(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 8)))
