"""Pauses the cyclic garbage collector while code allocates many objects that form no garbage cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_garbage_collector() -> Iterator[None]:
    """Disable the collector until the context exits. Of overlapping contexts, only the first has an effect."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
