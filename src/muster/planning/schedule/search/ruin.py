"""Chooses how to ruin a plan, and the order in which its tasks go back."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, fmax, fmin, inner, randint, routine, uniform
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roads import distance
from muster.planning.schedule.routes import is_planned
from muster.planning.schedule.search.removal import make_room, remove_related, remove_strings, retry
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.team import Team

CRITICAL_DRAWS = 4  # the random draws for each task of the region, to find a critical one
STRINGS_BESIDE_ROOM = 0.3  # the share of the usual number of tasks that go out in strings, after making room


class Ruin(Struct):
    """The workspace of a ruin."""

    team: Team
    related: Array
    keys: Array

    @staticmethod
    def of(problem: Problem) -> "Ruin":
        count = problem.instance.task_count + 1
        return Ruin(Team.of(problem), np.zeros(count, np.uint32), np.zeros(count))


@routine
def ruin(trial: Trial, workspace: Ruin, seed: int) -> None:
    """Removes tasks around the task `seed`, or around any for -1.

    Tasks that were left out get another chance: those nearby, and a few others.
    """
    routes, stream, tuning = trial.routes, trial.stream, trial.tuning
    count = randint(stream, 1, min(int(tuning.most_removed), len(trial.region.tasks)))
    favourite = -1
    if uniform(stream) < tuning.room_chance:
        favourite = _task_needing_room(trial) if seed < 0 else seed
    seed = favourite if favourite >= 0 else _choose_seed(trial) if seed < 0 else seed
    if favourite >= 0:
        make_room(trial, workspace.team, favourite)
        remove_strings(trial, seed, int(STRINGS_BESIDE_ROOM * count))
    elif is_planned(routes, seed) and uniform(stream) < tuning.related_chance:
        remove_related(trial, seed, count, workspace.related, workspace.keys)
    else:
        remove_strings(trial, seed, count)
    retried = 0
    for _ in range(int(tuning.looks)):
        task = _any_task(trial)
        if not is_planned(routes, task) and not trial.waiting.has[task]:
            retry(trial, task)
            retried += 1
            if retried >= tuning.most_retried:
                break
    _sort_waiting(trial, workspace.keys, seed, favourite)


@inner
def _any_task(trial: Trial) -> int:
    return trial.region.tasks[randint(trial.stream, 0, len(trial.region.tasks) - 1)]


@inner
def _choose_seed(trial: Trial) -> int:
    seed = _any_task(trial)
    if uniform(trial.stream) < trial.tuning.critical_chance:
        for _ in range(CRITICAL_DRAWS * len(trial.region.tasks)):
            if pricing.is_critical(trial.prices, trial.routes, seed):
                break
            seed = _any_task(trial)
    return seed


@inner
def _task_needing_room(trial: Trial) -> int:
    """Draws a task that has several robots or is left out, or -1 if none turns up. Valuable ones are likelier."""
    routes = trial.routes
    chosen = -1
    highest = 0.0
    for _ in range(int(trial.tuning.looks) // 2):
        task = _any_task(trial)
        is_in_need = routes.stops[task].size != 1 and hooks.awaited(trial.problem, routes, task) < 0
        claim = fmin(pricing.worth(trial.prices, task), 1e100) * uniform(trial.stream) ** 2
        if is_in_need and claim > highest:
            chosen = task
            highest = claim
    return chosen


@routine
def _sort_waiting(trial: Trial, keys: Array, seed: int, favourite: int) -> None:
    """Sorts the stack by a random mix of criteria. The top is inserted first, and the `favourite` goes there."""
    instance, stream, waiting = trial.routes.instance, trial.stream, trial.waiting
    units = instance.units
    by_size = fmax(between(stream, -2.0, 2.0), 0.0)
    by_worth = fmax(between(stream, -2.0, 3.0), 0.0)
    by_distance = between(stream, -1.0, 1.0) ** 3
    by_opening = between(stream, -1.0, 1.0) ** 3
    by_tightness = fmax(between(stream, -2.0, 2.0), 0.0)
    profile = instance.robots[trial.neighbours.robots[seed, 0]].profile
    richest = 1e-300
    for index in range(waiting.size):
        worth = pricing.worth(trial.prices, waiting.members[index])
        richest = fmax(richest, worth if worth < np.inf else 0.0)
    for index in range(waiting.size):
        task = waiting.members[index]
        stop = instance.stops[task]
        window = fmax(hooks.wanted_by(trial.problem, task) - stop.opens, 0.0) / units.time
        key = uniform(stream)
        key += by_size * stop.seats * (stop.duration / units.time + 1) / 4
        key += by_worth * fmin(pricing.worth(trial.prices, task) / richest, 2.0)
        key += by_tightness * 4 / (4 + window)
        key += by_distance * distance(instance.roads, profile, instance.stops[seed].place, stop.place) / units.step
        key += by_opening * stop.opens / units.time
        insert_sorted(waiting.members, keys, index, task, np.inf if task == favourite else key)
