"""Schedule methods that need no training. Neither of them passes."""

from muster.worlds.contract import Array, Rule, Turn
from muster.worlds.rules import best, busy_rows, column, weighted_sum
from muster.worlds.world import World

# Found by benchmarks/tune_dispatch.py on training scenarios.
DISPATCH_WEIGHTS = {
    "start": -1.0,
    "travel": 0.0,
    "members": 0.0,
    "duration": 0.0,
    "need": 0.0,
    "way_home": 0.0,
    "closes": 0.0,
    "completes": 0.0,
    "rival_lead": 0.0,
    "team_travel": 0.0,
    "team_wait": 0.0,
    "pressure": 0.0,
}


def nearest(world: World, turn: Turn) -> Array:
    return best(-column(world, turn, "travel"), busy_rows(turn))


def dispatch(world: World, turn: Turn) -> Array:
    """Favours tasks that can start soon, with a team that is forming, and that no other robot suits better."""
    return best(weighted_sum(world, turn, DISPATCH_WEIGHTS), busy_rows(turn))


NEAREST = Rule("nearest", nearest, ("physics",))
DISPATCH = Rule("dispatch", dispatch, ("raw", "physics", "resource"))
