"""Lets long work end cleanly on Ctrl-C or SIGTERM. Only the main thread receives signals."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)
FAILED, INTERRUPTED = 3, 130  # exit statuses
# A command that still runs this long after a signal is ended by force. That is safe, since its files are never partial.
SECONDS_TO_END = 1.7


class Interrupted(KeyboardInterrupt):
    """Raised once the current work has been saved. The message says how to continue."""


class Interrupts:
    """Records a signal, and holds it back until the work is ready for it."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._handlers: dict[int, Any] = {}  # the handlers that were installed before, by signal
        self._at_once = False

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Wraps work that can be dropped halfway. Inside it, a signal raises `Interrupted` immediately."""
        self._at_once = True
        try:
            if self.signal:
                raise Interrupted
            yield
        finally:
            self._at_once = False

    def is_ctrl_c(self) -> bool:
        """Returns whether the signal was a Ctrl-C for which the calling program has no handler of its own."""
        return self.signal == signal.SIGINT and self._handlers[self.signal] is signal.default_int_handler

    def pass_on(self, message: str) -> None:
        """If a signal came, calls the program's own handler for it, and raises `Interrupted` with the message."""
        if self.signal:
            handler = self._handlers[self.signal]
            if callable(handler) and handler is not signal.default_int_handler:
                handler(self.signal, None)
            raise Interrupted(message)

    def _note(self, number: int, _: object) -> None:
        self.signal, at_once, self._at_once = number, self._at_once, False
        if at_once:
            raise Interrupted


@contextmanager
def deferred_interrupts() -> Iterator[Interrupts]:
    """Holds back SIGINT and SIGTERM inside the block. The block must end by calling `Interrupts.pass_on`."""
    interrupts = Interrupts()
    for number in SIGNALS if threading.current_thread() is threading.main_thread() else ():
        if signal.getsignal(number) not in (signal.SIG_IGN, None):
            interrupts._handlers[number] = signal.signal(number, interrupts._note)
    try:
        yield interrupts
    finally:
        for deferred, handler in interrupts._handlers.items():
            signal.signal(deferred, handler)


@contextmanager
def own_signal_handlers() -> Iterator[None]:
    """Restores the signal handlers afterwards. It wraps calls to a library that installs handlers of its own."""
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if handler is not None and signal.getsignal(number) != handler:
                signal.signal(number, handler)


def run_as_program(work: Callable[[], int]) -> int:
    """Runs the main function of one of Muster's own processes, and returns its exit status.

    SIGTERM interrupts the work as Ctrl-C does. `SECONDS_TO_END` after either signal, the process is ended by force.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Python's handlers wait for compiled code to return, but this socket hears of a signal at once.
    listener, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())

    def end_by_force(sender: socket.socket) -> None:
        while listener.recv(1)[0] not in SIGNALS:
            pass
        time.sleep(SECONDS_TO_END)
        os._exit(INTERRUPTED)

    threading.Thread(target=end_by_force, args=[sender], daemon=True).start()
    try:
        return work()
    finally:
        for number in SIGNALS:  # a second Ctrl-C must not break into the wait for threads that are still ending
            signal.signal(number, lambda *_: None)
