"""Generates utterances that are no command: wake words, thanks, back-channels and a recognizer's output on silence."""

import random
import re
from collections import Counter
from collections.abc import Sequence

from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.samples import Sample, split_pieces
from deixis_models.data.speech.english import normalize_text
from deixis_models.data.speech.templates import enumerate_section, expand_section

_MIN_INTENT_RATE = 0.01  # a group is in scope if its texts are at least this fraction of the samples of an intent
_MAX_TEXT_LENGTH = 8
# The section of each group, and the names of the intents that put it in scope.
_GROUPS = {
    "lone_wake_word": "greet|hello|wake_?word",
    "lone_greeting": "greet|hello",
    "lone_thanks": "thank",
    "lone_farewell": "bye|farewell",
    "lone_affirmation": "affirm|confirm|acknowledg|^yes$",
    "lone_denial": "deny|negate|^no$",
    "lone_retraction": "^(cancel|stop|abort)$|never_?mind|commandstop",
    "lone_filler": "^filler$",
    "lone_particle": "^(on|off)$",
    "silence_transcript": "^silence$",
}


class NonCommandGenerator:
    """Draws from the groups of non-commands that are not in scope in `samples`."""

    def __init__(self, samples: Sequence[Sample], vocabulary: Vocabulary) -> None:
        intent_sizes = Counter(sample.symbols[0] for sample in samples if sample.symbols)
        short_texts = [
            (normalize_text("".join(sample.pieces)), sample.symbols[0])
            for sample in samples
            if sample.symbols and len(sample.pieces) <= _MAX_TEXT_LENGTH
        ]
        self._in_scope_texts = {text for text, _ in short_texts}
        self._sections = []
        for section, intent_pattern in _GROUPS.items():
            texts = set(map(normalize_text, enumerate_section(section)))
            match_counts = Counter(intent_id for text, intent_id in short_texts if text in texts)
            has_texts = any(count >= _MIN_INTENT_RATE * intent_sizes[key] for key, count in match_counts.items())
            has_intent = any(re.search(intent_pattern, intent.lower()) for intent in vocabulary.intents)
            if not has_texts and not has_intent:
                self._sections.append(section)

    def sample_non_command(self, rng: random.Random) -> Sample:
        """Return an out-of-scope sample whose words differ from those of every in-scope sample."""
        for _ in range(10 if self._sections else 0):
            text = expand_section(rng.choice(self._sections), rng)
            if normalize_text(text) not in self._in_scope_texts:
                text = rng.choice((text, text.lower(), text.capitalize()))
                return Sample(split_pieces(text + rng.choice(("", "", "", ".", ".", "!", "?"))), ())
        return Sample(split_pieces("..."), ())
