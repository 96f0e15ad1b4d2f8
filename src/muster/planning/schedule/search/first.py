"""The first routes: those of a draft, as far as they hold, and then whatever else fits."""

from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.search.chain import Chain, Steering
from muster.planning.schedule.search.loading import routes_of
from muster.planning.schedule.search.tuning import Tuning

# Tasks are inserted in about so many batches. Between them the clock is read, and the makespan to aim for renewed.
BATCHES = 100


def first_routes(problem: Problem, start: Draft | None, steering: Steering, in_a_hurry: Callable[[], bool]) -> Routes:
    """A draft that breaks a rule is rebuilt task by task, with its teams wherever they still work."""
    routes = start and supplied_routes(problem, start)
    if not routes:
        routes = idle_routes(problem)
        if start:
            routes = _rebuilt(problem, routes, start, steering, in_a_hurry)
    return _filled(problem, routes, _by_urgency(problem), steering, appends=in_a_hurry)


def supplied_routes(problem: Problem, draft: Draft) -> Routes | None:
    """As `routes_of`, with other calls if those of the draft will not do."""
    routes = routes_of(problem, draft)
    if routes or not len(problem.stations.table):
        return routes
    routes = routes_of(problem, Draft(draft.routes), has_its_calls=False)
    chain = routes and insisting_chain(problem, routes)
    return chain.run.current if chain and chain.supply() else None


def idle_routes(problem: Problem) -> Routes:
    routes = supplied_routes(problem, Draft.idle(len(problem.instance.robots)))
    assert routes, "the scenario's own checks make sure that idle robots break no rule"
    return routes


def insisting_chain(problem: Problem, routes: Routes) -> Chain:
    """One that inserts each task that it is given where that costs least, whether or not it pays."""
    chain = Chain(problem, routes, Steering(Tuning(), makespan_tuning(1)).holding_cost(), np.zeros(1, np.uint64))
    chain.trial.manner.insists = True
    return chain


def _rebuilt(
    problem: Problem, routes: Routes, start: Draft, steering: Steering, in_a_hurry: Callable[[], bool]
) -> Routes:
    """First in the old order, and then wherever the old teams have room."""
    teams = start.teams(problem.instance.task_count)
    had_a_team = np.array([bool(team) for team in teams])
    with_old_teams = problem.but(pins=problem.pins.or_else(problem.crews(teams)))
    with suppress(CycleError):
        order = np.array(start.order(problem.instance))
        routes = _filled(with_old_teams, routes, order[had_a_team[order]], steering, appends=lambda: True)
    order = _by_urgency(problem)
    return _filled(with_old_teams, routes, order[had_a_team[order]], steering, appends=in_a_hurry)


def _by_urgency(problem: Problem) -> Array:
    """The most valuable first; of those, the pinned ones; and each sort in the order of its windows."""
    instance, tasks = problem.instance, problem.instance.tasks
    has_slack = tasks["opens"] + tasks["duration"] < tasks["closes"] - instance.units.time
    is_free = has_slack & (problem.pins.teams.sizes == 0)
    wanted_by = np.minimum(tasks["closes"], problem.lateness.dues[: len(tasks)])
    if len(problem.pairs.pickups):
        wanted_by = np.minimum(wanted_by, problem.wanted_by)
    return np.lexsort((instance.order.argsort(), tasks["opens"], wanted_by, is_free, -problem.prizes.worths))


def _filled(problem: Problem, routes: Routes, tasks: Array, steering: Steering, appends: Callable[[], bool]) -> Routes:
    tasks = tasks[~routes.is_planned[tasks]]
    if not len(tasks):
        return routes
    chain = Chain(problem, routes, steering.heated(0), np.zeros(1, np.uint64))
    prices = chain.trial.prices
    prices.waiting = steering.tuning.waiting * prices.travel / problem.instance.units.pace
    # No one task pays for the way to a far town. The search then takes out what does not pay even in company.
    chain.trial.manner.insists = steering.tuning.discount > 0 and not problem.instance.has_short_cuts
    for batch in np.array_split(tasks, len(tasks) if problem.may_refuse_late else min(BATCHES, len(tasks))):
        chain.trial.manner.appends = appends()
        chain.fill(batch)
    return chain.run.current
