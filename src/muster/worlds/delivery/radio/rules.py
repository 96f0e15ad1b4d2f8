"""The baseline `bundles`, which keeps its state in the notes that the robots exchange."""

from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import Turn
from muster.worlds.delivery import market as markets
from muster.worlds.delivery.radio.bundles import rebid
from muster.worlds.delivery.tables import HOLD
from muster.worlds.markets.market import Market
from muster.worlds.markets.rules import for_each_decider


def clear_bundles(weights: Any, world: Any, turn: Turn) -> Array:
    """Returns each deciding robot's row. Teams follow from the bids that it has heard, not from targets."""
    views, deciders = world.views(turn.episode, turn.robot), np.arange(len(turn.robot))
    views.robots["target"] = HOLD
    market = Market.blank(for_each_decider(weights, turn), *views.skills.shape[1:2], *views.needs.shape[1:])
    markets.fill(views, deciders, turn.robot, turn.observation.legal, True, market)
    notes = world.tables.notes[turn.episode, turn.robot]
    rows = rebid(market, _bidders(views, turn.robot), notes, turn.robot)
    world.tables.notes[turn.episode, turn.robot, turn.robot] = notes[deciders, turn.robot]
    return rows


def _bidders(views: Any, slots: Array) -> Array:
    """Returns the bidders' slots in the market's order: the deciding robot, then active teammates by distance."""
    robots, own = views.robots, (np.arange(len(slots)), slots)
    distances = np.sqrt(sum((robots[axis][own][:, None] - robots[axis]) ** 2 for axis in "xy"))
    distances[robots["out"] | (np.arange(robots.shape[1]) >= views.episodes["robots"][:, None])] = np.inf
    distances[own] = -1
    return distances.argsort(1, kind="stable")
