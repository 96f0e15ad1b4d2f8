"""Tables of skills and needs, with a column for each skill."""

import numpy as np

from muster.arithmetic import Array


def as_bits(levels: Array) -> Array:
    return (levels > 0) @ (1 << np.arange(levels.shape[1]))


def largest_teams(skills: Array, needs: Array) -> Array:
    """No team in which every member reduces some need can be larger: the weakest robots would cover each by then."""
    sizes = np.zeros(len(needs), np.int64)
    for levels, wanted in zip(skills.T, needs.T):
        sizes += np.where(wanted > 0, np.sort(levels[levels > 0]).cumsum().searchsorted(wanted) + 1, 0)
    return sizes
