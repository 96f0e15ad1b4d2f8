"""Compiled sums over skills. Weighing each skill by its typical level makes them free of units."""

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, kernel


@kernel
def take_skill_weights(levels: Array, weights: Array) -> None:
    """One over the mean level of the robots that have each skill."""
    for skill in range(len(weights)):
        holders, total = 0, 0.0
        for level in levels[:, skill]:
            holders += level > 0
            total += level
        weights[skill] = holders / total if holders else 0.0


@kernel
def weigh(levels: Array, weights: Array) -> float:
    """The positive part of a vector of skills, as one number."""
    total = 0.0
    for skill in range(len(weights)):
        total += fmax(levels[skill], 0.0) * weights[skill]
    return total


@kernel
def overlap(levels: Array, wanted: Array, weights: Array) -> float:
    total = 0.0
    for skill in range(len(weights)):
        total += fmin(levels[skill], fmax(wanted[skill], 0.0)) * weights[skill]
    return total


@kernel
def put_skills(out: Array, at: int, levels: Array, weights: Array) -> int:
    """A column for each skill."""
    for skill in range(len(weights)):
        out[at + skill] = fmax(levels[skill], 0.0) * weights[skill]
    return at + len(weights)
