"""What English templates say about their scope, beyond what their samples show."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from deixis.templates.expansion import Expansion, ValueKind
from deixis_models.data.scope.bank import expand_alternations, read_resource_lines
from deixis_models.data.scope.intent_profiles import find_content_stems

TOPIC_STEM_COUNT = 3  # the most frequent stems of a bank group

_WORD = re.compile(r"\w+")


class TemplateScope(NamedTuple):
    """The words of the templates and their lists, and invented values of their device lists."""

    stems: frozenset[str]
    device_values: Sequence[str]

    @classmethod
    def from_expansions(cls, expansions: Iterable[Expansion]) -> TemplateScope:
        """Ignore free text: a to-do item "email Ben" does not bring email into scope."""
        texts, device_values = set(), []
        for segment in (segment for expansion in expansions for segment in expansion.segments):
            if isinstance(segment, str):
                texts.add(segment)
            elif segment.kind != ValueKind.FREE_TEXT:
                texts.add(segment.text)
                device_values += [segment.text] * (segment.kind == ValueKind.DEVICE)
        return cls(frozenset(find_content_stems(_WORD.findall(" ".join(texts).lower()))), device_values)

    def lacks_topic(self, bank_templates: Sequence[str]) -> bool:
        """Return whether the templates have none of the most frequent content words of a group of the bank."""
        counts = Counter(stem for text in bank_templates for stem in sorted(find_content_stems(_WORD.findall(text))))
        return self.stems.isdisjoint(stem for stem, _ in counts.most_common(TOPIC_STEM_COUNT))

    def sample_mention(self, rng: random.Random) -> str:
        """Return a text that has one of `device_values` and is no command."""
        return expand_alternations(rng.choice(_load_mentions()), rng).format(rng.choice(self.device_values))


@cache
def _load_mentions() -> list[str]:
    return read_resource_lines("mentions.txt")
