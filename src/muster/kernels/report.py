"""Tells the user that kernels are being compiled, and how far that has got."""

import gc
import time
from types import ModuleType
from typing import Any

from numba.core import event
from numba.core.dispatcher import Dispatcher

from muster.kernels.clock import note_pause
from muster.progress import notice, notice_once

SECONDS_BETWEEN_LINES = 3


class CompileReport(event.Listener):
    """A listener to Numba's compile events. It shows progress, and notes the time taken for `clock.py`."""

    def __init__(self) -> None:
        self.depth = 0
        self.gc_was_enabled = True
        self.began = self.last_line = 0.0
        self.kernel = ""
        self.parts: list[Dispatcher] = []

    def on_start(self, started: Any) -> None:
        if not self.depth:
            # All that the compiler makes stays in use until it is done, so looking for garbage would only slow it.
            self.gc_was_enabled = gc.isenabled()
            gc.disable()
            self.began = time.perf_counter()
            notice_once("Compiling kernels. This happens once, and is not charged to any budget.")
            dispatcher = started.data["dispatcher"]
            self.kernel = dispatcher.py_func.__module__.removeprefix("muster.")
            self.parts = _with_all_that_it_calls(dispatcher)
            self.last_line = self.last_line or time.monotonic()
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        if not self.depth:
            note_pause(time.perf_counter() - self.began)
        if not self.depth and self.gc_was_enabled:
            gc.enable()
        if self.depth and time.monotonic() - self.last_line > SECONDS_BETWEEN_LINES:
            self.last_line = time.monotonic()
            done = sum(bool(part.overloads) for part in self.parts)
            notice(f"Compiling {self.kernel}: {done} of {len(self.parts)} functions")


def _with_all_that_it_calls(kernel: Dispatcher) -> list[Dispatcher]:
    """Lists a kernel and all that it calls, directly or not."""
    found = [kernel]
    for dispatcher in found:
        names, known = dispatcher.py_func.__code__.co_names, dispatcher.py_func.__globals__
        spaces = [known, *(vars(known[name]) for name in names if isinstance(known.get(name), ModuleType))]
        for each in (space.get(name) for space in spaces for name in names):
            if isinstance(each, Dispatcher) and each not in found:
                found.append(each)
    return found
