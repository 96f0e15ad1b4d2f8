"""`central`: the base station as a central planner of a fleet with a radio.

The base plays a method ahead on its own beliefs, and sends each robot a whole route.
"""

from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.files.errors import InputError
from muster.methods.play import play
from muster.methods.players import TurnByTurn
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Needs, Turn
from muster.worlds.delivery.radio.tables import NOTE_WIDTHS, ROUTES
from muster.worlds.delivery.rules import DISPATCH
from muster.worlds.delivery.tables import DUE, HOLD

CENTRAL = "central"
PLANS_EVERY, HORIZON = 0.25, 1.0  # in typical trips; tuned on validation scenarios, where longer routes went stale
# A route is stored as the step from which it holds, followed by a (row, step at which to leave it) pair for each stop.
STOPS = NOTE_WIDTHS[ROUTES] // 2


class Central(TurnByTurn):
    """Has each robot follow the route that it last heard. With no route left, it follows the rule `dispatch`."""

    memory_width = 2  # the first step of the route that a robot follows, and the index of its current stop

    def __init__(self, planner: TurnByTurn, label: str, cadence: Any) -> None:
        if planner.needs.notes:
            raise InputError(f"{CENTRAL} plays a method ahead without a radio, and {planner.label} needs one")
        self.planner, self.label, self.cadence = planner, label, cadence
        self.options, self.files, self.parameters = planner.options, planner.files, planner.parameters
        self.needs = Needs(groups=DISPATCH.groups, notes="routes")

    def supervise(self) -> None:
        super().supervise()
        self.planner.supervise()

    def one_thread_each(self) -> Any:
        return self.planner.one_thread_each()

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"planner": self.planner.label}

    def require_fit(self, benchmark: Benchmark) -> None:
        super().require_fit(benchmark)
        self.planner.require_fit(benchmark)

    def choose(self, world: Any, turn: Turn, memory: Array) -> Array:
        self._plan(world, np.unique(turn.episode))
        who, legal = (turn.episode, turn.robot), turn.observation.legal
        notes, robots = world.tables.notes[*who, -1], world.tables.robots[who]
        rows, leaves = notes[:, 1::2].astype(np.int64), notes[:, 2::2]
        reached = np.where(memory[*who, 0] == notes[:, 0], memory[*who, 1], 0)
        is_there = robots["present"][:, None] & (rows == robots["target"][:, None])
        is_over = is_there & (leaves <= world.clock()[turn.episode, None])
        is_ahead = (
            (np.arange(STOPS) >= reached[:, None]) & (rows != HOLD) & np.take_along_axis(legal, rows, 1) & ~is_over
        )
        has_one, first = is_ahead.any(1), is_ahead.argmax(1)
        memory[*who, 0], memory[*who, 1] = notes[:, 0], np.where(has_one, first, reached)
        return np.where(has_one, rows[np.arange(len(rows)), first], DISPATCH.act(world, turn))

    def _plan(self, world: Any, episodes: Array) -> None:
        """Plans new routes in those of the episodes that have none yet, or whose routes are old enough."""
        routes, steps = world.tables.notes[:, -1], world.clock()
        planned_at, trips = routes[episodes, 0, 0], world.tables.minds["trip"][episodes, -1]
        episodes = episodes[(planned_at == 0) | (steps[episodes] >= planned_at + PLANS_EVERY * trips)]
        if not len(episodes):
            return
        views = world.views(episodes, np.full(len(episodes), world.layout.robots))
        believed = views.episodes
        believed["limit"] = believed["next_event"] = believed["step"] + np.ceil(HORIZON * believed["trip"])
        believed["par"], believed["total"] = believed["limit"], believed["total"].clip(min=TOLERANCE)
        views.robots["asked"] = DUE * (~views.robots["out"] & (views.robots["speed"] > 0))
        ahead = type(world).from_state(views, self.planner.needs, self.planner.cadence)
        played = play(ahead, self.planner.player(ahead), np.arange(len(episodes)), record=True)
        for episode, choices, ends in zip(episodes, played.choices, ahead.clock()):
            routes[episode] = _routes_of(choices, steps[episode], ends, routes.shape[1])


def _routes_of(choices: Array, step: int, ends: int, minds: int) -> Array:
    """Turns decisions, as (step, robot, row), into routes. Repeated choices of one target make one stop."""
    times, robots, rows = choices[choices[:, 1].argsort(kind="stable")].T
    is_new = (np.diff(robots, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0)
    times, robots, rows = times[is_new], robots[is_new], rows[is_new]
    leaves = np.where(np.diff(robots, append=-1) == 0, np.roll(times, -1), ends)
    stop = np.arange(len(robots)) - robots.searchsorted(robots)
    routes, fits = np.zeros((minds, NOTE_WIDTHS[ROUTES])), stop < STOPS
    routes[:, 0] = step + 1
    routes[robots[fits], 1 + 2 * stop[fits]] = rows[fits]
    routes[robots[fits], 2 + 2 * stop[fits]] = leaves[fits]
    return routes
