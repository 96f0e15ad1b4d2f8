"""What a plan costs, and what the search steers by."""

from typing import NamedTuple

import numpy as np

from muster.kernels.compiled import entry, inner, most, signed
from muster.planning.problem import FORWARD, Problem
from muster.planning.routing.routes import Routes, carried, is_end, is_unused, passable, start_of


class Aim(NamedTuple):
    """The prices of one round of insertions. A makespan or a worst lateness costs only beyond its `free` part."""

    travel: float
    waiting: float  # for the time that members of a team wait for each other
    free_makespan: float
    free_lateness: float
    margin: float  # offers this much dearer than the best are kept, in case it does not hold
    insists: bool  # on inserting a task even at more than its prize, or by a way that only a later one would open
    invites: bool = False  # robots to a task that they are of no use to, in case it is a short cut for them
    appends: bool = False  # only to the ends of routes
    blink: float = 0.0  # the chance that an offer is overlooked


class Totals(NamedTuple):
    missing: int
    cost: float
    travel: float
    makespan: float
    max_lateness: float
    mean_finish: float


@inner
def is_timed(problem: Problem) -> bool:
    """Whether a delay can cost anything."""
    weights = problem.objective
    return weights.makespan + weights.lateness + weights.max_lateness > 0


@inner
def cost_of_starting(problem: Problem, aim: Aim, stop: int, time: float) -> float:
    weights = problem.objective
    if is_end(problem, stop):
        return weights.makespan * most(time - aim.free_makespan, 0.0)
    late = time - problem.stops[stop].due
    return weights.lateness * most(late, 0.0) + weights.max_lateness * most(late - aim.free_lateness, 0.0)


@inner
def was_member(problem: Problem, task: int, robot: int) -> bool:
    return robot in problem.former.entries[problem.former.bounds[task] : problem.former.bounds[task + 1]]


@inner
def former_size(problem: Problem, task: int) -> int:
    return signed(problem.former.bounds[task + 1]) - signed(problem.former.bounds[task])


@inner
def is_changed(problem: Problem, routes: Routes, task: int) -> bool:
    if not former_size(problem, task):
        return False
    first, changed = problem.stops[task].first_seat, routes.sizes[task] != former_size(problem, task)
    for visit in routes.visits[first : first + routes.sizes[task]]:
        changed |= not was_member(problem, task, visit.robot)
    return changed


@inner
def stranding(problem: Problem) -> int:
    """A robot whose only way to its end is by tasks has to get some. To get none is worse than missing all."""
    return len(problem.tasks) + 1


@entry
def add_up(problem: Problem, routes: Routes) -> Totals:
    """Also renews the routes' lengths, in which rounding would otherwise pile up."""
    weights, missing, cost, worst = problem.objective, 0, problem.settled.cost, problem.settled.max_lateness
    for task, job in enumerate(problem.tasks):
        if routes.sizes[task]:
            late = most(routes.times[FORWARD, task] - job.due, 0.0)
            cost, worst = cost + weights.lateness * late, most(worst, late)
        elif job.prize < np.inf:
            cost += job.prize
        else:
            missing += 1
        if weights.changes and is_changed(problem, routes, task):
            cost += weights.changes
    travel, makespan, finishes = 0.0, problem.settled.makespan, 0.0
    for robot in range(len(problem.robots)):
        number, length = start_of(problem, robot), 0.0
        while routes.beside[FORWARD, number] != number:
            length += passable(problem, routes.visits[number].length) + carried(
                problem, robot, routes.visits[number].stop
            )
            number = routes.beside[FORWARD, number]
        routes.lengths[robot], home = length, routes.times[FORWARD, routes.visits[number].stop]
        travel += length
        unused = is_unused(problem, routes, robot)
        cost += 0.0 if unused else problem.robots[robot].fee
        if unused and routes.visits[start_of(problem, robot)].length >= problem.no_way:
            missing += stranding(problem)
        if length > 0 or not unused:
            makespan, finishes = most(makespan, home), finishes + home - problem.robots[robot].available
    cost += weights.makespan * makespan + weights.travel * travel + weights.max_lateness * worst
    return Totals(missing, cost, travel, makespan, worst, finishes / len(problem.robots))
