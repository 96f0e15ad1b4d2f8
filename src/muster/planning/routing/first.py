"""The first routes: those of a draft, as far as they hold, and then whatever else fits."""

from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import entry, unsigned
from muster.planning.draft import Draft
from muster.planning.problem import FORWARD, Problem
from muster.planning.routing.annealing import Steering, recreate
from muster.planning.routing.costs import Aim, add_up
from muster.planning.routing.insertion import Market
from muster.planning.routing.routes import Routes, connect
from muster.planning.routing.ruin import Wreck
from muster.planning.routing.timing import Timer, mark_stale
from muster.planning.routing.tuning import Tuning
from muster.planning.variants import pinned_to

# Tasks are inserted in about so many batches. Between them the clock is read, and the makespan to aim for renewed.
BATCHES = 100


def routes_of(problem: Problem, draft: Draft) -> Routes | None:
    """A draft's routes with their times, or None if it breaks a rule."""
    if (order := _legal_order(problem, draft)) is None:
        return None
    tasks, robots, routes = len(problem.tasks), len(problem.robots), Routes.of(problem, draft)
    stops = np.r_[tasks : tasks + robots, order, tasks + robots : tasks + 2 * robots].astype(np.uint32)
    market = Market.of(problem, np.zeros(1, np.uint64))
    _connect_all(problem, routes, market.timer, stops)
    add_up(problem, routes)
    aim = Aim(1.0, 0.0, 0.0, 0.0, 0.0, False)
    return routes if recreate(problem, routes, aim, 0, market, Wreck.of(problem, market.stream)) else None


def is_whole(problem: Problem, draft: Draft) -> bool:
    """Whether every task has a team that can do it, and nobody waits in a circle."""
    return all(draft.teams(len(problem.tasks))) and _legal_order(problem, draft) is not None


def _legal_order(problem: Problem, draft: Draft) -> list[int] | None:
    teams = draft.teams(len(problem.tasks))
    sizes, supplied = np.array([len(team) for team in teams]), np.zeros(problem.needs.shape)
    species = problem.robots["species"][[robot for team in teams for robot in team]]
    np.add.at(supplied, np.repeat(np.arange(len(teams)), sizes.astype(int)), problem.levels[species])
    if ((problem.needs - supplied > TOLERANCE).any(1) & (sizes > 0)).any():
        return None
    for task in np.flatnonzero(np.diff(problem.pinned.bounds)).tolist():
        if teams[task] not in ([], sorted(problem.pinned.at(task))):
            return None
    try:
        return draft.order(problem)
    except CycleError:
        return None


@entry
def _connect_all(problem: Problem, routes: Routes, timer: Timer, stops: Array) -> None:
    for position, stop in enumerate(stops):
        first = problem.stops[stop].first_seat
        for visit in range(first, first + routes.sizes[stop]):
            if routes.beside[FORWARD, visit] != visit:
                connect(problem, routes, unsigned(visit), routes.beside[FORWARD, visit])
        for side in range(2):
            mark_stale(timer, side, stop if side == FORWARD else stops[len(stops) - 1 - position])


def first_routes(problem: Problem, start: Draft | None, in_a_hurry: Callable[[], bool]) -> Routes:
    """A draft that breaks a rule is rebuilt task by task, with its teams wherever they still work."""
    routes = start and routes_of(problem, start)
    if not routes:
        routes = routes_of(problem, Draft([[] for _ in problem.robots]))
        assert routes, "the scenario's own checks make sure that idle robots break no rule"
        if start:
            _rebuild(problem, routes, start, in_a_hurry)
    tasks = _by_urgency(problem)
    _fill(problem, routes, tasks[routes.sizes[tasks] == 0], appends=in_a_hurry)
    return routes


def _rebuild(problem: Problem, routes: Routes, start: Draft, in_a_hurry: Callable[[], bool]) -> None:
    """First in the old order, and then wherever the old teams have room."""
    teams = start.teams(len(problem.tasks))
    with_old_teams = pinned_to(problem, teams)
    with suppress(CycleError):
        planned = np.array([task for task in start.order(problem) if teams[task]], np.uint32)
        _fill(with_old_teams, routes, planned, appends=lambda: True)
    rest = np.array([task for task in _by_urgency(problem) if teams[task] and not routes.sizes[task]], np.uint32)
    _fill(with_old_teams, routes, rest, appends=in_a_hurry)


def _by_urgency(problem: Problem) -> Array:
    """Pinned and required tasks first, then the most valuable, and each kind in the order of its windows."""
    tasks = problem.tasks
    is_free = (np.diff(problem.pinned.bounds)[: len(tasks)] == 0) & (
        tasks["release"] + tasks["duration"] < tasks["deadline"] - problem.units.time
    )
    positions = problem.order.argsort()
    keys = positions, tasks["release"], np.minimum(tasks["deadline"], tasks["due"]), is_free, -tasks["worth"]
    return np.lexsort(keys).astype(np.uint32)


def greedy_aim(problem: Problem, routes: Routes) -> Aim:
    travel, totals = problem.objective.travel + Steering.for_cost(problem, Tuning()).travel, add_up(problem, routes)
    return Aim(
        travel, Tuning().waiting * travel / problem.units.pace, totals.makespan, totals.max_lateness, np.inf, False
    )


def _fill(problem: Problem, routes: Routes, tasks: Array, appends: Callable[[], bool]) -> None:
    market, kept = Market.of(problem, np.zeros(1, np.uint64)), routes.copy(problem)
    wreck = Wreck.of(problem, market.stream)
    for batch in np.array_split(tasks, min(BATCHES, len(tasks)) or 1):
        aim = greedy_aim(problem, routes)._replace(appends=appends())
        wreck.line_up(batch)
        if recreate(problem, routes, aim, len(tasks) + len(problem.lags), market, wreck):
            kept.memory[:] = routes.memory
        else:
            routes.memory[:] = kept.memory
