"""What checkers and kernels must agree on: when rounded sums count as equal, and the size of the Earth."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

TOLERANCE = 1e-9
ROUNDING = 1e-12  # as a share of a sum
EARTH_RADIUS = 6_371_008.8  # metres: the mean radius


def reachable(need: float) -> float:
    """A need, less what adding up levels of its size can lose to rounding. The tolerance covers that of small ones."""
    return need if need * ROUNDING < TOLERANCE else need * (1 - ROUNDING)


def meets(level: float, need: float) -> bool:
    return level >= reachable(need) - TOLERANCE


def leeway(time: float) -> float:
    """By how much a time limit may be passed, since sums of times are rounded."""
    return TOLERANCE + ROUNDING * abs(time)


def is_late(value: float, limit: float | None) -> bool:
    return limit is not None and value > limit + leeway(limit)
