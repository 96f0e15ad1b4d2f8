"""Lists the gaps that are worth a look for a task: those near it, and those that this iteration has opened."""

from muster.kernels.compiled import inner, randint, routine
from muster.kernels.sets import add, add_if, clear
from muster.planning.schedule import hooks
from muster.planning.schedule.instance import is_unit, shifts_of
from muster.planning.schedule.routes import (
    EARLIEST,
    LATEST,
    Routes,
    first_visit,
    following,
    last_visit,
    leaving,
    preceding,
    visits_at,
)
from muster.planning.schedule.search.neighbours import LISTED_ROBOTS, count_neighbours
from muster.planning.schedule.search.trial import Trial


@routine
def open_gaps(trial: Trial) -> None:
    """Notes the gaps that every task is offered after a ruin: those around its holes, and some of unused robots."""
    routes, stops = trial.routes, trial.routes.touched.stops
    for index in range(stops.size):
        for visit in visits_at(routes, stops.members[index]):
            if routes.touched.robots.has[routes.visits[visit].robot]:
                before = after = visit
                for _ in range(int(trial.tuning.reach)):
                    add(trial.opened, after)
                    before = preceding(routes, before)
                    after = following(routes, after)
                    add(trial.opened, before)
    for _ in range(int(trial.tuning.spares)):
        robot = randint(trial.stream, 0, len(routes.robots) - 1)
        if routes.robots[robot].tasks == 0:
            add(trial.opened, first_visit(routes, robot))


@inner
def _may_serve(trial: Trial, robot: int, task: int) -> bool:
    is_free = trial.region.has_robot[robot] & (not trial.barred.has[robot])
    return is_free & hooks.may_serve(trial.problem, robot, task, trial.strategy.invites)


@routine
def list_gaps(trial: Trial, task: int, finishes: float, starts_by: float, everywhere: bool) -> None:
    """Lists a task's gaps in `trial.gaps`: those of all routes if `everywhere`, or else the opened and nearby ones.

    A gap is listed only if its robot can set out by `starts_by`, and its next stop can wait until the task `finishes`.
    """
    routes = trial.routes
    clear(trial.gaps)
    if everywhere:
        _list_all_routes(trial, task, finishes, starts_by)
        return
    for index in range(trial.opened.size):
        gap = trial.opened.members[index]
        is_open = _may_serve(trial, routes.visits[gap].robot, task) & _is_open(routes, gap, finishes, starts_by)
        add_if(trial.gaps, gap, is_open)
    wanted = trial.tuning.neighbours * min(routes.instance.stops[task].seats, 3)
    for index in range(1, count_neighbours(trial.neighbours, trial.problem, task)):
        neighbour = trial.neighbours.tasks[task, index]
        for visit in visits_at(routes, neighbour):
            may_serve = _may_serve(trial, routes.visits[visit].robot, task)
            before = preceding(routes, visit)
            add_if(trial.gaps, visit, may_serve & _is_open(routes, visit, finishes, starts_by))
            add_if(trial.gaps, before, may_serve & _is_open(routes, before, finishes, starts_by))
            wanted -= may_serve
        if wanted <= 0:
            break
    for index in range(LISTED_ROBOTS):
        robot = trial.neighbours.robots[task, index]
        gap = first_visit(routes, robot)
        add_if(trial.gaps, gap, _may_serve(trial, robot, task) & _is_open(routes, gap, finishes, starts_by))


@inner
def _list_all_routes(trial: Trial, task: int, finishes: float, starts_by: float) -> None:
    """Lists the gaps of up to `most_robots` robots, from a random one on, and those of every unit of a resource."""
    routes, left, count = trial.routes, trial.strategy.most_robots, len(trial.routes.robots)
    first = randint(trial.stream, 0, count - 1) if left < count else 0
    for step in range(first, first + count):
        robot = step if step < count else step - count
        if (left > 0 or is_unit(routes.instance, robot)) and _may_serve(trial, robot, task):
            _list_route(trial, first_visit(routes, robot), finishes, starts_by)
            left -= 1


@routine
def list_gaps_of_crew(trial: Trial, task: int, mate: int, finishes: float, starts_by: float) -> None:
    """Lists the gaps for a task that needs the robots of its `mate`.

    A delivery follows its pickup in the same routes.
    """
    routes, instance = trial.routes, trial.routes.instance
    pickup = hooks.partner_before(trial.problem, task)
    clear(trial.gaps)
    for visit in visits_at(routes, mate if pickup < 0 else pickup):
        member = routes.visits[visit].robot
        for robot in shifts_of(instance, member):
            if not is_unit(instance, robot) and hooks.may_serve(trial.problem, robot, task, True):
                if pickup < 0:
                    _list_route(trial, first_visit(routes, robot), finishes, starts_by)
                elif robot == member:
                    _list_route(trial, visit, finishes, starts_by)
    for robot in range(len(routes.robots) - 1, -1, -1):
        if not is_unit(instance, robot):
            break
        first = first_visit(routes, robot)
        for visit in visits_at(routes, mate if pickup < 0 else pickup):
            first = visit if pickup >= 0 and routes.visits[visit].robot == robot else first
        if _may_serve(trial, robot, task):
            _list_route(trial, first, finishes, starts_by)


@inner
def _list_route(trial: Trial, gap: int, finishes: float, starts_by: float) -> None:
    """Lists the open gaps of one route, from `gap` on."""
    routes = trial.routes
    end = last_visit(routes, routes.visits[gap].robot)
    gap = preceding(routes, end) if trial.strategy.appends else gap
    while gap != end and leaving(routes, EARLIEST, routes.visits[gap].stop) <= starts_by:
        add_if(trial.gaps, gap, _is_open(routes, gap, finishes, starts_by))
        gap = following(routes, gap)


@inner
def _is_open(routes: Routes, gap: int, finishes: float, starts_by: float) -> bool:
    """Says whether a gap's times could hold the task. It avoids branches, since these tests are hard to predict."""
    before = routes.visits[gap].stop
    after = routes.visits[following(routes, gap)].stop
    is_in_time = (leaving(routes, EARLIEST, before) <= starts_by) & (finishes + leaving(routes, LATEST, after) <= 0)
    return is_in_time & (before != after)
