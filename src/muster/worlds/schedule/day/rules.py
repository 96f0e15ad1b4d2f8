"""How the rules play a day."""

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import TASK, Turn
from muster.worlds.markets.rules import market_rules
from muster.worlds.rules import best, column, weighted_sum
from muster.worlds.schedule.day.tables import FIRST_CHARGER, HOLD, HOME
from muster.worlds.world import World

# Found by benchmarks/tune_rules.py on training days.
DISPATCH_WEIGHTS = {
    "is_current": 0.5,
    "worth": 0.0,
    "travel": -1.0,
    "wait": -1.0,
    "duration": 0.0,
    "slack": 0.0,
    "members": 2.0,
    "brings": 1.0,
    "completes": 0.0,
    "diverted": -1.0,
    "share": 0.0,
    "rate": 1.0,
    "team_rate": 3.0,
    "nearer_rival": -1.0,
    "next_rate": 0.5,
    "forgone_alone": -0.5,
}
# Of `auction`, `cbba` and `hungarian`.
BID_WEIGHTS = {
    "arrival": (-2.0, -2.0, -2.0),
    "wait": (-1.0, -1.0, -1.0),
    "delay": (0.0, 0.0, 0.0),
    "closes": (0.5, 0.5, 0.5),
    "remaining": (0.0, 0.0, 0.0),
    "completes": (0.0, 0.0, 0.0),
    "joins": (1.0, 1.0, 1.0),
    "duration": (-0.5, -0.5, -0.5),
    "worth": (1.5, 1.5, 1.5),
    "slack": (-0.2, -0.2, -0.2),
}


def errands(turn: Turn) -> Array:
    """For a robot that takes no task: a charger, by preference its present one; else hold; else whatever is legal."""
    observation = turn.observation
    rows = np.arange(observation.legal.shape[1])
    is_charger = (observation.row_type != TASK) & (rows >= FIRST_CHARGER)
    return best(
        is_charger * (3 + (rows == observation.current[:, None])) + 2 * (rows == HOLD) + (rows == HOME),
        observation.legal,
    )


def choose(world: World, turn: Turn, scores: Array) -> Array:
    """The task with the highest score, if that is above 0. A robot that has none charges at the nearest charger."""
    observation = turn.observation
    is_wanted = observation.legal & (observation.row_type == TASK) & (scores > 0)
    is_charger = observation.legal & (observation.row_type != TASK) & (np.arange(scores.shape[1]) >= FIRST_CHARGER)
    errand = np.where(is_charger.any(1), best(-column(world, turn, "travel"), is_charger), HOLD)
    errand = np.where(observation.legal[np.arange(len(errand)), errand], errand, best(scores, observation.legal))
    return np.where(is_wanted.any(1), best(scores, is_wanted), errand)


def nearest(world: World, turn: Turn) -> Array:
    return choose(world, turn, 1 / (1 + column(world, turn, "travel")))


def dispatch(world: World, turn: Turn) -> Array:
    """Favours what brings in most for the time that it takes, and teams that are forming."""
    return choose(world, turn, weighted_sum(world, turn, DISPATCH_WEIGHTS))


ACTS = {"nearest": nearest, "dispatch": dispatch} | {rule.name: rule.act for rule in market_rules(BID_WEIGHTS)}
