"""The dialogue state under which an answer or a follow-up is parsed."""

from dataclasses import KW_ONLY, dataclass, field

from deixis.core.frame import Frame


@dataclass(frozen=True, slots=True)
class Context:
    """The intent of the previous turn, and the slot that the application asked for, if any.

    `Router` stores the earlier slots in the other fields, which the parser and `==` ignore.
    """

    intent: str
    slot: str | None = None
    _: KW_ONLY
    commands: tuple[Frame, ...] = field(default=(), compare=False, repr=False)
    command_index: int = field(default=0, compare=False, repr=False)  # of the command that the next turn continues
