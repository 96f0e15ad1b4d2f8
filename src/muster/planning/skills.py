"""Tables of skills and needs, with a column for each skill."""

import numpy as np

from muster.arithmetic import Array


def as_bits(levels: Array) -> Array:
    """Returns a bit mask for each row, with a bit set for each skill whose level is positive."""
    return (levels > 0) @ (1 << np.arange(levels.shape[1]))


def largest_teams(skills: Array, needs: Array) -> Array:
    """Returns, for each task, an upper bound on the size of a team in which every member reduces some need.

    The bound adds up, over the skills, how many of the weakest robots it takes to cover the need.
    """
    sizes = np.zeros(len(needs), np.int64)
    for levels, wanted in zip(skills.T, needs.T):
        sizes += np.where(wanted > 0, np.sort(levels[levels > 0]).cumsum().searchsorted(wanted) + 1, 0)
    return sizes
