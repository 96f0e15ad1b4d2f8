"""What the search asks of the rules about what is allowed. Each question calls every rule that has a say in it."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner
from muster.planning.schedule.instance import has_links
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import TAIL, Arc, Routes
from muster.planning.schedule.rules import breaks, lags, lateness, makespan, pins, prizes, ranges, skills, ways


@inner
def sides(problem: Problem) -> int:
    """How many of a stop's times are kept up to date."""
    return TAIL + 1 if makespan.counts(problem.makespan) else TAIL


@inner
def may_serve(problem: Problem, robot: int, task: int, as_a_guest: bool) -> bool:
    return (as_a_guest | skills.is_useful(problem.skills, robot, task)) & pins.admits(problem.pins, robot, task)


@inner
def is_choosy(problem: Problem, task: int) -> bool:
    """Whether so few robots may serve a task that they are unlikely to be near it."""
    return pins.has_team(problem.pins, task)


@inner
def is_required(problem: Problem, task: int) -> bool:
    return prizes.is_required(problem.prizes, task)


@inner
def awaited(routes: Routes, task: int) -> int:
    """A task that has to be planned before this one can be, or -1."""
    return lags.missing_predecessor(routes, task) if has_links(routes.instance) else -1


@inner
def admits_legs(problem: Problem, there: float, on: float) -> bool:
    return ways.admits(problem.instance.roads, fmax(there, on))


@inner
def admits_detour(problem: Problem, routes: Routes, robot: int, detour: float) -> bool:
    return ranges.admits(problem.ranges, routes, robot, detour)


@inner
def admits_departure(problem: Problem, arc: Arc, leaves: float) -> bool:
    return breaks.admits(problem.breaks, arc, leaves)


@inner
def cross(problem: Problem, side: int, arc: Arc, leaves: float) -> float:
    """When a robot that leaves one end of an arc can start at the other."""
    if arc.first_phase == arc.last_phase:
        return leaves + arc.travel
    return breaks.cross(problem.breaks, side, arc, leaves)


@inner
def wanted_by(problem: Problem, task: int) -> float:
    """The time by which a task had better start."""
    job = problem.instance.stops[task]
    latest = job.closes - job.duration
    return min(latest, problem.lateness.dues[task]) if lateness.counts(problem.lateness) else latest


@inner
def shake_route(problem: Problem, routes: Routes, robot: int, stream: Array) -> int:
    """A random change to what a robot does between its tasks. Gives the visit whose times that affects, or -1."""
    return breaks.move_one(problem.breaks, routes, robot, stream)


@inner
def may_strand(problem: Problem) -> bool:
    """Whether `is_stranded` can ever hold."""
    return has_links(problem.instance) or problem.instance.roads.no_way < np.inf


@inner
def is_stranded(routes: Routes, task: int) -> bool:
    """Whether a planned task has lost something that it depends on."""
    return awaited(routes, task) >= 0 or ways.is_cut_off(routes, task)


@inner
def admits_route(problem: Problem, routes: Routes, robot: int) -> bool:
    """Asked of each route that has changed, once its totals are fresh."""
    return ranges.admits(problem.ranges, routes, robot, 0.0)
