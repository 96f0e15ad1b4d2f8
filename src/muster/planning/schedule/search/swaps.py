"""Lets two interchangeable robots swap the rest of their routes, which is known as 2-opt*."""

import numpy as np

from muster.kernels.compiled import inner, routine, signed
from muster.kernels.sets import add
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import has_links, is_end, is_task
from muster.planning.schedule.legs import leg_time
from muster.planning.schedule.roads import distance
from muster.planning.schedule.routes import (
    EARLIEST,
    LATEST,
    connect,
    following,
    last_visit,
    leaving,
    measure_route,
    preceding,
    visits_at,
)
from muster.planning.schedule.search.gaps import list_gaps
from muster.planning.schedule.search.timing import mark_beside, refresh
from muster.planning.schedule.search.trial import Trial, rank, tail_after
from muster.planning.schedule.stations.supplying import strip_route


@routine
def swap_at(trial: Trial, gap: int, allowance: float) -> bool:
    """Makes the best swap at a gap, if it seems to cost less than `allowance`. False if that leaves no legal times."""
    routes = trial.routes
    before = routes.visits[gap].stop
    after = routes.visits[following(routes, gap)].stop
    task = before if is_task(routes.instance, before) else after
    if before == after or not is_task(routes.instance, task):
        return True
    if not hooks.may_split_route(trial.problem, routes, gap):
        return True
    starts_by = -leaving(routes, LATEST, after)
    list_gaps(trial, task, leaving(routes, EARLIEST, before), starts_by, trial.strategy.looks_everywhere)
    twins, robot = trial.problem.twins, routes.visits[gap].robot
    as_it_is = _cost_of_leg(trial, gap, gap)
    best = -1
    for index in range(trial.gaps.size):
        other = signed(trial.gaps.members[index])
        twin = routes.visits[other].robot
        if twin == robot or twins[twin] != twins[robot]:
            continue
        rise = _cost_of_leg(trial, gap, other) + _cost_of_leg(trial, other, gap)
        rise -= as_it_is + _cost_of_leg(trial, other, other)
        if (
            rise < allowance
            and _may_cross(trial, gap, other)
            and _may_cross(trial, other, gap)
            and hooks.may_split_route(trial.problem, routes, other)
        ):
            best = other
            allowance = rise
    if best < 0:
        return True
    _swap(trial, gap, best)
    return refresh(trial.timing)


@inner
def _cost_of_leg(trial: Trial, gap: int, other: int) -> float:
    """Returns the cost of a leg from the start of `gap` to the end of `other`, or infinity if it is too late."""
    routes, instance = trial.routes, trial.routes.instance
    before = routes.visits[gap]
    after = routes.visits[following(routes, other)].stop
    robot = instance.robots[before.robot]
    length = before.length
    if gap != other:
        length = distance(instance.roads, robot.profile, instance.stops[before.stop].exit, instance.stops[after].place)
    travel = leg_time(instance, before.robot, before.stop, after, length)
    arrival = leaving(routes, EARLIEST, before.stop) + travel
    if gap != other and arrival + leaving(routes, LATEST, after) > 0:
        return np.inf
    cost = trial.prices.travel * length + pricing.cost_of_starting(trial.prices, after, arrival)
    return cost + pricing.cost_of_leg(trial.prices, routes, travel, arrival + tail_after(trial, after))


@inner
def _may_cross(trial: Trial, gap: int, other: int) -> bool:
    """Says whether a leg from the start of `gap` to the end of `other` keeps phases in order and cannot deadlock."""
    before = trial.routes.visits[gap]
    after = trial.routes.visits[following(trial.routes, other)]
    instance = trial.routes.instance
    could_deadlock = has_links(instance) or len(trial.routes.visits) > len(instance.stops)
    keeps_order = not could_deadlock or rank(trial, before.stop) < rank(trial, after.stop)
    return keeps_order and before.phase <= after.phase


@routine
def _swap(trial: Trial, gap: int, other: int) -> None:
    routes = trial.routes
    strip_route(trial.supplies, routes.visits[gap].robot)
    strip_route(trial.supplies, routes.visits[other].robot)
    rest, other_rest = following(routes, gap), following(routes, other)
    _append_rest(trial, gap, other_rest)
    _append_rest(trial, other, rest)
    measure_route(routes, routes.visits[gap].robot)
    measure_route(routes, routes.visits[other].robot)


@routine
def _append_rest(trial: Trial, gap: int, first: int) -> None:
    """Makes a gap's robot go on with the tasks from the visit `first` on, and then to its own end."""
    routes = trial.routes
    robot = routes.visits[gap].robot
    last, visit = gap, first
    while not is_end(routes.instance, routes.visits[visit].stop):
        routes.visits[visit].robot = robot
        add(routes.touched.stops, routes.visits[visit].stop)
        last = visit
        visit = following(routes, visit)
    if last != gap:
        _join(trial, gap, first)
    _join(trial, last, last_visit(routes, robot))


@routine
def _join(trial: Trial, first: int, second: int) -> None:
    connect(trial.routes, first, second)
    mark_beside(trial.timing, first)
    mark_beside(trial.timing, second)


@routine
def improve_by_swaps(trial: Trial) -> bool:
    """Makes the swaps that pay beside the tasks that have just been inserted."""
    routes = trial.routes
    least_gain = 1e-9 * trial.prices.travel * routes.instance.units.step + 1e-12 * trial.problem.typical_cost
    for index in range(trial.inserted.size):
        for visit in visits_at(routes, trial.inserted.members[index]):
            if not (swap_at(trial, visit, -least_gain) and swap_at(trial, preceding(routes, visit), -least_gain)):
                return False
    return True
