"""What a speaker does with the words of a command: gives it, or does something else that must not trigger it."""

from enum import IntEnum


class SpeechAct(IntEnum):
    """The classes of the network's speech act head. Checkpoints and bundles depend on this order."""

    COMMAND = 0  # also any text that is none of the others
    NEGATION = 1
    RETRACTION = 2
    REPORT = 3
    EXCLUSION = 4
