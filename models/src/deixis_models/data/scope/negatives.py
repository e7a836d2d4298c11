"""Hard negatives: commands and questions that resemble the training data but that no intent handles."""

import random
from collections.abc import Sequence

from deixis.core.limits import MAX_WORDS
from deixis.decoding.vocabulary import Vocabulary
from deixis_models.data.augmentation import Augmenter
from deixis_models.data.samples import Sample, split_pieces
from deixis_models.data.scope.bank import (
    MAX_COVERAGE,
    SMALL_TALK_PREFIX,
    Embed,
    expand_alternations,
    load_bank,
    measure_coverage,
    sample_wording,
)
from deixis_models.data.scope.edited_commands import CommandEditor
from deixis_models.data.scope.intent_profiles import build_profiles, split_word_set
from deixis_models.data.scope.rooms import list_room_templates, list_rooms
from deixis_models.data.scope.template_scope import TemplateScope
from deixis_models.data.speech.english import VERBS

_MAX_COMPARED_WORDS = 10
_IGNORED_WORDS = split_word_set("the a an my please can could you . , ? !")
_CONJUNCTIONS = [" and ", " and ", " and ", " and then ", " then ", ", and ", ", then ", " and also "]
_POLITE_TEMPLATES = ["please {}", "{} please", "can you {}", "could you {} please", "i want to {}", "{} for me"]


class NegativeSampler:
    """Generates English utterances that a model of `samples` must decline, or none if `samples` are not English.

    `embed` maps lists of words to unit vectors [count, width], and is called only by the constructor. `scope` is that
    of the templates among `samples`.
    """

    def __init__(
        self,
        augmenter: Augmenter,
        samples: Sequence[Sample],
        vocabulary: Vocabulary,
        embed: Embed,
        scope: TemplateScope | None = None,
    ) -> None:
        self._augmenter, self._scope = augmenter, scope
        profiles = list(build_profiles(samples, vocabulary).values()) if augmenter.is_english else []
        bank = load_bank()
        coverage = measure_coverage(bank, [profile.samples for profile in profiles], embed) if profiles else {}
        self._in_scope_keys = {
            _build_text_key(sample.pieces)
            for sample in samples
            if sample.symbols and len(sample.pieces) <= _MAX_COMPARED_WORDS
        }
        self.group_names = [
            name
            for name, ratio in coverage.items()
            if (ratio <= MAX_COVERAGE or (scope and scope.lacks_topic(bank[name])))
            and not self._has_duplicate(bank[name])
        ]
        self._groups = [bank[name] for name in self.group_names]
        # Small talk beside a command ("thanks, and ...") leaves the command in scope.
        self._joinable_groups = [bank[name] for name in self.group_names if not name.startswith(SMALL_TALK_PREFIX)]
        editor = CommandEditor(profiles)
        self._opposites = [templates for profile in profiles if (templates := editor.list_opposites(profile))]
        self._questions = [templates for profile in profiles if (templates := editor.list_questions(profile))]
        self._joinable_commands = [
            command.sample
            for profile in profiles
            for command in profile.commands
            if not any(slot.label_id in profile.free_text_slots for slot in command.slots)
        ]
        self._rooms = [] if scope and scope.device_values else list_rooms(profiles)
        self._room_templates = list_room_templates(profiles) if self._rooms else []
        self._weights = [
            0.45 * bool(self._groups),
            min(0.3, 0.07 * len(self._opposites)),
            min(0.2, 0.07 * len(self._questions)),
            0.12 * bool(self._joinable_groups and self._joinable_commands),
            0.12 * bool(profiles and scope and scope.device_values),
            0.1 * bool(self._room_templates),
        ]

    def sample_negative(self, rng: random.Random) -> Sample | None:
        """Draw from a mixture of the kinds of negative, or return None if none applies."""
        if not any(self._weights):
            return None
        kinds = [
            self.sample_other_domain,
            self.sample_opposite,
            self.sample_question,
            self.sample_half_in_scope,
            self.sample_mention,
            self.sample_room_command,
        ]
        return rng.choices(kinds, self._weights)[0](rng)

    def sample_other_domain(self, rng: random.Random) -> Sample | None:
        """Draw a command from a group of the bank that the data does not cover."""
        return self._build_negative(sample_wording(rng.choice(self._groups), rng), rng) if self._groups else None

    def sample_opposite(self, rng: random.Random) -> Sample | None:
        """Draw the opposite of a command, where the data has no intent for it."""
        return self._sample_template(self._opposites, rng)

    def sample_question(self, rng: random.Random) -> Sample | None:
        """Draw a question about the state that a command changes, where the data has no intent for it."""
        return self._sample_template(self._questions, rng)

    def sample_half_in_scope(self, rng: random.Random) -> Sample | None:
        """Join a command without a free-text slot to another domain's command, in either order."""
        if not (self._joinable_groups and self._joinable_commands):
            return None
        command = self._augmenter.swap_values(rng.choice(self._joinable_commands), rng)
        parts = ["".join(command.pieces).rstrip(" .?!"), sample_wording(rng.choice(self._joinable_groups), rng)]
        rng.shuffle(parts)
        return self._build_negative(rng.choice(_CONJUNCTIONS).join(parts), rng)

    def sample_mention(self, rng: random.Random) -> Sample | None:
        """Draw a text that only mentions a value of a device list."""
        return self._build_negative(self._scope.sample_mention(rng), rng) if self._scope else None

    def sample_room_command(self, rng: random.Random) -> Sample | None:
        """Draw another domain's command about a room that the data names."""
        if not self._room_templates:
            return None
        template = expand_alternations(rng.choice(self._room_templates), rng)
        return self._build_negative(template.format(rng.choice(self._rooms)), rng)

    def _has_duplicate(self, templates: Sequence[str]) -> bool:
        """Return whether the data has a wording of `templates`, whatever the encoder's similarities are."""
        rng = random.Random(0)
        texts = {expand_alternations(template, rng) for template in templates for _ in range(8)}
        return any(_build_text_key(split_pieces(text)) in self._in_scope_keys for text in texts)

    def _sample_template(self, templates_by_intent: list[list[str]], rng: random.Random) -> Sample | None:
        if not templates_by_intent:
            return None
        # An intent with few templates needs fewer samples than one with many, but still needs some.
        [templates] = rng.choices(templates_by_intent, [len(templates) ** 0.5 for templates in templates_by_intent])
        return self._build_negative(expand_alternations(rng.choice(templates), rng), rng)

    def _build_negative(self, text: str, rng: random.Random) -> Sample | None:
        """Split `text`, sometimes made polite. Return None if it is an in-scope sample or is too long."""
        pieces = split_pieces(text)
        if _build_text_key(pieces) in self._in_scope_keys:
            return None
        is_imperative = text.partition(" ")[0].removeprefix("un") in VERBS and not text.startswith(("do ", "have "))
        if rng.random() < 0.25 and is_imperative and "please" not in text and "for me" not in text:
            pieces = split_pieces(rng.choice(_POLITE_TEMPLATES).format(text))
        return Sample(pieces, ()) if len(pieces) <= MAX_WORDS else None


def _build_text_key(pieces: Sequence[str]) -> str:
    """Return a key that ignores case, word order, articles, politeness and punctuation."""
    return " ".join(sorted({piece.rstrip(" ").lower() for piece in pieces} - _IGNORED_WORDS))
