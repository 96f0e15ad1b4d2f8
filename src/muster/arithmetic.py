"""The arithmetic that checkers and kernels must agree on: the tolerances for rounding, and the Earth's radius."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

Array = np.ndarray[Any, Any]
Time = TypeVar("Time", int, float)

TOLERANCE = 1e-9
ROUNDING = 1e-12  # the rounding error allowed in a sum, as a share of that sum
EARTH_RADIUS = 6_371_008.8  # the mean radius, in metres


def need_less_rounding(need: float) -> float:
    """Returns a need less what a sum of skill levels may lose to rounding. `TOLERANCE` already covers small needs."""
    return need if need * ROUNDING < TOLERANCE else need * (1 - ROUNDING)


def meets(level: float, need: float) -> bool:
    return level >= need_less_rounding(need) - TOLERANCE


def leeway(time: float) -> float:
    """Returns by how much a time limit may be exceeded, since sums of times are rounded."""
    return TOLERANCE + ROUNDING * abs(time)


def is_late(value: float, limit: float | None) -> bool:
    return limit is not None and value > limit + leeway(limit)


def merged_spans(spans: Iterable[tuple[Time, Time]]) -> list[tuple[Time, Time]]:
    """Sorts spans of time, and merges those that overlap or touch."""
    merged: list[tuple[Time, Time]] = []
    for begins, ends in sorted(spans):
        if merged and begins <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], ends)
        else:
            merged.append((begins, ends))
    return merged
