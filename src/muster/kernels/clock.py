"""A clock that stands still while kernels are compiled, so that no budget pays for that."""

import time

_pauses = [0.0]


def working_time() -> float:
    return time.perf_counter() - _pauses[0]


def note_pause(seconds: float) -> None:
    _pauses[0] += seconds
