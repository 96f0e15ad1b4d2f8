"""Lowers the number of robots, where that comes before all else (Christiaens and Vanden Berghe, 2020).

A route is closed, and its tasks wait to get in elsewhere. A plan is better if it leaves out fewer tasks, or tasks that
have been left out less often. So the hard ones come to be placed first.
"""

import numpy as np

from muster.kernels.compiled import inner, randint, routine, uniform
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import shifts_of
from muster.planning.schedule.routes import Routes, first_visit, following, is_planned
from muster.planning.schedule.search.iteration import Annealing, accept_or_reject, rebuild, ruin_and_swap
from muster.planning.schedule.search.removal import remove, retry
from muster.planning.schedule.search.timing import refresh

SEED_CHANCE = 0.3  # the chance that a ruin is around a task that is left out
MORE_MISSING = 2  # the most tasks that a trial may leave out beyond the current plan's, before it is given up


@routine
def reduce_fleet(run: Annealing) -> None:
    """Makes one iteration: closes a route if all tasks are back in, and otherwise ruins and recreates the plan."""
    trial, current = run.trial, run.current_tally
    if current.missing <= run.best_tally.missing:
        _close_a_route(run)
        return
    for task in range(trial.routes.instance.task_count):
        if not is_planned(trial.routes, task) and hooks.is_required(trial.problem, task):
            retry(trial, task)
    seed = -1
    if uniform(trial.stream) < SEED_CHANCE:
        seed = trial.waiting.members[randint(trial.stream, 0, trial.waiting.size - 1)]
    is_kept = ruin_and_swap(run, seed) and rebuild(run, np.inf, current.missing + MORE_MISSING, np.inf)
    if is_kept:
        is_kept = run.trial_tally.missing < current.missing or _total_absences(run, trial.routes) < _total_absences(
            run, run.current
        )
    accept_or_reject(run, is_kept)
    for task in range(trial.routes.instance.task_count):
        run.absences[task] += not is_planned(run.current, task)


@inner
def _total_absences(run: Annealing, routes: Routes) -> float:
    """Adds up how often the required tasks that these routes leave out have been left out before."""
    total = 0.0
    for task in range(routes.instance.task_count):
        if not is_planned(routes, task) and hooks.is_required(run.trial.problem, task):
            total += run.absences[task]
    return total


@inner
def _close_a_route(run: Annealing) -> None:
    """Empties a route, most likely one with few tasks. No unused robot that has a fee may be hired afterwards."""
    trial, routes = run.trial, run.trial.routes
    instance = routes.instance
    chosen, fewest = -1, np.inf
    for robot in range(len(routes.robots)):
        is_hired = pricing.is_hired(trial.prices, routes, robot)
        trial.region.has_robot[robot] = is_hired or pricing.fee_for(trial.prices, robot) == 0
        tasks = routes.robots[robot].tasks * (1 + uniform(trial.stream))
        if is_hired and 0 < tasks < fewest:
            chosen = robot
            fewest = tasks
    if chosen < 0:
        return
    for shift in shifts_of(instance, chosen):
        trial.region.has_robot[shift] = False
        while routes.robots[shift].tasks:
            remove(trial, routes.visits[following(routes, first_visit(routes, shift))].stop)
    accept_or_reject(run, refresh(trial.timing) and rebuild(run, np.inf, instance.task_count, np.inf))
