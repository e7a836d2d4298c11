"""The paraphrase fallback: when a parse has a low gate score, parse paraphrases that resemble the training data.

Submodules import from each other, never from this package, so these re-exports create no import cycle.
"""

from deixis.paraphrase.assessment import Assessment, BaseParser
from deixis.paraphrase.fallback import Fallback
from deixis.paraphrase.generators import Generators
from deixis.paraphrase.policy import Policy

__all__ = ["Assessment", "BaseParser", "Fallback", "Generators", "Policy"]
