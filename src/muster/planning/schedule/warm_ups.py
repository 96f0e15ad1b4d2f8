"""Tiny searches, which load or compile the kernels so that no budget pays for that."""

from functools import cache, partial

import numpy as np

from muster.kernels.apart import link
from muster.kernels.precompiling import run_warm_ups
from muster.kernels.streams import mix
from muster.planning.budget import Budget, Watch
from muster.planning.schedule import pricing
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.ordering.relaxation import Relaxation
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.search.chain import link_commitments
from muster.planning.schedule.search.construction import idle_routes, insertion_chain
from muster.planning.schedule.search.insertion import recreate
from muster.planning.schedule.search.loading import score_of
from muster.planning.schedule.search.neighbours import Neighbours
from muster.planning.schedule.search.teams import Teams
from muster.planning.schedule.search.trial import Region, Trial
from muster.planning.schedule.search.tuning import Tuning
from muster.planning.schedule.shop import tabu
from muster.planning.schedule.shop.graph import Shop
from muster.planning.schedule.tours import annealing, ruin_recreate
from muster.planning.schedule.tours.model import Model
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.lanes.layout import Layout
from muster.problems.schedule.scenario import ScheduleScenario


def compile_for(scenario: ScheduleScenario, is_live: bool = False) -> None:
    """Loads or compiles the kernels that a scenario may need. A live day needs only the search by routes."""
    warm_ups = [warm_up_annealing, warm_up_insertion]
    warm_ups += [warm_up_commitments] if _may_have_commitments(scenario) else []
    warm_ups += [warm_up_calls] if scenario.stations else []
    warm_ups += [warm_up_paths] if scenario.layout else []
    if not is_live:
        warm_ups += [warm_up_ordering] if scenario.objective.makespan else []
        warm_ups += [warm_up_shop] if scenario.objective.makespan and _stays_in_one_place(scenario) else []
        warm_ups += [warm_up_tours] if any(task.delivers for task in scenario.tasks) else []
    run_warm_ups(warm_ups)


def _may_have_commitments(scenario: ScheduleScenario) -> bool:
    has_limits = any(robot.capacity or robot.battery or robot.max_duty is not None for robot in scenario.robots)
    return bool(has_limits or scenario.objective.duty or any(task.same_team_as for task in scenario.tasks))


def _stays_in_one_place(scenario: ScheduleScenario) -> bool:
    return len({task.position for task in scenario.tasks}) == 1


def _tiny(**objective: float) -> Problem:
    place = {"name": "a", "position": (0, 0)}
    entries = {"robots": [place | {"speed": 1}], "tasks": [place | {"duration": 1}]}
    return Problem.of(ScheduleScenario.model_validate(entries | {"objective": objective}))


def _blank_trial() -> Trial:
    """Builds a trial without calling any kernel."""
    problem = _tiny(travel=1)
    instance = problem.instance
    routes, prices = Routes.of(instance, Draft.idle(1)), pricing.Prices.of(problem, makespan_tuning(1), False, 0.0)
    return Trial.of(routes, prices, Neighbours.of(instance, 0.0), Region.whole(instance), Tuning(), _stream())


def _stream() -> np.ndarray:
    return np.zeros(1, np.uint64)


@cache
def warm_up_annealing() -> None:
    problem = _tiny(travel=1)
    score_of(problem, insertion_chain(problem, idle_routes(problem)).run.best)
    mix(_stream(), np.arange(1))


@cache
def warm_up_insertion() -> None:
    trial = _blank_trial()
    link(recreate, trial, Teams.of(trial.problem), 0.0, 0)


@cache
def warm_up_commitments() -> None:
    trial = _blank_trial()
    link_commitments(trial, Teams.of(trial.problem))


@cache
def warm_up_calls() -> None:
    _blank_trial().supplies.but(are_needed=True).link()


@cache
def warm_up_ordering() -> None:
    relaxation = Relaxation(_tiny(makespan=1), 0.0, makespan_tuning(1), _stream()[None], Watch(Budget(0)))
    for in_a_hurry in (False, True):
        relaxation.first(None, partial(bool, in_a_hurry))


@cache
def warm_up_tours() -> None:
    annealing.Chain(Model.of(_tiny(travel=1)), Draft.idle(1), ruin_recreate.Settings(), _stream(), 1.0)


@cache
def warm_up_shop() -> None:
    tabu.Chain(Shop.of(_tiny(makespan=1)), Draft([[0]]), 1.0, _stream(), tabu.Settings())


@cache
def warm_up_paths() -> None:
    from muster.planning.traffic.paths import TIMING, Goal, Paths  # few scenarios need SciPy

    layout = Layout.model_validate({"nodes": {"a": (0, 0), "b": (1, 0)}, "lanes": [("a", "b")]})
    robot = ScheduleRobot(name="robot", speed=1)
    paths = Paths(layout.network, [robot], [layout.network.ways_for(robot)], [0], following=False)
    paths.in_the_way(0, paths.end_of(0), 1)
    paths.append([paths.steps[0][:0]], [np.zeros(1, TIMING)])
    paths.extend(0, paths.end_of(0), [Goal(1, is_last=True)])
    paths.before(0, 1)
