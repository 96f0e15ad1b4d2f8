"""Turns a draft into routes with their times, and scores it."""

from contextlib import suppress
from graphlib import CycleError

import numpy as np

from muster.arithmetic import Array
from muster.kernels.apart import link
from muster.kernels.compiled import entry
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.costs import Tally, add_up
from muster.planning.schedule.draft import Draft, Found
from muster.planning.schedule.instance import is_end
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import (
    EARLIEST,
    LATEST,
    Routes,
    connect,
    following,
    forget,
    measure_route,
    visits_at,
)
from muster.planning.schedule.search.settling import drop_stranded, keeps_commitments, settle
from muster.planning.schedule.search.timing import Propagation, mark_stale
from muster.planning.schedule.stations import calls
from muster.planning.score import Score


def routes_of(problem: Problem, draft: Draft, has_its_calls: bool = True) -> Routes | None:
    """Returns a draft's timed routes, or None if it breaks a rule. Tasks that it strands are dropped."""
    if (order := legal_order(problem, draft)) is None:
        return None
    routes = Routes.of(problem.instance, draft)
    calls.write(draft, routes)
    return routes if retime(problem, routes, np.array(order, int), has_its_calls) else None


def legal_order(problem: Problem, draft: Draft) -> list[int] | None:
    """Returns an order of a draft's tasks, or None if a team is not allowed or the routes deadlock."""
    with suppress(CycleError):
        return draft.order(problem.instance) if problem.allows(draft) else None
    return None


def retime(problem: Problem, routes: Routes, order: Array, has_its_calls: bool = True) -> bool:
    """Works all legs and times out, and says whether the plan is legal. That is quick if the tasks are in `order`."""
    starts, ends = np.split(np.arange(problem.instance.task_count, len(routes.stops)), 2)
    prices = pricing.Prices.of(problem, makespan_tuning(1), steers=False, guiding_travel=0)
    timing = Propagation.of(routes, prices)
    if problem.has_commitments:
        link(keeps_commitments, timing, True)
    return _retime(timing, np.r_[starts, order, ends], has_its_calls)


def score_of(problem: Problem, routes: Routes) -> Score:
    tally = Tally()
    _add_up(problem, routes, tally)
    return tally.score(problem)


def scored(problem: Problem, draft: Draft) -> Found | None:
    """Returns a draft with its score, or None if it breaks a rule."""
    roomy = problem.with_seats_for(draft)
    routes = routes_of(roomy, draft)
    return Found(routes.draft(), score_of(roomy, routes)) if routes else None


@entry
def _retime(timing: Propagation, stops: Array, has_its_calls: bool) -> bool:
    routes = timing.routes
    hooks.before_loading(timing.problem, routes)
    for position, stop in enumerate(stops):
        for visit in visits_at(routes, stop):
            if not is_end(routes.instance, stop):
                connect(routes, visit, following(routes, visit))
        mark_stale(timing, EARLIEST, stop)
        for side in range(LATEST, hooks.sides(timing.problem)):
            mark_stale(timing, side, stops[len(stops) - 1 - position])
    for robot in range(len(routes.robots)):
        hooks.after_loading(timing.problem, routes, robot)
        measure_route(routes, robot)
    is_legal = drop_stranded(timing) and settle(timing, has_its_calls)
    forget(routes.touched)
    return is_legal


@entry
def _add_up(problem: Problem, routes: Routes, tally: Tally) -> None:
    add_up(problem, routes, tally)
