"""Delivery methods that need no training."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import TASK, Rule, Turn
from muster.worlds.delivery.radio import weights as radio_weights
from muster.worlds.delivery.radio.rules import clear_bundles
from muster.worlds.markets.rules import MECHANISMS, by_mechanism, clear_market
from muster.worlds.rules import best, busy_rows, column, weighted_sum
from muster.worlds.world import World

# Found by benchmarks/tune_rules.py on training scenarios.
DISPATCH_WEIGHTS = {
    "travel": -5.68,
    "is_depot": 0.03,
    "is_current": 1.15,
    "onward": -4.94,
    "left": -1.08,
    "members": 0.39,
    "wait": 1.25,
    "brings": 6.45,
    "finishes": 3.86,
    "closes": 3.57,
    "opens": 1.39,
    "remaining": -5.27,
    "committed": 0.27,
    "here": -1.35,
    "is_covered": -1.08,
    "help_time": -2.61,
    "uncovered": -1.53,
    "rank": 1.93,
    "was_last": -0.66,
}
# Of `auction`, `cbba` and `hungarian`.
BID_WEIGHTS = {
    "arrival": (-2.72, -2.34, -2.67),
    "wait": (-2.02, -1.19, -1.5),
    "delay": (-0.58, -0.76, -0.51),
    "closes": (1.08, 0.77, 1.19),
    "remaining": (-3.65, -3.77, -4.88),
    "completes": (3.63, 2.48, 2.29),
    "joins": (1.99, 1.66, 0.51),
    "brings": (7.55, 7.3, 7.79),
    "finishes": (1.05, 3.15, 2.66),
    "duration": (-3.66, -4.28, -5.11),
}


def nearest(world: World, turn: Turn) -> Array:
    """The nearest task, or the nearest depot when empty. Failing that, the nearest of the other sort."""
    observation, closeness = turn.observation, -column(world, turn, "travel")
    is_empty = observation.ego[:, world.columns.ego.index("load_share"), None] < 1e-6
    preferred = busy_rows(turn) & ((observation.row_type == TASK) != is_empty)
    return best(closeness, np.where(preferred.any(1, keepdims=True), preferred, busy_rows(turn)))


def dispatch(world: Any, turn: Turn) -> Array:
    """Weighs what I would add to each team against the travel and waiting that it costs."""
    weights = radio_weights.DISPATCH_WEIGHTS if world.has_a_lossy_radio else DISPATCH_WEIGHTS
    return best(weighted_sum(world, turn, weights), busy_rows(turn))


def _market(name: str, weights: Sequence[float], on_a_radio: Sequence[float]) -> Rule:
    return Rule(
        name, lambda world, turn: clear_market(name, on_a_radio if world.has_a_lossy_radio else weights, world, turn)
    )


*_ON_A_RADIO, _OF_BUNDLES = by_mechanism(radio_weights.BID_WEIGHTS)
NEAREST = Rule("nearest", nearest, ("raw", "physics"))
DISPATCH = Rule("dispatch", dispatch, ("raw", "physics", "resource"))
RIVALS = tuple(map(_market, MECHANISMS, by_mechanism(BID_WEIGHTS), _ON_A_RADIO))
BUNDLES = Rule("bundles", partial(clear_bundles, _OF_BUNDLES), notes="bids")
