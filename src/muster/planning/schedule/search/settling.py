"""Finishes a change: drops the tasks that it has stranded, and checks the routes that it has touched."""

from muster.kernels.apart import apart
from muster.kernels.compiled import inner, routine
from muster.kernels.sets import add
from muster.planning.schedule import hooks
from muster.planning.schedule.instance import is_task, owner_of
from muster.planning.schedule.routes import is_planned, measure_route
from muster.planning.schedule.search.postponing import postpone
from muster.planning.schedule.search.timing import Propagation, refresh, take_out


@routine
def drop_stranded(timing: Propagation) -> bool:
    """Drops the tasks that have lost what they depend on. Refreshes the times, and says whether they are possible."""
    is_possible = refresh(timing)
    # A failed refresh leaves times behind that the next one would not look at again, so it is final.
    while is_possible and hooks.may_strand(timing.problem) and _drop_some(timing):
        is_possible = refresh(timing)
    return is_possible


@inner
def _drop_some(timing: Propagation) -> bool:
    routes = timing.routes
    has_dropped = False
    for index in range(routes.touched.stops.size):
        task = routes.touched.stops.members[index]
        if (
            is_task(routes.instance, task)
            and is_planned(routes, task)
            and hooks.is_stranded(timing.problem, routes, task)
        ):
            take_out(timing, task)
            has_dropped = True
    return has_dropped


@routine
def settle(timing: Propagation, has_its_calls: bool) -> bool:
    """Adds the touched routes up, and says whether they are legal. Charge and load count only if `has_its_calls`."""
    problem, routes, robots = timing.problem, timing.routes, timing.routes.touched.robots
    for index in range(robots.size):
        measure_route(routes, robots.members[index])
        add(robots, owner_of(routes.instance, robots.members[index]))
    if problem.has_commitments and not keeps_commitments(timing, has_its_calls):
        return False
    is_legal = True
    for index in range(robots.size):
        is_legal &= hooks.admits_route(problem, routes, robots.members[index])
    return is_legal


@apart
def keeps_commitments(timing: Propagation, has_its_calls: bool) -> bool:
    """Postpones work where duty counts, and says whether the bookings, charges and loads are legal."""
    problem, routes, robots = timing.problem, timing.routes, timing.routes.touched.robots
    if hooks.postpones(problem):
        postpone(timing)
    is_legal = hooks.admits_whole(problem, routes)
    for index in range(robots.size if has_its_calls else 0):
        is_legal &= hooks.is_supplied(problem, routes, robots.members[index])
    return is_legal
