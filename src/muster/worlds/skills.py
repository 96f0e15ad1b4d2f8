"""Compiled sums over skills. Weighing each skill by its typical level makes them free of units."""

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, kernel


@kernel
def set_skill_weights(levels: Array, weights: Array) -> None:
    """Sets each skill's weight to one over the mean level of the robots that have it."""
    for skill in range(len(weights)):
        holders, total = 0, 0.0
        for level in levels[:, skill]:
            holders += level > 0
            total += level
        weights[skill] = holders / total if holders else 0.0


@kernel
def weigh(levels: Array, weights: Array) -> float:
    """Returns the weighted sum of the positive levels."""
    total = 0.0
    for skill in range(len(weights)):
        total += fmax(levels[skill], 0.0) * weights[skill]
    return total


@kernel
def overlap(levels: Array, wanted: Array, weights: Array) -> float:
    """Returns the weighted sum of what the `levels` cover of the `wanted` skills."""
    total = 0.0
    for skill in range(len(weights)):
        total += fmin(levels[skill], fmax(wanted[skill], 0.0)) * weights[skill]
    return total


@kernel
def put_skills(out: Array, at: int, levels: Array, weights: Array) -> int:
    """Writes a weighted column for each skill from `at` on, and returns the index after them."""
    for skill in range(len(weights)):
        out[at + skill] = fmax(levels[skill], 0.0) * weights[skill]
    return at + len(weights)
