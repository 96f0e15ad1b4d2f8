"""Building blocks of rules, and the one rule that fits every world."""

from collections.abc import Mapping

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import IDLE, Rule, Turn
from muster.worlds.world import World


def sample(weights: Array, luck: Array) -> Array:
    """Draws an index for each row of `weights`, in proportion to them. Padding with zeros changes nothing."""
    cumulative = weights.cumsum(1, dtype=np.float64)
    return (cumulative > luck[:, None] * cumulative[:, -1:]).argmax(1)


def best(scores: Array, allowed: Array) -> Array:
    """Returns the allowed row with the highest score, and the first of them on a tie."""
    return np.where(allowed, scores, -np.inf).argmax(1)


def busy_rows(turn: Turn) -> Array:
    """Returns a mask of the legal rows that are not idle. Where there are none, `best` gives row 0, which is idle."""
    return turn.observation.legal & (turn.observation.row_type != IDLE)


def column(world: World, turn: Turn, name: str) -> Array:
    """Returns the named column of the `tasks` table, in the shape [D, T]."""
    return turn.observation.tasks[:, :, world.columns.tasks.index(name)]


def weighted_sum(world: World, turn: Turn, weights: Mapping[str, float]) -> Array:
    # This adds column by column, since the rounding of a matrix product would depend on the batch size.
    scores = np.zeros(turn.observation.legal.shape)
    for name, weight in weights.items():
        scores += weight * column(world, turn, name)
    return scores


RANDOM = Rule("random", lambda world, turn: sample(turn.observation.legal, turn.luck))
