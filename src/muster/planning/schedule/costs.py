"""What a plan costs, by all the rules. After a change, only what it touched is added up again."""

from muster.kernels.compiled import inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule import hedging
from muster.planning.schedule.instance import end_stop, is_end, is_task
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes, is_planned
from muster.planning.schedule.rules import (
    changes,
    fleet,
    lateness,
    makespan,
    overtime,
    prizes,
    response,
    ways,
    workload,
)
from muster.planning.score import Score


class Tally(Struct):
    """The running totals of a plan."""

    missing: int = 0  # the number of required tasks that are left out
    travel: float = 0.0
    routes: int = 0  # the number of routes that have tasks
    parts: float = 0.0  # the sum of the costs of single tasks and routes
    cost: float = 0.0
    energy: float = 0.0  # the cost plus the terms that only guide the search

    def score(self, problem: Problem) -> Score:
        return Score(self.missing, self.cost + problem.settled_cost, self.travel)


@inner
def copy_tally(target: Tally, source: Tally) -> None:
    target.missing = source.missing
    target.travel = source.travel
    target.routes = source.routes
    target.parts = source.parts
    target.cost = source.cost
    target.energy = source.energy


@inner
def _cost_of_task(problem: Problem, routes: Routes, task: int) -> float:
    cost = prizes.cost_of_task(problem.prizes, routes, task)
    cost += lateness.cost_of_task(problem.lateness, routes, task)
    cost += response.cost_of_task(problem.response, routes, task)
    cost += hedging.cost_of_task(problem.hedge, routes, task)
    return cost + changes.cost_of_task(problem.changes, routes, task)


@inner
def _cost_of_route(problem: Problem, routes: Routes, robot: int) -> float:
    return fleet.cost_of_route(problem.fleet, routes, robot) + problem.duty.weight * routes.robots[robot].duty


@inner
def _cost_of_ending(problem: Problem, routes: Routes, robot: int) -> float:
    """Returns the cost of a robot's end time, which may change even if its route does not."""
    return overtime.cost_of_ending(problem.overtime, routes, robot) if overtime.counts(problem.overtime) else 0.0


@inner
def _count_missing(problem: Problem, routes: Routes, task: int) -> int:
    return 1 if prizes.is_required(problem.prizes, task) and not is_planned(routes, task) else 0


@inner
def _update_cost(problem: Problem, routes: Routes, tally: Tally) -> None:
    """Sets the tally's cost to its parts plus the terms that belong to the whole plan."""
    tally.cost = tally.parts + problem.travel.weight * tally.travel
    tally.cost += problem.makespan.weight * makespan.value(problem.makespan, routes)
    tally.cost += problem.lateness.worst_weight * lateness.worst(problem.lateness, routes)
    tally.cost += problem.workload.weight * workload.highest(problem.workload, routes)


@routine
def add_up(problem: Problem, routes: Routes, tally: Tally) -> None:
    """Computes the tally of the routes from scratch."""
    tally.missing = tally.routes = 0
    tally.travel = tally.parts = 0.0
    for task in range(problem.instance.task_count):
        tally.missing += _count_missing(problem, routes, task)
        tally.parts += _cost_of_task(problem, routes, task)
    for robot in range(len(routes.robots)):
        tally.missing += ways.count_missing(routes, robot)
        tally.parts += _cost_of_route(problem, routes, robot) + _cost_of_ending(problem, routes, robot)
        tally.travel += routes.robots[robot].length
        tally.routes += routes.robots[robot].tasks > 0
    _update_cost(problem, routes, tally)


@routine
def add_changes(problem: Problem, new: Routes, old: Routes, tally: Tally) -> None:
    """Turns the tally of the old routes into that of the new."""
    stops, robots = new.touched.stops, new.touched.robots
    missing, parts = 0, 0.0
    for index in range(stops.size):
        task = stops.members[index]
        if is_task(problem.instance, task):
            missing += _count_missing(problem, new, task) - _count_missing(problem, old, task)
            parts += _cost_of_task(problem, new, task) - _cost_of_task(problem, old, task)
        elif is_end(problem.instance, task):
            robot = task - end_stop(problem.instance, 0)
            parts += _cost_of_ending(problem, new, robot) - _cost_of_ending(problem, old, robot)
    for index in range(robots.size):
        robot = robots.members[index]
        missing += ways.count_missing(new, robot) - ways.count_missing(old, robot)
        parts += _cost_of_route(problem, new, robot) - _cost_of_route(problem, old, robot)
        tally.travel += new.robots[robot].length - old.robots[robot].length
        tally.routes += min(new.robots[robot].tasks, 1) - min(old.robots[robot].tasks, 1)
    tally.missing += missing
    tally.parts += parts
    _update_cost(problem, new, tally)
