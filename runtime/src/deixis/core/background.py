"""Overlaps two calls, without `concurrent.futures`, whose import of `logging` would slow the cold start."""

from collections.abc import Callable
from threading import Thread


def call_concurrently[First, Second](
    background_call: Callable[[], First], foreground_call: Callable[[], Second]
) -> tuple[First, Second]:
    """Run `background_call` on a new thread and `foreground_call` on this one. Return both results, or raise."""
    results: list[First] = []
    errors: list[BaseException] = []

    def run_background_call() -> None:
        try:
            results.append(background_call())
        except BaseException as error:
            errors.append(error)

    thread = Thread(target=run_background_call, name="deixis")
    thread.start()
    try:
        foreground_result = foreground_call()
    finally:
        thread.join()
    if errors:
        raise errors.pop()
    return results.pop(), foreground_result
