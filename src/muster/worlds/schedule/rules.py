"""Schedule methods that need no training. Where they build routes, none of them passes."""

from dataclasses import replace
from typing import Any

from muster.arithmetic import Array
from muster.worlds.contract import Rule, Turn
from muster.worlds.markets.rules import market_rules
from muster.worlds.rules import best, busy_rows, column, weighted_sum
from muster.worlds.schedule.day.rules import ACTS
from muster.worlds.world import World

# These weights were tuned by benchmarks/tune_rules.py on training scenarios.
DISPATCH_WEIGHTS = {
    "start": -8.06,
    "travel": 0.39,
    "members": 4.86,
    "duration": 1.59,
    "need": 1.65,
    "way_home": 2.4,
    "closes": 0.64,
    "completes": 0.51,
    "rival_lead": -2.22,
    "team_travel": -2.21,
    "team_wait": -2.47,
    "pressure": 0.34,
}
# Each term has its weights in `auction`, `cbba` and `hungarian`, in that order.
BID_WEIGHTS = {
    "arrival": (-4.97, -5.56, -5.03),
    "wait": (-3.23, -3.78, -0.38),
    "delay": (0.07, 0.45, 0.22),
    "closes": (1.03, 0.74, 1.51),
    "remaining": (-4.75, -6.83, -4.22),
    "completes": (3.01, 2.12, 1.17),
    "joins": (1.34, -0.29, 0.73),
    "brings": (4.73, 3.49, 3.42),
    "finishes": (0.73, 1.52, 3.31),
    "duration": (0.76, 0.78, 0.71),
}


def nearest(world: World, turn: Turn) -> Array:
    return best(-column(world, turn, "travel"), busy_rows(turn))


def dispatch(world: World, turn: Turn) -> Array:
    """Favours tasks that can start soon, with a team that is forming, and that no other robot suits better."""
    return best(weighted_sum(world, turn, DISPATCH_WEIGHTS), busy_rows(turn))


def _with_day_version(rule: Rule) -> Rule:
    """Returns a rule that acts as `rule` when building routes, and as the day's rule of that name on a played day."""

    def act(world: Any, turn: Turn) -> Array:
        return (ACTS[rule.name] if world.plays_days else rule.act)(world, turn)

    return replace(rule, act=act)


NEAREST = _with_day_version(Rule("nearest", nearest, ("physics",)))
DISPATCH = _with_day_version(Rule("dispatch", dispatch, ("raw", "physics", "resource")))
RIVALS = tuple(map(_with_day_version, market_rules(BID_WEIGHTS)))
