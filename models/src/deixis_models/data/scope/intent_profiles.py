"""Per-intent statistics of the training data: topic words, actions, questions and kinds of slot."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from deixis.core.frame import COMBINE
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.samples import Sample, has_sequential_pointers

MAX_PROFILED_SAMPLES = 300  # per intent
MIN_EVIDENCE_RATE = 0.01  # wording in a smaller fraction of an intent's samples is treated as label noise


def split_word_set(text: str) -> frozenset[str]:
    """Return the set of the whitespace-separated words of `text`."""
    return frozenset(text.split())


ACTION_WORDS = {
    "start": split_word_set("on start begin enable activate play launch run resume set create"),
    "stop": split_word_set("off stop disable deactivate kill end quit shut halt silence dismiss exit"),
    "pause": split_word_set("pause hold suspend freeze"),
    "resume": split_word_set("resume unpause continue unfreeze"),
    "add": split_word_set("add put include create new"),
    "remove": split_word_set("remove delete cancel clear erase rid cross scratch drop discard take"),
    "lock": split_word_set("lock secure bolt"),
    "unlock": split_word_set("unlock"),
    "open": split_word_set("open raise"),
    "close": split_word_set("close shut lower"),
    "undo": split_word_set(
        "unblock unfollow unsubscribe unpin unarchive unpair uninstall unlike dislike unflag unhide"
    ),
    "mute": split_word_set("mute silence"),
    "unmute": split_word_set("unmute"),
    "up": split_word_set("up increase raise louder higher brighter brighten warmer"),
    "down": split_word_set("down decrease lower reduce quieter softer dim dimmer cooler"),
}
PREPOSITIONS = split_word_set("to in on at for from by with of about near into that saying")
_ALL_ACTION_WORDS = frozenset[str]().union(*ACTION_WORDS.values())
_NON_TOPIC_WORDS = (
    _ALL_ACTION_WORDS
    | PREPOSITIONS
    | split_word_set(
        """a an the my me i you your it its this these those some any all is are am be was do does did can could would
        will please thanks thank and or so too what how when where which who there here now need want like get give
        make let have has turn switch go tell show us we our out not no just one more much many back next again today
        tomorrow tonight s t d m ll re ve it's what's i'd i'm let's if as change intent query check"""
    )
)
_QUESTION = re.compile(
    r"(?!how about|what about|is it possible|(?:will|do|are) you (?!know|have))"
    r"(?:is|are|am|was|were|did|does|do|has|have i|will|whats?|which|when|where|how|who|why)\b"
    r"|.*\b(?:check|status|tell me|show|read|know (?:if|whether)|what|whether)\b"
)
_QUESTION_NAME_WORDS = split_word_set("get query check status state ask show read is")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class RootSlot(NamedTuple):
    """A slot of the root intent: its words from `start` to `end` and its symbols, both with an exclusive end."""

    label_id: int
    start: int
    end: int
    first_symbol: int
    end_symbol: int


class Command(NamedTuple):
    """A sample with its lowercase words and root slots."""

    sample: Sample
    words: list[str]
    slots: list[RootSlot]

    def get_value(self, slot: RootSlot) -> str:
        """Return the lowercase words of `slot`, joined by spaces."""
        return " ".join(self.words[slot.start : slot.end])

    def list_carrier_indices(self) -> list[int]:
        """Return the indices of the words outside every slot."""
        slot_indices = {index for slot in self.slots for index in range(slot.start, slot.end)}
        return [index for index in range(len(self.words)) if index not in slot_indices]


def parse_command(sample: Sample, vocabulary: Vocabulary) -> Command:
    """Find the root slots of `sample`. Their word ranges are exact only if its pointers are sequential."""
    first_close, first_pointer = vocabulary.first_close, vocabulary.first_pointer
    slots = []
    depth = next_index = start = first_symbol = 0
    for position, symbol in enumerate(sample.symbols):
        if symbol >= first_pointer:
            next_index = symbol - first_pointer + 1
        elif symbol < first_close:
            depth += 1
            if depth == 2:
                start, first_symbol = next_index, position
        else:
            depth -= 1
            if depth == 1:
                slots.append(RootSlot(symbol - first_close, start, next_index, first_symbol, position + 1))
    return Command(sample, [piece.rstrip(" ").lower() for piece in sample.pieces], slots)


@lru_cache(maxsize=20_000)
def stem_word(word: str) -> str:
    """Strip inflection, so that "shuffle" and "shuffling", or "light" and "lights", are equal."""
    return re.sub(r"(?<=...)(?:ing|es|e|(?<!s)s)$", "", word)


def find_content_stems(words: Iterable[str]) -> set[str]:
    """Return the stems of the `words` that can name a topic."""
    return {stem_word(word) for word in words if word not in _NON_TOPIC_WORDS and word.isalpha()}


class IntentProfile:
    """What the samples of one root intent, and its name, say about it."""

    def __init__(self, name: str, samples: Sequence[Sample], vocabulary: Vocabulary) -> None:
        self.samples = samples
        self.name_words = {word.lower() for word in _NAME_WORD.findall(name)}
        selected = random.Random(0).sample(samples, min(len(samples), MAX_PROFILED_SAMPLES))
        commands = [parse_command(sample, vocabulary) for sample in selected]
        self.commands = [command for command in commands if has_sequential_pointers(command.sample, vocabulary)]
        self.slot_values: dict[int, Counter[str]] = defaultdict(Counter)
        for command in commands:
            for slot in command.slots:
                self.slot_values[slot.label_id][command.get_value(slot)] += 1
        # A frequent one-word value, such as "timer" or "oven", names the topic as a word outside the slots does.
        self.topic_values = {
            value
            for values in self.slot_values.values()
            for value, count in values.items()
            if value.isalpha() and count >= max(3, 0.15 * len(commands))
        }
        self.has_action_slot = any(
            2 * sum(count for value, count in values.items() if value in _ALL_ACTION_WORDS) > values.total()
            for values in self.slot_values.values()
        )
        self.free_text_slots = {label_id for label_id, values in self.slot_values.items() if _is_free_text(values)}

        contexts = [self.list_context_words(command) for command in commands]
        word_counts = Counter(word for words in contexts for word in set(words))
        self._word_rates = {word: count / len(commands) for word, count in word_counts.items()}
        stems = [find_content_stems(words) for words in contexts]
        stem_counts = Counter(stem for row in stems for stem in sorted(row))
        self.stem_rates = {stem: count / len(commands) for stem, count in stem_counts.items()}
        self.name_stems = find_content_stems(self.name_words)
        self.topics = {stem for stem, rate in self.stem_rates.items() if rate >= 0.2} | self.name_stems

        # For each action, and for "question": its rate among the samples, and the stems that the intent applies it to.
        self.action_rates: dict[str, float] = {}
        self.action_stems: dict[str, set[str]] = {}
        for action, action_words in ACTION_WORDS.items():
            matches = [row for row, words in zip(stems, contexts, strict=True) if not action_words.isdisjoint(words)]
            self._record_action(action, matches, len(commands), bool(action_words & self.name_words))
            if self.has_action_slot:
                self.action_stems[action] = set(stem_counts) | self.topics
        matches = [row for row, words in zip(stems, contexts, strict=True) if _QUESTION.match(" ".join(words))]
        self._record_action("question", matches, len(commands), bool(_QUESTION_NAME_WORDS & self.name_words))

    def has_any_word(self, words: Iterable[str], min_rate: float = 0.0) -> bool:
        """Return whether one of `words` is in the name, or in the context words of more than `min_rate` of samples."""
        return any(word in self.name_words or self._word_rates.get(word, 0.0) > min_rate for word in words)

    def list_context_words(self, command: Command) -> list[str]:
        """Return the words of `command` that are outside its slots or are `topic_values`."""
        carrier_indices = set(command.list_carrier_indices())
        return [
            word for index, word in enumerate(command.words) if index in carrier_indices or word in self.topic_values
        ]

    def _record_action(self, action: str, matches: list[set[str]], sample_count: int, is_in_name: bool) -> None:
        self.action_rates[action] = 1.0 if is_in_name else len(matches) / sample_count
        counts = Counter(stem for stems in matches for stem in stems)
        self.action_stems[action] = {
            stem for stem, count in counts.items() if count >= MIN_EVIDENCE_RATE * sample_count
        }
        if self.action_rates[action] >= 0.25:
            self.action_stems[action] |= self.topics


def build_profiles(samples: Iterable[Sample], vocabulary: Vocabulary) -> dict[int, IntentProfile]:
    """Profile each root intent of the in-scope, single-intent `samples`, by label ID."""
    samples_by_intent = defaultdict(list)
    for sample in samples:
        if sample.symbols and vocabulary.labels[sample.symbols[0]].name != COMBINE:
            samples_by_intent[sample.symbols[0]].append(sample)
    return {
        label_id: IntentProfile(vocabulary.labels[label_id].name, intent_samples, vocabulary)
        for label_id, intent_samples in samples_by_intent.items()
    }


def _is_free_text(values: Counter[str]) -> bool:
    """Return whether `values` are varied and long, or are clauses."""
    long_count = sum(value.count(" ") >= 3 or value.startswith(("i ", "we ")) for value in values)
    return len(values) > 0.5 * values.total() and long_count >= 0.15 * len(values)
