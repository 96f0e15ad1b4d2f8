"""Lets long work stop at a point of its own choosing on Ctrl-C or SIGTERM."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class Interrupted(KeyboardInterrupt):
    """Raised once the work in hand has been saved. The message says how to continue."""


@dataclass
class Interrupts:
    signal: int | None = None


@contextmanager
def deferred_interrupts() -> Iterator[Interrupts]:
    """Notes a signal instead of acting on it. Only the main thread gets signals."""
    interrupts = Interrupts()

    def note(number: int, _: object) -> None:
        interrupts.signal = number

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield interrupts
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
