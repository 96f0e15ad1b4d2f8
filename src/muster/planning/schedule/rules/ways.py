"""A plan must not use a leg between two places that no way connects."""

from muster.kernels.compiled import fmax, inner
from muster.planning.schedule.roads import Roads
from muster.planning.schedule.routes import Routes, first_visit, is_unused, preceding, visits_at
from muster.planning.schedule.rules.carries import carried


@inner
def admits(roads: Roads, length: float) -> bool:
    return length < roads.no_way


@inner
def is_cut_off(routes: Routes, task: int) -> bool:
    """Whether some member has no way to the task, through it, or on from it."""
    longest = 0.0
    for number in visits_at(routes, task):
        visit = routes.visits[number]
        longest = fmax(longest, routes.visits[preceding(routes, number)].length)
        longest = fmax(longest, carried(routes.instance, visit.robot, task))
        longest = fmax(longest, visit.length)
    return not admits(routes.instance.roads, longest)


@inner
def count_missing(routes: Routes, robot: int) -> int:
    """Penalises an unused robot that can only reach its end by way of tasks, as worse than missing all tasks."""
    way_home = routes.visits[first_visit(routes, robot)].length
    is_stranded = is_unused(routes, robot) and not admits(routes.instance.roads, way_home)
    return routes.instance.task_count + 1 if is_stranded else 0
