"""A clock that stands still while kernels are compiled, so that no budget pays for that."""

import time

_compile_seconds = [0.0]


def working_time() -> float:
    """Returns the seconds of `time.perf_counter`, less all time spent compiling."""
    return time.perf_counter() - _compile_seconds[0]


def note_pause(seconds: float) -> None:
    _compile_seconds[0] += seconds
