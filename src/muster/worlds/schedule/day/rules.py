"""The rules `nearest` and `dispatch`, and the market baselines, as they play a day."""

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import TASK, Turn
from muster.worlds.markets.rules import market_rules
from muster.worlds.rules import best, column, weighted_sum
from muster.worlds.schedule.day.tables import FIRST_CHARGER, HOLD, HOME
from muster.worlds.world import World

# These weights were tuned by benchmarks/tune_rules.py on training days.
DISPATCH_WEIGHTS = {
    "is_current": 0.89,
    "worth": -0.85,
    "travel": -2.4,
    "wait": -2.56,
    "duration": -0.24,
    "slack": -0.44,
    "members": -2.46,
    "brings": 0.26,
    "completes": 0.27,
    "diverted": -1.86,
    "share": -0.19,
    "rate": 3.54,
    "team_rate": 5.84,
    "nearer_rival": 0.79,
    "next_rate": 1.4,
    "forgone_alone": -2.24,
}
# Each term has its weights in `auction`, `cbba` and `hungarian`, in that order.
BID_WEIGHTS = {
    "arrival": (-4.09, -3.79, -4.21),
    "wait": (-2.09, -1.03, -1.21),
    "delay": (-0.53, 0.06, -0.69),
    "closes": (2.62, 2.37, 2.07),
    "remaining": (-1.24, -0.56, -0.58),
    "completes": (-0.86, -0.27, 0.48),
    "joins": (0.83, 1.94, 1.13),
    "duration": (-1.34, -0.78, -1.26),
    "worth": (3.07, 2.6, 3.28),
    "slack": (-1.35, -1.05, -1.57),
}


def errands(turn: Turn) -> Array:
    """Returns each robot's row if it takes no task: its present charger, another charger, hold, or any other."""
    observation = turn.observation
    rows = np.arange(observation.legal.shape[1])
    is_charger = (observation.row_type != TASK) & (rows >= FIRST_CHARGER)
    return best(
        is_charger * (3 + (rows == observation.current[:, None])) + 2 * (rows == HOLD) + (rows == HOME),
        observation.legal,
    )


def choose(world: World, turn: Turn, scores: Array) -> Array:
    """Returns each robot's best task if its score is above 0, and otherwise the nearest charger or hold."""
    observation = turn.observation
    is_wanted = observation.legal & (observation.row_type == TASK) & (scores > 0)
    is_charger = observation.legal & (observation.row_type != TASK) & (np.arange(scores.shape[1]) >= FIRST_CHARGER)
    errand = np.where(is_charger.any(1), best(-column(world, turn, "travel"), is_charger), HOLD)
    errand = np.where(observation.legal[np.arange(len(errand)), errand], errand, best(scores, observation.legal))
    return np.where(is_wanted.any(1), best(scores, is_wanted), errand)


def nearest(world: World, turn: Turn) -> Array:
    return choose(world, turn, 1 / (1 + column(world, turn, "travel")))


def dispatch(world: World, turn: Turn) -> Array:
    """Favours the tasks that earn most for the time that they take, and teams that are forming."""
    return choose(world, turn, weighted_sum(world, turn, DISPATCH_WEIGHTS))


ACTS = {"nearest": nearest, "dispatch": dispatch} | {rule.name: rule.act for rule in market_rules(BID_WEIGHTS)}
