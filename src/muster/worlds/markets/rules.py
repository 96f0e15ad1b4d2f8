"""The three market mechanisms as rules, for any world that has a `market` method."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import Rule, Turn
from muster.worlds.markets.auction import auction
from muster.worlds.markets.cbba import cbba
from muster.worlds.markets.hungarian import hungarian
from muster.worlds.markets.market import Weights

MECHANISMS: Mapping[str, Callable[[Any], Array]] = {"auction": auction, "cbba": cbba, "hungarian": hungarian}


def for_each_decider(weights: Any, turn: Turn) -> Array:
    """Returns a row of weights for each deciding robot, from one set for all or from a row for each."""
    return np.ascontiguousarray(np.broadcast_to(weights, (len(turn.robot), len(Weights._fields))), float).copy()


def clear_market(name: str, weights: Any, world: Any, turn: Turn) -> Array:
    """Returns each deciding robot's row under the named mechanism. Only CBBA relays bids beyond a robot's range."""
    return MECHANISMS[name](world.market(turn, for_each_decider(weights, turn), relayed=name == "cbba"))


def by_mechanism(weights: Mapping[str, Sequence[float]]) -> list[tuple[float, ...]]:
    """Turns each term's weights, one for each mechanism, into each mechanism's weights. A missing term weighs 0."""
    count = len(next(iter(weights.values())))
    return [*zip(*(weights.get(figure, [0] * count) for figure in Weights._fields))]


def market_rules(weights: Mapping[str, Sequence[float]]) -> tuple[Rule, ...]:
    return tuple(Rule(name, partial(clear_market, name, own)) for name, own in zip(MECHANISMS, by_mechanism(weights)))
