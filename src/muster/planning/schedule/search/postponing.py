"""Puts all work off as far as that delays no robot's end and costs nothing, which makes each duty its shortest."""

import numpy as np

from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.kernels.sets import add
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import BACKWARD, has_links, is_task, is_unit, links_of
from muster.planning.schedule.routes import (
    LATEST,
    first_visit,
    following,
    gap_of,
    is_planned,
    last_visit,
    preceding,
    start_time,
)
from muster.planning.schedule.search.timing import Propagation


@routine
def postpone(timing: Propagation) -> None:
    """Works out the postponed starts and each robot's duty.

    Where routes share nothing, only touched ones are redone.
    """
    routes, instance = timing.routes, timing.routes.instance
    is_shared = has_links(instance) or len(routes.visits) > len(instance.stops)
    count = len(routes.robots) if is_shared else routes.touched.robots.size
    for index in range(count):
        _init_starts(timing, index if is_shared else routes.touched.robots.members[index])
    is_changing = True
    while is_changing:
        is_changing = False
        for index in range(count):
            is_changing |= _sweep(timing, index if is_shared else routes.touched.robots.members[index]) and is_shared
    for index in range(count):
        _note_duty(timing, index if is_shared else routes.touched.robots.members[index])


@inner
def _init_starts(timing: Propagation, robot: int) -> None:
    """Sets each task of a route to the latest start that is legal and costs nothing. The route's end keeps its time."""
    routes = timing.routes
    visit = following(routes, first_visit(routes, robot))
    while is_task(routes.instance, routes.visits[visit].stop):
        task = routes.visits[visit].stop
        latest = -routes.stops[task].times[LATEST] - routes.stops[task].duration
        routes.postponed[task] = np.inf
        latest = fmin(latest, pricing.free_until(timing.prices, task))
        _lower_start(timing, task, latest if hooks.may_postpone(timing.problem, task) else start_time(routes, task))
        visit = following(routes, visit)
    end = routes.visits[visit].stop
    routes.postponed[end] = np.inf if is_unit(routes.instance, robot) else start_time(routes, end)


@routine
def _lower_start(timing: Propagation, task: int, start: float) -> bool:
    """Moves a task's postponed start to `start` if that is earlier, and says whether it moved by more than rounding."""
    routes, duration = timing.routes, timing.routes.stops[task].duration
    start = -hooks.allowed_time(timing.problem, routes, LATEST, task, -start - duration) - duration
    start = fmax(start, start_time(routes, task))
    has_moved_earlier = start < routes.postponed[task] - 1e-13 * (abs(start) + routes.instance.units.time)
    routes.postponed[task] = fmin(routes.postponed[task], start)
    return has_moved_earlier


@inner
def _sweep(timing: Propagation, robot: int) -> bool:
    """Passes the postponed starts backward along a route and its links. Says whether any start has moved."""
    routes, instance = timing.routes, timing.routes.instance
    has_moved = False
    visit = last_visit(routes, robot)
    while is_task(instance, routes.visits[preceding(routes, visit)].stop):
        later = routes.visits[visit].stop
        visit = preceding(routes, visit)
        task = routes.visits[visit].stop
        finish = -hooks.cross_leg(timing.problem, routes, LATEST, visit, -routes.postponed[later])
        has_moved |= _lower_start(timing, task, finish - routes.stops[task].duration)
        for index in links_of(instance, task, BACKWARD):
            link = instance.links.entries[index]
            if is_planned(routes, link.other):
                finish = routes.postponed[task] - gap_of(routes, link)
                has_moved |= _lower_start(timing, link.other, finish - routes.stops[link.other].duration)
    return has_moved


@inner
def _note_duty(timing: Propagation, robot: int) -> None:
    problem, routes = timing.problem, timing.routes
    first, route = first_visit(routes, robot), routes.robots[robot]
    start = routes.postponed[routes.visits[following(routes, first)].stop]
    leaves = hooks.latest_departure(problem, routes, first, start)
    length = hooks.time_away(problem, routes, robot, leaves)
    if length != route.duty or leaves != route.leaves:
        add(routes.touched.robots, robot)
    route.duty = length
    route.leaves = leaves
