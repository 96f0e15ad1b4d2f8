"""Grid methods that need no training. Their rows are the cells of the window."""

from functools import partial
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import TASK, Rule, Turn
from muster.worlds.grid.auction import hold_auctions
from muster.worlds.rules import best

IMPATIENCE = 2.0  # PCFA's lambda


def _or_wander(world: Any, turn: Turn, rows: Array, found: Array) -> Array:
    """Returns `rows` for the robots that have `found` a target, and a random cell in view for the others."""
    view = world.tables.episodes["sight"][turn.episode]
    side = 2 * view + 1
    dx, dy = np.divmod((turn.luck * side**2).astype(np.int64), side)
    return np.where(found, rows, world.row_of(dx - view, dy - view))


def nearest(world: Any, turn: Turn) -> Array:
    offsets, tasks = np.abs(np.arange(-world.reach, world.reach + 1, dtype=np.int8)), turn.observation.row_type == TASK
    return _or_wander(world, turn, best(-np.maximum.outer(offsets, offsets).ravel(), tasks), tasks.any(1))


def pcfa(world: Any, turn: Turn, *, repaired: bool) -> Array:
    first = hold_auctions(world.tables, IMPATIENCE, repaired, 1)[turn.episode, turn.robot, 0]
    return _or_wander(world, turn, world.row_of(*first.T), first.any(1))


NEAREST = Rule("nearest", nearest)
PCFA = Rule("pcfa", partial(pcfa, repaired=False))
PCFA_REPAIRED = Rule("pcfa-repaired", partial(pcfa, repaired=True))
