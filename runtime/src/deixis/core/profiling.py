"""The hook through which a profiler observes the stages of a parse."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal

Stage = Literal["tokenizer", "encoder", "decoder", "paraphrase"]

# Returns a context manager that is entered around each execution of a stage. The "paraphrase" stage contains the other
# stages of the paraphrases that it parses. `contextlib.nullcontext` is the hook that does nothing.
StageHook = Callable[[Stage], AbstractContextManager[object]]
