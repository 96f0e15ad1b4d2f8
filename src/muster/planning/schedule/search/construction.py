"""Builds the first routes: those of a draft, as far as they are legal, and then whatever else fits."""

from contextlib import suppress
from graphlib import CycleError

import numpy as np

from muster.arithmetic import Array
from muster.planning.budget import Watch
from muster.planning.schedule import traits
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.search.chain import Chain, Steering
from muster.planning.schedule.search.loading import routes_of
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.search.tuning import Tuning

# Tasks are inserted in about so many batches. Between them the clock is read, and the makespan to aim for renewed.
BATCHES = 100
ROBOTS_IN_A_HURRY = 200  # the most robots that are considered for a task when time is short


def first_routes(problem: Problem, start: Draft | None, steering: Steering, watch: Watch) -> Routes:
    """Returns a plan to start from.

    A draft that breaks a rule is rebuilt task by task, with its teams where they work.
    """
    routes = start and routes_with_calls(problem, start)
    if not routes:
        routes = idle_routes(problem)
        if start:
            routes = _rebuilt(problem, routes, start, steering, watch)
    return _filled(problem, routes, traits.by_urgency(problem), steering, watch)


def routes_with_calls(problem: Problem, draft: Draft) -> Routes | None:
    """Works like `routes_of`, but chooses other calls if the draft's own break a rule."""
    routes = routes_of(problem, draft)
    if routes or not traits.has_stations(problem):
        return routes
    routes = routes_of(problem, Draft(draft.routes), has_its_calls=False)
    chain = routes and insertion_chain(problem, routes)
    return chain.run.current if chain and chain.supply() else None


def idle_routes(problem: Problem) -> Routes:
    routes = routes_with_calls(problem, Draft.idle(len(problem.instance.robots)))
    assert routes, "the scenario's own checks make sure that idle robots break no rule"
    return routes


def insertion_chain(problem: Problem, routes: Routes) -> Chain:
    """Returns a chain that inserts each given task where that costs least, whether or not it pays."""
    chain = Chain(problem, routes, Steering(Tuning(), makespan_tuning(1)).holding_cost(), np.zeros(1, np.uint64))
    chain.trial.strategy.insists = True
    return chain


def _rebuilt(problem: Problem, routes: Routes, start: Draft, steering: Steering, watch: Watch) -> Routes:
    """Inserts a draft's tasks with their old teams: first in the old order, and then wherever those have room."""
    teams = start.teams(problem.instance.task_count)
    had_a_team = np.array([bool(team) for team in teams])
    with_old_teams = traits.with_teams(problem, teams)
    with suppress(CycleError):
        order = np.array(start.order(problem.instance))
        routes = _filled(with_old_teams, routes, order[had_a_team[order]], steering, watch, appends=True)
    order = traits.by_urgency(problem)
    return _filled(with_old_teams, routes, order[had_a_team[order]], steering, watch)


def _filled(
    problem: Problem, routes: Routes, tasks: Array, steering: Steering, watch: Watch, appends: bool = False
) -> Routes:
    """Returns the routes with those of the tasks that fit. With `appends`, tasks only go to the ends of routes."""
    tasks = tasks[~routes.is_planned[tasks]]
    if not len(tasks):
        return routes
    chain = Chain(problem, routes, steering.heated(0), np.zeros(1, np.uint64))
    prices = chain.trial.prices
    prices.waiting = steering.tuning.waiting * prices.travel / problem.instance.units.pace
    # Far tasks may pay only together, so all are inserted. The search later takes out those that still do not pay.
    chain.trial.strategy.insists = steering.tuning.discount > 0 and not problem.instance.has_short_cuts
    chain.trial.strategy.appends = appends
    for batch in np.array_split(tasks, len(tasks) if problem.may_refuse_late else min(BATCHES, len(tasks))):
        if watch.is_out_of_time():
            break
        if watch.is_in_a_hurry():
            _switch_to_appending(chain.trial)
        chain.fill(batch)
    return chain.run.current


def _switch_to_appending(trial: Trial) -> None:
    trial.strategy.appends = True
    trial.strategy.margin = 0.0
    trial.strategy.most_robots = ROBOTS_IN_A_HURRY
    trial.supplies.are_priced = False
